"""From a CoNLL file to predicates, and from their labels back to the file."""

import dataclasses
import os
from collections.abc import Iterator, Sequence

from mapgym.apps.label import schemes
from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.conll.layouts import CONLL2012, CONLLU, SKELETON
from mapgym.formats.conll.roles import NEEDED, Block, ConllFile, read_conll
from mapgym.graphs.interface import Counts
from mapgym.progress import counted, say
from mapgym.tasks import fitting
from mapgym.tasks.labelwise import LabelFeaturizer
from mapgym.tasks.srl import constraints, propbank
from mapgym.tasks.srl.featurizer import RoleFeaturizer
from mapgym.tasks.srl.sentences import (
    VERB_LABELS,
    Argument,
    Predicate,
    RoleGold,
    Sentence,
    long_label,
    official_counts,
    piece_counts,
    short_label,
)
from mapgym.tasks.task import Dataset

PLACEHOLDERS = ("?", "ARG", "A", "X")  # mark a span whose role is not known


def _read(path: str | os.PathLike[str]) -> ConllFile:
    file = read_conll(path)
    count = counted(sum(len(block.predicates) for block in file.blocks), "predicate")
    say(f"mapgym: {path} is read as {file.layout.name}: column {file.layout.target + 1} names {count}.")
    return file


class RoleJob:
    CONSTRAINTS = constraints.NAMES

    def __init__(self, path: str | os.PathLike[str], keep_spans: bool) -> None:
        self.path, self.file = path, _read(path)
        blocks = [block for block in self.file.blocks if block.predicates]
        self.sentences = len(self.file.blocks)
        labels = {label for block in blocks for roles in block.roles or () for _, _, label in roles}
        self.labels = labels - {*VERB_LABELS}
        self._has_verb_labels = labels != self.labels
        self.gold_labels = set(map(long_label, self.labels - {*PLACEHOLDERS}))
        self.parsed = all(block.parse or block.heads for block in blocks)
        self.given = keep_spans or not self.parsed or (bool(self.labels) and self.labels <= {*PLACEHOLDERS})
        if self.given and blocks and not self.labels:
            raise FileFormatError(
                f"{path} has {'no' if self.parsed else 'neither a parse nor'} argument spans. {NEEDED}"
            )

    def trained(self, train: str | os.PathLike[str] | None) -> LabelFeaturizer:
        """A model for files like this one: with or without a parse, and with boundaries given or to find."""
        if train is not None:
            examples = list(self._examples(train))
            state = RoleFeaturizer.fit(examples).state
            notes = state["notes"] | {"scheme": schemes.names_in(predicate for predicate, _ in examples)}
            return RoleFeaturizer(state | {"notes": notes})
        if self.file.layout.head is not None:
            raise UsageError(
                f"{self.path} is {self.file.layout.name}, whose roles sit on head words. The PropBank model labels "
                "phrases, so give --train with a labelled file of that kind, or --model."
            )
        if self.parsed and self.file.layout.parse is None:
            say("mapgym: the PropBank model knows full parses, and this file has only chunks. --train will do better.")
        if self.file.layout.tag is None:
            raise UsageError(f"{self.path} has no part-of-speech tags, which the PropBank model needs. Give --train.")
        data: Dataset = propbank.load("train", given=self.given, parsed=self.parsed)
        featurizer = fitting.fitted(RoleFeaturizer, data, None, features="rich")
        assert isinstance(featurizer, RoleFeaturizer)
        return featurizer

    def _examples(self, path: str | os.PathLike[str]) -> Iterator[tuple[Predicate, RoleGold]]:
        file = _read(path)
        if (file.layout.head is None) != (self.file.layout.head is None):
            raise UsageError(
                f"{path} is {file.layout.name} and {self.path} is {self.file.layout.name}. "
                "Roles on head words do not train roles on spans, or the reverse."
            )
        file = schemes.with_tags_like(file, schemes.all_tags(self.file))
        for block in file.blocks:
            if block.predicates and (block.roles is None or (self.parsed and not (block.parse or block.heads))):
                lacks = "roles to learn from" if block.roles is None else f"parse, which {self.path} has"
                raise FileFormatError(f"{path}:{block.lines[0] + 1}: this sentence has no {lacks}.")
            predicates = _predicates(file, block, str(path), self.given, self.parsed)
            for predicate, arguments in zip(predicates, _arguments(block), strict=True):
                if predicate.size:
                    yield predicate, predicate.gold(arguments)

    def problems(self, featurizer: LabelFeaturizer) -> list[Predicate]:
        """A model of given boundaries, or of no parse, is used that way wherever the file allows."""
        notes = featurizer.state["notes"]
        if self.given and self.parsed and not notes["setting"]["given"]:
            raise UsageError(
                "The model was trained to find the arguments' spans itself, and here they are given (by --keep-spans, "
                "or by placeholders). Train one with --keep-spans."
            )
        given = self.given or (notes["setting"]["given"] and bool(self.labels))
        parsed = self.parsed and notes["setting"]["syntax"] != "none"
        file = schemes.with_tags_like(self.file, notes["scheme"]["tags"]) if "scheme" in notes else self.file
        found = (each for block in file.blocks for each in _predicates(file, block, str(self.path), given, parsed))
        predicates = [dataclasses.replace(each, frame=notes["frames"].get(each.roleset)) for each in found]
        if predicates:
            featurizer.check(predicates[0])  # another kind of parse is a plainer cause than other names
        return schemes.in_scheme(predicates, notes["scheme"], self.path) if "scheme" in notes else predicates

    def finish(
        self, problems: Sequence[Predicate], answers: Sequence[list[str]]
    ) -> tuple[str, list[dict[str, Counts]]]:
        """The text to write, and each predicate's counts against the roles that the file had."""
        known = self.labels - {*PLACEHOLDERS}
        long = any("ARG" in label for label in known) if known else self.file.layout in (CONLLU, CONLL2012, SKELETON)
        # Of the layouts with dependencies, only the English one gives the predicate itself the label V.
        marks_verbs = self.file.layout.head is None or self.file.layout is CONLLU or self._has_verb_labels
        labelled, counts = iter(zip(problems, answers, strict=True)), []
        columns: list[list[list[tuple[int, int, str]]]] = []
        for block in self.file.blocks:
            columns.append([])
            for old, (predicate, answer) in zip(_arguments(block), labelled, strict=False):
                new = predicate.arguments(answer)
                if block.roles is not None and not any(each.label in PLACEHOLDERS for each in old):
                    counts.append({"piece": piece_counts(new, old), "official": official_counts(new, old)})
                pieces = [*new, *_verb(predicate.position, old, new)] if marks_verbs else new
                columns[-1].append([(a, b, label if long else short_label(label)) for a, b, label in pieces])
        return self.file.written(columns), counts


