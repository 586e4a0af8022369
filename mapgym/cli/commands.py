"""The commands. Each imports what it needs when it runs, so that `--help` and `list` answer at once."""

import json
from pathlib import Path
from typing import Annotated

import typer

import mapgym
from mapgym import registry
from mapgym.cli import display
from mapgym.data import downloads
from mapgym.errors import UsageError, check_choice
from mapgym.progress import say

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
data_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Public data sets.")
app.add_typer(data_app, name="data")

EnvironmentId = Annotated[str, typer.Argument(metavar="ID", help="An environment id; see `mapgym list`.")]
Options = Annotated[list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="For gym.make. Repeatable.")]
Seed = Annotated[int, typer.Option(help="The random seed.")]
Split = Annotated[str, typer.Option(help="The split to score: train, dev or test.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(mapgym.__version__)
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """MAP inference in factor graphs, as Gymnasium environments."""


@app.command("list")
def list_all() -> None:
    """List the environments, agents and data sets."""
    display.print_catalogue(
        "Environments",
        {
            name: entry.summary + (f" Needs {entry.data}." if entry.data else "")
            for name, entry in registry.ENVIRONMENTS.items()
        },
    )
    agents = {name: entry.summary for name, entry in registry.AGENTS.items()}
    display.print_catalogue("Agents", agents | {"A+B": "Agent B, started from agent A's answer."})
    data = {name: text + " (Downloaded.)" * bool(downloads.find(name)) for name, text in registry.DATA_SETS.items()}
    display.print_catalogue("Data sets", data)


@app.command()
def train(
    env_id: EnvironmentId,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The agent file to write.")],
    agent: Annotated[str, typer.Option(metavar="NAME", help="NAME, A+B, or NAME:key=value,...")] = "q-lambda",
    seed: Seed = 0,
    option: Options = None,
) -> None:
    """Train one agent on the train split, and save it."""
    from mapgym import storage
    from mapgym.builtin import is_builtin
    from mapgym.leaderboard import comparison, entrants

    env_id, options = registry.environment_id(env_id), entrants.parse_settings(option or [])
    comparison.check_options(options)
    entrant = entrants.entrant(agent)
    learner = entrant.build()
    if entrant.trained or not is_builtin(learner):
        raise UsageError(f"train takes the name of a built-in agent, since only those save to a file, not {agent!r}.")
    storage.check_writable(output)
    with display.progress(f"{env_id}: training {entrant.name}"):
        seconds = comparison.train(learner, env_id, seed, options)
    learner.save(output)
    say(f"Trained {entrant.name} on {env_id} in {seconds:.1f} s, and saved it to {output}")


@app.command()
def evaluate(
    env_id: EnvironmentId,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An agent file from `mapgym train`.")],
    split: Split = "test",
    seed: Seed = 0,
    option: Options = None,
    as_json: AsJson = False,
) -> None:
    """Score a saved agent on blind episodes."""
    from mapgym.leaderboard import entrants, statistics

    env_id, options = registry.environment_id(env_id), entrants.parse_settings(option or [])
    if clashes := [name for name in ("split", "seed") if name in options]:
        raise UsageError(f"Give the {clashes[0]} as --{clashes[0]}, not as an --option.")
    agent = mapgym.load_agent(file)
    with display.progress(f"{env_id}: evaluating {agent.name}"):
        result = mapgym.evaluate(agent, env_id, split, seed, **options)
    low, high = statistics.bootstrap_interval([result.counts])
    figures = {name: getattr(result, name) for name in ("env", "split", "metric", "f1", "precision", "recall")}
    figures |= {"agent": agent.name, "ci_low": low, "ci_high": high, "instances": len(result.names)}
    figures |= {"invalid": result.invalid, "test_seconds": result.seconds, "extra": result.extra}
    print(json.dumps(figures, indent=2) if as_json else display.summary(figures))


@app.command()
def leaderboard(
    env: Annotated[list[str] | None, typer.Option(metavar="ID", help="Repeatable. Default: all offline ids.")] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="NAME, A+B, NAME:key=value,..., module:Class or an agent file. Repeatable. Default: all built in.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs for each agent and environment.")] = 3,
    split: Split = "test",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write DIR/leaderboard.json.")] = None,
    option: Options = None,
    as_json: AsJson = False,
) -> None:
    """Train, evaluate and rank agents."""
    from mapgym.leaderboard import comparison, entrants

    options = entrants.parse_settings(option or [])
    with display.progress("starting") as update:
        rows = comparison.compare(
            agent or None, env or None, seeds=seeds, split=split, out=out, options=options, progress=update
        )
    if as_json:
        print(comparison.to_json(rows))
    else:
        display.print_leaderboard(rows)


@data_app.command()
def download(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Data sets; see `mapgym list`.")],
) -> None:
    """Fetch data sets into MAPGYM_DATA, verify them, and print their folders."""
    for name in [check_choice("data set", name, registry.DATA_SETS) for name in names]:
        print(downloads.download(name))


@app.command()
def label(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CoNLL columns, CoNLL-U, or entities and relations.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="FILE again, with new labels.")],
    task: Annotated[str, typer.Option(help="roles or relations.")] = "roles",
    train: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Learn from this labelled file, not PropBank or CoNLL04.")
    ] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="Use a saved model.")] = None,
    save_model: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the model.")] = None,
    relax: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Drop a constraint. Repeatable.")] = None,
    keep_spans: Annotated[bool, typer.Option("--keep-spans", help="Label the arguments that FILE marks.")] = False,
) -> None:
    """Label the semantic roles of a file's predicates, or its entities and their relations."""
    result = mapgym.label(
        file,
        output,
        task=task,
        train=train,
        model=model,
        save_model=save_model,
        relax=relax or (),
        keep_spans=keep_spans,
    )
    display.print_labelled(result, predicates=task == "roles")
