"""Which agents have a published row in which table of the current protocols."""

from collections.abc import Iterator
from typing import NamedTuple

from mapgym import registry
from mapgym.leaderboard import protocols
from mapgym.leaderboard.protocols import LARGER_BUDGET, Protocol, TableTerms
from mapgym.leaderboard.store.runs import Run
from mapgym.tracks import SEARCH
from mapgym.training.builtin import builtin_class

NETWORK = "policy-search:hidden=8"
SHORT_SIGHTED = "q-lambda:gamma=0"
SEARCH_GNN = "gnn:steps=30000"  # the whole budget would take longer than all the other agents together
# They learn no policy, though some tune a few settings or read the id's classifier.
BASELINES = ("random", "best-match", "greedy", "climb", "rule", "tabu", "anneal", "ilp", "glue")
# They take no training steps, so one run stands for every budget.
BUDGET_FREE = ("random", "best-match", "greedy", "climb", "rule", "anneal", "ilp", "expert")
# They train in Python, where the larger budget would take half an hour or more for each seed.
TOO_SLOW_FOR_THE_LARGER = ("q-neural", "gnn", SEARCH_GNN)


class PublishedRow(NamedTuple):
    protocol: Protocol
    env_id: str
    table: TableTerms
    agent: str

    @property
    def title(self) -> str:
        details = ", ".join([f"{self.table.train_steps:,} training steps", *self.table.repeats.words])
        return f"{self.agent} on {self.env_id} ({details})"

    def holds(self, run: Run) -> bool:
        table = TableTerms.of(run.setting)
        return (run.setting.env, table, run.agent) == (self.env_id, self.table, self.agent)


def all_rows() -> Iterator[PublishedRow]:
    for protocol in protocols.CURRENT:
        for env_id, terms in protocol.ids.items():
            for table in terms.tables:
                yield from (PublishedRow(protocol, env_id, table, agent) for agent in agents_in(env_id, table))


def agents_in(env_id: str, table: TableTerms) -> list[str]:
    structure = registry.task_of(env_id).instance_class
    names = [name for name in registry.AGENTS if not builtin_class(name).refusal(structure)]
    is_search = registry.track_of(env_id) == SEARCH
    is_offline = env_id in registry.offline_ids()
    left_out = set() if env_id.startswith("OntologyAlign") else {"glue"}
    if "rule" in names:  # the search track and graph alignment
        names += [NETWORK, SHORT_SIGHTED]
        left_out.add("gnn")  # on graph alignment it reads two whole graphs at each step
    if is_search:
        left_out |= {"ilp", "expert"}  # the one stops at a time limit, and the other is climb
        names.append(SEARCH_GNN)
    if not is_offline or table.repeats.seconds is not None:
        left_out |= {"gnn", SEARCH_GNN}
    if table.train_steps == LARGER_BUDGET:
        left_out |= {*TOO_SLOW_FOR_THE_LARGER, SHORT_SIGHTED, *([] if is_offline else ["ppo"])}
    return [name for name in names if name not in left_out]
