"""From an entity-relation file to sentences' mentions, and from their labels back to the file."""

import os
from collections.abc import Sequence

from mapgym.errors import FileFormatError
from mapgym.formats.conll.relations import UNTYPED, read_relations
from mapgym.graphs.interface import Counts
from mapgym.tasks import fitting
from mapgym.tasks.labelwise import NULL, LabelFeaturizer
from mapgym.tasks.relations import conll04, featurizer
from mapgym.tasks.relations.featurizer import RelationFeaturizer
from mapgym.tasks.relations.mentions import Mentions

MOST_MENTIONS = 100  # in a sentence, since every ordered pair of them is an item


class RelationJob:
    CONSTRAINTS = featurizer.NAMES

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self.file = path, read_relations(path)
        self.sentences = len(self.file.records)
        types = {label for each in self.file.records for label in each.types} - {UNTYPED}
        self.gold_labels = types | {label for each in self.file.records for _, _, label in each.relations}
        self.mentions = [
            Mentions(each.words, each.spans, f"{path}: sentence {number}")
            for number, each in enumerate(self.file.records, start=1)
        ]
        if not any(each.spans for each in self.mentions):
            raise FileFormatError(f"{path} marks no mention. mapgym types the mentions that are given, and finds none.")
        if crowded := next((each for each in self.mentions if len(each.spans) > MOST_MENTIONS), None):
            raise FileFormatError(
                f"{crowded.name} has {len(crowded.spans)} mentions, and the limit is {MOST_MENTIONS}."
            )

    def trained(self, train: str | os.PathLike[str] | None) -> LabelFeaturizer:
        if train is None:
            fitted = fitting.fitted(RelationFeaturizer, conll04.load("train"), conll04.unrelated())
            assert isinstance(fitted, RelationFeaturizer)
            return fitted
        job, examples = RelationJob(train), []
        for problem, record in zip(job.mentions, job.file.records, strict=True):
            if UNTYPED in record.types or NULL in record.types:
                raise FileFormatError(f"{problem.name} has a mention without a type, so it cannot be trained on.")
            examples += [(problem, problem.gold(record.types, record.relations))] * bool(problem.size)
        return RelationFeaturizer.fit(examples)

    def problems(self, featurizer: LabelFeaturizer) -> list[Mentions]:
        return self.mentions

    def finish(self, problems: Sequence[Mentions], answers: Sequence[list[str]]) -> tuple[str, list[dict[str, Counts]]]:
        """The text to write, and each sentence's counts against the types and relations that the file had."""
        records = self.file.records
        kinds = ("entity", "relation") if any(record.relations for record in records) else ("entity",)
        counts = [
            problem.gold(record.types, record.relations).by_label(answer, len(problem.spans))
            for problem, record, answer in zip(problems, records, answers, strict=True)
            if UNTYPED not in record.types
        ]
        counts = [{name: value for name, value in each.items() if name.startswith(kinds)} for each in counts]
        return self.file.written([each.read(answer) for each, answer in zip(problems, answers, strict=True)]), counts
