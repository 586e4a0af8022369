"""From runs to tables: one for each setting, their series over budgets, and the aggregate across environments."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from mapgym import registry
from mapgym.envs.objectives import OBJECTIVES, Objective
from mapgym.leaderboard.ranking import references, statistics
from mapgym.leaderboard.ranking.placing import place, placing
from mapgym.leaderboard.ranking.rows import OverallRow, ScoreRow, row_of
from mapgym.leaderboard.ranking.statistics import Estimate
from mapgym.leaderboard.running.evaluation import is_f1
from mapgym.leaderboard.store.runs import Run, Setting

HASH_SHOWN = 6  # the digits that tell two tables, or two agents, of one name apart
TRAP = "ClusterTrap-v0"
Key = TypeVar("Key")


class Skip(NamedTuple):
    """An agent that was named for an id on whose track it cannot run."""

    env: str
    agent: str
    reason: str


class ScoreTable(NamedTuple):
    """The agents that ran under one setting."""

    title: str
    setting: Setting
    rows: list[ScoreRow]
    runs: dict[str, list[Run]]  # by agent
    estimates: dict[str, Estimate]  # of the agents that finished
    skipped: Sequence[Skip] = ()

    @property
    def track(self) -> str:
        return self.setting.track

    @property
    def is_timed(self) -> bool:
        return self.setting.seconds_per_answer is not None

    @property
    def reference(self) -> str:
        """See `ScoreRow.reference`."""
        return self.rows[0].reference

    @property
    def objective(self) -> type[Objective]:
        return OBJECTIVES[self.setting.objective]

    @property
    def ranked(self) -> list[ScoreRow]:
        return [row for row in self.rows if row.rank is not None]

    @property
    def firsts(self) -> list[ScoreRow]:
        """The ranked rows that no other is significantly above."""
        return [row for row in self.ranked if row.rank_low == 1]

    @property
    def own_agents(self) -> list[str]:
        """The user's: beside published rows all the others, and otherwise those that are not built in."""
        if any(row.published for row in self.rows):
            return [row.agent for row in self.rows if not row.published]
        return [row.agent for row in self.rows if not _is_builtin_name(row.agent)]

    @property
    def published_under(self) -> str:
        """The protocol, if all the rows are published ones."""
        return self.rows[0].protocol if all(row.published for row in self.rows) else ""

    @property
    def finished(self) -> list[ScoreRow]:
        """The ranked rows, and then any others that have a score."""
        return [row for row in self.rows if row.status == "ok"]


class Series(NamedTuple):
    """The tables whose settings differ only in their budget. One without a budget comes first, and the largest last."""

    title: str
    tables: list[ScoreTable]

    @property
    def main(self) -> ScoreTable:
        """The table that stands for them all in a summary: of those with the most agents, the last."""
        return max(reversed(self.tables), key=lambda table: len(table.rows))

    @property
    def by_budget(self) -> dict[int, ScoreTable]:
        return {table.setting.train_steps: table for table in self.tables if table.setting.train_steps}


class OverallTable(NamedTuple):
    """The ranking over the main table of each series of one objective."""

    objective: type[Objective]
    tables: list[ScoreTable]
    rows: list[OverallRow]
    not_averaged: list[ScoreTable]  # they stand in a summary, but are no part of its mean

    @property
    def track(self) -> str:
        return self.tables[0].track

    @property
    def scope(self) -> str:
        protocol = self.tables[0].published_under
        return f"the {self.track} track of {protocol}" if protocol else f"the {self.track} track"

    @property
    def own_agents(self) -> list[str]:
        return self.tables[0].own_agents


class ScoreTables(list[ScoreRow]):
    """The rows, by environment, budget and rank. `overall` ranks the agents that finished on every environment.

    Scores of different objectives do not compare, so each objective has a ranking of its own in `overall`. No
    objective serves both tracks. The agents in `skipped` have no row.
    """

    def __init__(self, runs: Iterable[Run] = (), skipped: Iterable[Skip] = ()) -> None:
        self.skipped = list(skipped)
        self.series = _series(list(runs), self.skipped)
        self.tables = [table for series in self.series for table in series.tables]
        self.summaries = list(map(overall_of, _summarised(self.series)))
        self.overall_tables = [overall_table for overall_table in self.summaries if overall_table.rows]
        self.overall = [row for overall_table in self.overall_tables for row in overall_table.rows]
        super().__init__(row for table in self.tables for row in table.rows)

    @property
    def failed(self) -> list[ScoreRow]:
        return [row for row in self if row.status != "ok"]


def _is_builtin_name(agent: str) -> bool:
    chained = re.sub(r" \[\w+\]$", "", agent).partition(":")[0]
    return all(name in registry.AGENTS for name in chained.split("+"))


def _summarised(series: Iterable[Series]) -> list[list[ScoreTable]]:
    """The main tables, by objective and published protocol. Timed ones count only where there are no others."""
    groups = defaultdict(list)
    for table in (each.main for each in series):
        groups[table.objective, table.published_under].append(table)
    return [[table for table in tables if not table.is_timed] or tables for tables in groups.values()]


def place_of_id(env_id: str) -> int:
    """Ids are listed in the order of the registry."""
    ids = list(registry.ENVIRONMENTS)
    return ids.index(env_id) if env_id in ids else len(ids)


