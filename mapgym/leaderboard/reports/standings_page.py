"""The page of published results, `docs/standings.md`: a summary across ids, and then each id's table."""

from collections.abc import Mapping

from mapgym.leaderboard.reports import sheets, summaries
from mapgym.leaderboard.reports.cells import Sheet
from mapgym.leaderboard.reports.texts import anchor, escaped, markdown_blocks
from mapgym.leaderboard.tables import Series, Standings
from mapgym.tracks import LEARNING, SEARCH

INTRODUCTION = (
    "[Reading results](reading-results.md) explains the columns, and [Results](results.md) what they show. "
    f"{sheets.RANGES} A score is bold if no other is significantly better. The two tracks' scores do not compare."
)
# A store's own reports have these too.
LEFT_OUT = ("supervision", "precision", "recall", "score", "beats next", "proposals")


def to_markdown(standings: Standings, method: str) -> str:
    """`method` is Markdown that says how the results were made. It stands between the summary and the tables.

    An id that was run at several budgets has the table of the largest, and its scores at all of them.
    """
    anchors = {series.last.title: anchor(series.title) for series in standings.series}
    blocks = ["# The full leaderboard", INTRODUCTION]
    for sheet in summaries.summary_sheets(standings):
        blocks += [f"## {sheet.title}", *_blocks(sheet, anchors)]
    blocks += ["## Method", method.strip()]
    for track in (LEARNING, SEARCH):
        blocks.append(f"## The {track} track")
        for series in standings.series:
            if series.last.track == track:
                blocks += _section(series)
    return "\n\n".join(blocks) + "\n"


def _section(series: Series) -> list[str]:
    table = series.last
    env_id = table.setting.env
    sheet = sheets.table_sheet(table)
    shown = [column for column in sheet.columns if column.heading not in LEFT_OUT]
    caption = sheet.caption
    if table.setting.train_steps:
        caption += f", a budget of {table.setting.train_steps:,} training steps"
    blocks = [f"### `{env_id}`{escaped(series.title.removeprefix(env_id))}"]
    for part in [sheet._replace(columns=shown, caption=caption), *summaries.curve_sheets(series)]:
        blocks += _blocks(part, {})
    return blocks


def _blocks(sheet: Sheet, anchors: Mapping[str, str]) -> list[str]:
    return markdown_blocks(sheet._replace(caption=sheet.caption[:1].upper() + sheet.caption[1:]), anchors)
