"""The report files of a store. They are drawn afresh from its runs, and nothing reads them back."""

import os
from pathlib import Path

from mapgym import storage
from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports import html_page, latex, text_formats
from mapgym.leaderboard.reports.sections import sections_of
from mapgym.paths import why_unwritable
from mapgym.progress import say


def refresh_reports(score_tables: ScoreTables, folder: str | os.PathLike[str]) -> bool:
    """False, with a message, if no file can be made in the folder."""
    figures = Path(folder) / "figures"
    if reason := why_unwritable(Path(folder)) or why_unwritable(figures):
        say(f"mapgym: the report files in {folder} are left as they are: {reason}.")
        return False
    sections = sections_of(score_tables)
    texts = {
        "json": text_formats.to_json(score_tables),
        "md": text_formats.to_markdown(score_tables),
        "csv": text_formats.to_csv(score_tables),
        "tex": latex.to_latex(score_tables),
        "html": html_page.to_html(score_tables, sections),
    }
    for extension, text in texts.items():
        storage.write_atomically(Path(folder) / f"leaderboard.{extension}", text.encode(errors="replace"))
    for plot in (plot for section in sections for plot in section.plots):
        for extension, content in plot.files.items():
            storage.write_atomically(figures / f"{plot.name}.{extension}", content)
    return True
