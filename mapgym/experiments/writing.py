"""A finding as a table to read, as numbers, and as a plot."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mapgym import storage
from mapgym.experiments.findings import Finding, Line
from mapgym.formats.tables import table_bytes
from mapgym.leaderboard.reports.sheets import NONE, Cell, Column, Sheet
from mapgym.leaderboard.reports.texts import markdown_table
from mapgym.leaderboard.statistics import Estimate


def write(finding: Finding, folder: Path) -> None:
    table, path = sheet(finding), folder / finding.name
    parts = [f"# {finding.title}", f"{finding.caption.capitalize()}.", "\n".join(markdown_table(table)), *table.notes]
    storage.write_atomically(f"{path}.md", "\n\n".join([*parts, f"![]({finding.name}.png)\n"]).encode())
    storage.write_atomically(f"{path}.csv", table_bytes("table.csv", _numbers(finding)))
    storage.write_atomically(f"{path}.png", _plot(finding))


def _lead(finding: Finding, line: Line) -> Estimate | None:
    """Over the series that the others are paired with, in the same setting."""
    for other in finding.lines:
        if other is not line and (other.setting, other.series) == (line.setting, finding.against):
            return line.estimate.minus(other.estimate)
    return None


def _headings(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(heading for row in sorted(rows, key=len, reverse=True) for heading in row))


def _numbers(finding: Finding) -> list[list[Any]]:
    def figures(line: Line) -> dict[str, Any]:
        own = {finding.quantity: line.estimate.value}
        if np.ptp(line.estimate.draws):
            own["ci_low"], own["ci_high"] = line.estimate.interval()
        if (lead := _lead(finding, line)) is not None:
            own[name := f"vs {finding.against}"] = lead.value
            if np.ptp(lead.draws):
                own[f"{name} ci_low"], own[f"{name} ci_high"] = lead.interval(-1)
        rounded = {name: round(value, 6) for name, value in (own | dict(line.more)).items()}
        labels = {finding.setting: line.setting, finding.series: line.series}
        return labels | rounded | {"seeds": finding.seeds, "quick run": "yes" if finding.quick else "no"}

    rows = list(map(figures, finding.lines))
    headings = _headings(rows)
    return [headings, *([row.get(heading, "") for heading in headings] for row in rows)]


def sheet(finding: Finding) -> Sheet:
    def cells(line: Line) -> dict[str, str]:
        own = {finding.setting: line.setting, finding.series: line.series}
        own[finding.quantity] = f"{line.estimate.value:.3f}"
        if np.ptp(line.estimate.draws):
            own["95% interval"] = "{:.3f} to {:.3f}".format(*line.estimate.interval())
        if (lead := _lead(finding, line)) is not None:
            interval = " ({:+.3f} to {:+.3f})".format(*lead.interval(-1)) if np.ptp(lead.draws) else ""
            own[f"vs {finding.against}"] = f"{lead.value:+.3f}{interval}"
        return own | {
            name: format(value, "," if isinstance(value, int) else ".3f") for name, value in line.more.items()
        }

    rows = list(map(cells, finding.lines))
    columns = [
        Column(name, [Cell(row.get(name, NONE)) for row in rows], place > 1)
        for place, name in enumerate(_headings(rows))
    ]
    paired = f"The vs column is {finding.quantity} less that of {finding.against!r}, on the same resamples."
    return Sheet(finding.title, finding.caption, columns, [paired] if finding.against else [])


def _plot(finding: Finding) -> bytes:
    from matplotlib.figure import Figure

    from mapgym.leaderboard.reports.plots import COLOURS

    settings, series = (list(dict.fromkeys(getattr(line, n) for line in finding.lines)) for n in ("setting", "series"))
    figure = Figure((8, 4.2 if finding.ordered else 1.4 + 0.2 * len(finding.lines)), layout="constrained")
    axes = figure.subplots()
    for number, name in enumerate(series):
        lines = [line for line in finding.lines if line.series == name]
        spread = (number - (len(series) - 1) / 2) * (0.04 if finding.ordered else 0.7 / len(series))
        places, values = (
            [settings.index(line.setting) + spread for line in lines],
            np.array([x.estimate.value for x in lines]),
        )
        errors = abs(np.array([line.estimate.interval() for line in lines]).T - values)
        style = {"marker": "o", "color": COLOURS[number], "label": name}
        if finding.ordered:
            axes.errorbar(places, values, yerr=errors, **style)
        else:
            axes.errorbar(values, places, xerr=errors, linestyle="", **style)
    along, across = (axes.xaxis, axes.yaxis) if finding.ordered else (axes.yaxis, axes.xaxis)
    along.set_ticks(range(len(settings)), settings)
    along.set_label_text(finding.setting)
    along.set_inverted(not finding.ordered)
    across.set_label_text(finding.quantity)
    across.grid(color="#e8e8e8")
    axes.set_title(f"{finding.title}\n({finding.caption})", fontsize=10)
    figure.legend(loc="outside right center", frameon=False)
    written = io.BytesIO()
    figure.savefig(written, format="png", dpi=110)
    return written.getvalue()
