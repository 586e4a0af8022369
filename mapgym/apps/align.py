"""Aligning two ontologies from a user's files."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mapgym import storage
from mapgym.apps import deciding, files
from mapgym.errors import FileFormatError, UsageError, check_flag, check_integer
from mapgym.formats import alignments, reviews, tables
from mapgym.formats.alignments import Link
from mapgym.formats.entities import CLASS, PROPERTY
from mapgym.formats.ontologies import read_ontology
from mapgym.formats.text import File
from mapgym.graphs.arrays import components
from mapgym.graphs.interface import Counts
from mapgym.learning.logistic import sigmoid
from mapgym.progress import say
from mapgym.tasks.ontology import EquivalenceFeaturizer, TaxonomyPair
from mapgym.tasks.ontology.files import Ontology, resolve
from mapgym.version import __version__

Pairs = list[tuple[int, int]]  # of items


@dataclass(frozen=True)
class Aligned:
    """`scores` is empty without a reference."""

    links: list[Link] = field(repr=False)
    output: Path | None
    sources: int
    targets: int
    scores: dict[str, float]


class _Sides:
    """The two ontologies, with their items numbered as the problem's are: the source's, and then the target's."""

    def __init__(self, paths: Sequence[File], sheet: str | None, kinds: Sequence[str], crosswalk: bool) -> None:
        self._crosswalk = crosswalk
        self.source, self.target = both = [Ontology(read_ontology(path, sheet), kinds, str(path)) for path in paths]
        for each in both:
            if not each.taxonomy.items:
                raise FileFormatError(f"{each.name} has properties but no class, so there is nothing to align.")
        self.count = len(self.source.taxonomy.items)
        self.entities = [each.entities[concept] for each in both for concept in each.taxonomy.items]
        self._items = [
            {c: k for k, c in enumerate(e.taxonomy.items, first)}
            for e, first in zip(both, (0, self.count), strict=True)
        ]

    def read(self, path: File) -> tuple[Pairs, Pairs]:
        """The links and the refused pairs of a file. Whatever in it cannot be used is reported."""
        said = alignments.read_links(path, crosswalk=self._crosswalk)
        stated = said.linked + said.refused
        every = resolve(stated, self.source, self.target)
        if every.unknown and not every.pairs:
            raise FileFormatError(
                f"No link in {path} joins a concept of {self.source.name} to one of {self.target.name}. "
                f"The first unknown id is {every.unknown[0]!r}."
            )
        unknown = every.unknown or [""]
        remarks = {
            "its sides are swapped, so it is read the other way round": every.swapped,
            f"{len(unknown)} links name unknown concepts, such as {unknown[0]!r}, and are left out": every.unknown,
            f"{said.others} links are not equivalences, and are left out": said.others,
        }
        for remark in (text for text, holds in remarks.items() if holds):
            say(f"mapgym: {path}: {remark}.")
        left, right = self._items
        found = (resolve(each, self.source, self.target, every.swapped).pairs for each in said[:2])
        linked, refused = ([(left[s], right[t]) for s, t in pairs if s in left and t in right] for pairs in found)
        return linked, refused


