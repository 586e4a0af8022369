"""Concepts of two taxonomies that have the same label, which no other concept on either side has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from mapgym.apps.align.names.lookalikes import differ_in_head
from mapgym.apps.align.names.spelling import Speller
from mapgym.tasks.ontology.equivalence import MOST_NAMES
from mapgym.tasks.ontology.taxonomy import Concept, Taxonomy, TaxonomyPair
from mapgym.tasks.ontology.wording import spaced, words_of

Keys = Sequence[Hashable]  # one for each item of a side. An empty one equals nothing.


def as_written(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def as_read(name: str) -> str:
    """Of a rewritten name: without its case, accents and punctuation, and without spaces except between numbers."""
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced(name))


def _without_has(name: str) -> str:
    """Some ontologies call a property "email", and others "has an email"."""
    return as_read(re.sub(r"^has (an? |the )?", "", spaced(name)))


def _keys(taxonomy: Taxonomy, key: Callable[[str], str], *, with_parents: bool = False) -> Keys:
    names = [key(concept.name) for concept in taxonomy.concepts]
    keys: list[Hashable] = []
    for item in taxonomy.items:
        concept = taxonomy.concepts[item]
        parents = frozenset(names[parent] for parent in concept.parents) if with_parents else None
        is_usable = names[item] and parents != frozenset()
        keys.append((concept.kind, names[item], parents) if is_usable else ())
    return keys


def _sole_holders(keys: Keys, taken: set[int]) -> dict[Hashable, int]:
    holders = defaultdict(list)
    for item, key in enumerate(keys):
        if key and item not in taken:
            holders[key].append(item)
    return {key: items[0] for key, items in holders.items() if len(items) == 1}


def _paired(tiers: Sequence[Sequence[Keys]]) -> np.ndarray:
    """Each tier has both sides' keys, and pairs what the earlier ones have left."""
    pairs: dict[int, int] = {}
    for source_keys, target_keys in tiers:
        sources = _sole_holders(source_keys, set(pairs))
        targets = _sole_holders(target_keys, set(pairs.values()))
        pairs |= {item: targets[key] for key, item in sources.items() if key in targets}
    return np.array(sorted(pairs.items()), np.int64).reshape(-1, 2)


def namesakes(problem: TaxonomyPair, rewritten: TaxonomyPair) -> np.ndarray:
    """Pairs of a source's and a target's place among their side's items.

    Labels that are equal as written come first, so mM and Mm each find their own. A label that is repeated, such as
    "Other", counts where it is the only one under parents of those names.
    """
    written, read = (problem.source, problem.target), (rewritten.source, rewritten.target)
    return _paired(
        [
            [_keys(side, as_written) for side in written],
            [_keys(side, lambda name: as_written(name).casefold()) for side in written],
            [_keys(side, as_read) for side in read],
            [_keys(side, _without_has) for side in read],
            [_keys(side, as_read, with_parents=True) for side in read],
        ]
    )


def share_a_name(source: Concept, target: Concept, speller: Speller) -> bool:
    """Whether a label or synonym of each has the same words, as "Teas (green)" and "Green tea" have."""
    own, other = ([speller.rewritten(name) for name in (each.name, *each.synonyms)] for each in (source, target))
    return any(
        sorted(words_of(spaced(a))) == sorted(words_of(spaced(b))) != [] and not differ_in_head(a, b)
        for a in own[:MOST_NAMES]
        for b in other[:MOST_NAMES]
    )


def equal_names(problem: TaxonomyPair) -> np.ndarray:
    """The baseline: every pair of one kind whose labels are equal but for case and punctuation."""
    targets = defaultdict(list)
    for item, key in enumerate(_keys(problem.target, as_read)):
        targets[key].append(item)
    sources = enumerate(_keys(problem.source, as_read))
    return np.array([(item, other) for item, key in sources if key for other in targets[key]], np.int64).reshape(-1, 2)
