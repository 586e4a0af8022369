"""The tables for a terminal. Where one is too wide, its lesser columns are left out."""

import io
from collections.abc import Iterable, Sequence

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports.columns import INTERVAL, VERSUS_FIRST
from mapgym.leaderboard.reports.panel import FLAGGED, LEADING, OWN, UNRANKED, Column, Panel
from mapgym.leaderboard.reports.table_panels import panels

LONGEST_NAME = 30  # a longer one is folded
SHORT_HEADING = 8
GUTTER = 2  # between two columns
TEXT_WIDTH = 120  # lesser columns are shown only as far as this, however wide the terminal
LAST_TO_GO = (INTERVAL, VERSUS_FIRST)
_STYLES = {LEADING: "bold", OWN: "bold cyan", FLAGGED: "bold red", UNRANKED: "italic"}


def _width(column: Column) -> int:
    """A long heading may break between its words."""
    heading = column.heading.split() if len(column.heading) > SHORT_HEADING else [column.heading]
    texts = [*heading, *(cell.whole_text for cell in column.cells)]
    widest = max(map(cell_len, texts))
    return widest if column.numeric else min(widest, LONGEST_NAME)


def _total_width(columns: Sequence[Column]) -> int:
    return sum(map(_width, columns)) + GUTTER * (len(columns) - 1)


def _wrapped(panel: Panel, width: int) -> list[Panel]:
    if not panel.wraps:
        return [panel]
    first, *others = panel.columns
    parts = [[first]]
    for column in others:
        if len(parts[-1]) > 1 and _total_width([*parts[-1], column]) > width:
            parts.append([first])
        parts[-1].append(column)
    return [panel._replace(columns=columns) for columns in parts]


def _without(columns: list[Column], headings: Sequence[str], width: int) -> list[Column]:
    """Leave them out, one after another, until the rest fit."""
    for heading in headings:
        if _total_width(columns) > width:
            columns = [column for column in columns if column.heading != heading]
    return columns


def _brief(column: Column) -> Column:
    return column._replace(cells=[cell._replace(aside="") for cell in column.cells])


def _narrowed(panel: Panel, width: int) -> Panel:
    if not panel.expendable:
        return panel
    columns = panel.columns
    if _total_width([column for column in columns if column.heading not in panel.expendable]) > width:
        columns = list(map(_brief, columns))
    columns = _without(columns, panel.expendable, min(width, TEXT_WIDTH))
    return panel._replace(columns=_without(columns, LAST_TO_GO, width))


def _grid(panel: Panel) -> rich.table.Table:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in panel.columns:
        grid.add_column(
            column.heading, justify="right" if column.numeric else "left", width=_width(column), overflow="fold"
        )
    for row in panel.rows:
        grid.add_row(*(Text(cell.whole_text, _STYLES.get(cell.style, "")) for cell in row))
    return grid


def show(tables: Iterable[Panel], console: Console) -> None:
    """`console` must take no markup, since names come from users. In a wide pipe, each note stays on one line."""
    keeps_lines = not console.is_terminal and console.width >= TEXT_WIDTH
    for panel in tables:
        if panel.title:
            console.print(panel.title, style="bold", soft_wrap=keeps_lines)
        console.print(panel.caption, soft_wrap=keeps_lines)
        for number, part in enumerate(_wrapped(_narrowed(panel, console.width), console.width)):
            if number:
                console.print()
            console.print(_grid(part))
        for note in panel.notes:
            console.print(note, soft_wrap=keeps_lines)
        console.print()


class PrintableTables(ScoreTables):
    """What `compare`, `report` and `merge` return: a list of rows that prints as a terminal shows them."""

    def __str__(self) -> str:
        written = io.StringIO()
        console = Console(
            file=written, width=TEXT_WIDTH, markup=False, emoji=False, highlight=False, force_jupyter=False
        )
        show(panels(self), console)
        return written.getvalue().rstrip()
