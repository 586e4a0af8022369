"""From the files and options of `mapgym align` to its links, its review and its scores."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mapgym import storage
from mapgym.apps import files
from mapgym.apps.align.entities import Report, align_entities
from mapgym.apps.align.featurizers import CrosswalkWithRules, EquivalenceWithRules
from mapgym.apps.align.linking import decide
from mapgym.apps.align.names import lookalikes, namesakes
from mapgym.apps.align.names.spelling import Speller
from mapgym.apps.align.result import Aligned, counts_of
from mapgym.apps.align.sides import ItemPair, Said, Sides
from mapgym.apps.matching.doubts import Doubt, doubts_of
from mapgym.errors import UsageError, check_flag, check_integer
from mapgym.formats import tables
from mapgym.formats.ontologies import alignments
from mapgym.formats.ontologies.alignments import Link
from mapgym.formats.ontologies.entities import CLASS, PROPERTY
from mapgym.formats.tables import reviews
from mapgym.formats.text import File
from mapgym.progress import say
from mapgym.tasks.ontology import EquivalenceFeaturizer, TaxonomyPair
from mapgym.version import __version__

TOOL = f"mapgym {__version__}"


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
    entities: bool = False,
    progress: Report | None = None,
) -> Aligned:
    """Link the classes and properties of `source` to those of `target`, or with `entities` their individuals.

    The options are those of `mapgym align`. The search for individuals calls `progress(what, done, total)`.
    """
    teaching = [*files.several(train), *files.several(reviewed)]
    files.check_outputs([source, target, reference, start, model, *teaching], [output, save_model, review])
    check_integer("review_size", review_size, 1)
    if output is not None:
        alignments.check_name(output)
    if check_flag("entities", entities):
        _refuse_for_entities(
            many_to_one=many_to_one,
            classes_only=classes_only,
            start=start,
            save_model=save_model,
            review=review,
            reviewed=reviewed,
            embeddings=embeddings,
            sheet=sheet,
        )
        result = align_entities((source, target), teaching, reference, model, progress or (lambda *_: None))
        if output is None:
            return result
        storage.write_atomically(output, alignments.links_bytes(output, result.links, one_to_one=True, tool=TOOL))
        return dataclasses.replace(result, output=Path(output))
    if review is not None:
        tables.check_suffix(review)
    shipped = "many-to-one" if check_flag("many_to_one", many_to_one) else "one-to-one"
    agent, featurizer = files.load_model(model, shipped, TaxonomyPair, embeddings)
    kinds = (CLASS,) if check_flag("classes_only", classes_only) else (CLASS, PROPERTY)
    # The ids' featurizers have never seen the words of an IRI among a concept's synonyms.
    id_names = isinstance(featurizer, CrosswalkWithRules | EquivalenceWithRules)
    sides = Sides((source, target), sheet, kinds, crosswalk=many_to_one, id_names=id_names)
    if many_to_one and isinstance(featurizer, EquivalenceFeaturizer | EquivalenceWithRules):
        say(f"mapgym: {model} was trained to link equals, one to one, so it will miss most links of a crosswalk.")
    gold = None if reference is None else sides.read_reference(reference)  # read now for its errors
    known = sides.read_known(teaching)
    begun = None if start is None else list(sides.read(start).linked)

    hints = [(s, t - sides.count) for s, t in sorted({*known.linked, *known.refused, *(begun or ())})]
    problem = TaxonomyPair(sides.source.taxonomy, sides.target.taxonomy, one_to_one=not many_to_one, hints=hints)
    by_spelling = None
    if isinstance(featurizer, EquivalenceWithRules) and featurizer.knowledge.embeddings:
        _, by_spelling = files.load_model(None, "one-to-one", TaxonomyPair, embeddings=False)
    answer = decide(problem, sides, known, begun, agent, featurizer, by_spelling)

    found = [(s, t) for s, t in answer.pairs[answer.linked].tolist()]
    links = []
    for (s, t), chance in zip(found, answer.chance[answer.linked].tolist(), strict=True):
        first, second = sides.entities[s], sides.entities[t]
        if (s, t) in known.linked and (stated := known.linked[s, t].confidence) is not None:
            chance = stated
        links.append(Link(first.id, second.id, round(chance, 4), first.name, second.name))
    written: dict[File, bytes] = {}
    if output is not None:
        relations = _relations(problem, sides, found, known)
        written[output] = alignments.links_bytes(
            output, links, one_to_one=not many_to_one, tool=TOOL, relations=relations
        )
    if review is not None:
        items = np.arange(problem.size)
        doubts = doubts_of(answer.pairs, answer.chance, answer.linked, items, answer.is_open, exclusive=True)
        written[review] = tables.report_bytes(review, _review(sides, itertools.islice(doubts, review_size)))
    for path, content in written.items():
        storage.write_atomically(path, content)
    if save_model is not None:
        agent.save(save_model)

    result = Aligned(links, None if output is None else Path(output), sides.count, problem.size - sides.count, {})
    if gold is None:
        return result
    equal = {(s, t + sides.count) for s, t in namesakes.equal_names(problem).tolist()}
    scores = _scores(sides, set(found), gold, set(known.linked))
    return dataclasses.replace(result, scores=scores, equal_names_f1=counts_of(equal, gold).f1)


def _refuse_for_entities(**options: object) -> None:
    for name, value in options.items():
        if value:
            raise UsageError(f"--{name.replace('_', '-')} is for concepts, and cannot be used with --entities.")


def _relations(problem: TaxonomyPair, sides: Sides, found: Sequence[ItemPair], known: Said) -> list[str]:
    """By link: as the user has said. Else a crosswalk's target is broader, unless the names say otherwise."""
    speller = None if problem.one_to_one else Speller.of(problem)

    def relation(source: int, target: int) -> str:
        if (source, target) in known.linked and (stated := known.linked[source, target].relation):
            return stated
        own, other = problem.source.item(source), problem.target.item(target - sides.count)
        if speller is None or namesakes.share_a_name(own, other, speller):
            return alignments.EQUAL
        is_narrower = lookalikes.narrows(speller.rewritten(other.name), speller.rewritten(own.name))
        return alignments.NARROWER if is_narrower else alignments.BROADER

    return [relation(*pair) for pair in found]


def _review(sides: Sides, doubts: Iterable[Doubt]) -> list[Sequence[Any]]:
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


def _scores(sides: Sides, found: set[ItemPair], gold: set[ItemPair], known: set[ItemPair]) -> dict[str, float]:
    total = counts_of(found, gold)
    scores = {"precision": total.precision, "recall": total.recall, "f1": total.f1}
    classes = [{pair for pair in each if sides.entities[pair[0]].kind == CLASS} for each in (found, gold)]
    if classes != [found, gold]:
        scores |= {
            "class_f1": counts_of(*classes).f1,
            "property_f1": counts_of(found - classes[0], gold - classes[1]).f1,
        }
    return scores | ({"f1_without_known_links": counts_of(found - known, gold - known).f1} if known else {})
