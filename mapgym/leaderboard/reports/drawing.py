"""What all the plots share: their style, their colours, and their files."""

import io
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mapgym.graphs.interface import printable

# Okabe and Ito's palette, which colour-blind readers can tell apart. The user's agents take the first.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
OWN_COLOUR, OTHERS_COLOUR = COLOURS[:2]
INK = "#222222"
WIDTH = 5.6  # inches
LONGEST_LEGEND_LABEL = 24
_STYLE = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, since many publishers refuse the default
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
}
_UNDATED = {"svg": dict.fromkeys(("Date", "Creator", "Format", "Type")), "pdf": {"CreationDate": None}}


class Drawing(NamedTuple):
    paint: Callable[[Axes], None]
    height: float  # in inches

    def files(self, formats: Iterable[str], salt: str) -> dict[str, bytes]:
        """By format. The `salt` keeps the ids of an SVG's elements apart from those of the others on a page."""
        files = {}
        with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not")  # a name in another script
            figure = Figure((WIDTH, self.height), layout="constrained")
            self.paint(figure.subplots())
            for extension in formats:
                written = io.BytesIO()
                figure.savefig(written, format=extension, metadata=_UNDATED[extension])
                figure.set_layout_engine("none")  # laying it out takes half the time, and once is enough
                files[extension] = written.getvalue()
        return files


class Pen(NamedTuple):
    colour: str
    is_own: bool

    @property
    def width(self) -> float:
        return 2.6 if self.is_own else 1.3


def pens_for(agents: Iterable[str], own: Collection[str]) -> dict[str, Pen]:
    """For as many agents as there are colours: the user's, and then the others in their order."""
    listed = list(agents)
    chosen = sorted(listed, key=lambda agent: agent not in own)
    colours = COLOURS if chosen and chosen[0] in own else (*COLOURS[1:], OWN_COLOUR)
    colour_of = dict(zip(chosen, colours, strict=False))
    return {agent: Pen(colour_of[agent], agent in own) for agent in listed if agent in colour_of}


def legend(axes: Axes, lines: Mapping[str, Line2D], pens: Mapping[str, Pen]) -> None:
    box = axes.figure.legend(lines.values(), ["agent"] * len(lines), loc="outside right upper", frameon=False)
    for text, name in zip(box.get_texts(), lines, strict=True):  # a label that begins with _ would be dropped
        text.set(text=printable(name, LONGEST_LEGEND_LABEL), fontweight="bold" if pens[name].is_own else "normal")
