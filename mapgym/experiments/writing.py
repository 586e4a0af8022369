"""A finding as a table to read, as numbers, and as a plot."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mapgym import storage
from mapgym.experiments.findings import Finding, Line
from mapgym.formats.tables import table_bytes
from mapgym.leaderboard.ranking.statistics import Estimate
from mapgym.leaderboard.reports.panel import EMPTY, Column, Panel, PanelCell
from mapgym.leaderboard.reports.text_formats import CSV_DIGITS, markdown_table


def write(finding: Finding, folder: Path) -> None:
    table = panel(finding)
    blocks = [
        f"# {finding.title}",
        f"{finding.caption.capitalize()}.",
        markdown_table(table),
        *table.notes,
        f"![]({finding.name}.png)\n",
    ]
    storage.write_atomically(folder / f"{finding.name}.md", "\n\n".join(blocks).encode())
    storage.write_atomically(folder / f"{finding.name}.csv", table_bytes("table.csv", _csv_rows(finding)))
    storage.write_atomically(folder / f"{finding.name}.png", _plot(finding))


def _lead(finding: Finding, line: Line) -> Estimate | None:
    """Over the series that the others are paired with, in the same setting."""
    for other in finding.lines:
        if other is not line and other.setting == line.setting and other.series == finding.against:
            return line.estimate.minus(other.estimate)
    return None


def _headings(rows: Sequence[Mapping[str, object]]) -> list[str]:
    """In the order of the fullest row."""
    return list(dict.fromkeys(heading for row in sorted(rows, key=len, reverse=True) for heading in row))


def _figures(finding: Finding, line: Line) -> dict[str, float]:
    figures = {finding.quantity: line.estimate.value}
    if line.estimate.varies:
        figures["ci_low"], figures["ci_high"] = line.estimate.interval()
    if (lead := _lead(finding, line)) is not None:
        name = f"vs {finding.against}"
        figures[name] = lead.value
        if lead.varies:
            figures[f"{name} ci_low"], figures[f"{name} ci_high"] = lead.interval()
    return figures | dict(line.more)


def _csv_rows(finding: Finding) -> list[Sequence[object]]:
    rows = []
    for line in finding.lines:
        row: dict[str, object] = {finding.setting: line.setting, finding.series: line.series}
        row |= {name: round(value, CSV_DIGITS) for name, value in _figures(finding, line).items()}
        row["seeds"] = finding.seeds
        row["quick run"] = "yes" if finding.quick else "no"
        rows.append(row)
    headings = _headings(rows)
    return [headings, *([row.get(heading, "") for heading in headings] for row in rows)]


def _cells(finding: Finding, line: Line) -> dict[str, PanelCell]:
    texts = {
        finding.setting: line.setting,
        finding.series: line.series,
        finding.quantity: f"{line.estimate.value:.3f}",
    }
    if line.estimate.varies:
        texts["95% interval"] = "{:.3f} to {:.3f}".format(*line.estimate.interval())
    if (lead := _lead(finding, line)) is not None:
        interval = " ({:+.3f} to {:+.3f})".format(*lead.interval()) if lead.varies else ""
        texts[f"vs {finding.against}"] = f"{lead.value:+.3f}{interval}"
    for name, value in line.more.items():
        texts[name] = f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
    return {heading: PanelCell(text) for heading, text in texts.items()}


def panel(finding: Finding) -> Panel:
    rows = [_cells(finding, line) for line in finding.lines]
    labels = (finding.setting, finding.series)
    columns = [
        Column(heading, [row.get(heading, EMPTY) for row in rows], numeric=heading not in labels)
        for heading in _headings(rows)
    ]
    notes = []
    if finding.against:
        notes.append(f"The vs column is {finding.quantity} less that of {finding.against!r}, paired by instance.")
    return Panel(finding.title, finding.caption, columns, notes)


def _plot(finding: Finding) -> bytes:
    """Settings that lie on a scale run along the x axis. Others are listed down the y axis."""
    from matplotlib.figure import Figure

    from mapgym.leaderboard.reports.drawing import COLOURS

    settings = list(dict.fromkeys(line.setting for line in finding.lines))
    series = list(dict.fromkeys(line.series for line in finding.lines))
    height = 4.2 if finding.ordered else 1.4 + 0.2 * len(finding.lines)
    spacing = 0.04 if finding.ordered else 0.7 / len(series)  # so that the series' bars do not cover each other
    figure = Figure((8, height), layout="constrained")
    axes = figure.subplots()
    for number, name in enumerate(series):
        lines = [line for line in finding.lines if line.series == name]
        offset = (number - (len(series) - 1) / 2) * spacing
        places = [settings.index(line.setting) + offset for line in lines]
        values = np.array([line.estimate.value for line in lines])
        errors = abs(np.array([line.estimate.interval() for line in lines]).T - values)
        if finding.ordered:
            axes.errorbar(places, values, yerr=errors, marker="o", color=COLOURS[number], label=name)
        else:
            axes.errorbar(values, places, xerr=errors, linestyle="", marker="o", color=COLOURS[number], label=name)
    setting_axis = axes.xaxis if finding.ordered else axes.yaxis
    setting_axis.set_ticks(range(len(settings)), settings)
    setting_axis.set_label_text(finding.setting)
    setting_axis.set_inverted(not finding.ordered)
    value_axis = axes.yaxis if finding.ordered else axes.xaxis
    value_axis.set_label_text(finding.quantity)
    value_axis.grid(color="#e8e8e8")
    axes.set_title(f"{finding.title}\n({finding.caption})", fontsize=10)
    figure.legend(loc="outside right center", frameon=False)
    written = io.BytesIO()
    figure.savefig(written, format="png", dpi=110)
    return written.getvalue()
