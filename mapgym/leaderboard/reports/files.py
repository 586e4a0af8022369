"""The report files of a store: writing them, and checking that they say what its results give."""

import json
import os
import re
from collections.abc import Callable
from functools import partial
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from mapgym import storage
from mapgym.leaderboard.reports import page, texts, version1
from mapgym.leaderboard.tables import Standings

JSON_DIGITS = 8  # the rest may differ between processors
Render = Callable[[Standings], str]


class _PageContent(HTMLParser):
    """A page's tags, attributes and words, whatever its line breaks and its way of escaping."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens: list[object] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tokens.append((tag, attrs))

    def handle_endtag(self, tag: str) -> None:
        self.tokens.append((tag, None))

    def handle_data(self, data: str) -> None:
        self.tokens += data.split()


def _page_content(text: str) -> object:
    """Plots are left out, since they vary with Matplotlib's version."""
    parser = _PageContent()
    try:
        parser.feed(re.sub("<figure>.*?</figure>", "", text, flags=re.S))
        parser.close()
    except AssertionError:  # how the parser refuses a malformed declaration
        return None
    return parser.tokens


def _json_content(text: str) -> object:
    try:
        return json.loads(text, parse_float=lambda number: round(float(number), JSON_DIGITS))
    except ValueError:
        return None


class _Report(NamedTuple):
    name: str
    render: Render
    content: Callable[[str], object]  # what of its text must be equal
    expected: Render  # as `render`, but it may leave out what `content` does
    released: Render  # as mapgym 0.1.0 wrote it


_REPORTS = (
    _Report("leaderboard.json", texts.to_json, _json_content, texts.to_json, version1.to_json),
    _Report("leaderboard.md", texts.to_markdown, str.split, texts.to_markdown, version1.to_markdown),
    _Report("leaderboard.csv", texts.to_csv, str.split, texts.to_csv, version1.to_csv),
    _Report("leaderboard.html", page.to_html, _page_content, partial(page.to_html, plots=False), version1.to_html),
)


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def write_reports(standings: Standings, folder: str | os.PathLike[str]) -> None:
    for report in _REPORTS:
        storage.write_atomically(Path(folder) / report.name, _encoded(report.render(standings)))


def outdated_reports(standings: Standings, folder: Path) -> list[Path]:
    """The folder's reports that say something else than the standings do."""
    outdated = []
    for report in _REPORTS:
        path = folder / report.name
        if path.is_file():
            stored = report.content(path.read_bytes().decode("utf-8-sig", "replace"))
            accepted = [report.expected]
            if version1.could_have_written(standings):
                accepted.append(report.released)
            expected = (report.content(_encoded(render(standings)).decode()) for render in accepted)
            if stored not in expected:
                outdated.append(path)
    return outdated
