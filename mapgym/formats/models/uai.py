"""The files of the UAI inference competitions: models and results."""

import decimal
import functools
import itertools
import math
import re
import sys
from collections.abc import Sequence

import numpy as np

from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.models.numbers import Numbers, line_at, without_comments
from mapgym.formats.text import File
from mapgym.graphs.factored.tables import (
    BATCH_ENTRIES,
    MOST_ARITY,
    MOST_COUNTED_ENTRIES,
    MOST_ENTRIES,
    MOST_FACTORS,
    MOST_LABELS,
    TablePool,
    Tables,
)
from mapgym.graphs.walks.instance import LARGEST_WEIGHT, MOST_ITEMS

KINDS = ("MARKOV", "BAYES")
LEAST_ROUNDING, MOST_ROUNDING = 1e-3, 0.25  # of a sum of probabilities that were rounded to be written


def parse_tables(text: str, path: File, *, has_logs: bool = False, is_pgmpys: bool = False) -> Tables:
    """A model's tables, as log10 of its potentials. Both kinds of model are a product of their tables.

    An LG file `has_logs`, natural ones. In a Bayesian network that `is_pgmpys`, a factor's first variable changes
    fastest.
    """
    text = without_comments(text)
    kind = re.search(r"\S+", text)
    if kind is None:
        raise FileFormatError(f"{path} is empty but for comments.")
    line = line_at(text, kind.start())
    if kind[0].upper() not in KINDS:
        raise FileFormatError(f"{path}, line {line}: a UAI model begins with MARKOV or BAYES, not {kind[0][:40]!r}.")
    is_bayesian = kind[0].upper() == "BAYES"
    numbers = Numbers(text, path, kind.end())
    domains = read_domains(numbers, numbers.integer("the number of variables", 1, MOST_ITEMS, is_limit=True))
    arities, scopes, sizes = _scopes(numbers, domains, reverse=is_bayesian and is_pgmpys)
    tables = _pool(numbers, np.array(sizes, np.int64), has_logs).tables(domains, arities, scopes)
    numbers.check_end(
        f"the last of the {len(sizes):,} tables that it declares. A count is too low, or a table is too long"
    )
    if is_bayesian and not is_pgmpys and _has_children_slowest(tables):
        raise FileFormatError(
            f"{path}, line {line}: this is ambiguous: the tables sum to 1 only if the child changes slowest, as pgmpy "
            "writes them. In the UAI format it changes fastest. If pgmpy wrote the file, give --format pgmpy-uai."
        )
    return tables


def _has_children_slowest(tables: Tables) -> bool:
    """Whether the tables are conditional distributions in that order, and far less so in the format's own."""
    own_error = other_error = 0.0
    for index in np.flatnonzero(tables.arities > 1).tolist():
        table = tables.factor(index)[1]
        probabilities = 10 ** np.minimum(table, 1)
        errors = np.abs(probabilities.reshape(table.shape[-1], -1).sum(axis=0) - 1)
        if errors.max() > MOST_ROUNDING:
            return False
        other_error += errors.sum()
        own_error += np.abs(probabilities.sum(axis=-1) - 1).sum()
    return own_error > 2 * other_error + LEAST_ROUNDING


def _scopes(numbers: Numbers, domains: list[int], reverse: bool) -> tuple[list[int], list[int], list[int]]:
    """Each factor's arity, the variables of all in one list, and the size of each table."""
    arities = []
    scopes: list[int] = []
    sizes = []
    counted = 0
    for factor in range(numbers.integer("the number of factors", 0, MOST_FACTORS, is_limit=True)):
        arity = numbers.integer(f"the number of variables of factor {factor}", 0, MOST_ARITY, is_limit=True)
        scope, size = read_scope(numbers, domains, factor, arity)
        arities.append(arity)
        scopes += reversed(scope) if reverse else scope
        sizes.append(size)
        counted += size
        if counted > MOST_COUNTED_ENTRIES:
            raise _too_many_entries(numbers, factor, MOST_COUNTED_ENTRIES)
    return arities, scopes, sizes


def read_domains(numbers: Numbers, count: int) -> list[int]:
    domains = []
    labels = 0
    for variable in range(count):
        domains.append(numbers.integer(f"the number of labels of variable {variable}", 1, MOST_LABELS, is_limit=True))
        labels += domains[-1]
        if labels > MOST_LABELS:
            raise numbers.error(f"the variables have more labels in all than the limit of {MOST_LABELS:,}.")
    return domains


