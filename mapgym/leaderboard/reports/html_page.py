"""One HTML page that needs no other file and no network. `templates/page.html` lays it out."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow
from mapgym.leaderboard.ranking.tables import OverallTable, ScoreTable, ScoreTables, Series
from mapgym.leaderboard.reports import summary_panels, table_panels
from mapgym.leaderboard.reports.panel import Panel


class Plot(NamedTuple):
    svg: Markup  # Matplotlib has escaped the text in it
    caption: str


class Section(NamedTuple):
    part: OverallTable | ScoreTable | Series  # what it shows
    panel: Panel
    further: Sequence[Panel] = ()
    details: Sequence[Panel] = ()  # folded away until they are opened
    plots: Sequence[Plot] = ()


def _source(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text("utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_source("page.html"))


def to_html(score_tables: ScoreTables) -> str:
    agents = sorted({row.agent for row in score_tables})
    sections = [_with_plots(section, agents, str(number)) for number, section in enumerate(_sections(score_tables))]
    parts = enumerate(section.part for section in sections)
    script = "\n" + _source("sort.js")
    return _template().render(
        summaries=summary_panels.summary_panels(score_tables),
        sections=sections,
        numbers={part.title: number for number, part in parts if isinstance(part, ScoreTable)},
        ranges=table_panels.RANGES,
        legend=table_panels.legend(score_tables),
        style=Markup(_source("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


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


def _with_plots(section: Section, agents: Sequence[str], salt: str) -> Section:
    from mapgym.leaderboard.reports.figures import figures  # Matplotlib is slow to import

    drawn = figures(section.part, agents, salt)
    return section._replace(plots=[Plot(Markup(svg), caption) for svg, caption in drawn if svg is not None])
