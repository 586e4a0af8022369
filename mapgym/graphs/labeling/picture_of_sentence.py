"""A sentence with a bar and a tag under each labelled span, in the largest type that fits its box."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mapgym.graphs.canvas import GREY, INK, Box, Canvas, text_width
from mapgym.graphs.labeling.sentence_spans import Span

SIZES = (120, 100, 84, 72, 60, 52, 46, 40, 36, 32, 28, 24, 20, 16, 13, 10)
NO_WORD = -1


class Tag(NamedTuple):
    text: str
    colour: str


class Typesetting(NamedTuple):
    size: int
    tag_size: int
    widths: list[int]  # of the words
    slots: list[int]  # the same, with the space that follows
    places: list[tuple[float, int]]  # each word's x and line
    tiers: list[int]  # for each line, how many tags lie one below another

    @property
    def tier_height(self) -> float:
        return 1.2 * self.tag_size + 8

    @property
    def line_heights(self) -> list[float]:
        return [1.35 * self.size + tiers * self.tier_height for tiers in self.tiers]


def _tiers(spans: Mapping[Span, Tag]) -> dict[Span, int]:
    """A span lies below the shorter ones that it overlaps."""
    tiers: dict[Span, int] = {}
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        overlapped = [tier for (first, last), tier in tiers.items() if first < end and start < last]
        tiers[start, end] = 1 + max(overlapped, default=-1)
    return tiers


def _layout(box: Box, words: Sequence[str], spans: Mapping[Span, Tag], bold: int, size: int) -> Typesetting:
    tag_size = max(size * 3 // 5, 9)
    widths = [text_width(word, size, index == bold) for index, word in enumerate(words)]
    slots = [width + size // 3 for width in widths]
    tag_widths = {}
    for (start, end), tag in spans.items():  # a tag may be longer than its words
        tag_widths[start] = text_width(tag.text, tag_size)
        slots[end - 1] += max(tag_widths[start] + size // 2 - sum(slots[start:end]), 0)
    places = []
    x = box.left
    line = 0
    for index, slot in enumerate(slots):
        if x > box.left and x + max(widths[index], tag_widths.get(index, 0)) > box.right:
            x = box.left
            line += 1
        places.append((x, line))
        x += slot
    tiers = [0] * (line + 1)
    for (start, end), tier in _tiers(spans).items():
        for _, spanned in places[start:end]:
            tiers[spanned] = max(tiers[spanned], tier + 1)
    return Typesetting(size, tag_size, widths, slots, places, tiers)


def paint(canvas: Canvas, box: Box, words: Sequence[str], spans: Mapping[Span, Tag], bold: int = NO_WORD) -> None:
    """Lines that do not fit even in the smallest type are left out."""
    for size in SIZES:
        layout = _layout(box, words, spans, bold, size)
        if sum(layout.line_heights) <= box.height and max(layout.widths, default=0) <= box.width:
            break
    gap = max(box.height - sum(layout.line_heights), 0) / (len(layout.tiers) + 1)
    middles = []  # of the words in each line that is shown
    top = box.top + gap
    for height in layout.line_heights:
        if top + height <= box.bottom + 1:
            middles.append(top + 0.6 * size)
        top += height + gap
    shown = {index: (x, middles[line]) for index, (x, line) in enumerate(layout.places) if line < len(middles)}

    for index, (x, y) in shown.items():
        inside = index == bold or any(start <= index < end for start, end in spans)
        canvas.text(x, y, words[index], size, INK if inside else GREY, width=box.width, bold=index == bold)
    for (start, end), tier in _tiers(spans).items():
        tag = spans[start, end]
        for index in range(start, min(end, len(shown))):
            x, y = shown[index]
            y += 0.7 * size + tier * layout.tier_height
            length = layout.widths[index] if index == end - 1 else layout.slots[index]
            canvas.pen.line((x, y, min(x + length, box.right), y), tag.colour, max(size // 9, 2))
            if index == start:
                canvas.text(x, y + 0.65 * layout.tag_size + 4, tag.text, layout.tag_size, tag.colour)
