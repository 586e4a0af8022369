"""Arguments that a predicate's own row lists, as in version 2 of the Universal Proposition Banks: "A0:1|A1:3"."""

import re
from collections.abc import Mapping, Sequence

from mapgym.formats.conll.brackets import RowError
from mapgym.formats.conll.layouts import BLANKS

LabelledSpan = tuple[int, int, str]  # start, end, label


def _entries(cell: str) -> list[tuple[str, str]]:
    return [] if cell in BLANKS else [entry.rpartition(":")[::2] for entry in cell.split("|")]


def read_heads(cell: str, words: int, row: int) -> list[LabelledSpan]:
    roles = []
    for label, head in _entries(cell):
        if not label or not re.fullmatch(r"\d{1,9}", head) or not 1 <= int(head) <= words:
            raise RowError(f"{cell!r:.60} is not a list of roles and their head words, such as A0:1|A1:3", row)
        roles.append((int(head) - 1, int(head), label))
    return sorted(roles)


def write_heads(roles: Sequence[LabelledSpan]) -> str:
    return "|".join(f"{label}:{start + 1}" for start, _, label in sorted(roles)) or "_"


def spans_by_head(heads_cell: str, spans_cell: str) -> dict[str, str]:
    return {head: span for (_, head), (_, span) in zip(_entries(heads_cell), _entries(spans_cell), strict=False)}


def write_spans(roles: Sequence[LabelledSpan], known: Mapping[str, str], heads: Sequence[int], predicate: int) -> str:
    """An argument keeps the span that the file gave its head. Any other gets the words below its head."""
    spans = (
        f"{label}:{known.get(str(start + 1)) or _span_below(start, heads, predicate)}"
        for start, _, label in sorted(roles)
    )
    return "|".join(spans) or "_"


def _span_below(word: int, heads: Sequence[int], predicate: int) -> str:
    """The unbroken run of its descendants around it. The predicate and what hangs from that are not among them."""

    def is_below(other: int) -> bool:
        for _ in heads:  # a damaged parse may have a cycle
            if other in (word, predicate, -1):
                break
            other = heads[other] - 1
        return other == word

    first = last = word
    while first > 0 and is_below(first - 1):
        first -= 1
    while last + 1 < len(heads) and is_below(last + 1):
        last += 1
    return f"{first + 1}-{last + 1}"
