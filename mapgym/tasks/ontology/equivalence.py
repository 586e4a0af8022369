"""What says that two concepts are the same: any of their names, their descriptions, and their place among the rest."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import mapgym.tasks.ontology.wording as wording
from mapgym.graphs.arrays import group_pairs
from mapgym.learning import embeddings, text
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import best_rival, group_max, nearest, ranks
from mapgym.tasks.ontology.lexical import LEVELS, instance_texts, similar_names
from mapgym.tasks.ontology.relatives import Relatives, relatives
from mapgym.tasks.ontology.structure import Similar, depths
from mapgym.tasks.ontology.taxonomy import Taxonomy, TaxonomyPair
from mapgym.tasks.pairwise import Evidence, Knowledge

SHORTLIST = 6  # neighbours of each name, in each direction
MOST_NAMES = 12  # of a concept


class Names(NamedTuple):
    """Of one taxonomy's items, with each item's preferred name first."""

    owner: np.ndarray
    texts: list[str]
    words: list[wording.Words]
    preferred: np.ndarray  # by item


class Surroundings(NamedTuple):
    similar: Similar
    source: Relatives
    target: Relatives
    wording: wording.Wording
    names: Sequence[Names]  # by side
    closest: np.ndarray  # by pair: the places of its two names that are most alike


def _names(taxonomy: Taxonomy) -> Names:
    concepts = (taxonomy.concepts[item] for item in taxonomy.items)
    by_item = [list(dict.fromkeys(map(wording.spaced, (c.name, *c.synonyms))))[:MOST_NAMES] for c in concepts]
    owner = np.repeat(np.arange(len(by_item)), list(map(len, by_item))).astype(np.int64)
    texts = [name for names in by_item for name in names]
    return Names(owner, texts, list(map(wording.words_of, texts)), np.searchsorted(owner, np.arange(len(by_item))))


def _both(texts: Iterable[Sequence[str]], analyzer: text.Analyzer) -> list[sparse.csr_array]:
    source, target = texts
    vectors = text.tfidf([*source, *target], analyzer)
    return [vectors[: len(source)], vectors[len(source) :]]


def _each_way(find: Any, vectors: Sequence[Any], count: int) -> np.ndarray:
    left, right = vectors
    return np.concatenate([find(left, right, count), find(right, left, count)[:, ::-1]])


def evidence(problem: TaxonomyPair, knowledge: Knowledge) -> Evidence:
    taxonomies = (problem.source, problem.target)
    source, target = sides = [_names(taxonomy) for taxonomy in taxonomies]
    grouped = [np.split(np.arange(len(side.owner)), side.preferred[1:]) for side in sides]
    wisdom = wording.Wording(
        ([side.words[k] for k in own] for side, groups in zip(sides, grouped, strict=True) for own in groups),
        ([wording.words_of(wording.spaced(name)) for name in pair] for pair in knowledge.glossary),
    )
    bags = [[" ".join(words) for words in side.words] for side in sides]
    widened = [[" ".join([*ws, *(s for w in ws for s in wisdom.synonyms(w))]) for ws in side.words] for side in sides]
    runs, stems, wide = _both(bags, text.letter_runs), _both(bags, text.stems), _both(widened, text.words)
    contents = _both((instance_texts(taxonomy) for taxonomy in taxonomies), text.words)
    sorted_words = ["".join(sorted(words)) or f" {k}" for k, words in enumerate(source.words + target.words)]
    keys = np.split(np.unique(sorted_words, return_inverse=True)[1], [len(source.words)])

    found = [_each_way(nearest, [sparse.hstack([runs[k], wide[k]], format="csr") for k in (0, 1)], SHORTLIST)]
    seldom = np.flatnonzero(np.bincount(keys[0])[keys[0]] <= 50)
    found.append(np.column_stack(group_pairs(keys[0][seldom], keys[1])))
    found[-1][:, 0] = seldom[found[-1][:, 0]]
    if knowledge.embeddings:
        vectors = np.split(embeddings.embed(knowledge.embeddings, source.texts + target.texts), [len(source.texts)])
        found.append(_each_way(embeddings.closest, vectors, 3))
    named = np.concatenate(found)
    pairs = np.column_stack([source.owner[named[:, 0]], target.owner[named[:, 1]]])
    pairs = problem.candidates(np.concatenate([pairs, _each_way(nearest, contents, 2)]))
    i, j = pairs.T

    # Every name of the one against every name of the other
    row, left = group_pairs(i, source.owner)
    entry, right = group_pairs(j[row], target.owner)
    row, named = row[entry], np.column_stack([left[entry], right])
    firsts = np.searchsorted(row, np.arange(len(pairs)))

    def most(values: np.ndarray) -> np.ndarray:
        return group_max(row, values)[firsts]

    same = keys[0][named[:, 0]] == keys[1][named[:, 1]]
    by_runs, by_stems, by_wide = (text.dots(a, b, named) for a, b in (runs, stems, wide))
    best = named[ranks(row, by_runs + by_stems + by_wide + 3 * same) == 0]
    around = [relatives(taxonomy) for taxonomy in taxonomies]
    nearby = [_words_around(side, own) for side, own in zip(sides, around, strict=True)]
    compared = [
        wisdom.compare(source.words[a], target.words[b], nearby[0][s], nearby[1][t])
        for (a, b), (s, t) in zip(best.tolist(), pairs.tolist(), strict=True)
    ]
    columns = dict(zip(wording.COLUMNS, np.array(compared, float).reshape(-1, len(wording.COLUMNS)).T, strict=True))
    equal = most(1.0 * same)
    columns |= {"equal": equal, "equal.preferred": 1.0 * same[firsts], "runs.name": most(by_runs)}
    columns |= {"stems.name.name": most(by_stems), "runs.cubed": columns["runs.name"] ** 3}
    columns["substring"] = text.contains(bags[0], bags[1], best)
    columns["within_levels"] = 1.0 * (abs(depths(problem.source)[i] - depths(problem.target)[j]) <= LEVELS)
    columns["instances"] = text.dots(contents[0], contents[1], pairs)
    overall = (columns["runs.name"] + columns["cover.least"]) / 2 + 0.2 * equal
    _add_rivalry(columns, "overall", overall, pairs)
    if knowledge.embeddings:
        columns["embedding"] = most(embeddings.cosines(vectors[0], vectors[1], named))
        columns["embedding.cubed"] = columns["embedding"] ** 3
        _add_rivalry(columns, "embedding", columns["embedding"], pairs)

    own = [vectors[side.preferred] for vectors, side in zip(runs, sides, strict=True)]
    for name in ("above", "below", "properties"):
        summed = [text.unit(getattr(each, name) @ vectors) for each, vectors in zip(around, own, strict=True)]
        columns[f"runs.{'path' if name == 'above' else name}"] = text.dots(summed[0], summed[1], pairs)
    comments = [[text.plain(t.concepts[item].comment) for item in t.items] for t in taxonomies]
    names = [[side.texts[k] for k in side.preferred] for side in sides]
    told = _both(
        ([f"{a} {b}" for a, b in zip(*each, strict=True)] for each in zip(names, comments, strict=True)), text.stems
    )
    given = [np.array(list(map(bool, each)), bool) for each in comments]
    columns["comments"] = text.dots(told[0], told[1], pairs) * (given[0][i] | given[1][j])

    # Where many concepts have namesakes, the two cover the same ground, and a near miss is likelier to be a match.
    taken = [group_max(side, equal) * (1 - equal) for side in (i, j)]
    overlap = (len(set(i[equal > 0])) + len(set(j[equal > 0])) + 1) / (problem.size + 10)
    is_property = np.array([problem.source.concepts[item].kind != "class" for item in problem.source.items], float)[i]
    columns |= {
        "taken.one": np.maximum(*taken),
        "taken.both": np.minimum(*taken),
        "overlap": np.log(overlap) * (1 - equal),
    }
    columns |= {"property": is_property, "property.equal": is_property * equal}
    surroundings = Surroundings(similar_names(own[0]), around[0], around[1], wisdom, sides, best)
    return Evidence(pairs + np.array([0, len(source.preferred)]), columns, surroundings)


def _words_around(names: Names, around: Relatives) -> list[frozenset[str]]:
    """For each item, the words of its ancestors, and of its domain and range."""
    near = (around.above + around.domain + around.range).tolil().rows
    return [frozenset(word for other in others for word in names.words[names.preferred[other]]) for others in near]


def _add_rivalry(columns: dict[str, np.ndarray], name: str, scores: np.ndarray, pairs: np.ndarray) -> None:
    leads = [np.clip(scores - best_rival(side, scores, 0.0), -0.3, 0.3) for side in pairs.T]
    columns |= {f"{name}.lead.least": np.minimum(*leads), f"{name}.lead.most": np.maximum(*leads)}
    columns[f"{name}.mutual"] = 1.0 * (np.minimum(*leads) > 0)


def context(pairs: np.ndarray, around: Surroundings, logit: np.ndarray) -> dict[str, np.ndarray]:
    """How a pair's first score compares with its rivals', and how well the likely links around it agree with it."""
    source, target, chance = around.source, around.target, sigmoid(logit)
    rivals = [best_rival(side, chance, 0.0) for side in pairs.T]
    lead = np.clip(logit - np.maximum(*(best_rival(side, logit, -20.0) for side in pairs.T)), -4, 4)
    columns = {
        "rival.most": np.maximum(*rivals),
        "rival.least": np.minimum(*rivals),
        "lead": lead,
        "leads": 1.0 * (lead > 0),
    }
    likely = chance > 0.1
    links = sparse.csr_array((chance[likely], tuple(pairs[likely].T)), (source.above.shape[0], target.above.shape[0]))

    def agreement(own: sparse.csr_array, other: sparse.csr_array) -> np.ndarray:
        return text.dots(own @ links, other, pairs)

    def stakes(own: sparse.csr_array, other: sparse.csr_array) -> list[np.ndarray]:
        """How much of each side's relatives is linked anywhere."""
        return [(own @ links.sum(axis=1))[pairs[:, 0]], (other @ links.sum(axis=0))[pairs[:, 1]]]

    for name in ("above", "below", "siblings", "properties"):
        agreeing = agreement(getattr(source, name), getattr(target, name))
        linked = stakes(getattr(source, name), getattr(target, name))
        columns[f"{name}.agree"] = np.minimum(agreeing, 1)
        columns[f"{name}.disagree"] = np.clip(np.minimum(*linked) - agreeing, 0, 1)
    ends = [np.minimum(agreement(getattr(source, end), getattr(target, end)), 1) for end in ("domain", "range")]
    crossed = np.minimum(agreement(source.domain, target.range), agreement(source.range, target.domain))
    columns["domains.agree"], columns["ranges.agree"] = ends
    columns["ends.agree"] = np.minimum(*ends)
    columns["ends.crossed"] = np.minimum(crossed, 1)
    inverted = agreement(source.above, target.below) + agreement(source.below, target.above)
    return columns | {"inverted": np.minimum(inverted, 1), "clash": np.minimum(clashes(pairs, around, links), 1)}


def clashes(pairs: np.ndarray, around: Surroundings, links: sparse.csr_array) -> np.ndarray:
    """By pair: how far the `links` put its two classes under disjoint ones."""
    source, target = around.source, around.target
    forth = text.dots(source.lineage @ links @ target.lineage, target.excluded, pairs)
    return forth + text.dots(source.excluded, target.lineage @ links.T @ source.lineage, pairs)
