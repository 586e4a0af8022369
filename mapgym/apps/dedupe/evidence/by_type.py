"""Comparing rows by what their columns hold: names, quantities, codes and long texts."""

import dataclasses
import re
from collections.abc import Mapping, Sequence

import numpy as np

from mapgym.apps.dedupe.columns import codes, measures
from mapgym.apps.dedupe.evidence import comparison
from mapgym.apps.dedupe.evidence.agreement import EQUAL, MISSING, Agreement
from mapgym.apps.dedupe.records import Records
from mapgym.learning import text
from mapgym.tasks.pairwise import Evidence, Knowledge

LONG = 16  # words in a cell, on average
SHORT_BESIDE = 2  # a column is long only if it has this many times the words of one that names the rows
CLOSEST = 6.0  # see `Measure.closeness`
_DIGITS = re.compile(r"\d+|(?<=[\d ])plus\b")  # the S21+ is another model than the S21
FAR_APART = "position.apart"  # among the evidence's local columns
SAMPLE = 2000  # cells that decide a column's kind
# Thai, Lao, Myanmar, Khmer, kana and the Han characters, each with any marks that follow it
_UNSPACED = re.compile(
    "[\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e46\u0e81-\u0eb0\u0ec0-\u0ec4\u1000-\u102a\u1780-\u17b3\u3041-\u3096\u30a1-\u30ff"
    "\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d\U00020000-\U0003134f]"
    "[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b4-\u17d3\u3099\u309a\uff9e\uff9f]*"
)

Columns = dict[str, Sequence[str]]


def _tidy(cell: str) -> str:
    """Codes lose their punctuation. In a script without spaces, each character becomes a word."""
    cell = codes.with_units_attached(codes.with_plus_as_word(cell[: comparison.LONGEST]))
    return codes.without_punctuation(cell if cell.isascii() else _UNSPACED.sub(r" \g<0> ", cell))


def _quantities(fields: Mapping[str, Sequence[str]]) -> tuple[Columns, dict[str, measures.Measure]]:
    """The columns, with any position split into its coordinates; and those of them that are quantities."""
    columns: Columns = {}
    for name, cells in fields.items():
        if coordinates := measures.split_positions(cells):
            columns[f"{name} 1"], columns[f"{name} 2"] = coordinates
        else:
            columns[name] = codes.without_country_codes(cells)
    return columns, {name: measure for name, cells in columns.items() if (measure := measures.measure_of(cells))}


def _long_columns(texts: Columns) -> list[str]:
    """Descriptions beside a short name. Without such a name there are none, however long the cells are."""
    lengths, naming = {}, []
    for name, cells in texts.items():
        sample = cells[:: len(cells) // SAMPLE + 1]
        filled = [cell for cell in sample if cell]
        lengths[name] = np.mean([len(cell.split()) for cell in filled] or [0])
        if len({cell for cell in filled if re.search(r"[^\W\d]{2}|[^\x00-\x7f]", cell)}) > 0.4 * len(sample):
            naming.append(lengths[name])
    return [name for name, length in lengths.items() if naming and length >= max(LONG, SHORT_BESIDE * min(naming))]


def _has_single_words(cells: Sequence[str]) -> bool:
    """As a column of surnames, e-mail addresses or telephone numbers has."""
    filled = [cell for cell in cells[:: len(cells) // SAMPLE + 1] if cell]
    return sum(" " in cell or bool(_UNSPACED.search(cell)) for cell in filled) <= 0.1 * len(filled)


def _phrases(texts: Columns, found: Evidence) -> dict[str, np.ndarray]:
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


def _codes_by_row(columns: Sequence[Sequence[str]], size: int) -> list[list[str]]:
    rows: list[list[str]] = [[] for _ in range(size)]
    for cells in columns:
        for row, found in zip(rows, text.each_distinct(codes.of_cell, cells), strict=True):
            row += found
    return rows


def evidence(problem: Records, knowledge: Knowledge) -> Evidence:
    columns, quantities = _quantities(problem.fields)
    texts: Columns = {
        name: text.each_distinct(_tidy, cells) for name, cells in columns.items() if name not in quantities
    }
    long = {name: texts.pop(name) for name in _long_columns(texts)}
    own_codes = _codes_by_row(list(texts.values()), problem.size)
    if known := frozenset(code for row in own_codes for code in row):
        texts = {
            name: text.each_distinct(lambda cell: codes.joined(cell, known), cells) for name, cells in texts.items()
        }
        own_codes = _codes_by_row(list(texts.values()), problem.size)

    short = {name: texts.get(name, cells) for name, cells in columns.items() if name not in long}
    exact = [name for name in short if name in texts and _has_single_words(columns[name])]
    found = comparison.evidence(dataclasses.replace(problem, fields=short), knowledge, quantities, exact)
    added = codes.compared(own_codes, _codes_by_row(list(long.values()), problem.size), found.pairs)
    added |= _long_texts(texts, long, found.pairs)
    added |= _absolute(found.extra, [name in quantities for name in short])
    added |= _phrases({name: cells for name, cells in texts.items() if name not in exact}, found)
    added |= _closeness(list(quantities.values()), found.pairs, added["texts.least"])
    added["numbers.alone"] = _differ_in_numbers_alone(texts, found.pairs)
    local = dict(found.local) | {f"{name}.alike": added["long.alike"] for name in long}
    local[FAR_APART] = measures.far_apart(list(quantities.values()), found.pairs)
    return found._replace(columns=found.columns | added, local=local)


def _long_texts(texts: Columns, long: Columns, pairs: np.ndarray) -> dict[str, np.ndarray]:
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


def _differ_in_numbers_alone(texts: Columns, pairs: np.ndarray) -> np.ndarray:
    """Whether the rows have the same words throughout, but other numbers among them: a size, a model or a house."""
    wordy = [
        cells for cells in texts.values() if sum(" " in cell for cell in cells[:SAMPLE]) > 0.3 * len(cells[:SAMPLE])
    ]
    if not any(_DIGITS.search(cell) for cells in wordy for cell in cells[:SAMPLE]):
        return np.zeros(len(pairs), np.float32)
    rows = [text.plain(" ".join(row)) for row in zip(*wordy, strict=True)]
    words = np.unique([" ".join(sorted(_DIGITS.sub(" ", row).split())) for row in rows], return_inverse=True)[1][pairs]
    numbers = np.unique([" ".join(sorted(_DIGITS.findall(row))) for row in rows], return_inverse=True)[1][pairs]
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
