"""Running experiments by name, and writing their tables and plots."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mapgym import registry, storage
from mapgym.errors import FileFormatError, check_choice, check_flag, check_integer
from mapgym.experiments.findings import Finding, Lab, Line
from mapgym.formats.tables import table_bytes
from mapgym.leaderboard.comparison import SEEDS, Progress
from mapgym.leaderboard.reports.sheets import NONE, Cell, Column, Sheet
from mapgym.leaderboard.reports.texts import markdown_table
from mapgym.leaderboard.store import Folder


def reproduce(
    names: str | Iterable[str] | None = None,
    *,
    out: Folder = "reproduced",
    seeds: int = SEEDS,
    quick: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[Finding]:
    """By default all of them. Each finding goes to `out` as Markdown, CSV and PNG, as soon as it is there."""
    chosen = [names] if isinstance(names, str) else names or registry.EXPERIMENTS
    targets = [registry.EXPERIMENTS[check_choice("experiment", name, registry.EXPERIMENTS)].target for name in chosen]
    lab = Lab(Path(out), check_integer("seeds", seeds, 1), check_flag("quick", quick), workers, progress)
    try:
        lab.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileFormatError(f"Cannot make the folder {out}: {error.strerror}.") from None
    findings = []
    for finding in (each for target in targets for each in registry.resolve(target)(lab)):
        finding.title += " (quick run: the figures mean nothing)" * quick
        table, path = sheet(finding), lab.out / finding.name
        rows = zip(*([column.heading, *(cell.text for cell in column.cells)] for column in table.columns), strict=True)
        text = "\n".join([f"# {finding.title}", "", *markdown_table(table), "", f"![]({finding.name}.png)", ""])
        storage.write_atomically(f"{path}.csv", table_bytes("table.csv", list(rows)))
        storage.write_atomically(f"{path}.md", text.encode())
        storage.write_atomically(f"{path}.png", _plot(finding))
        findings.append(finding)
    return findings


def sheet(finding: Finding) -> Sheet:
    references = {line.setting: line.estimate for line in finding.lines if line.series == finding.against}

    def cells(line: Line) -> dict[str, str]:
        own = {finding.setting: line.setting, "system": line.series, finding.quantity: f"{line.estimate.value:.3f}"}
        if np.ptp(line.estimate.draws):
            own["95% interval"] = "{:.3f} to {:.3f}".format(*line.estimate.interval())
        if line.setting in references and line.series != finding.against:
            ahead = line.estimate.minus(references[line.setting])
            interval = " ({:+.3f} to {:+.3f})".format(*ahead.interval(-1)) if np.ptp(ahead.draws) else ""
            own[f"vs {finding.against}"] = f"{ahead.value:+.3f}{interval}"
        return own | dict(line.more)

    rows = list(map(cells, finding.lines))
    headings = dict.fromkeys(heading for row in sorted(rows, key=len, reverse=True) for heading in row)
    columns = [
        Column(name, [Cell(row.get(name, NONE)) for row in rows], place > 1) for place, name in enumerate(headings)
    ]
    return Sheet(finding.title, "test split", columns, [])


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
    axes.set_title(finding.title, fontsize=11)
    figure.legend(loc="outside right center", frameon=False)
    written = io.BytesIO()
    figure.savefig(written, format="png", dpi=110)
    return written.getvalue()
