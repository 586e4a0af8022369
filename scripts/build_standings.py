"""Rebuild the published results and the standings pages: `python scripts/build_standings.py --help`.

Jobs run in the folder `standings`, which git ignores, so an interrupted build resumes. The protocol's runs then go into
the package. Runs on downloaded data stay in that folder, since they may not be redistributed; only their page is kept.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import mapgym
from mapgym import registry, storage
from mapgym.errors import MapgymError, UsageError
from mapgym.leaderboard.protocols import PUBLISHED_FOLDER, STANDARD
from mapgym.leaderboard.publishing import publish, withdraw
from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports import standings_page
from mapgym.leaderboard.rivals import with_one_version_each
from mapgym.leaderboard.store.folder import Store
from mapgym.leaderboard.store.runs import Run
from mapgym.progress import say
from mapgym.tracks import SEARCH
from mapgym.training.builtin import builtin_class

ROOT = Path(__file__).parents[1]
JOBS = ROOT / "standings" / "jobs"
DOWNLOADS = ROOT / "standings" / "downloads"
PAGE = ROOT / "docs" / "leaderboard" / "standings.md"
DOWNLOADS_PAGE = ROOT / "docs" / "leaderboard" / "standings-downloads.md"

DOWNLOADS_BUDGET = 50_000  # on the learning track
DOWNLOADS_LEFT_OUT = ("test s", "train s", "train steps")  # there too
DOWNLOADS_SEARCH_AGENTS = ["q-lambda", "q-lambda:gamma=0", "policy-search", "rule", "tabu", "anneal", "climb", "greedy"]
SEARCH_GNN = "gnn:steps=30000"  # the whole budget would take longer than all the other agents together
AT_EQUAL_SECONDS = {
    "FactorGraph-Grids-v0": "anneal:effort=25,hot=0.3,cold=0.12",
    "FactorGraph-Protein-v0": "anneal:effort=7,hot=1,cold=0.08",
}

METHOD = f"""
These are the published results under [the protocol `{STANDARD.name}`](comparing.md#publishing-a-result).
`make standings` rebuilds them.
`ilp` is left out on the search track, where it stops at a time limit, so that its result depends on the machine.
`gnn` takes only 30,000 of that track's training steps, because each costs it so much more.
On `ClusterTrap-v0`, `greedy` and `ilp` do not start from the single cluster, so they never meet its local optimum.
The ids with downloaded data have [a page of their own]({DOWNLOADS_PAGE.name}).
"""
DOWNLOADS_INTRODUCTION = f"""# Standings on downloaded data

These ids are outside [the protocol](comparing.md#publishing-a-result), and mapgym ships no runs of them, because their data may not be redistributed.
[Reading results](comparing.md#reading-results) explains the columns, and [the full leaderboard]({PAGE.name}) has the ids that work offline.

On the learning track every learner has {DOWNLOADS_BUDGET:,} training steps. On the search track each agent has its default budget, and the
rows with an `effort` give `anneal` more proposals, with a fixed schedule. `make standings ARGS="--env ID"` rebuilds a table. Each
shows the agents as they were when it was last rebuilt.

The marks are [those of the full leaderboard]({PAGE.name}#method). A column `#` orders the agents by score alone. Where a split is a single
instance, the intervals cover seeds only.
"""  # noqa: E501


def agents_on(env_id: str) -> list[str]:
    track = registry.track_of(env_id)
    if track == SEARCH and env_id not in STANDARD.ids:
        names = list(DOWNLOADS_SEARCH_AGENTS)
        if env_id in AT_EQUAL_SECONDS:
            names.append(AT_EQUAL_SECONDS[env_id])
        return names
    left_out = set()
    if track == SEARCH:
        left_out.add("ilp")
    if not env_id.startswith("OntologyAlign"):
        left_out.add("glue")
    if env_id not in STANDARD.ids:
        left_out |= {"gnn", "expert"}
    structure = registry.task_of(env_id).instance_class
    names = [name for name in registry.AGENTS if name not in left_out and not builtin_class(name).refusal(structure)]
    if track == SEARCH:
        names[names.index("gnn")] = SEARCH_GNN
        names.append("q-lambda:gamma=0")
    return names


def build(env_id: str, agents: Sequence[str], workers: int | None) -> list[str]:
    """Run the agents, and publish the rows that finish. Returns why the others failed."""
    is_standard = env_id in STANDARD.ids
    has_budget = not is_standard and registry.track_of(env_id) != SEARCH
    rows = mapgym.compare(
        agents,
        env_id,
        protocol=STANDARD.name if is_standard else None,
        train_steps=DOWNLOADS_BUDGET if has_budget else None,
        out=JOBS,
        workers=workers,
        progress=lambda what, done, total: say(f"{done}/{total} {what}"),
        reports=False,
    )
    (table,) = rows.tables
    jobs = Store(JOBS)
    finished = [run for row in rows if row.status == "ok" for run in table.runs[row.agent]]
    as_stored = [jobs.read(jobs.path(run.key)) for run in finished]
    publish(as_stored, jobs, Store(PUBLISHED_FOLDER if is_standard else DOWNLOADS, create=True))
    return [f"{env_id}: {row.agent} failed: {row.reason}" for row in rows.failed]


def is_outdated(run: Run) -> bool:
    return STANDARD.departure(run.setting) is not None or run.agent not in agents_on(run.setting.env)


def page_of(runs: Sequence[Run], left_out: Sequence[str] = ()) -> str:
    return standings_page.to_markdown(ScoreTables(with_one_version_each(runs)), METHOD, left_out)


def sections(page: str) -> dict[str, str]:
    """By id: the text under its heading."""
    found = re.findall(r"^#{2,3} `(\S+)`\n(.*?)(?=^#{1,3} |\Z)", page, re.MULTILINE | re.DOTALL)
    return {env_id: text.strip() for env_id, text in found}


def downloads_page(old_page: str, runs: Sequence[Run]) -> str:
    """A table is replaced only if all its rows are at hand. In a new clone none are."""
    tables = sections(old_page)
    for env_id in {run.setting.env for run in runs}:
        own = [run for run in runs if run.setting.env == env_id and run.agent in agents_on(env_id)]
        if missing := sorted(set(agents_on(env_id)) - {run.agent for run in own}):
            say(f"The table of {env_id} stays as it was, since {DOWNLOADS} lacks {', '.join(missing)}.")
        else:
            left_out = () if own[0].setting.objective_is_given else DOWNLOADS_LEFT_OUT
            tables[env_id] = sections(page_of(own, left_out))[env_id]
    blocks = [f"## `{env_id}`\n\n{tables[env_id]}\n" for env_id in registry.ENVIRONMENTS if env_id in tables]
    return "\n".join([DOWNLOADS_INTRODUCTION, *blocks])


def write_pages() -> None:
    storage.write_atomically(PAGE, page_of(Store(PUBLISHED_FOLDER).runs()).encode())
    runs = Store(DOWNLOADS, create=True).runs()
    storage.write_atomically(DOWNLOADS_PAGE, downloads_page(DOWNLOADS_PAGE.read_text("utf-8"), runs).encode())


def chosen_rows(envs: Sequence[str], agents: Sequence[str]) -> dict[str, list[str]]:
    """The agents to run, by id."""
    rows = {}
    for env_id in map(registry.environment_id, envs or STANDARD.ids):
        if names := [name for name in agents_on(env_id) if name in agents or not agents]:
            rows[env_id] = names
    for name in agents:
        if not any(name in names for names in rows.values()):
            raise UsageError(f"{name!r} has no row on these ids. `agents_on` in this script lists those that have.")
    return rows


def main(
    env: Annotated[list[str] | None, typer.Option(metavar="ID", help="Repeatable. Default: the protocol's.")] = None,
    agent: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeatable. Default: all.")] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Default: one per core.")] = None,
    pages_only: Annotated[bool, typer.Option("--pages-only", help="Run nothing, and write the pages.")] = False,
) -> None:
    """Rebuild the chosen rows, keep the others, and write the pages. Exits with status 1 if a job failed."""
    failures = []
    try:
        if not pages_only:
            for env_id, names in chosen_rows(env or [], agent or []).items():
                failures += build(env_id, names, workers)
            withdraw(Store(PUBLISHED_FOLDER), is_outdated)
        write_pages()
    except MapgymError as error:
        failures.append(str(error))
    for failure in failures:
        say(f"Error: {failure}")
    raise typer.Exit(bool(failures))


if __name__ == "__main__":
    typer.run(main)
