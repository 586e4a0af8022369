"""One HTML page that needs no other file and no network."""

import base64
import hashlib
import itertools
import json
from collections.abc import Sequence
from html import escape
from typing import Any

from mapgym.leaderboard.reports import sheets
from mapgym.leaderboard.reports.sheets import Cell, Column, Sheet
from mapgym.leaderboard.standings import Board, Leaderboard

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 82rem; margin: 2rem auto;
  padding: 0 1rem; }
h2 { margin: 2.5rem 0 0; border-top: 1px solid #ddd; padding-top: 1rem; }
nav a { margin-right: 1rem; white-space: nowrap; }
p, li, figcaption, dd { color: #555; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .4rem; text-align: left; border-bottom: 1px solid #e4e4e4; }
th { border-bottom: 2px solid #333; vertical-align: bottom; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: 2px solid #0072b2; }
th[aria-sort=ascending] button::after { content: " \\25B4"; }
th[aria-sort=descending] button::after { content: " \\25BE"; }
td.number { white-space: nowrap; }
td.name { min-width: 6.5rem; overflow-wrap: anywhere; }
.number { text-align: right; }
tbody tr:hover { background: #f4f7fa; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(30rem, 100%), 1fr)); gap: 1rem 2rem; }
figure { margin: 1rem 0 0; }
figcaption { font-size: 13px; }
svg { width: 100%; height: auto; }
summary { cursor: pointer; margin: .6rem 0; }
dt { font-weight: 600; }
"""
_SCRIPT = """
for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => {
  const body = heading.closest("table").tBodies[0], numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const sign = before ? (before === "ascending" ? -1 : 1) : (numeric && heading.cellIndex ? -1 : 1);
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.append(...[...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map(row => row.cells[heading.cellIndex]);
    if (!numeric) return sign * a.textContent.localeCompare(b.textContent);
    const missing = ("value" in b.dataset) - ("value" in a.dataset);
    return missing || sign * (a.dataset.value - b.dataset.value) || 0;
  }));
});
"""
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_CAPTIONS = (
    "F1 with its 95% interval. Ticks are single seeds.",
    "The paired difference from the first agent, with its 95% interval. The scale is compressed beyond 0.05.",
    "Learning: the F1 at which training episodes ended, exploration included. Mean and range over seeds. Agents "
    "choose their own training starts and lengths, so compare shapes, not levels.",
    "Search: the F1 of the current states against the proposals scored so far. Dashed agents score none.",
)


def _table(sheet: Sheet) -> str:
    def cell(column: Column, own: Cell) -> str:
        value = "" if own.value is None else f' data-value="{own.value:.6f}"'
        return f'<td class="{"number" if column.numeric else "name"}"{value}>{escape(own.text)}</td>'

    head = "".join(
        f'<th scope="col" class="{"number" * column.numeric}"><button>{escape(column.heading)}</button></th>'
        for column in sheet.columns
    )
    rows = zip(*([cell(column, each) for each in column.cells] for column in sheet.columns), strict=True)
    body = "\n".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    notes = "".join(f"<li>{escape(note)}</li>" for note in sheet.notes)
    table = f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>'
    return f"<p>{escape(sheet.caption)}.</p>\n{table}\n" + f"<ul>{notes}</ul>\n" * bool(notes)


def _provenance(board: Board) -> Sheet:
    runs = [run for row in board.rows for run in board.runs[row.agent][:1]]
    texts = {
        "agent": [row.agent for row in board.rows],
        "seeds": [", ".join(map(str, row.seeds)) for row in board.rows],
        "hyperparameters": [", ".join(f"{k}={json.dumps(v)}" for k, v in r.hyperparameters.items()) for r in runs],
        "versions": [", ".join(f"{name} {version}" for name, version in run.versions.items()) for run in runs],
    }
    hashes = ", ".join(f"{split} {digest}" for split, digest in board.setting.data.items())
    columns = [Column(heading, list(map(Cell, cells)), numeric=False) for heading, cells in texts.items()]
    return Sheet("", f"Hashes of the data: {hashes}", columns, [])


def _figures(rows: Sequence[Any], board: Board | None, agents: Sequence[str], salt: str) -> str:
    from mapgym.leaderboard.reports import plots  # Matplotlib is slow to import

    colours = dict(zip(agents, itertools.cycle(plots.COLOURS), strict=False))
    drawn: list[str | None] = [
        plots.intervals(rows, colours, f"{salt}a", paired=False),
        plots.intervals(rows, colours, f"{salt}b", paired=True) if len(rows) > 1 else None,
    ]
    if board is not None:
        drawn += [plots.learning(board, colours, f"{salt}c"), plots.search(board, colours, f"{salt}d")]
    both = zip(drawn, _CAPTIONS, strict=False)
    return "".join(f"<figure>{svg}<figcaption>{caption}</figcaption></figure>" for svg, caption in both if svg)


def to_html(leaderboard: Leaderboard, *, plots: bool = True) -> str:
    parts: list[tuple[Sheet, Sequence[Any], Board | None]] = [
        (sheets.board_sheet(board), board.rows, board) for board in leaderboard.boards
    ]
    if overall := sheets.overall_sheet(leaderboard):
        parts.insert(0, (overall, leaderboard.overall, None))
    agents, sections = sorted({row.agent for row in leaderboard}), []
    for number, (sheet, rows, board) in enumerate(parts):
        ranked = [row for row in rows if row.rank]
        figures = _figures(ranked, board, agents, str(number)) if plots and ranked else ""
        details = {"Who beats whom": sheets.beats_sheet(rows)} if len(ranked) > 1 else {}
        details |= {"How it was run": _provenance(board)} if board else {}
        sections.append(
            f'<h2 id="t{number}">{escape(sheet.title)}</h2>\n{_table(sheet)}<div class="plots">{figures}</div>\n'
            + "".join(f"<details><summary>{k}</summary>\n{_table(v)}</details>\n" for k, v in details.items())
        )
    links = " ".join(f'<a href="#t{number}">{escape(part[0].title)}</a>' for number, part in enumerate(parts))
    legend = "".join(f"<dt>{escape(name)}</dt><dd>{escape(text)}.</dd>" for name, text in sheets.LEGEND.items())
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'">
<title>mapgym leaderboard</title><style>{_STYLE}</style></head><body>
<h1>mapgym leaderboard</h1><nav>{links}</nav>
{"".join(sections)}<h2>Columns</h2><p>Click a heading to sort by it.</p><dl>{legend}</dl>
<script>{_SCRIPT}</script></body></html>
"""