def _verb(position: int, old: Sequence[Argument], new: Sequence[Argument]) -> list[Argument]:
    """The pieces of the predicate that the file had, unless an argument now takes their words."""
    kept = [v for v in old if v.label in VERB_LABELS and not any(a.start < v.end and v.start < a.end for a in new)]
    covered = any(each.start <= position < each.end for each in (*kept, *new))
    return kept if covered else [*kept, Argument(position, position + 1, "V")]


def _arguments(block: Block) -> list[list[Argument]]:
    columns = block.roles if block.roles is not None else [[] for _ in block.predicates]
    return [[Argument(start, end, long_label(label)) for start, end, label in column] for column in columns]


def _predicates(file: ConllFile, block: Block, path: str, given: bool, parsed: bool) -> Iterator[Predicate]:
    layout, tags = file.layout, block.column(file.layout.tag)
    if layout.other_tag is not None:
        others = block.column(layout.other_tag)
        tags = [other if own == "_" or layout.tag is None else own for own, other in zip(tags, others, strict=True)]
    sentence = Sentence(
        block.column(layout.word),
        tags,
        block.parse if parsed else (),
        block.heads,
        block.column(layout.relation) if block.heads else (),
        shallow=layout.parse is None,
    )
    for (position, lemma, roleset), arguments in zip(block.predicates, _arguments(block), strict=True):
        spans = [each[:2] for each in arguments if each.label not in VERB_LABELS] if given else None
        yield Predicate(sentence, position, lemma, roleset, spans=spans, name=f"{path}:{block.lines[position] + 1}")
