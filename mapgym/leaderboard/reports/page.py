"""One HTML page that needs no other file and no network. `templates/page.html` lays it out."""

import base64
import functools
import hashlib
import itertools
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from mapgym.leaderboard.reports import sheets
from mapgym.leaderboard.reports.sheets import Sheet
from mapgym.leaderboard.tables import Overall, OverallTable, Row, ScoreTable, Standings


class Plot(NamedTuple):
    svg: Markup  # Matplotlib has escaped the text in it
    caption: str


class Section(NamedTuple):
    sheet: Sheet
    plots: list[Plot]
    details: list[Sheet]  # folded away until they are opened


def _source(name: str) -> str:
    return resources.files(__package__).joinpath("templates", name).read_text("utf-8")


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_source("page.html"))


def to_html(standings: Standings, *, plots: bool = True, fingerprints: bool = True) -> str:
    agents = sorted({row.agent for row in standings})
    sections: list[Section] = []
    parts: list[OverallTable | ScoreTable] = [*standings.overall_tables, *standings.tables]
    for number, part in enumerate(parts):
        ranked: Sequence[Row | Overall] = part.ranked if isinstance(part, ScoreTable) else part.rows
        details = [sheets.beats_sheet(ranked)] if len(ranked) > 1 else []
        if isinstance(part, ScoreTable):
            sheet = sheets.table_sheet(part)
            details.append(sheets.provenance_sheet(part, fingerprint=fingerprints))
        else:
            sheet = sheets.overall_sheet(part)
        drawn = _plots(part, ranked, agents, str(number)) if plots and ranked else []
        sections.append(Section(sheet, drawn, details))
    script = "\n" + _source("sort.js")
    return _template().render(
        sections=sections,
        legend=sheets.legend(standings),
        style=Markup(_source("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _plots(
    part: OverallTable | ScoreTable, ranked: Sequence[Row | Overall], agents: Sequence[str], salt: str
) -> list[Plot]:
    from mapgym.leaderboard.reports import plots  # Matplotlib is slow to import

    label = part.objective.LABEL
    colours = dict(zip(agents, itertools.cycle(plots.COLOURS), strict=False))
    drawn = []

    def add(svg: str | None, caption: str) -> None:
        if svg is not None:
            drawn.append(Plot(Markup(svg), caption))

    add(plots.scores(ranked, label, colours, f"{salt}a"), f"{label} with its 95% interval. Ticks are single seeds.")
    if len(ranked) > 1:
        add(
            plots.differences(ranked, label, colours, f"{salt}b"),
            "The paired difference from the first agent, with its 95% interval. "
            f"The scale is compressed beyond {plots.LINEAR_RANGE}.",
        )
    if isinstance(part, ScoreTable):
        add(
            plots.learning(part, colours, f"{salt}c"),
            f"Learning: the {label} at which training episodes ended, exploration included. Mean and range over "
            "seeds. Agents choose their own training starts and lengths, so compare shapes, not levels.",
        )
        add(
            plots.search(part, colours, f"{salt}d"),
            f"Search: the {label} of the current states against the proposals scored so far. Dashed agents score none.",
        )
    return drawn
