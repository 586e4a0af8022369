"""The page of published results, `docs/leaderboard/standings.md`: a summary across ids, and then each id's table."""

from collections.abc import Mapping

from mapgym.leaderboard.ranking.tables import ScoreTables, Series
from mapgym.leaderboard.reports import summary_panels, table_panels
from mapgym.leaderboard.reports.panel import Panel
from mapgym.leaderboard.reports.text_formats import anchor, escaped, markdown_blocks
from mapgym.tracks import LEARNING, SEARCH

INTRODUCTION = (
    "[Reading results](comparing.md#reading-results) explains the columns, and [Results](results.md) what they show. "
    f"{table_panels.RANGES} A score is bold if no other is significantly better. The two tracks' scores do not compare."
)
# A store's own reports have these too.
LEFT_OUT = ("supervision", "precision", "recall", "score", "beats next", "proposals")


def to_markdown(score_tables: ScoreTables, method: str) -> str:
    """`method` is Markdown that says how the results were made. It stands between the summary and the tables.

    An id that was run at several budgets has the table of the largest, and its scores at all of them.
    """
    anchors = {series.last.title: anchor(series.title) for series in score_tables.series}
    blocks = ["# The full leaderboard", INTRODUCTION]
    for panel in summary_panels.summary_panels(score_tables):
        blocks += [f"## {panel.title}", *_blocks(panel, anchors)]
    blocks += ["## Method", method.strip()]
    for track in (LEARNING, SEARCH):
        blocks.append(f"## The {track} track")
        for series in score_tables.series:
            if series.last.track == track:
                blocks += _section(series)
    return "\n\n".join(blocks) + "\n"


def _section(series: Series) -> list[str]:
    table = series.last
    env_id = table.setting.env
    panel = table_panels.table_panel(table)
    shown = [column for column in panel.columns if column.heading not in LEFT_OUT]
    caption = panel.caption
    if table.setting.train_steps:
        caption += f", a budget of {table.setting.train_steps:,} training steps"
    blocks = [f"### `{env_id}`{escaped(series.title.removeprefix(env_id))}"]
    for part in [panel._replace(columns=shown, caption=caption), *summary_panels.curve_panels(series)]:
        blocks += _blocks(part, {})
    return blocks


def _blocks(panel: Panel, anchors: Mapping[str, str]) -> list[str]:
    return markdown_blocks(panel._replace(caption=panel.caption[:1].upper() + panel.caption[1:]), anchors)
