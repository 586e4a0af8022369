"""JSON, Markdown and CSV. A user's text stays text: it never becomes markup or a formula."""

import csv
import dataclasses
import io
import json
import re
from collections.abc import Mapping, Sequence

from mapgym.leaderboard.ranking.rows import ScoreRow
from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports.panel import LEADING, Column, Panel, PanelCell, glossary, with_aside
from mapgym.leaderboard.reports.summary_panels import summary_panels
from mapgym.leaderboard.reports.table_panels import panels
from mapgym.leaderboard.store.objective_values import for_json

FIELDS = tuple(field.name for field in dataclasses.fields(ScoreRow))
CSV_DIGITS = 6
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$@]|:(?=//)|(?<=www)\.|^#(?=.)")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")  # how a cell begins that a spreadsheet would run


def _field(row: ScoreRow, name: str) -> object:
    if name == "objectives_by_seed":
        return list(map(for_json, row.objectives_by_seed))
    return getattr(row, name)


def to_json(rows: Sequence[ScoreRow]) -> str:
    return json.dumps([{name: _field(row, name) for name in FIELDS} for row in rows], indent=2)


def escaped(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def anchor(heading: str) -> str:
    """That which GitHub gives a heading."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def _markdown_heading(column: Column, anchors: Mapping[str, str]) -> str:
    heading = escaped(column.heading)
    if column.link in anchors:
        heading = f"[{heading}](#{anchors[column.link]})"
    return with_aside(heading, escaped(column.aside))


def _markdown_cell(cell: PanelCell) -> str:
    text = f"**{escaped(cell.text)}**" if cell.style == LEADING else escaped(cell.text)
    return with_aside(text, escaped(cell.aside))


def markdown_table(panel: Panel, anchors: Mapping[str, str] | None = None) -> str:
    """`anchors` are by the titles of the tables to which headings may lead."""
    headings = [_markdown_heading(column, anchors or {}) for column in panel.columns]
    rows = [list(map(_markdown_cell, row)) for row in panel.rows]
    return markdown_grid(headings, [column.numeric for column in panel.columns], rows)


def markdown_grid(headings: Sequence[str], numeric: Sequence[bool], rows: Sequence[Sequence[str]]) -> str:
    """The headings and cells are Markdown already, so nothing is escaped."""
    alignments = ["---:" if is_numeric else "---" for is_numeric in numeric]
    return "\n".join(f"| {' | '.join(line)} |" for line in [headings, alignments, *rows])


def markdown_blocks(panel: Panel, anchors: Mapping[str, str] | None = None) -> list[str]:
    """All of a panel but its title."""
    blocks = [f"{escaped(panel.caption)}.", markdown_table(panel, anchors)]
    if panel.notes:
        blocks.append("\n".join(f"- {escaped(note)}" for note in panel.notes))
    return blocks


def to_markdown(score_tables: ScoreTables) -> str:
    anchors = {table.title: anchor(table.title) for table in score_tables.tables}
    blocks = ["# mapgym leaderboard"]
    own_panels = panels(score_tables)
    for panel in [*summary_panels(score_tables), *own_panels]:
        if panel.title:
            blocks.append(f"## {escaped(panel.title)}")
        blocks += markdown_blocks(panel, anchors)
    blocks.append("## Columns")
    blocks.append("\n".join(f"- **{heading}**: {meaning}." for heading, meaning in glossary(own_panels)))
    return "\n\n".join(blocks) + "\n"


def _csv_cell(value: object) -> object:
    if isinstance(value, dict | list):
        return json.dumps(value, default=float) if value else ""
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return round(value, CSV_DIGITS) if isinstance(value, float) else value


def to_csv(rows: Sequence[ScoreRow]) -> str:
    """A row per environment and agent. Each of `extra` is a column.

    A range of ranks is two numbers, since a spreadsheet would take "1-4" for a date.
    """
    names = [name for name in FIELDS if name != "extra"]
    extras = list(dict.fromkeys(name for row in rows for name in row.extra))
    written = io.StringIO()
    writer = csv.writer(written)
    writer.writerow([*names, *(f"extra.{name}" for name in extras)])
    for row in rows:
        values = [_field(row, name) for name in names] + [row.extra.get(name) for name in extras]
        writer.writerow(map(_csv_cell, values))
    return written.getvalue()
