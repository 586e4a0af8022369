"""Codes, such as model numbers. Their punctuation means nothing, but one other digit means another thing."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy import sparse

from mapgym.learning import text

SHORTEST, LONGEST = 4, 24
COLUMNS = ("code.one", "code.both", "code.shared", "code.unshared", "code.extended", "code.near", "code.mentioned")
# Letters and digits, perhaps with punctuation between them. An e-mail address or a URL holds no code.
_CODE = re.compile(r"(?<![\w@./-])(?=[\w./-]*\d)(?=[\w./-]*[A-Za-z])[A-Za-z\d]+(?:[./-][A-Za-z\d]+)*+(?![\w@])")
_DIGIT = re.compile(r"\d")
# Quantities, as 500gb and 21st are; and short numbers with a slip of the finger
_NO_CODE = re.compile(r"\d+(?:[a-z]{1,2}|pack|port|inch|watts?|[mg]hz|mah|rpm|bit|cup|way)|\d\w{3}")
_SPACED_UNIT = re.compile(
    r"(?<![\w-])(\d+) ([kmgt]b|[mck]m|[mk]?g|[mc]l|oz|lbs?|[kmg]?hz|mah|rpm)(?!\w)", re.IGNORECASE
)
_INTERNATIONAL = re.compile(r"\(?(?:\+|00)[\d ()./-]{8,}")


def with_plus_as_word(cell: str) -> str:
    """The S21+ is another model than the S21."""
    return re.sub(r"(?<=\d)\+(?!\w)", " plus", cell) if "+" in cell else cell


def with_units_attached(cell: str) -> str:
    """128 GB is 128GB."""
    return _SPACED_UNIT.sub(r"\1\2", cell) if " " in cell else cell


def without_country_codes(cells: Sequence[str]) -> Sequence[str]:
    """A column in which a telephone number loses its country's code, if another cell has the number without one."""
    international = {cell for cell in set(cells) if _INTERNATIONAL.fullmatch(cell)}
    if not international:
        return cells
    national = {re.sub(r"\D", "", cell).lstrip("0"): cell for cell in sorted(set(cells) - international)}

    def shortened(cell: str) -> str:
        if cell not in international:
            return cell
        digits = re.sub(r"\D", "", cell).lstrip("0")
        rests = (digits[length:].lstrip("0") for length in (1, 2, 3))
        return next((national[rest] for rest in rests if len(rest) >= 7 and rest in national), cell)

    return text.each_distinct(shortened, cells)


def without_punctuation(cell: str) -> str:
    if "@" in cell or not _DIGIT.search(cell):
        return cell
    return _CODE.sub(lambda code: re.sub("[./-]", "", code[0]) if len(code[0]) <= LONGEST else code[0], cell)


def of_cell(cell: str) -> list[str]:
    """Of a cell that is `without_punctuation`."""
    if "@" in cell or not _DIGIT.search(cell):
        return []
    found = (code.lower() for code in _CODE.findall(cell))
    return [code for code in found if SHORTEST <= len(code) <= LONGEST and not _NO_CODE.fullmatch(code)]


def joined(cell: str, known: frozenset[str]) -> str:
    """With "AB 123" as one word, if another row has AB123."""
    words = cell.split()
    for place in reversed(range(len(words) - 1)):
        if (words[place] + words[place + 1]).lower() in known:
            words[place : place + 2] = [words[place] + words[place + 1]]
    return " ".join(words)


def _incidence(lists: Sequence[Sequence[str]], number: dict[str, int]) -> sparse.csr_array:
    """By row and code. Texts that are no known code are left out."""
    rows = [sorted({number[code] for code in codes if code in number}) for codes in lists]
    columns = np.fromiter(itertools.chain.from_iterable(rows), np.int64)
    return sparse.csr_array((np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])), (len(rows), len(number)))


def compared(
    own: Sequence[Sequence[str]], mentioned: Sequence[Sequence[str]], pairs: np.ndarray
) -> dict[str, np.ndarray]:
    """The `COLUMNS`. `own` has each row's codes, and `mentioned` those of its long texts."""
    number = {code: place for place, code in enumerate(dict.fromkeys(itertools.chain.from_iterable(own)))}
    columns = {name: np.zeros(len(pairs), np.float32) for name in COLUMNS}
    if not number:
        return columns
    codes = _incidence(own, number)
    uses = codes.sum(axis=0)
    rare = codes @ sparse.diags_array(np.minimum(3 / uses, 1) ** 0.5)  # a code that many rows have names a family
    parts = [
        [part for code in row for end in range(SHORTEST, len(code)) for part in (code[:end], code[-end:])]
        for row in own
    ]

    def either_way(others: sparse.csr_array) -> np.ndarray:
        return np.minimum(np.maximum(text.dots(rare, others, pairs), text.dots(rare, others, pairs[:, ::-1])), 1)

    has_code = (codes.sum(axis=1) > 0)[pairs]
    both = has_code.all(axis=1)
    shared = np.minimum(text.dots(rare, codes, pairs), 1)
    extended = either_way(_incidence(parts, number)) * (shared == 0)

    # A row's main code is its rarest, and among those the longest.
    main = np.array([min(row, key=lambda code: (uses[number[code]], -len(code)), default="") for row in own], object)
    first, second = main[pairs[both].T]
    near = np.zeros(len(pairs))
    near[both] = process.cpdist(first, second, scorer=Levenshtein.normalized_similarity) if both.any() else 0
    is_apart = both & (shared == 0) & (extended == 0)
    found = (
        *(has_code.any(axis=1) & ~both, both, shared, is_apart, extended),
        *(near * (near < 1) * (extended == 0), either_way(_incidence(mentioned, number))),
    )
    return {name: column.astype(np.float32) for name, column in zip(COLUMNS, found, strict=True)}
