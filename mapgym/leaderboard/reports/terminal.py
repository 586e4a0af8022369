"""The tables for a terminal. Where one is too wide, its lesser columns are left out."""

import io
from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from mapgym.leaderboard.reports.sheets import Column, Sheet, sheets
from mapgym.leaderboard.standings import Leaderboard

_FIRST_TO_GO = ("proposals", "recall", "precision", "train steps", "test s", "train s", "F1 at optimum", "supervision")
LONGEST_NAME = 30  # a longer one is folded


def _width(column: Column) -> int:
    widest = max(map(cell_len, [*column.heading.split(), *(cell.text for cell in column.cells)]))
    return min(widest, LONGEST_NAME) + 2


def _fitting(columns: list[Column], width: int) -> list[Column]:
    scores = [column.heading for column in columns if column.heading.endswith(" F1")]
    for heading in (*_FIRST_TO_GO, *scores, "vs first"):
        if sum(map(_width, columns)) - 2 > width:
            columns = [column for column in columns if column.heading != heading]
    return columns


def show(tables: Iterable[Sheet], console: Console) -> None:
    """`console` must take no markup, since names come from users."""
    for sheet in tables:
        console.print(f"{sheet.title}: {sheet.caption}", style="bold")
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        columns = _fitting(sheet.columns, console.width)
        for column in columns:
            if column.numeric:
                table.add_column(column.heading, justify="right", width=_width(column) - 2)
            else:
                table.add_column(column.heading, overflow="fold")
        for cells in zip(*(column.cells for column in columns), strict=True):
            table.add_row(*(cell.text for cell in cells))
        console.print(table)
        for note in sheet.notes:
            console.print(note, soft_wrap=True)
        console.print()


def text(leaderboard: Leaderboard) -> str:
    written = io.StringIO()
    show(
        sheets(leaderboard),
        Console(file=written, width=120, markup=False, emoji=False, highlight=False, force_jupyter=False),
    )
    return written.getvalue().rstrip()
