"""The public face of a graph alignment: its data, with the methods that decode and search it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import mapgym.graphs.alignment.decoding as decoding
from mapgym.errors import UsageError
from mapgym.graphs.alignment.candidates import CandidateLinks, candidate_links
from mapgym.graphs.alignment.data import AlignmentData
from mapgym.graphs.alignment.gold import METRICS, AlignmentGold
from mapgym.graphs.alignment.proposer import OFFERED, sweep_steps
from mapgym.graphs.alignment.search import AlignmentSearch
from mapgym.graphs.alignment.settings import SETTINGS
from mapgym.graphs.alignment.view import AlignmentView
from mapgym.graphs.capabilities import (
    Assignable,
    Decodable,
    Drawable,
    Enumerable,
    HasOwnScore,
    HasRule,
    Samplable,
    Viewable,
)
from mapgym.graphs.interface import Assignment, Instance, Proposals, Settings, printable
from mapgym.tracks import GRAPH_ALIGNMENT

RULE = {
    "trusted_evidence": 1.0,
    "lead_low": 1.1,
    "free_lead_low": 0.8,
    "pending_evidence": 0.2,
    "links": -0.2,
    "early_links": -0.7,
}
MOST_DESCRIBED = 200  # links, in text


class AlignmentInstance(
    AlignmentData, Instance, Enumerable, Viewable, Drawable, HasOwnScore, HasRule, Samplable, Decodable, Assignable
):
    """Two knowledge graphs to align. `AlignmentData` has the arguments, and the form of an answer."""

    METRICS = METRICS
    STARTS = ("given", "random", "greedy")
    STEPS_PER_ITEM = 1
    SWEEPS = 1
    TUNING = GRAPH_ALIGNMENT
    VIEW = AlignmentView

    def __repr__(self) -> str:
        sizes = f"{self.sources} and {self.targets} entities, {len(self.given)} links given"
        return f"<AlignmentInstance {self.name!r}: {sizes}>"

    @classmethod
    def proposer_settings(cls) -> Settings:
        return SETTINGS

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        if name == "random":
            return decoding.random_start(self, rng)
        return self.greedy() if name == "greedy" else self.with_links(self.given)

    def repair(self, assignment: ArrayLike) -> Assignment:
        return decoding.repair(self, self.as_assignment(assignment))

    def score_weights(self) -> Mapping[str, float]:
        return {"evidence": 1.0}

    def rule_weights(self) -> Mapping[str, float]:
        return RULE

    def best_match(self) -> Assignment:
        return decoding.best_match(self)

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        if threshold is not None:
            raise UsageError("A graph alignment has no probabilities, so greedy takes no threshold.")
        return decoding.greedy(self, self.with_links(self.given) if start is None else self.repair(start))

    def candidate_links(self, assignment: ArrayLike) -> CandidateLinks:
        return candidate_links(self.graph, self.partners(self.repair(assignment)))

    def best_assignment(self, links: np.ndarray, gains: np.ndarray) -> Assignment:
        return decoding.best_assignment(self, links, gains)

    def exhaustive_rows(self) -> int:
        return 1 + (self.sources - len(self.given)) * (OFFERED + 1)

    def sweep_steps(self, proposals: Proposals) -> int:
        return sweep_steps(self.sources - len(self.given), proposals)

    def search(
        self, start: Assignment, proposals: Proposals, gold: AlignmentGold | None, metric: str, rng: np.random.Generator
    ) -> AlignmentSearch:
        self.check_rows(proposals)
        if gold is not None:
            gold.check(self)
        return AlignmentSearch(self, start, proposals, gold, rng)

    def describe(self, assignment: Assignment) -> str:
        links = self.links(assignment)
        found = links[self.is_open(links)]
        lines = [f"{len(self.given):,} links given, and {len(found):,} found"]
        for source, target in found[:MOST_DESCRIBED].tolist():
            lines.append(printable(f"  {self.items[source]} = {self.items[target]}"))
        if len(found) > MOST_DESCRIBED:
            lines.append(f"  and {len(found) - MOST_DESCRIBED:,} more")
        return "\n".join(lines)

    def paint(self, canvas: Any, box: Any, shown: Any) -> Any:
        from mapgym.graphs.alignment.picture import paint  # Pillow is slow to import

        return paint(canvas, box, shown)
