"""The page's plots, as SVG."""

import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from mapgym.graphs.interface import printable
from mapgym.leaderboard.standings import Board

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#555555", "#8c564b", "#a3a500")
_STYLE = {
    **{"svg.fonttype": "none", "text.parse_math": False, "text.usetex": False, "font.size": 9},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "grid.color": "#e8e8e8"},
    "axes.axisbelow": True,
}
Colours = Mapping[str, str]


def _svg(paint: Callable[[Any], None], height: float, salt: str) -> str:
    written = io.StringIO()
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not")  # the browser draws the text
        figure = Figure((5.6, height), layout="constrained")
        paint(figure.subplots())
        figure.savefig(written, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", "<svg" + written.getvalue().partition("<svg")[2], count=2)


def _short(name: str) -> str:
    return printable(name, 28)


def intervals(rows: Sequence[Any], colours: Colours, salt: str, *, paired: bool) -> str:
    """F1, or F1 less the first agent's, with each seed's as a tick."""
    names = ("behind", "behind_low", "behind_high") if paired else ("f1", "ci_low", "ci_high")

    def paint(axes: Any) -> None:
        for place, row in enumerate(rows):
            (value, low, high), colour = (getattr(row, name) for name in names), colours[row.agent]
            axes.plot([low, high], [place, place], color=colour, linewidth=2)
            axes.plot(value, place, "o", color=colour)
            seeds = [] if paired else getattr(row, "f1_by_seed", [])
            axes.plot(seeds, [place] * len(seeds), "|", color="#222222", markersize=9, alpha=0.6)
        axes.set_yticks(range(len(rows)), [_short(row.agent) for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(f"F1 less that of {_short(rows[0].agent)}" if paired else "F1")
        if paired:
            axes.axvline(0, color="#222222", linewidth=0.8)
            axes.set_xscale("symlog", linthresh=0.05, linscale=1.2)
            ticks = [-0.5, -0.15, -0.05, -0.025, -0.01, 0, 0.01, 0.025, 0.05, 0.15, 0.5]
            low, high = axes.get_xlim()
            ticks = [t for t in ticks if low <= t <= high and (abs(t) != 0.01 or high - low < 0.1)]
            axes.set_xticks(ticks, [f"{t:g}" for t in ticks])
            axes.minorticks_off()

    return _svg(paint, 0.9 + 0.27 * len(rows), salt)


def _band(axes: Any, curves: Sequence[tuple[np.ndarray, np.ndarray]], colour: str) -> Any:
    """The mean of the seeds' curves, and their range. Each holds its last value."""
    grid = np.unique(np.concatenate([x for x, _ in curves]))
    values = np.array([np.interp(grid, x, y) for x, y in curves])
    axes.fill_between(grid, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.15, linewidth=0)
    marks = {"marker": "o", "markevery": [len(grid) - 1], "markersize": 4}
    return axes.plot(grid, values.mean(axis=0), color=colour, **marks)[0]


def _legend(axes: Any, lines: Mapping[str, Any]) -> None:
    legend = axes.figure.legend(lines.values(), ["agent"] * len(lines), loc="outside right upper", frameon=False)
    for text, name in zip(legend.get_texts(), lines, strict=True):  # a label that begins with _ would be dropped
        text.set_text(printable(name, 20))


def learning(board: Board, colours: Colours, salt: str) -> str | None:
    curves = {
        row.agent: [tuple(run.learning_curve.T) for run in board.runs[row.agent] if len(run.learning_curve)]
        for row in board.rows
        if row.rank
    }

    def paint(axes: Any) -> None:
        _legend(axes, {name: _band(axes, own, colours[name]) for name, own in curves.items() if own})
        axes.set(xlabel="training steps", ylabel="F1 of training episodes")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    return _svg(paint, 2.9, salt) if any(curves.values()) else None


def search(board: Board, colours: Colours, salt: str) -> str | None:
    ranked = [row for row in board.rows if row.rank]

    def paint(axes: Any) -> None:
        lines = {}
        for row in ranked:
            curves = [(run.measured["curve_proposals"], run.measured["curve_f1"]) for run in board.runs[row.agent]]
            if curves := [(x[x > 0], y[x > 0]) for x, y in curves if x.any()]:
                lines[row.agent] = _band(axes, curves, colours[row.agent])
            else:
                lines[row.agent] = axes.axhline(row.f1, color=colours[row.agent], linestyle="--", linewidth=1)
        _legend(axes, lines)
        axes.set(xscale="log", xlabel="proposals scored on the split", ylabel="F1")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.minorticks_off()

    return _svg(paint, 2.9, salt) if any(row.proposals for row in ranked) else None
