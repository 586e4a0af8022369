"""Running a row's jobs, and putting its scores into the package."""

from pathlib import Path

from filelock import FileLock

import mapgym
from mapgym.errors import MapgymError
from mapgym.leaderboard.store import published
from mapgym.leaderboard.store.folder import Store
from mapgym.leaderboard.store.runs import Run
from mapgym.progress import say
from standings.line_ups import BUDGET_FREE, PublishedRow

JOBS = Path(__file__).parents[2] / "standings"  # the whole runs, with their actions. Git ignores it
TIMEOUT = 4 * 3600


def is_published(row: PublishedRow) -> bool:
    return any(map(row.holds, published.read(row.protocol.name, row.env_id)))


def build(row: PublishedRow, workers: int | None) -> None:
    """Finished jobs are stored at once, so an interrupted build resumes."""
    tables = row.protocol.ids[row.env_id].tables if row.agent in BUDGET_FREE else [row.table]
    result = mapgym.compare(
        row.agent,
        row.env_id,
        protocol=row.protocol.name,
        train_steps=[table.train_steps or 0 for table in tables if table.repeats == row.table.repeats],
        test_seconds=row.table.repeats.seconds,
        out=JOBS,
        workers=workers,
        timeout=TIMEOUT,
        progress=lambda what, done, total: say(f"{done}/{total} {what}"),
        reports=False,
    )
    for built in result:
        if built.status != "ok" or built.flags:
            raise MapgymError(f"{row.title} is not published: {built.reason or ', '.join(built.flags)}.")
    jobs = Store(JOBS)
    keys = [run.key for table in result.tables for run in table.runs[row.agent]]
    publish(row.protocol.name, row.env_id, [jobs.read(jobs.path(key)) for key in keys])


def publish(protocol: str, env_id: str, runs: list[Run]) -> None:
    """These replace the published runs of the same setting and agent. The others stay."""
    new = list(map(published.scores_of, runs))
    replaced = {run.row_key for run in new}
    JOBS.mkdir(exist_ok=True)
    with FileLock(JOBS / "publishing.lock"):  # several builds may run at once
        kept = [run for run in published.read(protocol, env_id) if run.row_key not in replaced]
        published.write(protocol, env_id, kept + new)
