"""Roth and Yih's corpus of entities and relations, in its usual split."""

from collections.abc import Sequence

from mapgym.data import downloads
from mapgym.formats.conll.relations import read_relations
from mapgym.tasks.relations.mentions import Mentions
from mapgym.tasks.task import Dataset

NAME = "conll04"


def load(split: str) -> Dataset:
    path = downloads.verified(NAME, downloads.locate(NAME)) / f"conll04_{split}.json"
    records = read_relations(path).records
    problems = [Mentions(each.words, each.spans, f"{split}-{number}") for number, each in enumerate(records)]
    golds = [problem.gold(each.types, each.relations) for problem, each in zip(problems, records, strict=True)]
    return Dataset(problems, golds, f"{NAME}/{split}")


def unrelated() -> Dataset:
    """The corpus's sentences that have entities but no relation, and so are in no split. None repeats one that is."""

    def letters(words: Sequence[str]) -> str:
        return "".join(filter(str.isalpha, "".join(words)))

    held_out = {letters(problem.words) for split in ("dev", "test") for problem in load(split).problems}
    records = read_relations(downloads.verified(NAME, downloads.locate(NAME)) / "conll04.corp").records
    records = [each for each in records if each.spans and not each.relations and letters(each.words) not in held_out]
    problems = [Mentions(each.words, each.spans, "unrelated", related=False) for each in records]
    golds = [problem.gold(each.types, []) for problem, each in zip(problems, records, strict=True)]
    return Dataset(problems, golds, f"{NAME}/unrelated")
