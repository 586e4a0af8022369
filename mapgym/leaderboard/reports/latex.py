"""The tables as LaTeX. A user's text stays text: it never becomes a command."""

import re

from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports.panel import LEADING, Panel, PanelCell, with_aside
from mapgym.leaderboard.reports.table_panels import panels
from mapgym.version import __version__

PREAMBLE = r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}. \input this file, or copy a table."
SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_NAMED = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_SPECIAL = re.compile(r"[\\~^&%$#_{}\[\]*]")


def _escaped(text: str) -> str:
    """A bracket or a star that began a row would be read as an argument of the line break before it."""

    def replacement(found: re.Match[str]) -> str:
        character = found.group()
        return _NAMED.get(character) or (f"{{{character}}}" if character in "[]*" else f"\\{character}")

    return _SPECIAL.sub(replacement, text)


def _cell(cell: PanelCell) -> str:
    text = rf"\textbf{{{_escaped(cell.text)}}}" if cell.style == LEADING else _escaped(cell.text)
    return with_aside(text, _escaped(cell.aside))


def _table(panel: Panel, title: str) -> str:
    """A page has room only for the columns that a narrow terminal keeps, and for the supervision."""
    left_out = set(panel.expendable) - {"supervision"}
    columns = [column for column in panel.columns if column.heading not in left_out]
    headings = [_escaped(with_aside(column.heading, column.aside)) for column in columns]
    rows = [" & ".join(map(_cell, row)) + r" \\" for row in panel._replace(columns=columns).rows]
    caption = " ".join([f"{title}: {panel.caption}.", *panel.notes])
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\footnotesize",
            rf"\caption{{{_escaped(caption)}}}",
            SHRUNK_TO_FIT + "{%",
            rf"\begin{{tabular}}{{{''.join('r' if column.numeric else 'l' for column in columns)}}}",
            r"\toprule",
            " & ".join(headings) + r" \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    )


def to_latex(score_tables: ScoreTables) -> str:
    blocks = [f"% Written by mapgym {__version__}.\n{PREAMBLE}"]
    title = ""
    for panel in panels(score_tables):
        title = panel.title or title
        blocks.append(_table(panel, title))
    return "\n\n".join(blocks) + "\n"
