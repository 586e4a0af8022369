"""JSON, Markdown and CSV. A user's text stays text: it never becomes markup or a formula."""

import csv
import dataclasses
import io
import json
import re
from typing import Any

from mapgym.leaderboard.reports.sheets import LEGEND, Sheet, sheets
from mapgym.leaderboard.standings import Leaderboard, Row


def to_json(leaderboard: Leaderboard) -> str:
    return json.dumps([dataclasses.asdict(row) for row in leaderboard], indent=2)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@]|:(?=//)|(?<=www)\.|^#(?=.)", r"\\\g<0>", text)


def markdown_table(sheet: Sheet) -> list[str]:
    lines = [[_escaped(column.heading) for column in sheet.columns]]
    lines += [["---:" if column.numeric else "---" for column in sheet.columns]]
    lines += [[_escaped(cell.text) for cell in row] for row in zip(*(c.cells for c in sheet.columns), strict=True)]
    return [f"| {' | '.join(line)} |" for line in lines]


def to_markdown(leaderboard: Leaderboard) -> str:
    lines = ["# mapgym leaderboard", ""]
    for sheet in sheets(leaderboard):
        lines += [f"## {_escaped(sheet.title)}", "", f"{_escaped(sheet.caption)}.", "", *markdown_table(sheet), ""]
        lines += [*(f"- {_escaped(note)}" for note in sheet.notes), ""] if sheet.notes else []
    return "\n".join([*lines, "## Columns", "", *(f"- **{name}**: {text}." for name, text in LEGEND.items()), ""])


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, default=float) if value else ""
    if isinstance(value, str):
        return f"'{value}" if re.match(r"\s*[=+\-@]|[\t\r]", value) else value
    return round(value, 6) if isinstance(value, float) else value


def to_csv(leaderboard: Leaderboard) -> str:
    """A row per environment and agent. Each of `extra` is a column."""
    names = [each.name for each in dataclasses.fields(Row) if each.name != "extra"]
    extras = list(dict.fromkeys(name for row in leaderboard for name in row.extra))
    written = io.StringIO()
    writer = csv.writer(written)
    writer.writerow([*names, *(f"extra.{name}" for name in extras)])
    for row in leaderboard:
        writer.writerow(map(_cell, [*(getattr(row, name) for name in names), *map(row.extra.get, extras)]))
    return written.getvalue()
