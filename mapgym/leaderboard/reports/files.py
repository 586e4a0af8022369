"""The report files of a store. They are drawn afresh from its runs, and nothing reads them back."""

import os
from pathlib import Path

from mapgym import storage
from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports import html_page, text_formats
from mapgym.paths import why_unwritable
from mapgym.progress import say

_REPORTS = {
    "leaderboard.json": text_formats.to_json,
    "leaderboard.md": text_formats.to_markdown,
    "leaderboard.csv": text_formats.to_csv,
    "leaderboard.html": html_page.to_html,
}


def refresh_reports(score_tables: ScoreTables, folder: str | os.PathLike[str]) -> bool:
    """False, with a message, if no file can be made in the folder."""
    if reason := why_unwritable(Path(folder)):
        say(f"mapgym: the report files in {folder} are left as they are: {reason}.")
        return False
    for name, render in _REPORTS.items():
        storage.write_atomically(Path(folder) / name, render(score_tables).encode(errors="replace"))
    return True
