"""One HTML page that needs no other file and no network. `templates/page.html` lays it out."""

import base64
import functools
import hashlib
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from mapgym.leaderboard.reports import sheets, summaries
from mapgym.leaderboard.reports.cells import Sheet
from mapgym.leaderboard.rows import Overall, Row
from mapgym.leaderboard.tables import OverallTable, ScoreTable, Series, Standings


class Plot(NamedTuple):
    svg: Markup  # Matplotlib has escaped the text in it
    caption: str


class Section(NamedTuple):
    part: OverallTable | ScoreTable | Series  # what it shows
    sheet: Sheet
    further: Sequence[Sheet] = ()
    details: Sequence[Sheet] = ()  # folded away until they are opened
    plots: Sequence[Plot] = ()


def _source(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text("utf-8")


@functools.cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_source(name))


def to_html(standings: Standings, *, plots: bool = True) -> str:
    sections = list(_sections(standings))
    if plots:
        agents = sorted({row.agent for row in standings})
        sections = [_with_plots(section, agents, str(number)) for number, section in enumerate(sections)]
    parts = enumerate(section.part for section in sections)
    script = "\n" + _source("sort.js")
    return template("page.html").render(
        summaries=summaries.summary_sheets(standings),
        sections=sections,
        numbers={part.title: number for number, part in parts if isinstance(part, ScoreTable)},
        ranges=sheets.RANGES,
        legend=sheets.legend(standings),
        style=Markup(_source("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _sections(standings: Standings) -> Iterator[Section]:
    for overall_table in standings.overall_tables:
        yield Section(overall_table, sheets.overall_sheet(overall_table), details=_beats_sheets(overall_table.rows))
    for series in standings.series:
        for sheet in summaries.curve_sheets(series):
            yield Section(series, sheet)
        for table in reversed(series.tables):
            details = [*_beats_sheets(table.ranked), sheets.provenance_sheet(table)]
            yield Section(table, sheets.table_sheet(table), sheets.further_sheets(table), details)


def _beats_sheets(ranked: Sequence[Row | Overall]) -> list[Sheet]:
    return [sheets.beats_sheet(ranked)] if len(ranked) > 1 else []


def _with_plots(section: Section, agents: Sequence[str], salt: str) -> Section:
    from mapgym.leaderboard.reports.figures import figures  # Matplotlib is slow to import

    drawn = figures(section.part, agents, salt)
    return section._replace(plots=[Plot(Markup(svg), caption) for svg, caption in drawn if svg is not None])
