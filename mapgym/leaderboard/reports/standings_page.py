"""The page of published results, `docs/leaderboard/standings.md`: a summary across ids, and then each id's table."""

from collections.abc import Collection, Mapping

from mapgym.leaderboard.ranking.tables import ScoreTable, ScoreTables, Series
from mapgym.leaderboard.reports import notes, summary_panels, table_panels
from mapgym.leaderboard.reports.panel import Column, Panel, filled, numbers
from mapgym.leaderboard.reports.text_formats import anchor, escaped, markdown_blocks
from mapgym.tracks import LEARNING, SEARCH

INTRODUCTION = (
    "[Reading results](comparing.md#reading-results) explains the columns, and [Results](results.md) what they show. "
    "The two tracks' scores do not compare."
)
KEY = """
| in a table | meaning |
| --- | --- |
| a range of ranks | The paired test cannot separate the agents in that range. A low scorer's range can start at 1 if its score is noisy |
| a bold score | No agent is significantly better |
| (ceiling) | An oracle: it reads the gold at test time, so it is not ranked |
| (solver) | It does not reach its answers by environment steps within the step limit, so compare it by its seconds |
| proven | The share of instances on which the optimum of the agent's own model is proven, if not all. Its gap covers only those |
| invalid | Answers per run that violate a hard constraint. On the search track such an answer has a gap of at least 100% |
"""  # noqa: E501
# A store's own reports have these too.
LEFT_OUT = ("supervision", "precision", "recall", "score", "beats next", "proposals")


def to_markdown(score_tables: ScoreTables, method: str, left_out: Collection[str] = ()) -> str:
    """`method` is Markdown that says how the results were made. It stands between the summary and the tables.

    An id that was run at several budgets has the table of the largest, and its scores at all of them.
    `left_out` are the headings of further columns to omit.
    """
    anchors = {series.last.title: anchor(series.title) for series in score_tables.series}
    blocks = ["# The full leaderboard", INTRODUCTION]
    for panel in summary_panels.summary_panels(score_tables):
        blocks += [f"## {panel.title}", *_blocks(panel, anchors)]
    blocks += ["## Method", method.strip(), KEY.strip()]
    for track in (LEARNING, SEARCH):
        blocks.append(f"## The {track} track")
        for series in score_tables.series:
            if series.last.track == track:
                blocks += _section(series, {*LEFT_OUT, *left_out})
    return "\n\n".join(blocks) + "\n"


def _section(series: Series, left_out: Collection[str]) -> list[str]:
    table = series.last
    env_id = table.setting.env
    panel = table_panels.table_panel(table)
    shown = [column for column in [*panel.columns, *_noted_columns(table)] if column.heading not in left_out]
    caption = panel.caption
    if table.setting.train_steps:
        caption += f", a budget of {table.setting.train_steps:,} training steps"
    blocks = [f"### `{env_id}`{escaped(series.title.removeprefix(env_id))}"]
    panel = panel._replace(columns=shown, caption=caption, notes=notes.cautions(table))
    for part in [panel, *summary_panels.curve_panels(series)]:
        blocks += _blocks(part, {})
    return blocks


def _noted_columns(table: ScoreTable) -> list[Column]:
    """The figures that a store's own reports give in notes."""
    partly_proven = [row.proven if not row.shows_gap and row.proven != 1 else None for row in table.rows]
    invalid = [row.invalid or None for row in table.rows]
    return filled([numbers("proven", partly_proven, ".1%"), numbers("invalid", invalid, ",.4g")])


def _blocks(panel: Panel, anchors: Mapping[str, str]) -> list[str]:
    return markdown_blocks(panel._replace(caption=panel.caption[:1].upper() + panel.caption[1:]), anchors)
