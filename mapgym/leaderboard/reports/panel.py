"""Panels: tables of cells with a caption and notes, which the terminal, Markdown and HTML each draw in their way."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mapgym.graphs.interface import printable

LONGEST_TITLE = 200
LONGEST_NOTE = 700
# The styles of cells. They only stress what the text says too.
LEADING = "leading"  # it is significantly better than every other agent
OWN = "own"  # the user's agent
FLAGGED = "flagged"
UNRANKED = "unranked"


class PanelCell(NamedTuple):
    text: str
    value: float | None = None  # to sort by
    aside: str = ""  # a lesser remark, which a narrow terminal may leave out
    style: str = ""

    @property
    def whole_text(self) -> str:
        return with_aside(self.text, self.aside)


EMPTY = PanelCell("-")


class Column(NamedTuple):
    heading: str
    cells: list[PanelCell]
    numeric: bool = True
    aside: str = ""  # of the heading
    link: str = ""  # the title of the table to which the heading leads
    meaning: str = ""  # for the glossary

    def explained(self, meaning: str) -> "Column":
        return self._replace(meaning=meaning)


class Panel(NamedTuple):
    title: str  # empty if it belongs to the panel before it
    caption: str
    columns: list[Column]
    notes: list[str]
    expendable: Sequence[str] = ()  # the headings that a narrow terminal may leave out, least useful first
    wraps: bool = False  # whether a narrow terminal goes on below with the other columns, repeating the first

    @property
    def rows(self) -> list[tuple[PanelCell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def with_aside(text: str, aside: str) -> str:
    return f"{text} ({aside})" if aside else text


def numbers(heading: str, values: Iterable[float | None], form: str = ".3f") -> Column:
    return Column(heading, [EMPTY if value is None else PanelCell(format(value, form), value) for value in values])


def texts(heading: str, values: Iterable[str]) -> Column:
    return Column(heading, [PanelCell(printable(value) or EMPTY.text) for value in values], numeric=False)


def probability(value: float | None) -> PanelCell:
    """A sample cannot show certainty, so none is printed."""
    if value is None:
        return EMPTY
    if value > 0.995:
        return PanelCell(">0.99", value)
    if value < 0.005:
        return PanelCell("<0.01", value)
    return PanelCell(f"{value:.2f}", value)


def glossary(panels: Iterable[Panel]) -> list[tuple[str, str]]:
    """Each heading that needs it, with its meaning. A heading with two meanings comes twice."""
    entries = {(column.heading, column.meaning) for panel in panels for column in panel.columns if column.meaning}
    return sorted(entries, key=lambda entry: (entry[0].lower(), entry[1]))


def filled(columns: Iterable[Column]) -> list[Column]:
    """Those that have something to show."""
    return [column for column in columns if any(cell.text != EMPTY.text for cell in column.cells)]
