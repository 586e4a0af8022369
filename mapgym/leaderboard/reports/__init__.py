"""A leaderboard as a terminal table, JSON, Markdown, CSV and one HTML page."""

import json
import os
import re
from pathlib import Path

from mapgym import storage
from mapgym.leaderboard.reports import page, texts
from mapgym.leaderboard.standings import Leaderboard

FORMATS = {"json": texts.to_json, "md": texts.to_markdown, "csv": texts.to_csv, "html": page.to_html}


def write(leaderboard: Leaderboard, folder: str | os.PathLike[str]) -> None:
    for suffix, render in FORMATS.items():
        storage.write_atomically(Path(folder) / f"leaderboard.{suffix}", render(leaderboard).encode(errors="replace"))


def outdated(leaderboard: Leaderboard, folder: Path) -> list[Path]:
    """The folder's reports that say something else. Plots are left out, since they vary with Matplotlib's version."""

    def content(text: str, suffix: str) -> object:
        if suffix == "json":
            try:
                return json.loads(text, parse_float=lambda number: round(float(number), 8))
            except ValueError:
                return None
        return re.sub("<figure>.*?</figure>", "", text, flags=re.S).split()

    found = []
    for suffix, render in FORMATS.items():
        if (path := folder / f"leaderboard.{suffix}").is_file():
            fresh = page.to_html(leaderboard, plots=False) if suffix == "html" else render(leaderboard)
            both = (path.read_bytes(), fresh.encode(errors="replace"))
            stored, expected = (content(each.decode("utf-8-sig", "replace"), suffix) for each in both)
            found += [path] * (stored != expected)
    return found
