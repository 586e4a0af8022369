"""A text of numbers between white space, read a piece at a time. Each has a place, counted from 0, and so a line."""

import bisect
import itertools
import re
from collections.abc import Iterator

import numpy as np

from mapgym.errors import FileFormatError
from mapgym.formats.text import File
from mapgym.graphs.walks.instance import LARGEST_WEIGHT

PIECE = 2**18  # characters that are turned into numbers at a time
_SPACE = re.compile(r"\s")
_WORD = re.compile(r"\S+")


def without_comments(text: str) -> str:
    """A comment runs from # to the end of its line."""
    return re.sub(r"#[^\r\n]*", " ", text) if "#" in text else text


def line_at(text: str, offset: int) -> int:
    return 1 + text.count("\n", 0, offset) + text.count("\r", 0, offset) - text.count("\r\n", 0, offset)


class Numbers:
    """Nothing is allocated for a count that the text declares, but only for the numbers that it really has."""

    def __init__(self, text: str, path: File, start: int = 0) -> None:
        self.path = path
        self.place = 0  # of the next number
        self._text = text
        self._offsets = [start]  # where each piece begins in the text, and where the latest ends
        self._first_places = [0]  # likewise, in places
        self._piece: list[float] = []
        self._used = 0  # of the latest piece

    def at_end(self) -> bool:
        while self._used == len(self._piece):
            if self._offsets[-1] == len(self._text):
                return True
            self._read_piece()
        return False

    def _read_piece(self) -> None:
        start = self._offsets[-1]
        space = _SPACE.search(self._text, start + PIECE)
        end = space.start() if space else len(self._text)
        words = self._text[start:end].split()
        self._offsets.append(end)
        self._first_places.append(self.place + len(words))
        self._used = 0
        try:
            self._piece = _parsed(words)
        except ValueError:
            place = self.place + next(index for index, word in enumerate(words) if not is_number(word))
            word = self.word(place)
            hint = " Use a decimal point, and spaces between numbers." if "," in word else ""
            raise self.error(f"{word!r} is not a number.{hint}", place) from None

    def integer(self, what: str, least: int, most: int, *, is_limit: bool = False) -> int:
        """The next number. With `is_limit`, `most` is a limit of mapgym's and not of the format."""
        if self.at_end():
            raise self.error(f"the file ends before {what}. It may be truncated.")
        value = self._piece[self._used]
        self._used += 1
        self.place += 1
        if least <= value <= most and value.is_integer():
            return int(value)
        word = self.word(self.place - 1)
        if is_limit and value > most:
            raise self.error(f"{what} is {word}, and the limit is {most:,}.")
        span = f"of at least {least}" if is_limit else f"from {least} to {most}"
        raise self.error(f"{what} must be a whole number {span}, not {word}.")

    def number(self, what: str) -> float:
        """The next one, which must be finite."""
        if self.at_end():
            raise self.error(f"the file ends before {what}. It may be truncated.")
        value = float(self.take(1)[0])
        if not abs(value) <= LARGEST_WEIGHT:
            raise self.error(f"{what} must be a finite number, not {self.word(self.place - 1)}.")
        return value

    def rows(self, count: int, ranges: list[range], has_weights: bool, what: str) -> tuple[np.ndarray, np.ndarray]:
        """Rows that have a whole number from each range, counted from its start, and then a weight or else 1."""
        first_place, width = self.place, len(ranges) + has_weights
        values = self.take(count * width)
        if len(values) < count * width:
            found = len(values) // width
            raise self.error(f"the file ends after {found:,} of the {count:,} {what}. It may be truncated.")
        values = values.reshape(count, width)
        whole = values[:, : len(ranges)] - [span.start for span in ranges]
        is_usable = np.abs(values) <= LARGEST_WEIGHT
        is_usable[:, : len(ranges)] = (whole >= 0) & (whole < [len(span) for span in ranges]) & (whole == whole.round())
        if not is_usable.all():
            index = int(is_usable.argmin())
            wanted = "a finite number"
            if (column := index % width) < len(ranges):
                wanted = f"a whole number from {ranges[column][0]} to {ranges[column][-1]}"
            place = first_place + index
            raise self.error(f"one of the {what} has {self.word(place)} in place of {wanted}.", place)
        return whole.astype(np.int64), values[:, -1] if has_weights else np.ones(count)

    def rest_as_edges(self, count: int, items: range, *, has_weights: bool) -> tuple[np.ndarray, np.ndarray]:
        edges = self.rows(count, [items, items], has_weights, "pairs that it declares")
        self.check_end(f"the {count:,} pairs that it declares")
        return edges

    def check_end(self, after: str) -> None:
        if not self.at_end():
            raise self.error(f"the file goes on with {self.word(self.place)}, after {after}.", self.place)

    def take(self, count: int) -> np.ndarray:
        """The next numbers: fewer than `count` if the text ends."""
        parts = [np.empty(0)]
        while count and not self.at_end():
            part = np.array(self._piece[self._used : self._used + count])
            parts.append(part)
            self._used += len(part)
            self.place += len(part)
            count -= len(part)
        return np.concatenate(parts)

    def words(self, places: np.ndarray) -> Iterator[str]:
        """The numbers at these places, which rise and have been read, as they are written."""
        bounds = np.searchsorted(places, self._first_places).tolist()
        for piece, (first, last) in enumerate(itertools.pairwise(bounds)):
            if first < last:
                words = self._text[self._offsets[piece] : self._offsets[piece + 1]].split()
                yield from map(words.__getitem__, (places[first:last] - self._first_places[piece]).tolist())

    def word(self, place: int) -> str:
        """Short enough for a message."""
        word = self._match(place)[0]
        return word if len(word) <= 40 else word[:40] + "..."

    def line(self, place: int) -> int:
        return line_at(self._text, self._offsets[0] if place < 0 else self._match(place).start())

    def _match(self, place: int) -> re.Match[str]:
        piece = bisect.bisect_right(self._first_places, place) - 1
        matches = _WORD.finditer(self._text, self._offsets[piece])
        return next(itertools.islice(matches, place - self._first_places[piece], None))

    def error(self, cause: str, place: int | None = None) -> FileFormatError:
        """At the line of that place, by default of the number that was read last."""
        return FileFormatError(f"{self.path}, line {self.line(self.place - 1 if place is None else place)}: {cause}")


def _parsed(words: list[str]) -> list[float]:
    """Most large models have few distinct numbers, and to look one up is several times as fast as to parse it."""
    distinct = set(words)
    if 2 * len(distinct) > len(words):
        return list(map(float, words))
    return list(map({word: float(word) for word in distinct}.__getitem__, words))


def after_problem_line(text: str, path: File, kind: str) -> Numbers:
    """For a file in the style of DIMACS: the numbers after `p` and its kind. Lines that begin with c are comments."""
    text = without_comments(re.sub(r"(?<![^\r\n])[ \t]*[cC][^\r\n]*", "", text))
    line = re.match(rf"\s*p\s+{kind}", text)
    if line is None:
        raise FileFormatError(f"{path} does not begin with the line that names its problem, such as p cep or p qubo.")
    return Numbers(text, path, line.end())


def is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True
