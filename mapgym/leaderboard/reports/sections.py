"""The parts of the page, each with its tables and its plots. The plots are also written as files."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mapgym import storage
from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow
from mapgym.leaderboard.ranking.tables import HASH_SHOWN, OverallTable, ScoreTable, ScoreTables, Series
from mapgym.leaderboard.reports import summary_panels, table_panels
from mapgym.leaderboard.reports.panel import Panel

FORMATS = ("svg", "pdf")
LONGEST_FILE_NAME = 90


class Plot(NamedTuple):
    name: str  # of its files, without the extension
    files: dict[str, bytes]  # by extension
    caption: str
    leads: bool  # whether it stands at the top of the page, and not in its section


class Section(NamedTuple):
    part: OverallTable | ScoreTable | Series  # what it shows
    panel: Panel
    further: Sequence[Panel] = ()
    details: Sequence[Panel] = ()  # folded away until they are opened
    plots: Sequence[Plot] = ()


def sections_of(score_tables: ScoreTables) -> list[Section]:
    from mapgym.leaderboard.reports.figures import INTERVALS, figures  # Matplotlib is slow to import

    leading = [table for series in score_tables.series for table in (series.main, series.tables[-1])]
    sections = []
    stems: set[str] = set()
    for section in _sections(score_tables):
        stem = file_stem(section.panel.title)
        if stem.lower() in stems or len(stem) > LONGEST_FILE_NAME:
            stem = f"{stem[:LONGEST_FILE_NAME]}-{storage.digest([section.panel.title, len(stems)])[:HASH_SHOWN]}"
        stems.add(stem.lower())
        plots = []
        for kind, drawing, caption in figures(section.part):
            leads = kind == INTERVALS and any(section.part is table for table in leading)
            plots.append(Plot(f"{stem}-{kind}", drawing.files(FORMATS, stem + kind), caption, leads))
        sections.append(section._replace(plots=plots))
    return sections


def file_stem(title: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", re.sub(r"(?<=\d),", "", title)).strip("-")


def _sections(score_tables: ScoreTables) -> Iterator[Section]:
    for overall_table in score_tables.overall_tables:
        yield Section(
            overall_table, table_panels.overall_panel(overall_table), details=_beats_panels(overall_table.rows)
        )
    for series in score_tables.series:
        for panel in summary_panels.curve_panels(series):
            yield Section(series, panel)
        for table in reversed(series.tables):
            details = [*_beats_panels(table.ranked), table_panels.provenance_panel(table)]
            yield Section(table, table_panels.table_panel(table), table_panels.further_panels(table), details)


def _beats_panels(ranked: Sequence[ScoreRow | OverallRow]) -> list[Panel]:
    return [table_panels.beats_panel(ranked)] if len(ranked) > 1 else []
