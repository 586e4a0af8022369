"""Panels with a row for each agent and a column for each of several tables: across ids, and across budgets."""

import dataclasses
from collections.abc import Sequence

from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.curves import LearningCurve, learning_curves
from mapgym.leaderboard.ranking.rows import ScoreRow
from mapgym.leaderboard.ranking.tables import OverallTable, ScoreTable, ScoreTables, Series
from mapgym.leaderboard.reports import columns, notes
from mapgym.leaderboard.reports.panel import EMPTY, LONGEST_TITLE, Column, Panel, PanelCell, filled
from mapgym.progress import counted

CHANGE = "from an agent's smallest budget to its largest, with its interval, paired by instance"


def summary_panels(score_tables: ScoreTables) -> list[Panel]:
    """One for each objective. A single id needs none."""
    if len(score_tables.series) < 2:
        return []
    return list(map(_summary_panel, score_tables.summaries))


def _summary_panel(overall_table: OverallTable) -> Panel:
    objective, averaged, overall_rows, not_averaged = overall_table
    tables = [*averaged, *not_averaged]
    overall = {row.agent: row for row in overall_rows}
    by_table = [{row.agent: row for row in table.rows} for table in tables]
    rows_by_agent: dict[str, list[ScoreRow]] = {agent: [] for agent in overall}
    for row in sorted((row for table in tables for row in table.rows), key=lambda row: row.reads_gold):
        rows_by_agent.setdefault(row.agent, []).append(row)

    quantity = columns.quantity(objective)
    shown = [
        Column(
            "overall rank",
            [columns.rank_cell(overall[agent]) if agent in overall else EMPTY for agent in rows_by_agent],
        ),
        columns.agents(rows_by_agent, [agent for table in tables for agent in table.own_agents]),
        Column(
            f"mean {quantity}",
            [columns.score_cell(overall[agent]) if agent in overall else EMPTY for agent in rows_by_agent],
        ),
    ]
    common, particulars = _details(tables)
    for table, rows, aside in zip(tables, by_table, particulars, strict=True):
        cells = [columns.ranked_score_cell(rows.get(agent)) for agent in rows_by_agent]
        shown.append(Column(printable(table.setting.env), cells, aside=aside, link=table.title))
    remarks = [*notes.flag_notes(row for table in tables for row in table.rows), *notes.best_found_notes(tables)]
    if overall:
        remarks += notes.overall_notes(overall_table)
    caption = ", ".join([f"{quantity} and (range of ranks) on each id", *common])
    return Panel(f"Summary of {overall_table.scope}", caption, filled(shown), list(dict.fromkeys(remarks)))


def _details(tables: Sequence[ScoreTable]) -> tuple[list[str], list[str]]:
    """What holds for all of the tables; and for each, what else its title says beside its id."""
    settings = [table.setting for table in tables]
    common = []
    if len({setting.train_steps for setting in settings}) == 1 and settings[0].train_steps:
        common.append(counted(settings[0].train_steps, "training step"))
        settings = [dataclasses.replace(setting, train_steps=None) for setting in settings]
    if len({setting.split for setting in settings}) == 1:
        common.append(printable(f"{settings[0].split} split"))
        settings = [dataclasses.replace(setting, split="test") for setting in settings]  # which titles leave unsaid
    particulars = []
    for table, setting in zip(tables, settings, strict=True):
        in_brackets = setting.title.removeprefix(setting.env).strip()[1:-1]
        hashes = table.title.removeprefix(table.setting.title)
        particulars.append(printable(f"{in_brackets}{hashes}".strip(), LONGEST_TITLE))
    return common, particulars


def curve_panels(series: Series) -> list[Panel]:
    """One, if the series has several budgets."""
    curves = learning_curves(series)
    if not curves:
        return []
    shown = [columns.agents({curve.agent: list(curve.rows.values()) for curve in curves}, series.main.own_agents)]
    for budget, table in series.by_budget.items():
        cells = [columns.ranked_score_cell(curve.rows.get(budget)) for curve in curves]
        shown.append(Column(f"{budget:,}", cells, link=table.title))
    changes = [_change_cell(curve, series.main.objective.IS_GIVEN) for curve in curves]
    shown.append(Column("change", changes, meaning=CHANGE))
    panel = Panel(
        title=printable(f"Learning on {series.title}", LONGEST_TITLE),
        caption=f"{columns.quantity(series.main.objective)} and (range of ranks) by the budget of training steps",
        columns=filled(shown),
        notes=notes.flag_notes(row for curve in curves for row in curve.rows.values()),
        wraps=True,
    )
    return [panel]


def _change_cell(curve: LearningCurve, as_gap: bool) -> PanelCell:
    change = curve.change
    if change is None:
        return EMPTY
    cell = columns.difference_cell(change.value, change.interval(), as_gap)
    return cell if change.has_interval else cell._replace(aside="")
