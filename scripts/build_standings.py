"""Build the published results, and draw the standings pages from them: `python scripts/build_standings.py --help`.

All the rows take about a day of one core. Each is written into the package as it finishes, so a build can be
stopped and started again.
"""

from collections.abc import Sequence
from typing import Annotated

import typer

from mapgym import registry
from mapgym.errors import MapgymError, UsageError
from mapgym.progress import say
from standings import building, pages
from standings.line_ups import PublishedRow, all_rows


def chosen_rows(envs: Sequence[str], agents: Sequence[str], budget: int | None) -> list[PublishedRow]:
    ids = list(map(registry.environment_id, envs))
    rows = [
        row
        for row in all_rows()
        if (row.env_id in ids or not ids) and (row.agent in agents or not agents)
        if budget in (None, row.table.train_steps)
    ]
    if not rows:
        raise UsageError("There is no such row. scripts/standings/line_ups.py lists them.")
    return sorted(rows, key=lambda row: row.table.train_steps or 0)


def main(
    env: Annotated[list[str] | None, typer.Option(metavar="ID", help="Repeatable. Default: all.")] = None,
    agent: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeatable. Default: all.")] = None,
    train_steps: Annotated[int | None, typer.Option(metavar="N", help="Only the tables of this budget.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Also the rows that are published already.")] = False,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Default: one per core.")] = None,
    pages_only: Annotated[bool, typer.Option("--pages-only", help="Run nothing, and draw the pages.")] = False,
) -> None:
    """Run the chosen rows that are not published yet, and draw the pages. Exits with status 1 if a row failed."""
    try:
        for row in [] if pages_only else chosen_rows(env or [], agent or [], train_steps):
            if again or not building.is_published(row):
                building.build(row, workers)
    except MapgymError as error:
        say(f"Error: {error}")
        raise typer.Exit(1) from None
    pages.write_all()


if __name__ == "__main__":
    typer.run(main)
