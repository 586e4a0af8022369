"""Comparing rows by what their columns hold: names, quantities, codes and long texts."""

import re

import numpy as np

from mapgym.apps.dedupe.columns import codes, measures
from mapgym.apps.dedupe.evidence import comparison
from mapgym.apps.dedupe.evidence.agreement import EQUAL, MISSING, Agreement
from mapgym.apps.dedupe.rewriting import SAMPLE, CellsByColumn, TypedColumns
from mapgym.learning import text
from mapgym.tasks.pairwise import Evidence, Knowledge

CLOSEST = 6.0  # see `Measure.closeness`
_DIGITS = re.compile(r"\d+|(?<=[\d ])plus\b")  # the S21+ is another model than the S21


def evidence(problem: TypedColumns, knowledge: Knowledge) -> Evidence:
    """The comparison of the short texts and quantities finds the pairs. Codes and long texts add columns."""
    found = comparison.evidence(problem.short, knowledge, problem.quantities, problem.single_words)
    pairs, quantities = found.pairs, list(problem.quantities.values())
    added = codes.compared(problem.own_codes, problem.mentioned_codes, pairs)
    added |= _long_texts(problem.texts, problem.long_texts, pairs)
    added |= _absolute(found.extra, [name in problem.quantities for name in problem.short.fields])
    added |= _phrases({name: cells for name, cells in problem.texts.items() if name not in problem.single_words}, found)
    added |= _closeness(quantities, pairs, added["texts.least"])
    added["numbers.alone"] = _differ_in_numbers_alone(problem.texts, pairs)
    local = dict(found.local) | {f"{name}.alike": added["long.alike"] for name in problem.long_texts}
    local["position.apart"] = measures.far_apart(quantities, pairs)
    return found._replace(columns=found.columns | added, local=local)


def _phrases(texts: CellsByColumn, found: Evidence) -> dict[str, np.ndarray]:
    """How well the two best columns of several words agree. Even a much cited title seldom does so by chance."""
    shares = [np.zeros(len(found.pairs), np.float32)] * 2
    sure = [np.zeros(len(found.pairs), np.float32)]
    for name, cells in texts.items():
        lengths = np.array(text.each_distinct(lambda cell: sum(len(word) > 2 for word in cell.split()), cells))
        alike = found.local[f"{name}.alike"] + 0.5
        length = np.clip(lengths[found.pairs].min(axis=1) - 1, 0, 4) / 4
        shares.append(length * alike)
        sure.append(length * (alike >= 0.8))
    *_, second, best = np.sort(shares, axis=0)
    columns = {"phrases.best": best, "phrases.second": second, "phrases.sure": np.minimum(np.sum(sure, axis=0), 2)}
    return {name: column.astype(np.float32) for name, column in columns.items()}


def _long_texts(texts: CellsByColumn, long: CellsByColumn, pairs: np.ndarray) -> dict[str, np.ndarray]:
    """How alike the long texts are, and how much of each row's short ones the other row has anywhere."""
    names = ("long.given", "long.alike", "long.covers.least", "long.covers.most")
    if not long:
        return {name: np.zeros(len(pairs), np.float32) for name in names}
    named, told = ([text.plain(" ".join(row)) for row in zip(*each.values(), strict=True)] for each in (texts, long))
    vectors = text.tfidf([*named, *told], str.split)
    named_vectors, told_vectors = vectors[: len(named)], vectors[len(named) :]
    mass, anywhere = named_vectors.power(2), (named_vectors + told_vectors > 0).astype(float)
    covered = [text.dots(mass, anywhere, each) for each in (pairs, pairs[:, ::-1])]
    is_given = np.array(list(map(bool, told)))[pairs].all(axis=1)
    found = (is_given, text.dots(told_vectors, told_vectors, pairs), np.minimum(*covered), np.maximum(*covered))
    return {name: column.astype(np.float32) for name, column in zip(names, found, strict=True)}


def _closeness(quantities: list[measures.Measure], pairs: np.ndarray, texts: np.ndarray) -> dict[str, np.ndarray]:
    """Of the least close quantity; and how far that falls short of what is usual where the `texts` agree too."""
    least = np.fmin.reduce([np.full(len(pairs), np.nan), *(each.closeness(pairs) for each in quantities)])
    least = np.clip(least, -1, CLOSEST)
    likely = least[(texts >= 0.75) & (least > 1.5) & (least < CLOSEST)]
    usual = np.median(likely) if len(likely) else least
    is_position = len(quantities) > 1
    columns = {
        "closeness": least / CLOSEST,
        "closeness.short": np.clip(usual - least, 0, 3) / 3,
        "position.far": (least < 1.5) * is_position,
        "position.short": np.clip(usual - least - 1, 0, 1) * is_position,
    }
    return {name: np.nan_to_num(column).astype(np.float32) for name, column in columns.items()}


def _differ_in_numbers_alone(texts: CellsByColumn, pairs: np.ndarray) -> np.ndarray:
    """Whether the rows have the same words throughout, but other numbers among them: a size, a model or a house."""
    wordy = [
        cells for cells in texts.values() if sum(" " in cell for cell in cells[:SAMPLE]) > 0.3 * len(cells[:SAMPLE])
    ]
    if not any(_DIGITS.search(cell) for cells in wordy for cell in cells[:SAMPLE]):
        return np.zeros(len(pairs), np.float32)
    rows = [text.plain(" ".join(row)) for row in zip(*wordy, strict=True)]
    words = text.numbered([" ".join(sorted(_DIGITS.sub(" ", row).split())) for row in rows])[1][pairs]
    numbers = text.numbered([" ".join(sorted(_DIGITS.findall(row))) for row in rows])[1][pairs]
    return ((words[:, 0] == words[:, 1]) & (numbers[:, 0] != numbers[:, 1])).astype(np.float32)


def _absolute(agreement: Agreement, is_quantity: list[bool]) -> dict[str, np.ndarray]:
    """Agreement that is not measured against the rest of the table, whose rows may all be copies of one."""

    def mean_and_least(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        is_given = levels != MISSING
        count = is_given.sum(axis=0)
        mean = (levels * is_given).sum(axis=0) / np.maximum(count, 1) / EQUAL
        return mean, levels.min(axis=0, initial=MISSING) * (count > 0) / EQUAL

    quantities = np.array(is_quantity)
    mean, least = mean_and_least(agreement.observed[~quantities])
    near, nearest_least = mean_and_least(agreement.observed[quantities])
    given = (agreement.observed[quantities] != MISSING).sum(axis=0)
    by_chance = mean_and_least(agreement.by_chance[~quantities])[1]
    sameness = float((by_chance >= 0.5).mean()) if len(by_chance) else 0.0
    columns = {
        "texts.mean": mean,
        "texts.least": least,
        "sameness": np.full(len(mean), sameness),
        "sameness.least": sameness * least,
        "quantities.given": np.minimum(given, 2) / 2,
        "quantities.mean": near,
        "quantities.least": nearest_least,
        "quantities.all_near": nearest_least * (given > 1),
        "quantities.all_far": (near < 0.3) * (given > 1),
    }
    return {name: column.astype(np.float32) for name, column in columns.items()}
