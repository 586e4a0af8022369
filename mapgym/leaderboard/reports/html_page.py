"""One HTML page that needs no other file and no network. `templates/page.html` lays it out."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib import resources

import jinja2
from markupsafe import Markup

from mapgym.leaderboard.ranking.tables import ScoreTable, ScoreTables
from mapgym.leaderboard.reports import notes, summary_panels, table_panels
from mapgym.leaderboard.reports.panel import glossary
from mapgym.leaderboard.reports.sections import Plot, Section


def _source(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text("utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_source("page.html"))


def _inline(plot: Plot) -> Markup:
    """Matplotlib has escaped the text in it."""
    document = plot.files["svg"].decode()
    return Markup(re.sub(r' xmlns(:\w+)?="[^"]*"', "", document[document.index("<svg") :], count=2))


def to_html(score_tables: ScoreTables, sections: Sequence[Section]) -> str:
    parts = enumerate(section.part for section in sections)
    script = "\n" + _source("sort.js")
    return _template().render(
        leading=[(section.part, plot) for section in sections for plot in section.plots if plot.leads],
        has_own_agents=any(table.own_agents for table in score_tables.tables),
        summaries=summary_panels.summary_panels(score_tables),
        sections=sections,
        numbers={part.title: number for number, part in parts if isinstance(part, ScoreTable)},
        inline=_inline,
        outcome=notes.outcome,
        ranges=table_panels.RANGES,
        glossary=glossary(section.panel for section in sections),
        style=Markup(_source("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
