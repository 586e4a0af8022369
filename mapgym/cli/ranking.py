"""The commands that make, combine and check leaderboards, and run the experiments."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mapgym
from mapgym.cli import display
from mapgym.cli.arguments import AGENT_FORMS, BEST_OF, EPISODES, TEST_SECONDS, AsJson, EnvOptionsFlag
from mapgym.graphs.interface import printable
from mapgym.progress import counted, say

if TYPE_CHECKING:
    from mapgym.leaderboard.reports.terminal import PrintableTables

REPRODUCED = Path("reproduced")

app = typer.Typer()
Results = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder from `mapgym leaderboard --out`, or `published`.")
]


def _print(leaderboard: "PrintableTables", as_json: bool) -> None:
    from mapgym.leaderboard.reports import table_panels, terminal, text_formats

    if as_json:
        print(text_formats.to_json(leaderboard))
    else:
        terminal.show(table_panels.panels(leaderboard), display.console())


def _say_written(folder: Path) -> None:
    say(f"Wrote {folder / 'leaderboard.html'}, the same as .md, .csv, .json and .tex, and {folder / 'figures'}")


@app.command()
def leaderboard(
    env: Annotated[list[str] | None, typer.Option(metavar="ID", help="Repeatable. Default: all offline ids.")] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{AGENT_FORMS} Repeatable. Default: the built-in ones of the id's track."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="Runs for each agent and environment. Default: 3.")] = None,
    split: Annotated[str | None, typer.Option(help="The split to score: train, dev or test. Default: test.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Store results and reports here, and resume.")] = None,
    option: EnvOptionsFlag = None,
    test_option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="For the scored split alone. Repeatable.")
    ] = None,
    train_steps: Annotated[
        list[int] | None, typer.Option(metavar="N", help="The same training budget for all. Repeat it for a curve.")
    ] = None,
    episodes: Annotated[int | None, EPISODES] = None,
    best_of: Annotated[int | None, BEST_OF] = None,
    test_seconds: Annotated[float | None, TEST_SECONDS] = None,
    protocol: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="standard-v2, public-v1 or standard-v1: it fixes the other settings."),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="published|DIR", help="Rank the agents beside these stored results.")
    ] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Local processes. Default: one per core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="After this, a job counts as hung.")] = 3600,
    as_json: AsJson = False,
) -> None:
    """Train, evaluate and rank agents. Exits with status 1 if a job failed."""
    from mapgym.leaderboard.running import entrants

    options = entrants.parse_settings(option or [])
    with display.progress("starting") as update:
        rows = mapgym.compare(
            agent or None,
            env or None,
            seeds=seeds,
            split=split,
            out=out,
            options=options,
            test_options=entrants.parse_settings(test_option or []),
            train_steps=train_steps or None,
            episodes=episodes,
            best_of=best_of,
            test_seconds=test_seconds,
            protocol=protocol,
            against=against,
            workers=workers,
            scheduler=scheduler,
            timeout=timeout,
            progress=update,
        )
    _print(rows, as_json)
    if out is not None:
        _say_written(out)
    noted = [] if as_json else [skip for table in rows.tables for skip in table.skipped]
    for skip in rows.skipped:
        if skip not in noted:
            say(printable(f"Skipped on {skip.env}: {skip.reason}", 900))
    for table in rows.tables:
        for runs in table.runs.values():
            if failed := next((run for run in runs if run.failure), None):
                job = f"{failed.agent} failed on {table.title}, seed {failed.seed}"
                say(printable(f"Error: {job}: {failed.failure}", 900))
    raise typer.Exit(bool(rows.failed))


@app.command()
def report(folder: Results, as_json: AsJson = False) -> None:
    """Print the leaderboard of all that DIR holds, and write its reports afresh unless it is read-only."""
    from mapgym.leaderboard.reports.files import refresh_reports
    from mapgym.leaderboard.reports.terminal import PrintableTables
    from mapgym.leaderboard.store import published
    from mapgym.leaderboard.store.folder import Store

    if published.is_meant_by(folder):
        _print(mapgym.report(folder), as_json)
        return
    tables = PrintableTables(Store(folder).runs())
    _print(tables, as_json)
    if refresh_reports(tables, folder):
        _say_written(folder)


@app.command()
def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders of results.")],
    out: Annotated[Path, typer.Option("--out", "--output", "-o", metavar="DIR", help="It may hold results already.")],
    as_json: AsJson = False,
) -> None:
    """Combine folders of results, such as those of different people."""
    _print(mapgym.merge(folders, out), as_json)
    _say_written(out)


@app.command()
def reproduce(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="See `mapgym list`. Default: all.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the tables and plots. Jobs resume.")] = REPRODUCED,
    seeds: Annotated[int, typer.Option(help="Runs of each agent.")] = 3,
    quick: Annotated[bool, typer.Option("--quick", help="Tiny budgets, only to see that it runs.")] = False,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Local processes. Default: one per core.")] = None,
) -> None:
    """Run the papers' experiments, and write their tables and plots."""
    from mapgym.experiments.writing import panel
    from mapgym.leaderboard.reports import terminal

    with display.progress("starting") as update:
        findings = mapgym.reproduce(names, out=out, seeds=seeds, quick=quick, workers=workers, progress=update)
    terminal.show(map(panel, findings), display.console())
    message = f"Wrote {', '.join(finding.name for finding in findings)} as .md, .csv and .png in {out}."
    if (out / "jobs").is_dir():
        message += " Its jobs folder lets a later run resume, and can be deleted."
    say(message)


@app.command()
def verify(
    folder: Results,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Local processes. Default: one per core.")] = None,
) -> None:
    """Replay the stored actions and score the answers again. Exits with status 1 if anything differs."""
    with display.progress("verifying") as update:
        verdict = mapgym.verify(folder, workers=workers, progress=update)
    for problem in verdict.problems:
        print(printable(problem, 700))
    outcome = "OK" if verdict else f"NOT VERIFIED ({counted(len(verdict.problems), 'problem')})"
    counts = [f"{verdict.verified} runs replay to their scores"] if verdict.verified or not verdict.published else []
    if verdict.published:
        counts.append(f"{verdict.published} published runs are checked by their scores, and have no actions to replay")
    if verdict.other_dynamics:
        counts.append(f"{verdict.other_dynamics} were made under other dynamics")
    if verdict.failed:
        counts.append(f"{verdict.failed} failed jobs have no score")
    print(f"{outcome}: {', '.join(counts)}")
    raise typer.Exit(not verdict)
