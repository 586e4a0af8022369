"""What the terminal, Markdown and HTML all show: tables of cells, with their captions and notes."""

import json
import math
from collections.abc import Sequence

from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow
from mapgym.leaderboard.ranking.tables import OverallTable, ScoreTable, ScoreTables
from mapgym.leaderboard.reports import columns, gap_panels, notes, summary_panels
from mapgym.leaderboard.reports.panel import (
    LONGEST_TITLE,
    Column,
    Panel,
    PanelCell,
    filled,
    numbers,
    probability,
    texts,
)

RANGES = "Agents that the paired test cannot separate share a range of ranks."
SUPERVISION = "what training read, beside the shared featurizer, which is fitted on labels"
MODEL_GAP = "on the learning track, from an answer's score to the proven optimum of the agent's own model"


def panels(score_tables: ScoreTables) -> list[Panel]:
    """In the order of a terminal, where what comes last stays in view. The first range of ranks is explained."""
    found = []
    is_explained = False
    for series in score_tables.series:
        for table in series.tables:
            panel = table_panel(table)
            if not is_explained and any(row.rank_low != row.rank_high for row in table.rows):
                panel.notes.append(RANGES)
                is_explained = True
            found += [panel, *further_panels(table)]
        found += summary_panels.curve_panels(series)
    return [*found, *map(overall_panel, score_tables.overall_tables)]


def further_panels(table: ScoreTable) -> list[Panel]:
    """Those that follow the table's own."""
    return gap_panels.family_panels(table) if table.objective.IS_GIVEN else []


def table_panel(table: ScoreTable) -> Panel:
    rows = table.rows
    remarks = notes.table_notes(table)
    if table.objective.IS_GIVEN:
        quantity = f"gap to the {table.reference} values"
        of_the_track = gap_panels.further_columns(table)
        remarks += gap_panels.further_notes(table)
    else:
        quantity = f"{rows[0].metric} {table.objective.LABEL}"
        of_the_track = _learning_columns(table)
    proposals = numbers("proposals", (row.proposals for row in rows), ",.0f").explained("the moves scored at test time")
    lesser = [*columns.training(rows), *of_the_track, proposals]
    return Panel(
        title=printable(table.title, LONGEST_TITLE),
        caption=notes.caption(table, quantity),
        columns=filled([*columns.leading(rows, table.objective, table.own_agents), *lesser]),
        notes=remarks,
        expendable=[column.heading for column in reversed(lesser)],
    )


def _learning_columns(table: ScoreTable) -> list[Column]:
    """The most useful first."""
    rows = table.rows
    label = table.objective.LABEL
    finished = [table.runs[row.agent][0].measurements for row in table.finished]
    figure_names = dict.fromkeys(name for measured in finished for name in measured.figures if name != label.lower())
    part_names = dict.fromkeys(name for measured in finished for name in measured.breakdown)
    return [
        *(numbers(_heading(name), (row.extra.get(name) for row in rows)) for name in part_names),
        texts("supervision", (row.supervision for row in rows)).explained(SUPERVISION),
        numbers("gap", (row.gap for row in rows)).explained(MODEL_GAP),
        _optimum_column(table),
        *(numbers(_heading(name), (row.figures.get(name) for row in rows)) for name in figure_names),
        columns.beats_next(rows),
    ]


def _optimum_column(table: ScoreTable) -> Column:
    label, perfect = table.objective.LABEL, table.objective.PERFECT
    meaning = f"the {label} of the optimum of the agent's own model. Its distance from {label} is search error"
    if math.isfinite(perfect):
        meaning += f", and from {perfect:g} model error"
    return numbers(f"{label} at optimum", (row.optimum_score for row in table.rows)).explained(meaning)


def overall_panel(overall_table: OverallTable) -> Panel:
    objective, tables, rows, _ = overall_table
    lesser = [numbers("mean rank", (row.mean_rank for row in rows), ".2f"), columns.beats_next(rows)]
    caption = f"mean {columns.quantity(objective)} of the {len(tables)} tables"
    if any(table.setting.train_steps for table in tables):
        caption += ", each id at the largest budget that has all its agents"
    return Panel(
        title=f"Overall on {overall_table.scope}",
        caption=caption,
        columns=filled([*columns.leading(rows, objective, overall_table.own_agents), *lesser]),
        notes=notes.overall_notes(overall_table),
        expendable=[column.heading for column in reversed(lesser)],
    )


def beats_panel(ranked: Sequence[ScoreRow | OverallRow]) -> Panel:
    shown = [texts("agent", (row.agent for row in ranked))]
    for rival in ranked:
        shown.append(Column(printable(rival.agent), [probability(row.beats.get(rival.agent)) for row in ranked]))
    return Panel("Who beats whom", "The confidence that the row's agent is better than the column's", shown, [])


def provenance_panel(table: ScoreTable) -> Panel:
    """How each agent's first seed was run."""
    entries: dict[str, list[str]] = {"agent": [], "seeds": [], "hyperparameters": [], "versions": []}
    for row in table.rows:
        run = table.runs[row.agent][0]
        settings = [f"{name}={json.dumps(value)}" for name, value in run.hyperparameters.items()]
        entries["agent"].append(row.agent)
        entries["seeds"].append(", ".join(map(str, row.seeds)))
        entries["hyperparameters"].append(", ".join(settings))
        entries["versions"].append(", ".join(f"{name} {version}" for name, version in run.versions.items()))
    caption = "Hashes of the data: " + ", ".join(f"{split} {digest}" for split, digest in table.setting.data.items())
    caption += f". Fingerprint of the dynamics: {table.setting.env_fingerprint}"
    shown = [Column(heading, list(map(PanelCell, words)), numeric=False) for heading, words in entries.items()]
    return Panel("How it was run", caption, shown, [])


def _heading(name: str) -> str:
    return printable(name.replace("_", " ").replace(" f1", " F1"))
