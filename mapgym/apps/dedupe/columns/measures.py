"""Columns of quantities, such as prices and coordinates, whose cells are compared by their distance."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
from scipy.spatial import KDTree

from mapgym.learning.text import each_distinct

MOSTLY = 0.9  # of a column's filled cells must be numbers
NEAR = 0.1  # a column's scale is the distance within which this share of random pairs lie
DECADES = 3.0  # two numbers are as alike as can be if one random pair in 10 to this power is as close
SKEWED = 10  # where the largest is this many times the median, it is ratios that count
NEIGHBOURS, CLOSE = 4, 0.05  # of a row by its quantities alone; and how far off they may be, in scales
FAR = 0.5  # degrees, or some 50 km
SAMPLE = 5000
_NUMBER = re.compile(r"([-\u2212]?)[$€£¥]? ?(\d[\d.,' \xa0]*(?<=\d)) ?(?:[$€£¥%°]|[A-Za-z]{1,3})?")
_WITH_POINT = re.compile(r"(\d+|\d{1,3}([,' \xa0]\d{3})+)(\.\d+)?")
_WITH_COMMA = re.compile(r"(\d+|\d{1,3}([.' \xa0]\d{3})+)(,\d+)?")
_POSITION = re.compile(r"(?:POINT ?)?[(\[]?(-?\d+\.\d+)[,; ]+(-?\d+\.\d+)[)\]]?", re.IGNORECASE)


class Measure:
    """`values` is NaN where a cell is empty or no number."""

    def __init__(self, values: np.ndarray) -> None:
        self.written = values
        given = values[~np.isnan(values)]
        # Coordinates have more decimals than prices do.
        self.are_degrees = (np.abs(given) <= 180).mean() >= 0.99 and (given.round(2) != given).mean() > 0.5
        if given.min() >= 0 and given.max() > SKEWED * np.median(given) > 0:
            values = np.arcsinh(values * SKEWED**2 / np.median(given))
        self.values = values
        distinct = np.unique(values[~np.isnan(values)])
        first, second = np.random.default_rng(0).choice(distinct, (2, SAMPLE))
        distances = np.abs(first - second)
        self.scale = np.quantile(distances[distances > 0], NEAR) if distances.any() else 1.0

    def closeness(self, pairs: np.ndarray) -> np.ndarray:
        """3 where one random pair in a thousand is as close, and so on. Infinite if equal; NaN if one is missing."""
        distance = np.abs(self.values[pairs[:, 0]] - self.values[pairs[:, 1]])
        with np.errstate(divide="ignore"):
            return -np.log10(NEAR * distance / self.scale)

    def similarity(self, pairs: np.ndarray) -> np.ndarray:
        """From 0 to 1, which only equal numbers reach; NaN where one is missing."""
        closeness = self.closeness(pairs)
        return np.where(closeness == np.inf, 1, np.clip(closeness / DECADES, 0, 0.99)).astype(np.float32)


def close_pairs(measures: Sequence[Measure]) -> np.ndarray:
    """Pairs of rows that are near in all these columns, each with its lower row first."""
    points = np.column_stack([measure.values / measure.scale for measure in measures])
    rows = np.flatnonzero(~np.isnan(points).any(axis=1))
    if len(rows) < 2:
        return np.empty((0, 2), np.int64)
    distances, nearest = KDTree(points[rows]).query(points[rows], NEIGHBOURS + 1, distance_upper_bound=CLOSE)
    own, place = np.nonzero(np.isfinite(distances) & (nearest != np.arange(len(rows))[:, None]))
    return np.sort(np.column_stack([rows[own], rows[nearest[own, place]]]), axis=1)


def far_apart(measures: Sequence[Measure], pairs: np.ndarray) -> np.ndarray:
    """Where a table has two coordinates: whether one is far off, both on the earth and beside the other rows."""
    coordinates = [(measure, measure.written) for measure in measures if measure.are_degrees]
    is_far = np.zeros(len(pairs), bool)
    for measure, degrees in coordinates if len(coordinates) == 2 else ():
        is_far |= (np.abs(degrees[pairs[:, 0]] - degrees[pairs[:, 1]]) > FAR) & (measure.closeness(pairs) <= 1)
    return is_far


def _mostly(flags: Sequence[object]) -> bool:
    """A short column may have one stray cell all the same."""
    count = sum(map(bool, flags))
    return count >= min(MOSTLY * len(flags), len(flags) - 1) and 2 * count > len(flags)


def _respelled(cell: str) -> str:
    """With any minus in front, also where it is written as (5), 5- or 5° S; and without an exponent."""
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"-?\d(\.\d{1,20})?[eE][-+]?\d{1,2}", cell):
        return f"{Decimal(cell):f}"
    negative = re.fullmatch(r"\(([^()-]+)\)|([^-]+)-|([\d.,]+)(?:° ?[SW]| ?S)|[SW] ?([\d.,]+)°", cell)
    if negative:
        return "-" + "".join(negative.groups(""))
    return re.sub(r"^\+(?=\d+[.,]\d+$)|^[NE] ?(?=[\d.,]+°$)|(?<=°) ?[NE]$", "", cell)


def split_positions(cells: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """The two coordinates, if the column has both in each cell."""
    if not _mostly([_POSITION.fullmatch(cell) for cell in cells[:SAMPLE] if cell]):
        return None
    found = each_distinct(_POSITION.fullmatch, cells)
    return [match[1] if match else "" for match in found], [match[2] if match else "" for match in found]


def measure_of(cells: Sequence[str]) -> Measure | None:
    """None for a column of words; and for one of postcodes, years or telephone numbers, where near is not alike."""
    sample = [_NUMBER.fullmatch(_respelled(cell)) for cell in itertools.islice(filter(None, cells), SAMPLE)]
    if not _mostly(sample):
        return None
    numbers = [match[2] for match in sample if match]
    form = max((_WITH_POINT, _WITH_COMMA), key=lambda form: sum(bool(form.fullmatch(each)) for each in numbers))
    mark = "." if form is _WITH_POINT else ","

    def value(cell: str) -> float:
        match = _NUMBER.fullmatch(_respelled(cell))
        if match is None or len(match[2]) > 30 or not form.fullmatch(match[2]):
            return np.nan
        return float(re.sub(rf"[^\d{mark}]", "", match[2]).replace(",", ".")) * (-1 if match[1] else 1)

    if not _mostly([form.fullmatch(number) for number in numbers]):
        return None
    has_fractions = sum(not value(number).is_integer() for number in numbers) > 0.1 * len(numbers)
    if not has_fractions and not _are_amounts([number.partition(mark)[0] for number in numbers]):
        return None
    column = np.array(each_distinct(value, cells))
    return None if np.isnan(column).all() else Measure(column)


def _are_amounts(numbers: Sequence[str]) -> bool:
    """Whole numbers that count something differ in length, and never begin with 0."""
    lengths = Counter(sum(map(str.isdigit, number)) for number in numbers)
    is_padded = any(number.startswith("0") and len(number) > 1 for number in numbers)
    return not is_padded and max(lengths.values()) < 0.8 * len(numbers) and min(lengths) < 7