def align(
    source: File,
    target: File,
    output: File | None = None,
    *,
    many_to_one: bool = False,
    classes_only: bool = False,
    reference: File | None = None,
    train: File | Sequence[File] | None = None,
    start: File | None = None,
    model: File | None = None,
    save_model: File | None = None,
    review: File | None = None,
    reviewed: File | Sequence[File] | None = None,
    review_size: int = 50,
    embeddings: bool | str = False,
    sheet: str | None = None,
) -> Aligned:
    """Link the classes and properties of `source` to those of `target`. The options are those of `mapgym align`."""
    teaching = [*files.several(train), *files.several(reviewed)]
    files.check_outputs([source, target, reference, start, model, *teaching], [output, save_model, review])
    check_integer("review_size", review_size, 1)
    if output is not None:
        alignments.check_name(output)
    if review is not None:
        tables.check_suffix(review)
    shipped = "many-to-one" if check_flag("many_to_one", many_to_one) else "one-to-one"
    agent, featurizer = files.load_model(model, shipped, TaxonomyPair, embeddings)
    kinds = (CLASS,) if check_flag("classes_only", classes_only) else (CLASS, PROPERTY)
    sides = _Sides((source, target), sheet, kinds, many_to_one)
    if many_to_one and isinstance(featurizer, EquivalenceFeaturizer):
        say(f"mapgym: {model} was trained to link equals, one to one, so it will miss most links of a crosswalk.")
    gold = None if reference is None else sides.read(reference)[0]  # read now for its errors, and used only to score
    known, refused = _known(sides, teaching)
    begun = [] if start is None else sides.read(start)[0]

    hints = [(s, t - sides.count) for s, t in sorted({*known, *refused, *begun})]
    problem = TaxonomyPair(sides.source.taxonomy, sides.target.taxonomy, one_to_one=not many_to_one, hints=hints)

    def decided(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        yes, taken = deciding.among(pairs, known), np.isin(pairs, np.array(known))
        return yes, ~yes & (deciding.among(pairs, refused) | taken[:, 0] | (taken[:, 1] & (not many_to_one)))

    scored = featurizer.scored(problem)
    if known or refused:  # the weights are fitted before the known names join the glossary, which would give them away
        featurizer = deciding.learn(featurizer, scored, *decided(scored.evidence.pairs), sides=2)
        names = [(sides.entities[s].name, sides.entities[t].name) for s, t in known]
        featurizer = featurizer.changed(glossary=sorted({*featurizer.knowledge.glossary, *names}))
        scored = featurizer.scored(problem)
    pairs = scored.evidence.pairs
    yes, no = decided(pairs)
    logit = deciding.settled(_with_opinion(scored.logit, pairs, deciding.among(pairs, begun), many_to_one), yes, no)

    files.use_featurizer(agent, featurizer)
    kept = [
        pair
        for pair, barred in zip(begun, deciding.among(np.array(begun, int).reshape(-1, 2), pairs[no]), strict=True)
        if not barred
    ]
    first = None if start is None else components(problem.size, np.array(kept + known, np.int64).reshape(-1, 2))
    answer = deciding.search(agent, featurizer.instance(problem, scored.evidence, logit), first)
    linked, chance = yes | (~no & (answer[pairs[:, 0]] == answer[pairs[:, 1]])), sigmoid(logit)

    ends = [(sides.entities[s], sides.entities[t]) for s, t in pairs[linked].tolist()]
    links = [
        Link(s.id, t.id, round(p, 4), s.name, t.name) for (s, t), p in zip(ends, chance[linked].tolist(), strict=True)
    ]
    written: dict[File, bytes] = {}
    if output is not None:
        tool = f"mapgym {__version__}"
        written[output] = alignments.links_bytes(output, links, one_to_one=not many_to_one, tool=tool)
    if review is not None:
        doubts = deciding.doubts(pairs, chance, linked, np.arange(problem.size), ~yes & ~no, exclusive=True)
        written[review] = tables.report_bytes(review, _review(sides, itertools.islice(doubts, review_size)))
    for path, content in written.items():
        storage.write_atomically(path, content)
    if save_model is not None:
        agent.save(save_model)
    scores = {} if gold is None else _scores(sides, set(map(tuple, pairs[linked].tolist())), set(gold), set(known))
    return Aligned(links, None if output is None else Path(output), sides.count, problem.size - sides.count, scores)


def _known(sides: _Sides, paths: Sequence[File]) -> tuple[Pairs, Pairs]:
    known, refused = (
        sorted({pair for each in lists for pair in each})
        for lists in zip(([], []), *map(sides.read, paths), strict=True)
    )
    if both := set(known) & set(refused):
        source, target = (sides.entities[item].id for item in min(both))
        raise UsageError(f"The link from {source} to {target} is both confirmed and refused. Take one of the two back.")
    if paths and not known and not refused:
        say(f"mapgym: {paths[0]} holds no link and no decision, so there is nothing to learn from.")
    return known, refused


def _with_opinion(logit: np.ndarray, pairs: np.ndarray, proposed: np.ndarray, many_to_one: bool) -> np.ndarray:
    """The logits, given another matcher's links. It is trusted as far as it agrees with the links that are sure.

    It may know what no name shows, so its other links are kept unless a sure one contradicts them. Matchers tend to
    make the same mistakes, so only half of the log likelihood ratio counts against a pair that it passed over.
    """
    chance = sigmoid(logit)
    hits, slips = (((weight * proposed).sum() + 0.5) / (weight.sum() + 1) for weight in (chance, 1 - chance))
    if not proposed.any() or hits <= slips:
        return logit
    sure = chance > 0.8
    claimed = np.isin(pairs[:, : 1 if many_to_one else 2], pairs[sure]).any(axis=1)
    trust = (((proposed & sure).sum() + 1) / ((proposed & claimed).sum() + 2)) ** 2
    logit = logit + np.where(proposed, np.log(hits / slips), np.log((1 - hits) / (1 - slips)) / 2)
    return np.where(proposed & ~claimed, np.maximum(logit, np.log(trust / (1 - trust))), logit)


def _review(sides: _Sides, doubts: Any) -> list[Sequence[Any]]:
    def named(item: int | None) -> tuple[str, str]:
        return ("", "") if item is None else (sides.entities[item].name, sides.entities[item].id)

    rows: list[Sequence[Any]] = [
        (
            *(reviews.DECISION, "linked", "source_label", "target_label", "confidence"),
            *("runner_up_label", "runner_up_confidence", "source_id", "target_id", "runner_up_id"),
        )
    ]
    for each in doubts:
        labels, ids = zip(*map(named, (each.item, each.partner, each.runner_up)), strict=True)
        linked = reviews.YES if each.linked else reviews.NO
        rows.append(("", linked, *labels[:2], each.confidence, labels[2], each.runner_up_confidence, *ids))
    return rows


def _scores(sides: _Sides, found: set[Any], gold: set[Any], known: set[Any]) -> dict[str, float]:
    def counts(answer: set[Any], wanted: set[Any]) -> Counts:
        return Counts(len(answer & wanted), len(answer), len(answer & wanted), len(wanted))

    total = counts(found, gold)
    scores = {"precision": total.precision, "recall": total.recall, "f1": total.f1}
    classes = [{pair for pair in each if sides.entities[pair[0]].kind == CLASS} for each in (found, gold)]
    if classes != [found, gold]:
        scores |= {"class_f1": counts(*classes).f1, "property_f1": counts(found - classes[0], gold - classes[1]).f1}
    return scores | ({"f1_without_known_links": counts(found - known, gold - known).f1} if known else {})
