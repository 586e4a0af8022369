"""The files of the UAI inference competitions: models, evidence and results."""

import decimal
import functools
import math
import re
import sys
from collections.abc import Sequence

import numpy as np

from mapgym.errors import FileFormatError
from mapgym.formats.models.numbers import Numbers, line_at, without_comments
from mapgym.formats.text import File, lines_of
from mapgym.graphs.factored.tables import MOST_ARITY, MOST_ENTRIES, MOST_FACTORS, MOST_LABELS, Tables
from mapgym.graphs.walks.instance import MOST_ITEMS

KINDS = ("MARKOV", "BAYES")
SUM_TOLERANCE = 1e-3  # of probabilities that were rounded to be written


def parse_tables(text: str, path: File) -> Tables:
    """A model's tables, as log10 of its potentials. Both kinds of model are a product of their tables."""
    text = without_comments(text)
    kind = re.search(r"\S+", text)
    if kind is None:
        raise FileFormatError(f"{path} is empty but for comments.")
    line = line_at(text, kind.start())
    if kind[0].upper() not in KINDS:
        raise FileFormatError(f"{path}, line {line}: a UAI model begins with MARKOV or BAYES, not {kind[0][:40]!r}.")
    numbers = Numbers(text, path, kind.end())
    domains = _domains(numbers)
    arities, scopes, sizes = _scopes(numbers, domains)
    entries = _entries(numbers, np.array(sizes, np.int64))
    if not numbers.at_end():
        raise numbers.error(
            f"the file goes on with {numbers.word(numbers.place)}, after the last of the {len(sizes):,} tables that it "
            "declares. A count is too low, or a table is too long.",
            numbers.place,
        )
    tables = Tables(np.array(domains), np.array(arities), np.array(scopes), entries)
    if kind[0].upper() == "BAYES" and _has_children_slowest(tables):
        raise FileFormatError(
            f"{path}, line {line}: this is ambiguous: the tables sum to 1 only if the child changes slowest, as pgmpy "
            "writes them. In the UAI format it changes fastest. Use FactorGraph.from_pgmpy; or, to take the tables as "
            "they are, put MARKOV in place of BAYES."
        )
    return tables


def _has_children_slowest(tables: Tables) -> bool:
    """Whether all the tables are conditional distributions in that order, and some are not in the format's own."""
    is_standard = True
    for index in range(len(tables)):
        scope, table = tables.factor(index)
        if not scope or table.max() > SUM_TOLERANCE:
            return False
        probabilities = 10**table
        if np.abs(probabilities.reshape(table.shape[-1], -1).sum(axis=0) - 1).max() > SUM_TOLERANCE:
            return False
        is_standard &= bool(np.abs(probabilities.sum(axis=-1) - 1).max() <= 2 * SUM_TOLERANCE)
    return not is_standard


def _domains(numbers: Numbers) -> list[int]:
    domains = []
    labels = 0
    for variable in range(numbers.integer("the number of variables", 1, MOST_ITEMS, is_limit=True)):
        domains.append(numbers.integer(f"the number of labels of variable {variable}", 1, MOST_LABELS, is_limit=True))
        labels += domains[-1]
        if labels > MOST_LABELS:
            raise numbers.error(f"the variables have more labels in all than the limit of {MOST_LABELS:,}.")
    return domains


def _scopes(numbers: Numbers, domains: list[int]) -> tuple[list[int], list[int], list[int]]:
    """Each factor's arity, the variables of all in one list, and the size of each table."""
    arities = []
    scopes = []
    sizes = []
    entries = 0
    for factor in range(numbers.integer("the number of factors", 0, MOST_FACTORS, is_limit=True)):
        arity = numbers.integer(f"the number of variables of factor {factor}", 0, MOST_ARITY, is_limit=True)
        what = f"a variable of factor {factor}"
        scope: list[int] = []
        size = 1
        for _ in range(arity):
            variable = numbers.integer(what, 0, len(domains) - 1)
            if variable in scope:
                raise numbers.error(f"factor {factor} names variable {variable} twice.")
            scope.append(variable)
            size *= domains[variable]
        entries += size
        if entries > MOST_ENTRIES:
            raise numbers.error(
                f"with factor {factor}, the tables have more entries in all than the limit of {MOST_ENTRIES:,}."
            )
        arities.append(arity)
        scopes += scope
        sizes.append(size)
    return arities, scopes, sizes


