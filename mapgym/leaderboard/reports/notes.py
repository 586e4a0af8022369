"""The words around a table: its caption, and the notes that say what its figures cannot."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from mapgym import registry
from mapgym.graphs.interface import printable
from mapgym.leaderboard.ranking.rows import BEST_FOUND, COMPUTED, OverallRow, ScoreRow
from mapgym.leaderboard.ranking.statistics import FEWEST_GROUPS
from mapgym.leaderboard.ranking.tables import TRAP, OverallTable, ScoreTable
from mapgym.leaderboard.reports.panel import LONGEST_NOTE
from mapgym.leaderboard.running.entrants import default_names
from mapgym.leaderboard.store.runs import OPENED_DEV, OPENED_TEST, OVERRAN, TESTED_WITH_GOLD, UNCOUNTED_STEPS
from mapgym.progress import counted

DOMINANT = 2 / 3  # of the summed spreads of scores
NO_REFERENCES = "no reference values, so each gap is to the best value that any of the table's agents found"
_CONSEQUENCES = {
    OPENED_TEST: "so its score may not be a held-out one",
    OPENED_DEV: "so its score may not be a held-out one",
    TESTED_WITH_GOLD: "so its answers may not be blind ones",
    UNCOUNTED_STEPS: "so it may have taken more than the others",
    OVERRAN: "so it has no rank",
}


def _most_seeds(table: ScoreTable) -> int:
    return max((len(row.seeds) for row in table.finished), default=0)


def caption(table: ScoreTable, quantity: str) -> str:
    split = f"{table.setting.split} split"
    if not table.finished:
        return split
    first = table.finished[0]
    size = counted(first.instances, "instance")
    if first.groups != first.instances:
        size += f" in {counted(first.groups, 'group')}"
    return printable(f"{quantity}, {split}, {size}, {counted(_most_seeds(table), 'seed')}")


def flag_notes(rows: Iterable[ScoreRow | OverallRow]) -> list[str]:
    lines = []
    for agent, flag in dict.fromkeys((row.agent, flag) for row in rows for flag in row.flags):
        reason = f"{flag}, {_CONSEQUENCES[flag]}" if flag in _CONSEQUENCES else flag
        lines.append(printable(f"{agent} is flagged: {reason}.", LONGEST_NOTE))
    return lines


def best_found_notes(tables: Sequence[ScoreTable]) -> list[str]:
    relative = [table for table in tables if table.reference == BEST_FOUND]
    if not relative:
        return []
    which = "These instances" if len(relative) == len(tables) else f"The instances of {len(relative)} of these tables"
    budgets = ", at any budget" if any(table.setting.train_steps for table in relative) else ""
    return [f"{which} have {NO_REFERENCES}{budgets}."]


def overall_notes(overall_table: OverallTable) -> list[str]:
    tables = overall_table.tables
    lines = [*flag_notes(overall_table.rows), *best_found_notes(tables), *_dominance_notes(overall_table)]
    if overall_table.not_averaged:
        lines.append(f"The mean leaves out {TRAP}, which would decide it by itself.")
    if certain := sum(not any(row.has_interval for row in table.ranked) for table in tables):
        lines.append(f"The intervals leave out the chance in {certain} of these tables, which have none of their own.")
    entered = {row.agent for table in tables for row in table.rows if not row.reads_gold}
    if absent := sorted(entered - {row.agent for row in overall_table.rows}):
        lines.append(printable(f"No overall rank, for lack of a result somewhere: {', '.join(absent)}.", LONGEST_NOTE))
    return lines


def table_notes(table: ScoreTable) -> list[str]:
    return [*outcome(table), *cautions(table), *_explanations(table)]


def outcome(table: ScoreTable) -> list[str]:
    """Who has won, or that nobody has."""
    if len(table.ranked) < 2 or not table.ranked[0].has_interval:
        return []
    first = table.ranked[0]
    if first.rank_high == 1:
        verdict = f"{_marked(first)} wins: it is significantly ahead of every other agent."
    elif len(table.firsts) == 1:
        verdict = f"{_marked(first)} leads, but is not significantly ahead of every other agent."
    else:
        verdict = f"First place is shared by {', '.join(map(_marked, table.firsts))}."
    return [printable(verdict, LONGEST_NOTE)]


def _marked(row: ScoreRow) -> str:
    return f"{row.agent} (solver)" if row.solver else row.agent


def cautions(table: ScoreTable) -> list[str]:
    """Why some of this table's rows may not compare with the others."""
    lines = [*flag_notes(table.rows), *best_found_notes([table])]
    for row in table.rows:
        lines += [f"{row.agent} {remark}." for remark in _irregularities(row, _most_seeds(table))]
    if table.reference == COMPUTED:
        lines.append("No best values are known at this size, so the references come from a fixed amount of annealing.")
    lines += _machine_notes(table)
    lines += [f"Skipped: {skip.reason}" for skip in table.skipped]
    return [printable(line, LONGEST_NOTE) for line in lines]


