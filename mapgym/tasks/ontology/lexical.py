"""What the names and instances of two concepts, and of their ancestors, say about a link."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mapgym.learning import embeddings, text
from mapgym.learning.neighbours import group_max, nearest
from mapgym.tasks.ontology.structure import Similar, depths, families
from mapgym.tasks.ontology.taxonomy import Taxonomy, TaxonomyPair
from mapgym.tasks.ontology.wording import spaced
from mapgym.tasks.pairwise import Evidence, Knowledge

SHORTLIST = 64  # targets per source that the classifier looks at
SIMILAR = 5  # sources with like names that are kept for each source
LEVELS = 1  # the n of "within n tree levels"
_EXCLUDING = r"(?:except|excluding|other than)\b"
_EXCLUSION = re.compile(rf"\({_EXCLUDING}[^)]*\)|\b{_EXCLUDING}.*$", re.IGNORECASE)
_CATCH_ALL = re.compile(r"\b(?:other|miscellaneous|n e c)\b")


class Texts(NamedTuple):
    """For each item of one taxonomy. Where an ancestor is missing or nameless, the nearest name below stands in."""

    name: list[str]
    parent: list[str]
    grandparent: list[str]
    excluded: list[str]  # what the name says that the concept is not


class Vectors(NamedTuple):
    name: sparse.csr_array
    parent: sparse.csr_array
    grandparent: sparse.csr_array
    excluded: sparse.csr_array

    def path(self) -> sparse.csr_array:
        return _path(self.name, self.parent, self.grandparent)


def _path(name: Any, parent: Any, grandparent: Any) -> Any:
    summed = name + 0.6 * parent + 0.3 * grandparent
    if sparse.issparse(summed):
        return text.unit(summed)
    return summed / np.maximum(np.linalg.norm(summed, axis=1, keepdims=True), 1e-9)


def _texts(taxonomy: Taxonomy) -> Texts:
    names = [spaced(_EXCLUSION.sub(" ", concept.name)) for concept in taxonomy.concepts]
    texts = Texts([], [], [], [])
    for item in taxonomy.items:
        path = [names[item], *(names[a] for a in taxonomy.ancestors[item] if names[a])]
        for level, column in enumerate(texts[:3]):
            column.append(path[min(level, len(path) - 1)])
        texts.excluded.append(text.plain(" ".join(_EXCLUSION.findall(taxonomy.concepts[item].name))))
    return texts


def _vectors(source: Texts, target: Texts, analyzer: text.Analyzer) -> tuple[Vectors, Vectors]:
    columns = [*source, *target]
    rows = text.tfidf([each for column in columns for each in column], analyzer)
    ends = np.cumsum([len(column) for column in columns])
    parts = [rows[end - len(column) : end] for column, end in zip(columns, ends, strict=True)]
    return Vectors(*parts[:4]), Vectors(*parts[4:])


def instance_texts(taxonomy: Taxonomy, *, described: bool = False) -> list[str]:
    """For each item, its instances and those of its descendants; if `described`, also its synonyms and comment."""
    found = [[c.name, *c.synonyms, c.comment] if described else [] for c in taxonomy.concepts]
    for index, concept in enumerate(taxonomy.concepts):
        for holder in (index, *taxonomy.ancestors[index]):
            found[holder] += concept.instances
    return [text.plain(" ".join(found[item])) for item in taxonomy.items]


def similar_names(vectors: sparse.csr_array) -> Similar:
    alike = nearest(vectors, vectors, SIMILAR, skip_own=True)
    return Similar(alike, text.dots(vectors, vectors, alike))


def evidence(
    problem: TaxonomyPair, knowledge: Knowledge, *, lineages: bool = False, shortlist: int = SHORTLIST
) -> Evidence:
    """`lineages` adds the comparisons of grandparents, and those of whole paths by their meaning."""
    source, target = _texts(problem.source), _texts(problem.target)
    count = len(source.name)
    stems, runs = _vectors(source, target, text.stems), _vectors(source, target, text.letter_runs)
    described = any(c.synonyms or c.comment for each in (problem.source, problem.target) for c in each.concepts)
    told = [instance_texts(each, described=described) for each in (problem.source, problem.target)]
    contents = text.tfidf(told[0] + told[1], text.words)
    if knowledge.embeddings:
        meanings = _meanings(knowledge.embeddings, source, target, levels=3 if lineages else 2)
    if len(target.name) <= shortlist:
        pairs = np.indices((count, len(target.name))).reshape(2, -1).T
    else:
        left = sparse.hstack([runs[0].path(), stems[0].name, contents[:count]], format="csr")
        right = sparse.hstack([runs[1].path(), stems[1].name, contents[count:]], format="csr")
        pairs = nearest(left, right, shortlist)
        if knowledge.embeddings:
            pairs = np.concatenate([pairs, embeddings.closest(meanings[0][0], meanings[1][0], shortlist // 4)])
    pairs = problem.candidates(pairs)
    i, j = pairs.T

    columns = {
        "instances": text.dots(contents[:count], contents[count:], pairs),
        "substring": text.contains(source.name, target.name, pairs),
        "within_levels": 1.0 * (abs(depths(problem.source)[i] - depths(problem.target)[j]) <= LEVELS),
    }
    for kind, (a, b) in (("stems", stems), ("runs", runs)):
        columns[f"{kind}.path"] = text.dots(a.path(), b.path(), pairs)
        for one in ("name", "parent"):
            for other in ("name", "parent"):
                columns[f"{kind}.{one}.{other}"] = text.dots(getattr(a, one), getattr(b, other), pairs)
    for kind, analyzer in (("words", text.words), ("stem_pairs", text.stem_pairs)):
        a, b = _vectors(source, target, analyzer)
        columns[f"{kind}.name.name"] = text.dots(a.name, b.name, pairs)
        columns[f"{kind}.parent.name"] = text.dots(a.parent, b.name, pairs)
    columns |= _coverage(*stems, pairs)
    for name in ("stems.name.name", "runs.name.name", "stems.path", "runs.path", "runs.parent.name", "instances"):
        columns[f"{name}.of_best"] = columns[name] / (group_max(i, columns[name]) + 0.05)
    if knowledge.embeddings:
        for name, own, theirs in (("", 0, 0), (".parent.name", 1, 0), (".name.parent", 0, 1), (".parents", 1, 1)):
            cosine = columns[f"embedding{name}"] = embeddings.cosines(meanings[0][own], meanings[1][theirs], pairs)
            columns[f"embedding{name}.behind"] = group_max(i, cosine) - cosine
    overall = np.mean([columns[f"{kind}.{part}"] for kind in ("stems", "runs") for part in ("path", "name.name")], 0)
    columns["target_best"] = group_max(j, overall)
    columns["of_target_best"] = overall / (columns["target_best"] + 1e-3)

    # A catch-all target takes what has no better place, most of all from its own family.
    catch_all = [np.array([bool(_CATCH_ALL.search(name)) for name in side.name], float) for side in (source, target)]
    family = np.unique(np.column_stack([i, families(problem.target, 0)[j]]), axis=0, return_inverse=True)[1].ravel()
    columns["family_best"] = group_max(family, overall)
    columns["catch_all"] = catch_all[1][j]
    columns["catch_all.both"] = catch_all[1][j] * catch_all[0][i]
    columns["catch_all.unmatched"] = catch_all[1][j] * (1 - group_max(i, overall))
    columns["catch_all.family_best"] = catch_all[1][j] * columns["family_best"]

    if lineages:
        columns |= _lineage_columns("stems", stems[0][:3], stems[1][:3], pairs)
        columns |= _lineage_columns("runs", runs[0][:3], runs[1][:3], pairs)
        if knowledge.embeddings:
            columns |= _lineage_columns("embedding", meanings[0], meanings[1], pairs)
    return Evidence(pairs + np.array([0, count]), columns, similar_names(runs[0].name))


def _meanings(encoder: str, source: Texts, target: Texts, levels: int) -> list[list[np.ndarray]]:
    """By side and level: the embeddings of the names, of the parents' names, and so on."""
    vectors = embeddings.embed(
        encoder, [each for side in (source, target) for names in side[:levels] for each in names]
    )
    return [np.split(side, levels) for side in np.split(vectors, [levels * len(source.name)])]


