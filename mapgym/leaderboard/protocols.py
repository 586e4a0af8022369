"""Named protocols, under which results from different people and machines compare.

A protocol is never edited once it is released. Other ids, budgets, data or dynamics make a new one, with a new name.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mapgym import storage
from mapgym.errors import UsageError, check_choice
from mapgym.leaderboard.store.runs import Setting


class Terms(NamedTuple):
    """What a protocol fixes for one id."""

    train_steps: int
    fingerprint: str  # of the id's dynamics
    data: str  # see `data_hash`


@dataclass(frozen=True)
class Protocol:
    """Every id runs with its default options."""

    name: str
    split: str
    seeds: int
    ids: Mapping[str, Terms]

    def departure(self, setting: Setting) -> str | None:
        """How a setting differs from the protocol's, if it does."""
        terms = self.ids.get(setting.env)
        if terms is None:
            return "it is not one of its ids"
        has_options = setting.options or setting.objects or setting.test_options or setting.repeats.passes > 1
        if has_options or (setting.split, setting.train_steps) != (self.split, terms.train_steps):
            return "its split, options or budget differ"
        if setting.env_fingerprint != terms.fingerprint:
            return f"its dynamics have the fingerprint {setting.env_fingerprint}, and not {terms.fingerprint}"
        if data_hash(setting) != terms.data:
            return f"its data has the hash {data_hash(setting)}, and not {terms.data}"
        return None

    def check(self, settings: Iterable[Setting]) -> None:
        for setting in settings:
            if departure := self.departure(setting):
                raise UsageError(f"{setting.env} cannot run under the protocol {self.name} here: {departure}.")


def data_hash(setting: Setting) -> str:
    """Of the problems, the gold and the reference values. Nothing that is fitted enters it."""
    return storage.digest(sorted(setting.data.items()))[:12]


STANDARD = Protocol(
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
PROTOCOLS = {STANDARD.name: STANDARD}

PUBLISHED = "published"  # in place of a folder: the built-in agents' results under the standard protocol
PUBLISHED_FOLDER = Path(__file__).parents[1] / "published" / STANDARD.name


def named(name: str) -> Protocol:
    return PROTOCOLS[check_choice("protocol", name, PROTOCOLS)]
