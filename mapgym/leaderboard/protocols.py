"""Named protocols, under which results from different people and machines compare.

A protocol is never edited once it is released. Other ids, budgets, data or dynamics make a new one, with a new name.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from mapgym import storage
from mapgym.errors import UsageError, check_choice
from mapgym.leaderboard.store.repeats import Repeats
from mapgym.leaderboard.store.runs import Setting

LARGER_BUDGET = 5_000_000
AT_EQUAL_TIME = Repeats(episodes=2, seconds=0.1)


class TableTerms(NamedTuple):
    """What tells a protocol's tables of one id apart."""

    train_steps: int | None
    repeats: Repeats

    @classmethod
    def of(cls, setting: Setting) -> "TableTerms":
        return cls(setting.train_steps, setting.repeats)


class Terms(NamedTuple):
    """What a protocol fixes for one id."""

    train_steps: int  # the usual budget
    fingerprint: str  # of the id's dynamics
    data: str  # see `data_hash`
    episodes: int = 1
    options: Mapping[str, Any] = {}
    has_larger_budget: bool = False
    has_timed_table: bool = False

    @property
    def tables(self) -> list[TableTerms]:
        """The usual one first."""
        tables = [TableTerms(self.train_steps, Repeats(self.episodes))]
        if self.has_larger_budget:
            tables.append(TableTerms(LARGER_BUDGET, Repeats(self.episodes)))
        if self.has_timed_table:
            tables.append(TableTerms(self.train_steps, AT_EQUAL_TIME))
        return tables


@dataclass(frozen=True)
class Protocol:
    name: str
    split: str
    seeds: int
    ids: Mapping[str, Terms]

    def departure(self, setting: Setting) -> str | None:
        """How a setting differs from the protocol's, if it does."""
        terms = self.ids.get(setting.env)
        if terms is None:
            return "it is not one of its ids"
        has_other_options = setting.options != terms.options or setting.objects or setting.test_options
        is_one_of_its_tables = TableTerms.of(setting) in terms.tables
        if has_other_options or setting.split != self.split or not is_one_of_its_tables:
            return "its split, options or budget differ"
        if setting.env_fingerprint != terms.fingerprint:
            return f"its dynamics have the fingerprint {setting.env_fingerprint}, and not {terms.fingerprint}"
        if data_hash(setting) != terms.data:
            return f"its data has the hash {data_hash(setting)}, and not {terms.data}"
        return None

    def check(self, setting: Setting) -> None:
        if departure := self.departure(setting):
            raise UsageError(f"{setting.env} cannot run under the protocol {self.name} here: {departure}.")


def data_hash(setting: Setting) -> str:
    """Of the problems, the gold and the reference values. Nothing that is fitted enters it."""
    return storage.digest(sorted(setting.data.items()))[:12]


STANDARD = Protocol(
    name="standard-v2",
    split="test",
    seeds=5,
    ids={
        "OntologyAlign-v0": Terms(50_000, "d6759014664e", "bc01bb06bc46", options={"features": "raw"}),
        "GraphAlign-v0": Terms(100_000, "0078402287e2", "141a80539826", has_larger_budget=True),
        "Coreference-v0": Terms(50_000, "93e119ea3413", "4311fcd03f39"),
        "SRL-v0": Terms(50_000, "2475cccb7d19", "a9d57e2d2ae6"),
        "CliquePartition-v0": Terms(
            200_000, "b086958b562a", "8b7785439aeb", 10, has_larger_budget=True, has_timed_table=True
        ),
        "MaxCut-v0": Terms(200_000, "46b12923a40b", "c3480e1d1874", 10, has_larger_budget=True, has_timed_table=True),
        "FactorGraph-v0": Terms(200_000, "93bf467e2ae6", "bfbffc7cf22b", 10, has_timed_table=True),
    },
)
PUBLIC = Protocol(
    name="public-v1",
    split="test",
    seeds=5,
    ids={
        "GraphAlign-DBP15K-v0": Terms(100_000, "183497e2f663", "344a90ff5d09", has_larger_budget=True),
        "SRL-PropBank-v0": Terms(50_000, "7460564a3f66", "8460eeabe4a1"),
        "CliquePartition-CPLib-v0": Terms(200_000, "d71a139b5a1f", "c9c470fe3ce0", 4),
        "MaxCut-Gset-v0": Terms(200_000, "00aa8ce8abb4", "a205fc646f80", 3, has_larger_budget=True),
        "FactorGraph-Grids-v0": Terms(200_000, "9c7daaaa14af", "946e386c7014", 2),
        "FactorGraph-Protein-v0": Terms(200_000, "68506d75d9b2", "4dcf6394272e", 5),
    },
)
FIRST_STANDARD = Protocol(
    name="standard-v1",
    split="test",
    seeds=3,
    ids={
        "OntologyAlign-v0": Terms(50_000, "d6759014664e", "bc01bb06bc46"),
        "Coreference-v0": Terms(50_000, "93e119ea3413", "4311fcd03f39"),
        "ClusterTrap-v0": Terms(10_000, "c49c2396515d", "d5fb2c98e9b9"),
        "SRL-v0": Terms(50_000, "2475cccb7d19", "a9d57e2d2ae6"),
        "SRLSpan-v0": Terms(50_000, "86ec09480fde", "fa80e2de0257"),
        "EntityRelation-v0": Terms(50_000, "f5ea41230857", "9226342eaaf9"),
        "CliquePartition-v0": Terms(200_000, "b086958b562a", "8b7785439aeb"),
        "FactorGraph-v0": Terms(200_000, "93bf467e2ae6", "bfbffc7cf22b"),
    },
)
CURRENT = (STANDARD, PUBLIC)
PROTOCOLS = {protocol.name: protocol for protocol in (*CURRENT, FIRST_STANDARD)}


def named(name: str) -> Protocol:
    return PROTOCOLS[check_choice("protocol", name, PROTOCOLS)]


def of_id(env_id: str) -> Protocol:
    """The newest that has it."""
    for protocol in PROTOCOLS.values():
        if env_id in protocol.ids:
            return protocol
    ids = ", ".join(env_id for protocol in CURRENT for env_id in protocol.ids)
    raise UsageError(f"{env_id} has no published results. These ids have: {ids}.")


def followed_by(setting: Setting, seeds: Iterable[int]) -> Protocol | None:
    """The protocol under which a row of these seeds stands, if any."""
    seeds = sorted(seeds)
    for protocol in PROTOCOLS.values():
        if seeds == list(range(protocol.seeds)) and protocol.departure(setting) is None:
            return protocol
    return None
