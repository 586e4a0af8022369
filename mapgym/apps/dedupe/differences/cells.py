"""The ways in which two cells differ, as flags."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, LCSseq

from mapgym.apps.dedupe.differences.tokens import is_number

# The marks of a second entry of the same thing
RESPELLED = 1 << 0  # the same words, with other case, punctuation, spaces or order, or abbreviated
SLIP = 1 << 1  # a word is mistyped or abbreviated
SAME_CODE = 1 << 2  # other words around a model number that few rows have
# Differences that may or may not matter
EXTRA_WORDS = 1 << 3  # one cell says more than the other
REWORDED = 1 << 4  # each cell has words that the other lacks
# Clear conflicts
OTHER_WORD = 1 << 5  # a word or two stand in the place of others: a first name, a colour or a size
EXTRA_NUMBER = 1 << 6  # one cell adds a short number or a sign, as a volume or a generation does
NEAR_NUMBER = 1 << 7  # a number, code or date differs by one character, or by its end
OTHER_NUMBER = 1 << 8
NEAR_QUANTITY = 1 << 9
TOO_LITTLE = 1 << 10  # nothing identifies the rows: they share a town, or differ as Iceland and Ireland do
# Further facts
GIVEN = 1 << 11  # neither cell is empty
UNEQUAL = 1 << 12  # they are written differently, or only one is empty
AGREES = 1 << 13  # they have a word in common; or they are equal, and the value is not a common one
SWAPPED_LETTERS = 1 << 14  # a slip that hardly ever gives another word
OTHER_LETTER = 1 << 15  # a slip that often does: nitrate and nitrite
NEARLY_ALL = 1 << 16  # the words that differ are few among many

MARKS = RESPELLED | SLIP | SAME_CODE
WORDING = EXTRA_WORDS | REWORDED
NUMBERS = NEAR_NUMBER | OTHER_NUMBER | NEAR_QUANTITY
CONFLICTS = (OTHER_WORD, EXTRA_NUMBER, NEAR_NUMBER, OTHER_NUMBER, NEAR_QUANTITY, TOO_LITTLE)
CONFLICT = sum(CONFLICTS)

FEW = 2  # words
MANY = 16  # words in two cells, for each that differs
MOST_LEFT = 12  # with more words that the other cell lacks, none is tried as a slip
ESTABLISHED = 3  # rows. Two words that both occur so often are no slips of each other, as Mark and Mary are not,
STRAY = 20  # unless one occurs this many times as often as the other
_GENDER = re.compile("[ao\u0430]$")  # the endings that tell Mario from Maria, and Daniel from Daniela
_DIRECTED = frozenset({"to", "into", "from", "vs"})

Tokens = Sequence[str]


class CellInRow(NamedTuple):
    """A cell, and what stands around it."""

    cell: Tokens
    row: Container[str]  # all the tokens of its row


def anywhere(flags: np.ndarray, kinds: int | np.ndarray) -> np.ndarray:
    """By pair: whether a column has one of these flags. `kinds` may have its own for each column."""
    return (flags & kinds).any(axis=1)


def compared(first: CellInRow, second: CellInRow, uses: Mapping[str, int], rare_codes: Container[str]) -> int:
    """The flags of two cells that are written differently. `uses` counts the rows that have each token."""
    own, other = _lacking(first.cell, second.cell), _lacking(second.cell, first.cell)
    if not own and not other:
        return _of_order(first.cell, second.cell)
    flags = AGREES if len(own) < len(set(first.cell)) else 0
    own, other = _without_joins(first.cell, own, other)
    other, own = _without_joins(second.cell, other, own)
    if own and other and len(own) <= MOST_LEFT >= len(other):
        own, other, slips = _without_slips(own, other, uses)
        flags |= slips
    is_replaced = len(own) == len(first.cell) <= FEW + 1 and len(other) == len(second.cell) <= FEW + 1
    if not is_replaced:  # a word may have moved to another column. A whole cell has not: home and away differ.
        own, other = _not_in(second.row, own, other), _not_in(first.row, other, own)
    if not own and not other:
        return flags if flags & SLIP else flags | RESPELLED
    is_variant = _is_variant(first.cell, own, second.cell, other)
    if not is_variant and _share_a_code(first, second, rare_codes):
        return flags | SAME_CODE
    if MANY * (len(own) + len(other)) <= len(first.cell) + len(second.cell):
        flags |= NEARLY_ALL
    return flags | _of_leftovers(own, other, is_variant)


def compared_descriptions(
    first: CellInRow, second: CellInRow, uses: Mapping[str, int], rare_codes: Container[str]
) -> int:
    """As `compared`, for long texts. They conflict if they are variants of one text, or have little in common."""
    own, other = set(first.cell), set(second.cell)
    if len(own ^ other) <= 2 * FEW:
        return compared(first, second, uses, rare_codes)
    if 2 * len(own & other) < min(len(own), len(other)):
        return REWORDED | OTHER_WORD
    return compared(first, second, uses, rare_codes) & SLIP if len(own ^ other) <= 2 * MOST_LEFT else 0


def _lacking(own: Tokens, other: Tokens) -> list[str]:
    return [token for token in dict.fromkeys(own) if token not in other]


def _not_in(row: Container[str], tokens: list[str], rivals: list[str]) -> list[str]:
    """A letter or a small number may stand in another column by chance. That is no excuse where it has a rival."""
    has_rival = {is_number(token) for token in rivals}
    return [token for token in tokens if token not in row or (len(token) < 3 and is_number(token) in has_rival)]


def _of_order(first: Tokens, second: Tokens) -> int:
    """Of cells with the same tokens. Their order counts in "season 1, episode 2" and in "London to Paris"."""
    moved = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) == len(second) and moved and all(is_number(a) and is_number(b) for a, b in moved):
        return OTHER_NUMBER
    for word in _DIRECTED.intersection(first[1:-1], second[1:-1]):
        own, other = first.index(word), second.index(word)
        if first[own - 1] in second[other + 1 :] and second[other - 1] in first[own + 1 :]:
            return OTHER_WORD | AGREES
    return RESPELLED | AGREES


def _without_joins(cell: Tokens, own: list[str], other: list[str]) -> tuple[list[str], list[str]]:
    """Without the tokens of `other` that `cell` writes in parts, as 128 GB, or spells out, as an acronym."""
    for start in range(len(cell) - 1 if other else 0):
        joined, initials = cell[start], cell[start][0]
        for end in range(start + 1, min(start + 4, len(cell))):
            joined, initials = joined + cell[end], initials + cell[end][0]
            if joined in other or (initials in other and initials.isalpha()):
                own = [token for token in own if token not in cell[start : end + 1]]
                other = [token for token in other if token not in (joined, initials)]
    return own, other


def _without_slips(own: list[str], other: list[str], uses: Mapping[str, int]) -> tuple[list[str], list[str], int]:
    left, flags = [], 0
    for token in own:
        partner = next((each for each in other if _is_slip(token, each, uses)), None)
        if partner is None:
            left.append(token)
        else:
            other = [each for each in other if each != partner]
            flags |= SLIP | SWAPPED_LETTERS * (len(token) > 4 and sorted(token) == sorted(partner))
            flags |= RESPELLED * (abs(len(token) - len(partner)) > 1)  # an abbreviation is no accident
            flags |= OTHER_LETTER * _has_other_letter(token, partner)
    return left, other, flags


def _is_slip(first: str, second: str, uses: Mapping[str, int]) -> bool:
    if is_number(first) or is_number(second):
        return False
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    if _abbreviates(short, long) or _are_spellings(short, long):
        return True
    rarer, commoner = sorted((uses[first], uses[second]))
    is_stray = commoner >= STRAY * rarer
    if not is_stray and rarer >= ESTABLISHED:
        return False
    if not is_stray and _GENDER.sub("", short) == _GENDER.sub("", long):
        return False
    edits = OSA.distance(first, second, score_cutoff=2)
    if edits == 1:
        return len(long) >= (3 if is_stray else 4)
    return (
        edits == 2 and short[0] == long[0] and (len(short) >= 6 or (len(short) >= 4 and sorted(short) == sorted(long)))
    )


def _has_other_letter(first: str, second: str) -> bool:
    """Of a slip: whether it does more than drop a letter, swap some, or abbreviate."""
    short, long = sorted((first, second), key=len)
    is_dropped = len(long) == len(short) + 1 and LCSseq.similarity(short, long) == len(short)
    return not (is_dropped or sorted(short) == sorted(long) or _abbreviates(short, long))


def _are_spellings(short: str, long: str) -> bool:
    """With two letters swapped or one doubled, as in centre and center, or Philip and Phillip."""
    if len(short) < 4 or OSA.distance(short, long, score_cutoff=1) > 1:
        return False
    is_doubled = any(short[:place] + short[place - 1 :] == long for place in range(1, len(long)))
    return is_doubled or (len(short) > 4 and sorted(short) == sorted(long))


def _abbreviates(short: str, long: str) -> bool:
    """As J., Univ., Rd and Dept do."""
    if short[0] != long[0] or len(long) < len(short) + 2 or LCSseq.similarity(short, long) < len(short):
        return False
    return long.startswith(short) or set(short[1:]).isdisjoint("aeiou") or (len(short) == 4 and short[-1] == long[-1])


def _is_variant(first: Tokens, own: list[str], second: Tokens, other: list[str]) -> bool:
    """Whether a few tokens take the place of a few others, in what is otherwise one text."""
    if not own or not other or max(len(own), len(other)) > FEW + 1:
        return False
    if max(len(first), len(second)) <= FEW + 1:
        return True
    return len(first) - len(own) == len(second) - len(other) and _gaps(first, own) == _gaps(second, other)


def _gaps(cell: Tokens, left: list[str]) -> set[int]:
    """For each token that is left, how many others stand before it."""
    places = [place for place, token in enumerate(cell) if token in left]
    return {place - count for count, place in enumerate(places)}


def _share_a_code(first: CellInRow, second: CellInRow, rare_codes: Container[str]) -> bool:
    sides = ((first, second), (second, first))
    return any(token in rare_codes and token in other.row for own, other in sides for token in own.cell)


def _of_leftovers(own: list[str], other: list[str], is_variant: bool) -> int:
    numbers, other_numbers = list(filter(is_number, own)), list(filter(is_number, other))
    if numbers and other_numbers:
        flags = NEAR_NUMBER if _are_near(numbers, other_numbers) else OTHER_NUMBER
        own, other = _not_numbers(own), _not_numbers(other)
    else:
        is_short = any(len(number) <= 3 for number in numbers + other_numbers)
        flags = EXTRA_NUMBER if is_short and len(own) + len(other) <= FEW else 0
    if own and other:
        return flags | (OTHER_WORD if is_variant else REWORDED)
    return flags | (EXTRA_WORDS if own or other else 0)


def _not_numbers(tokens: list[str]) -> list[str]:
    return [token for token in tokens if not is_number(token)]


def _are_near(own: list[str], other: list[str]) -> bool:
    fewer, more = (own, other) if len(own) <= len(other) else (other, own)
    return all(any(_is_near(first, second) for second in more) for first in fewer)


def _is_near(first: str, second: str) -> bool:
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    is_part = len(short) > 1 and (long.startswith(short) or long.endswith(short))
    return len(long) >= 4 and (is_part or OSA.distance(first, second, score_cutoff=1) == 1)