def _without_budget(setting: Setting) -> Setting:
    return dataclasses.replace(setting, train_steps=None)


def _series(runs: Sequence[Run], skipped: Sequence[Skip]) -> list[Series]:
    agent_names = _distinct({(run.agent, run.fingerprint): (run.agent, run.fingerprint) for run in runs})
    titles = _titles(run.setting for run in runs)
    series_titles = _titles(_without_budget(run.setting) for run in runs)
    runs_by_series = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.setting.train_steps or 0, run.agent, run.fingerprint, run.seed)):
        runs_by_series[_without_budget(run.setting).key].append(run)

    found = []
    for series_key, series_runs in runs_by_series.items():
        setting = series_runs[0].setting
        skips = [skip for skip in skipped if skip.env == setting.env]
        grouped: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for run in references.scored(series_runs) if setting.objective_is_given else series_runs:
            grouped[run.setting.key][agent_names[run.agent, run.fingerprint]].append(run)
        tables = [_table(titles[key], dict(runs_by_agent), skips) for key, runs_by_agent in grouped.items()]
        found.append(Series(series_titles[series_key], tables))
    return sorted(found, key=lambda series: (place_of_id(series.main.setting.env), series.main.is_timed, series.title))


def _titles(settings: Iterable[Setting]) -> dict[str, str]:
    """By key. Where one id was run under several dynamics, its titles say under which."""
    by_key = {setting.key: setting for setting in settings}
    fingerprints = defaultdict(set)
    for setting in by_key.values():
        fingerprints[setting.env].add(setting.env_fingerprint)
    titles = {}
    for key, setting in by_key.items():
        title = setting.title
        if len(fingerprints[setting.env]) > 1:
            title += f" [dynamics {setting.env_fingerprint}]"
        titles[key] = (title, key)
    return _distinct(titles)


def _distinct(names_and_hashes: Mapping[Key, tuple[str, str]]) -> dict[Key, str]:
    """Each key's name, with the start of its hash where two share a name."""
    uses = Counter(name for name, _ in names_and_hashes.values())
    return {
        key: name if uses[name] == 1 else f"{name} [{digest[:HASH_SHOWN]}]"
        for key, (name, digest) in names_and_hashes.items()
    }


def _table(title: str, runs_by_agent: dict[str, list[Run]], skipped: Sequence[Skip]) -> ScoreTable:
    estimates = {}
    ranked = {}
    for agent, runs in runs_by_agent.items():
        if any(run.failure for run in runs):
            continue
        tallies = [run.measurements.tallies for run in runs]
        groups = runs[0].measurements.groups
        estimates[agent] = statistics.estimate(runs[0].objective, tallies, groups, runs[0].setting.scored_instances)
        if all(run.is_ranked for run in runs):
            ranked[agent] = estimates[agent]
    rows = [row_of(agent, runs, estimates.get(agent), ranked) for agent, runs in runs_by_agent.items()]
    rows.sort(key=lambda row: (row.status != "ok", row.rank is None, row.rank or 0))
    setting = runs_by_agent[rows[0].agent][0].setting
    return ScoreTable(title, setting, rows, runs_by_agent, estimates, skipped)


def overall_of(tables: list[ScoreTable]) -> OverallTable:
    """Of tables of one objective. It ranks the agents that are ranked in all, and has no rows if there is only one."""
    objective = tables[0].objective
    tables, not_averaged = _trap_apart(tables)
    if len(tables) < 2:
        return OverallTable(objective, tables, [], not_averaged)
    ranked = [{row.agent: row for row in table.ranked} for table in tables]
    agents = [agent for agent in tables[0].estimates if all(agent in rows for rows in ranked)]
    by_table = [{agent: table.estimates[agent] for agent in agents} for table in tables]
    means = {agent: statistics.mean([estimates[agent] for estimates in by_table]) for agent in agents}
    overall = []
    for agent in agents:
        agents_rows = [rows[agent] for rows in ranked]
        overall.append(
            OverallRow(
                agent=agent,
                f1=means[agent].value if is_f1(tables[0].runs[agent][0].objective) else None,
                mean_rank=fmean(place(agent, estimates) for estimates in by_table),
                objective=objective.NAME,
                track=tables[0].track,
                test_seconds=fmean(row.test_seconds or 0 for row in agents_rows),
                solver=any(row.solver for row in agents_rows) if objective.IS_GIVEN else None,
                flags=sorted({flag for row in agents_rows for flag in row.flags}),
                has_interval=means[agent].has_interval,
                **placing(agent, means),
            )
        )
    return OverallTable(objective, tables, sorted(overall, key=lambda row: row.rank), not_averaged)


def _trap_apart(tables: list[ScoreTable]) -> tuple[list[ScoreTable], list[ScoreTable]]:
    """Escaping the trap is worth more F1 than agents differ by elsewhere, so it would decide a mean by itself.

    It stays in where the other tables are too few for a mean, since the user has then asked for this one.
    """
    others = [table for table in tables if table.setting.env != TRAP]
    if len(others) < 2:
        return tables, []
    return others, [table for table in tables if table.setting.env == TRAP]