def read_scope(numbers: Numbers, domains: list[int], factor: int, arity: int) -> tuple[list[int], int]:
    """Its variables, and the size of its table."""
    what = f"a variable of factor {factor}"
    scope: list[int] = []
    size = 1
    for _ in range(arity):
        variable = numbers.integer(what, 0, len(domains) - 1)
        if variable in scope:
            raise numbers.error(f"factor {factor} names variable {variable} twice.")
        scope.append(variable)
        size *= domains[variable]
    if size > MOST_ENTRIES:
        raise _too_many_entries(numbers, factor, MOST_ENTRIES)
    return scope, size


def _too_many_entries(numbers: Numbers, factor: int, limit: int) -> FileFormatError:
    return numbers.error(f"with factor {factor}, the tables have more entries in all than the limit of {limit:,}.")


def _pool(numbers: Numbers, sizes: np.ndarray, has_logs: bool) -> TablePool:
    """The tables follow each other, each after its number of entries. They are read a batch at a time."""
    pool = TablePool()
    batches = np.flatnonzero(np.diff(np.cumsum(sizes) // BATCH_ENTRIES)) + 1
    for first, end in itertools.pairwise([0, *batches.tolist(), len(sizes)]):
        entries = _entries(numbers, sizes, range(first, end), has_logs)
        try:
            pool.add(entries, sizes[first:end])
        except UsageError as error:
            raise numbers.error(str(error)) from None
    return pool


def _entries(numbers: Numbers, sizes: np.ndarray, factors: range, has_logs: bool) -> np.ndarray:
    first_place = numbers.place
    starts = np.append(0, np.cumsum(sizes[factors.start : factors.stop] + 1))
    values = numbers.take(int(starts[-1]))
    _check_counts(numbers, first_place, values, starts, sizes, factors.start)

    def refuse(unusable: np.ndarray, cause: str) -> None:
        if unusable.any():
            factor = factors[np.searchsorted(starts, unusable.argmax(), "right") - 1]
            place = first_place + int(unusable.argmax())
            raise numbers.error(f"the table of factor {factor} has the potential {numbers.word(place)}. {cause}", place)

    if has_logs:
        refuse(~(np.abs(values) <= LARGEST_WEIGHT) & (values != -math.inf), "Each must be a finite number, or -inf.")
        return np.delete(values, starts[:-1]) / math.log(10)
    refuse(~(values >= 0), "Each must be a number of at least 0. If the tables hold logarithms, give --format lg.")
    # A float cannot hold a potential such as 1e-400, but it can hold its logarithm.
    extremes = np.flatnonzero((values < sys.float_info.min) | (values == math.inf))
    with np.errstate(divide="ignore"):
        np.log10(values, out=values)
    values[extremes] = np.fromiter(map(_exact_log10, numbers.words(first_place + extremes)), float, len(extremes))
    refuse(~(values < math.inf), "Each must be a finite number of at least 0.")
    return np.delete(values, starts[:-1])


def _check_counts(
    numbers: Numbers, first_place: int, values: np.ndarray, starts: np.ndarray, sizes: np.ndarray, first_factor: int
) -> None:
    begun = int(np.searchsorted(starts[:-1], len(values)))
    if (wrong := values[starts[:begun]] != sizes[first_factor : first_factor + begun]).any():
        factor = first_factor + int(wrong.argmax())
        place = first_place + int(starts[wrong.argmax()])
        before = "the table before it is too long or too short" if factor else "the number of factors is wrong"
        raise numbers.error(
            f"the table of factor {factor} must begin with its number of entries, which its variables make "
            f"{sizes[factor]}, not with {numbers.word(place)}. That count is wrong, or {before}.",
            place,
        )
    if len(values) < starts[-1]:
        last = int(np.searchsorted(starts, len(values), "right")) - 1
        found = max(len(values) - starts[last] - 1, 0)
        raise numbers.error(
            f"the file ends after {found:,} of the {sizes[first_factor + last]:,} entries of factor "
            f"{first_factor + last}, and it declares {len(sizes):,} factors. It may be truncated."
        )


@functools.lru_cache(maxsize=64)
def _exact_log10(word: str) -> float:
    """NaN for a negative number."""
    context = decimal.Context(Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
    return float(context.create_decimal(word).log10(context))


def result_text(labels: Sequence[int]) -> str:
    """The task's name; and then the number of variables, and the label of each, observed or not."""
    return f"MPE\n{len(labels)} {' '.join(map(str, labels))}\n"
