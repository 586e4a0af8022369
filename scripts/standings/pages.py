"""The standings pages, their pictures and the README's table, all drawn from the published runs."""

from collections.abc import Iterator
from pathlib import Path

from mapgym import storage
from mapgym.leaderboard import protocols
from mapgym.leaderboard.protocols import Protocol, TableTerms
from mapgym.leaderboard.ranking.rows import ScoreRow
from mapgym.leaderboard.ranking.tables import ScoreTable, ScoreTables
from mapgym.leaderboard.reports import columns, figures, notes, summary_panels, table_panels
from mapgym.leaderboard.reports.panel import Panel, filled, numbers
from mapgym.leaderboard.reports.sections import file_stem
from mapgym.leaderboard.reports.text_formats import anchor, escaped, markdown_blocks
from mapgym.leaderboard.store import published
from mapgym.leaderboard.store.runs import Run
from marked_tables import table_text, with_table
from standings.line_ups import BASELINES

ROOT = Path(__file__).parents[2]
PICTURES = ROOT / "docs" / "pictures" / "standings"
PAGES = {protocols.STANDARD.name: "standings.md", protocols.PUBLIC.name: "standings-public.md"}
INTRODUCTION = """
# Standings under `{name}`

These results ship with mapgym, and follow [this protocol](publishing.md#protocols). `make standings` draws the page
from them. [Reading results](comparing.md#reading-results) explains the columns, and [Results](results.md) the findings.

In a plot, a bar is the 95% interval of an agent's paired difference from the first, so one that misses the line is
significantly behind. One that crosses it may still lose first place to another agent. In a table, a bold score is
significantly better than all the others. [The seconds are rough](publishing.md#what-is-published).
"""
SHOWN = ("rank", "agent", "F1", "gap", columns.INTERVAL, columns.VERSUS_FIRST, "test s", "train s", "supervision")
REMARKS = {
    "GraphAlign-DBP15K-v0": "The ten instances are two pairs of graphs, each with five draws of the 2% of links that "
    "are given. So the intervals say little about other graphs."
}


def tables_of(protocol: Protocol) -> ScoreTables:
    return ScoreTables(_runs_of(protocol))


def _usual_tables(protocol: Protocol) -> ScoreTables:
    """Each id's first, which is at the usual budget and not timed."""
    usual = {env_id: terms.tables[0] for env_id, terms in protocol.ids.items()}
    return ScoreTables(run for run in _runs_of(protocol) if TableTerms.of(run.setting) == usual[run.setting.env])


def _runs_of(protocol: Protocol) -> list[Run]:
    return [run for env_id in protocol.ids for run in published.read(protocol.name, env_id)]


def texts() -> Iterator[tuple[Path, str]]:
    """Each file, with the text that it should have."""
    in_readme = []
    for protocol in protocols.CURRENT:
        usual = _usual_tables(protocol)
        in_readme += usual.tables
        yield ROOT / "docs" / "leaderboard" / PAGES[protocol.name], _page(protocol, usual)
    readme = ROOT / "README.md"
    yield readme, with_table(readme.read_text("utf-8"), "make standings writes this table", _headline(in_readme))


def write_all() -> None:
    for path, text in texts():
        storage.write_atomically(path, text.encode())
    PICTURES.mkdir(exist_ok=True)
    for old in PICTURES.glob("*.svg"):
        old.unlink()
    for protocol in protocols.CURRENT:
        for table in tables_of(protocol).tables:
            svg = figures.intervals(table).drawing.files(["svg"], table.title)["svg"]
            storage.write_atomically(PICTURES / _picture_name(table), svg)


def _picture_name(table: ScoreTable) -> str:
    return f"{file_stem(f'{table.setting.env} {_variant(table)}')}.svg".lower()


def _variant(table: ScoreTable) -> str:
    if table.is_timed:
        return f"{table.setting.seconds_per_answer:g} seconds an answer"
    return f"{table.setting.train_steps:,} training steps"


def _page(protocol: Protocol, usual: ScoreTables) -> str:
    tables = tables_of(protocol)
    anchors = {table.title: anchor(table.setting.env) for table in usual.tables}
    blocks = [INTRODUCTION.format(name=protocol.name).strip()]
    for summary, panel in zip(usual.summaries, summary_panels.summary_panels(usual), strict=True):
        headings = [column._replace(aside="") for column in panel.columns]
        caption = f"{columns.quantity(summary.objective)} and (range of ranks) on each id, at its usual budget"
        blocks += [
            f"## The {summary.track} track",
            *_blocks(panel._replace(columns=headings, caption=caption), anchors),
        ]
    for env_id in protocol.ids:
        blocks.append(f"## `{env_id}`")
        if env_id in REMARKS:
            blocks.append(REMARKS[env_id])
        for table in (table for table in tables.tables if table.setting.env == env_id):
            blocks += _section(table)
    return "\n\n".join(blocks) + "\n"


def _section(table: ScoreTable) -> list[str]:
    panel = table_panels.table_panel(table)
    shown = [column for column in panel.columns if column.heading in SHOWN]
    if not table.objective.IS_GIVEN:  # its column "gap" is in each agent's own units
        shown = [column for column in shown if column.heading != "gap"]
    shown += filled([numbers("invalid answers", (row.invalid or None for row in table.rows), ",.4g")])
    remarks = [*notes.outcome(table), *notes.erratic_notes(table.ranked), *notes.cautions(table)]
    caption = ", ".join([panel.caption, *table.setting.repeats.words])
    return [
        f"### {_variant(table)}",
        f"![The agents' intervals on {escaped(table.title)}](../pictures/standings/{_picture_name(table)})",
        *_blocks(panel._replace(columns=shown, caption=caption, notes=remarks), {}),
    ]


def _blocks(panel: Panel, anchors: dict[str, str]) -> list[str]:
    return markdown_blocks(panel._replace(caption=panel.caption[:1].upper() + panel.caption[1:]), anchors)


def _headline(tables: list[ScoreTable]) -> str:
    rows = []
    for table in tables:
        link = f"docs/leaderboard/{PAGES[table.published_under]}#{anchor(table.setting.env)}"
        cells = [
            f"[`{table.setting.env}`]({link})",
            columns.quantity(table.objective),
            _best([row for row in table.ranked if row.agent not in BASELINES]),
            _best([row for row in table.ranked if row.agent in BASELINES]),
            *(columns.score_cell(row).text for row in table.ranked if row.agent == "climb"),
            f"{len(table.firsts)} of {len(table.ranked)}",
        ]
        rows.append(cells)
    headings = ["id", "measure", "best learner", "best baseline", "`climb`", "agents in first place"]
    return table_text(headings, rows, texts=4)


def _best(ranked: list[ScoreRow]) -> str:
    return f"{columns.score_cell(ranked[0]).text}, `{ranked[0].agent}`" if ranked else "-"
