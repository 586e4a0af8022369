"""The tables for a terminal. Where one is too wide, its lesser columns are left out."""

import io
from collections.abc import Iterable, Sequence

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from mapgym.leaderboard.reports.cells import FLAGGED, LEADING, UNRANKED, Column, Sheet
from mapgym.leaderboard.reports.columns import INTERVAL, VERSUS_FIRST
from mapgym.leaderboard.reports.sheets import sheets
from mapgym.leaderboard.tables import Standings

LONGEST_NAME = 30  # a longer one is folded
SHORT_HEADING = 8
GUTTER = 2  # between two columns
TEXT_WIDTH = 120  # lesser columns are shown only as far as this, however wide the terminal
LAST_TO_GO = (INTERVAL, VERSUS_FIRST)
_STYLES = {LEADING: "bold", FLAGGED: "bold red", UNRANKED: "italic"}


def _width(column: Column) -> int:
    """A long heading may break between its words."""
    heading = column.heading.split() if len(column.heading) > SHORT_HEADING else [column.heading]
    texts = [*heading, *(cell.whole_text for cell in column.cells)]
    widest = max(map(cell_len, texts))
    return widest if column.numeric else min(widest, LONGEST_NAME)


def _total_width(columns: Sequence[Column]) -> int:
    return sum(map(_width, columns)) + GUTTER * (len(columns) - 1)


def _wrapped(sheet: Sheet, width: int) -> list[Sheet]:
    if not sheet.wraps:
        return [sheet]
    first, *others = sheet.columns
    parts = [[first]]
    for column in others:
        if len(parts[-1]) > 1 and _total_width([*parts[-1], column]) > width:
            parts.append([first])
        parts[-1].append(column)
    return [sheet._replace(columns=columns) for columns in parts]


def _without(columns: list[Column], headings: Sequence[str], width: int) -> list[Column]:
    """Leave them out, one after another, until the rest fit."""
    for heading in headings:
        if _total_width(columns) > width:
            columns = [column for column in columns if column.heading != heading]
    return columns


def _brief(column: Column) -> Column:
    return column._replace(cells=[cell._replace(aside="") for cell in column.cells])


def _narrowed(sheet: Sheet, width: int) -> Sheet:
    if not sheet.expendable:
        return sheet
    columns = sheet.columns
    if _total_width([column for column in columns if column.heading not in sheet.expendable]) > width:
        columns = list(map(_brief, columns))
    columns = _without(columns, sheet.expendable, min(width, TEXT_WIDTH))
    return sheet._replace(columns=_without(columns, LAST_TO_GO, width))


def _grid(sheet: Sheet) -> rich.table.Table:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in sheet.columns:
        grid.add_column(
            column.heading, justify="right" if column.numeric else "left", width=_width(column), overflow="fold"
        )
    for row in sheet.rows:
        grid.add_row(*(Text(cell.whole_text, _STYLES.get(cell.style, "")) for cell in row))
    return grid


def show(tables: Iterable[Sheet], console: Console) -> None:
    """`console` must take no markup, since names come from users. In a wide pipe, each note stays on one line."""
    keeps_lines = not console.is_terminal and console.width >= TEXT_WIDTH
    for sheet in tables:
        if sheet.title:
            console.print(sheet.title, style="bold", soft_wrap=keeps_lines)
        console.print(sheet.caption, soft_wrap=keeps_lines)
        for number, part in enumerate(_wrapped(_narrowed(sheet, console.width), console.width)):
            if number:
                console.print()
            console.print(_grid(part))
        for note in sheet.notes:
            console.print(note, soft_wrap=keeps_lines)
        console.print()


def to_text(standings: Standings) -> str:
    written = io.StringIO()
    console = Console(file=written, width=TEXT_WIDTH, markup=False, emoji=False, highlight=False, force_jupyter=False)
    show(sheets(standings), console)
    return written.getvalue().rstrip()
