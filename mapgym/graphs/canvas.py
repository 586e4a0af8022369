"""What the structures' pictures are drawn with: the colours, and text that fits its place."""

import functools
import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageDraw, ImageFont

from mapgym.graphs.interface import Assignment, printable

WIDTH, HEIGHT, MARGIN = 1280, 720, 20  # multiples of 16, as video codecs like
INK, GREY, FAINT = "#1c1c1c", "#777777", "#d4d4d4"
RIGHT, WRONG, MISSED = "#0072b2", "#d55e00", "#e3dcc4"
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7f3c8d", "#a3a500", "#8c564b", "#444444")
Legend = Mapping[str, str | None]  # a colour for each word, or None for a remark


class ShownState(NamedTuple):
    """What one part of a picture shows."""

    instance: Any
    assignment: Assignment
    gold: Any = None  # None when blind
    best: Assignment | None = None  # the best state visited, where the objective is given


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


@functools.cache
def _font(size: int, bold: bool) -> Any:
    """DejaVu, which comes with Matplotlib and covers more scripts than Pillow's own."""
    package: Any = importlib.util.find_spec("matplotlib")
    path = Path(package.origin).parent / "mpl-data/fonts/ttf" / f"DejaVuSans{'-Bold' * bold}.ttf"
    return ImageFont.truetype(path, size) if path.exists() else ImageFont.load_default(size)


@functools.lru_cache(maxsize=4096)
def _stencil(text: str, size: int, bold: bool, width: float) -> Image.Image:
    """The text, cut to `width`. Most of it recurs in every frame."""
    font, text = _font(size, bold), printable(text, 300)
    if (full := font.getlength(text)) > width:
        text = text[: int(len(text) * width / full)]
        while text and font.getlength(text + "…") > width:
            text = text[:-1]
        text += "…"
    stencil = Image.new("L", (int(font.getlength(text)) + 1, 2 * size))
    ImageDraw.Draw(stencil).text((0, size), text, 255, font, anchor="lm")
    return stencil


def text_width(text: str, size: int, bold: bool = False) -> int:
    return _stencil(text, size, bold, WIDTH).width


class Canvas:
    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH, HEIGHT), "white")
        self.pen = ImageDraw.Draw(self.image)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: int,
        colour: str = INK,
        *,
        width: float = WIDTH,
        align: float = 0,
        bold: bool = False,
    ) -> int:
        """Centred on `y`. `align` is 0 to start at `x`, 0.5 to centre on it, and 1 to end there. Returns its width."""
        stencil = _stencil(text, size, bold, max(int(width), 0))
        self.image.paste(colour, (round(x - align * stencil.width), round(y - size)), stencil)
        return stencil.width

    def dot(self, x: float, y: float, radius: float, colour: str | None, outline: str | None = None) -> None:
        self.pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour, outline)

    def legend(self, right: float, y: float, entries: Legend) -> None:
        for word, colour in reversed(list(entries.items())):
            right -= self.text(right, y, word, 13, GREY, align=1) + 16
            if colour:
                self.pen.line((right - 10, y, right + 10, y), colour, 4)
                right -= 26


def verdicts(shown: ShownState) -> Legend:
    return {} if shown.gold is None else {"right": RIGHT, "wrong": WRONG, "missed": MISSED}
