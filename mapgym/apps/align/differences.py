"""The words in which two names differ, and what the two ontologies themselves say of that difference.

If an ontology has "left lung" and "right lung" as two concepts, then left for right makes another thing elsewhere too.
If it has "heart muscle" and "cardiac muscle" as names of one concept, then heart for cardiac does not.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from mapgym.apps.align.names.lookalikes import are_forms
from mapgym.apps.matching.one_to_one import gain_of_few_rivals
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import is_mutual_best
from mapgym.tasks.ontology.equivalence import Names, Surroundings
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import Evidence

Bag = frozenset[str]
Difference = tuple[Bag, Bag]  # the words that only the source's name has, and those that only the target's has
BEHIND = 0.25  # a pair that is further behind its best rival is not worth the time
NOTHING = ""  # stands in the place of a word that is left out


def _difference(a: Bag, b: Bag) -> Difference:
    return a - b, b - a


def _without_forms(difference: Difference) -> Difference:
    first, second = difference
    forms = [(a, b) for a in first for b in second if a[:3] == b[:3] and are_forms(a, b)]
    return first - {a for a, _ in forms}, second - {b for _, b in forms}


class Usage:
    """How the two ontologies use their words."""

    def __init__(self, sides: Sequence[Names]) -> None:
        self.bags = [list(map(frozenset, side.words)) for side in sides]  # by side and name
        self.rewordings = Counter[Difference]()  # the concepts that have a difference between two of their own names
        self._in_labels = [Counter(word for place in side.preferred for word in side.words[place]) for side in sides]
        # For each word: the side and the other words of each name that has it, with the concept that is so named.
        self._frames: dict[str, dict[tuple[int, Bag], int]] = defaultdict(dict)
        for number, (side, bags) in enumerate(zip(sides, self.bags, strict=True)):
            for first, end in itertools.pairwise([*side.preferred.tolist(), len(bags)]):
                names = itertools.permutations(bags[first:end], 2)
                self.rewordings.update({_difference(a, b) for a, b in names if a & b})
            for owner, bag in zip(side.owner.tolist(), bags, strict=True):
                self._frames[NOTHING][number, bag] = owner
                for word in bag if len(bag) > 1 else ():
                    self._frames[word][number, bag - {word}] = owner

    def contrasts(self, a: str, b: str) -> int:
        """How often two concepts of one ontology have names that differ in just these words."""
        fewer, more = sorted((self._frames[a], self._frames[b]), key=len)
        return sum(more.get(frame, owner) != owner for frame, owner in fewer.items())

    def one_sided(self, difference: Difference) -> float:
        """From 0 to 1: how far each name's own words are ones that its ontology uses, and the other does not."""
        source, target = self._in_labels
        return math.prod(
            min((own[word] / (source[word] + target[word] + 1) for word in words), default=1.0)
            for own, words in zip(self._in_labels, difference, strict=True)
        )


def _described(difference: Difference, usage: Usage, habits: Counter[Difference]) -> dict[str, float]:
    first, second = _without_forms(difference)
    is_drop = bool(first) != bool(second)
    is_single = max(len(first), len(second)) == 1
    contrasts = usage.contrasts(min(first, default=NOTHING), min(second, default=NOTHING)) if is_single else 0
    reworded = usage.rewordings[difference]
    found = {
        "reworded": math.log1p(reworded),
        "reworded.share": reworded / (reworded + contrasts + 1),
        "forms_alone": not first and not second,
        "habit": math.log(max(habits[difference], 1) / (1 + habits[difference[::-1]])),
        "differing_words": min(len(first) + len(second), 4),
    }
    one_sided = usage.one_sided((first, second))
    for kind, applies in (("dropped", is_drop), ("swapped", not is_drop)):
        found[f"{kind}.contrasts"] = applies * math.log1p(contrasts)
        found[f"{kind}.never_contrasts"] = applies and is_single and not contrasts
        found[f"{kind}.one_sided"] = applies * one_sided
    return found


def compared(around: Surroundings, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Further columns. A difference is a habit if many leading pairs have it, and few have it the other way round."""
    usage = Usage(around.names)
    source, target = usage.bags
    rows = np.flatnonzero((columns["equal"] == 0) & (columns["overall.lead.least"] > -BEHIND))
    differences = [_difference(source[a], target[b]) for a, b in around.closest[rows].tolist()]
    habits = Counter(itertools.compress(differences, columns["overall.mutual"][rows]))
    names = list(_described((Bag(), Bag()), usage, habits))
    values = {each: tuple(_described(each, usage, habits).values()) for each in set(differences)}
    found = np.zeros((len(names), len(around.closest)), np.float32)
    found[:, rows] = np.reshape([values[each] for each in differences], (-1, len(names))).T
    return dict(zip(names, found, strict=True))


def prevalence(problem: TaxonomyPair, evidence: Evidence, logit: np.ndarray) -> list[np.ndarray]:
    """Columns for the pairs whose names differ: how usual links of that kind are here, by the first round's scores.

    Where the two ontologies often name one thing in two ways, or few concepts are left over, a near miss is likelier
    to be a link.
    """
    differs = evidence.columns["equal"] == 0
    leads = is_mutual_best(evidence.pairs, logit)
    links, reworded = sigmoid(logit[leads]).sum(), sigmoid(logit[leads & differs]).sum()
    sizes = np.array([len(problem.source.items), len(problem.target.items)])
    without_namesake = sizes - (links - reworded)
    figures = (
        gain_of_few_rivals(sizes, links),
        np.log((reworded + 1) / (np.sqrt(without_namesake.prod()) + 10)),
        np.log((reworded + 1) / (links + 5)),
    )
    return [(differs * figure).astype(np.float32) for figure in figures]