def _explanations(table: ScoreTable) -> list[str]:
    """What a page of many tables says just once, or in a column."""
    lines = [*_protocol_notes(table), *_interval_notes(table)]
    for row in table.finished:
        lines += [f"{row.agent} {remark}." for remark in _remarks(row)]
    lines += erratic_notes(table.ranked)
    return [printable(line, LONGEST_NOTE) for line in lines]


def _protocol_notes(table: ScoreTable) -> list[str]:
    """A lead over the published rows says nothing of the agents that have none."""
    names = {row.protocol for row in table.finished}
    lines = [f"These rows follow the protocol {name}." for name in names if name and len(names) == 1]
    if any(row.published for row in table.rows):
        if not _has_several_machines(table):  # or `_machine_notes` says so
            lines.append("The published rows come from machines of different speeds, so their seconds are rough.")
        usual = default_names(registry.task_of(table.setting.env).instance_class)
        if absent := [name for name in usual if name not in table.runs]:
            lines.append(f"These built-in agents have no published row here: {', '.join(absent)}.")
    return lines


def _interval_notes(table: ScoreTable) -> list[str]:
    most_seeds = _most_seeds(table)
    if table.finished and (groups := table.finished[0].groups or 0) < FEWEST_GROUPS:
        unit = "instance" if table.finished[0].instances == groups else "group"
        size = f"The split has only {counted(groups, unit)}"
        if most_seeds > 1:
            return [f"{size}, so the intervals cover seeds only, and say nothing of other instances."]
        return [f"{size}, so with one seed there is no interval, and no rank is sure."]
    return ["With one seed, the intervals cover instances only."] if most_seeds == 1 else []


def _has_several_machines(table: ScoreTable) -> bool:
    return len({run.machine for runs in table.runs.values() for run in runs}) > 1


def _machine_notes(table: ScoreTable) -> list[str]:
    if not _has_several_machines(table):
        return []
    consequence = "so a faster machine has an advantage" if table.is_timed else "so the seconds do not compare"
    if any(row.published for row in table.rows):
        return [f"All rows but {', '.join(table.own_agents)} are published ones from other machines, {consequence}."]
    return [f"The rows come from several machines, {consequence}."]


def _dominance_notes(overall_table: OverallTable) -> list[str]:
    """A mean over tables can be decided by the one in which the agents lie furthest apart."""
    agents = {row.agent for row in overall_table.rows}
    if len(overall_table.tables) < 3 or len(agents) < 2:
        return []
    spreads = {}
    for table in overall_table.tables:
        low, high = np.percentile([row.score or 0 for row in table.rows if row.agent in agents], [25, 75])
        spreads[table.title] = high - low
    widest = max(spreads, key=spreads.__getitem__)
    if spreads[widest] <= DOMINANT * sum(spreads.values()):
        return []
    return [printable(f"Most of the differences between the means come from {widest}.", LONGEST_NOTE)]


def erratic_notes(ranked: Sequence[ScoreRow]) -> list[str]:
    """A range that reaches up to 1 from far down the table would otherwise read as praise."""
    below_the_leaders = itertools.dropwhile(lambda row: row.rank_low == 1, ranked)
    return [
        f"The ranks of {row.agent} reach up to 1 because its score is uncertain, and not because it is high."
        for row in below_the_leaders
        if row.rank_low == 1 and row.has_interval
    ]


def _irregularities(row: ScoreRow, most_seeds: int) -> list[str]:
    if row.status != "ok":
        return [f"failed, {row.reason.rstrip('.')}"]
    remarks = []
    if row.timed_out:
        remarks.append("(*) hit a time limit, so another machine may give another result")
    if len(row.seeds) < most_seeds:
        remarks.append(f"has only {counted(len(row.seeds), 'seed')}")
    if row.pretrained:
        remarks.append(
            "was trained elsewhere, so its data and budget are unchecked and its seeds vary only the test episodes"
        )
    return remarks


def _remarks(row: ScoreRow) -> list[str]:
    remarks = []
    if row.reads_gold:
        remarks.append(f"reads the gold while it is tested, so it {'is a ceiling and ' * row.ceiling}has no rank")
    if row.invalid:
        answers = f"{row.invalid:,.4g} {'answer' if row.invalid == 1 else 'answers'} per run"
        if row.shows_gap:
            remarks.append(f"has a forbidden combination in {answers}. An invalid answer has a gap of at least 100%")
        else:
            remarks.append(f"breaks a constraint in {answers}")
    if not row.shows_gap and row.proven and row.proven < 1:
        remarks.append(f"has a proven optimum, and so a gap, on only {row.proven:.1%} of instances")
    return remarks