def _entries(numbers: Numbers, sizes: np.ndarray) -> np.ndarray:
    """The tables follow each other, each after its number of entries."""
    first_place = numbers.place
    starts = np.append(0, np.cumsum(sizes + 1))
    values = numbers.take(int(starts[-1]))
    _check_counts(numbers, first_place, values, starts, sizes)

    def refuse(index: int, cause: str) -> FileFormatError:
        factor = np.searchsorted(starts, index, "right") - 1
        place = first_place + index
        return numbers.error(f"the table of factor {factor} has the potential {numbers.word(place)}. {cause}", place)

    if (unusable := ~(values >= 0)).any():
        raise refuse(int(unusable.argmax()), "Each must be a number of at least 0: tables hold no logarithms.")
    # A float cannot hold a potential such as 1e-400, but it can hold its logarithm.
    extremes = np.flatnonzero((values < sys.float_info.min) | (values == math.inf))
    with np.errstate(divide="ignore"):
        np.log10(values, out=values)
    values[extremes] = np.fromiter(map(_exact_log10, numbers.words(first_place + extremes)), float, len(extremes))
    if (unusable := ~(values < math.inf)).any():
        raise refuse(int(unusable.argmax()), "Each must be a finite number of at least 0.")
    return np.delete(values, starts[:-1])


def _check_counts(
    numbers: Numbers, first_place: int, values: np.ndarray, starts: np.ndarray, sizes: np.ndarray
) -> None:
    begun = int(np.searchsorted(starts[:-1], len(values)))
    if (wrong := values[starts[:begun]] != sizes[:begun]).any():
        factor = int(wrong.argmax())
        place = first_place + int(starts[factor])
        before = "the table before it is too long or too short" if factor else "the number of factors is wrong"
        raise numbers.error(
            f"the table of factor {factor} must begin with its number of entries, which its variables make "
            f"{sizes[factor]}, not with {numbers.word(place)}. That count is wrong, or {before}.",
            place,
        )
    if len(values) < starts[-1]:
        factor = int(np.searchsorted(starts, len(values), "right")) - 1
        found = max(len(values) - starts[factor] - 1, 0)
        raise numbers.error(
            f"the file ends after {found:,} of the {sizes[factor]:,} entries of factor {factor}, and it declares "
            f"{len(sizes):,} factors. It may be truncated."
        )


@functools.lru_cache(maxsize=64)
def _exact_log10(word: str) -> float:
    """NaN for a negative number."""
    context = decimal.Context(Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
    return float(context.create_decimal(word).log10(context))


def parse_evidence(text: str, path: File, domains: Sequence[int]) -> dict[int, int]:
    """A count, and that many pairs of a variable and its label. In the older form the number of samples comes first.

    With one sample, the older form has an even number of words and the newer an odd one, so they cannot be confused.
    """
    text = without_comments(text)
    rows = [row for line in lines_of(text) if (row := line.split())]
    if not rows:
        raise FileFormatError(f"{path} is empty but for comments. Evidence on no variable is written as 0.")
    words = sum(map(len, rows))
    numbers = Numbers(text, path)
    if _has_several_samples(rows):
        samples = numbers.integer("the number of samples", 2, len(rows))
        if words == 1 + 2 * samples:
            raise numbers.error(
                f"this is ambiguous: {samples} may count samples, or observed variables. For one sample, write its "
                "count and all its pairs on one line."
            )
        raise numbers.error(
            f"the file holds {samples} samples of evidence, and a model takes one. Give each sample a file of its own."
        )
    if _counts_one_sample(rows, words):
        numbers.take(1)

    count = numbers.integer("the number of observed variables", 0, MOST_ITEMS, is_limit=True)
    evidence: dict[int, int] = {}
    for pair in range(1, count + 1):
        variable = numbers.integer(f"observed variable number {pair} of {count}", 0, len(domains) - 1)
        label = numbers.integer(f"the label of variable {variable}", 0, domains[variable] - 1)
        if evidence.setdefault(variable, label) != label:
            raise numbers.error(
                f"variable {variable} is observed with both the labels {evidence[variable]} and {label}."
            )
    if not numbers.at_end():
        raise numbers.error(
            f"the file goes on with {numbers.word(numbers.place)}, after the {count} pairs of a variable and its label "
            "that it declares.",
            numbers.place,
        )
    return evidence


def _counts_one_sample(rows: list[list[str]], words: int) -> bool:
    """A damaged file is read in the form that its lines suggest, so that its error makes sense."""
    if rows[0] == ["1"]:
        return words not in (1, 3)
    return rows[0][:2] == ["1", str(words // 2 - 1)] and words % 2 == 0


def _has_several_samples(rows: list[list[str]]) -> bool:
    """Their number is on the first line, and each further line is a count with its pairs."""
    samples = rows[1:]
    are_whole = all(len(row) % 2 == 1 and row[0] == str(len(row) // 2) for row in samples)
    return len(samples) > 1 and rows[0] == [str(len(samples))] and are_whole


def result_text(labels: Sequence[int]) -> str:
    """The task's name; and then the number of variables, and the label of each, observed or not."""
    return f"MPE\n{len(labels)} {' '.join(map(str, labels))}\n"
