"""Run the experiments behind the results page, and draw its tables: `python scripts/build_findings.py --help`."""

from typing import Annotated

import typer

from findings import keeping, pages
from mapgym.errors import MapgymError, check_choice
from mapgym.progress import say


def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"To run again: {', '.join(keeping.EXPERIMENTS)}.")] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Default: one per core.")] = None,
) -> None:
    """Run the named experiments, or else those with no kept runs, and draw the tables."""
    try:
        named = [check_choice("experiment", name, keeping.EXPERIMENTS) for name in names or []]
        for name in named or [name for name in keeping.EXPERIMENTS if not keeping.path_of(name).exists()]:
            keeping.keep(name, keeping.run(name, workers))
        pages.write_all()
    except MapgymError as error:
        say(f"Error: {error}")
        raise typer.Exit(1) from None


if __name__ == "__main__":
    typer.run(main)