def _lineage_columns(
    kind: str, source: Sequence[Any], target: Sequence[Any], pairs: np.ndarray
) -> dict[str, np.ndarray]:
    """Each side has the vectors of the names, the parents and the grandparents, which are all sparse or all dense."""
    cosines = text.dots if sparse.issparse(source[0]) else embeddings.cosines
    _, parent, grandparent = source
    path = _path(*source)
    compared = {
        "path": (path, _path(*target)),
        "path.name": (path, target[0]),
        "grandparent.name": (grandparent, target[0]),
        "grandparent.parent": (grandparent, target[1]),
        "grandparents": (grandparent, target[2]),
        "parent.grandparent": (parent, target[2]),
    }
    return {f"{kind}.{part}": cosines(own, theirs, pairs) for part, (own, theirs) in compared.items()}


def _coverage(source: Vectors, target: Vectors, pairs: np.ndarray) -> dict[str, np.ndarray]:
    """How much of one name the other side accounts for, and what either rules out."""

    def present(*parts: sparse.csr_array) -> sparse.csr_array:
        return (sum(parts[1:], parts[0]) > 0).astype(float)

    return {
        "source_covered": text.dots(source.name.power(2), present(target.name), pairs),
        "target_covered": text.dots(present(source.name), target.name.power(2), pairs),
        "source_covered.path": text.dots(source.name.power(2), present(*target[:3]), pairs),
        "target_covered.path": text.dots(present(*source[:3]), target.name.power(2), pairs),
        "source_excludes": text.dots(source.excluded, target.name, pairs),
        "target_excludes": text.dots(source.name, target.excluded, pairs),
        "both_exclude": text.dots(source.excluded, target.excluded, pairs),
    }
