"""A column of dates in one form, however each was written."""

import re
from collections import Counter
from collections.abc import Sequence

from mapgym.progress import say

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = re.compile(rf"{_PART}([-/. ])[ ]?{_PART}[-/., ]{{1,2}}(\d{{1,4}})(?:[ t]00:00(?::00(?:\.0+)?)?)?")

DateParts = tuple[int, int, int]


def _read(cell: str) -> tuple[DateParts, str] | None:
    """Year, month and day, with no style; or year and the other two as written, with the separator as their style.

    A date need not exist, since a mistyped one should still resemble the right one. dateutil refuses those, and
    takes "12" or "3.5" for dates.
    """
    if not (match := _DATE.fullmatch(cell.strip().lower())):
        return None
    first, separator, second, third = match.groups()
    named = [k for k, part in enumerate((first, second)) if part.isalpha()]
    year_first = len(first) == 4 and first.isdigit()
    year, a, b = (first, second, third) if year_first else (third, first, second)
    if len(year) not in (2, 4) or len(named) > 1:
        return None
    if named:
        name, day = (a, b) if a.isalpha() else (b, a)
        month = next((k for k, month in enumerate(MONTHS, 1) if month.startswith(name)), None)
        return None if month is None or len(day) > 2 else ((int(year), month, int(day)), "")
    if len(a) > 2 or len(b) > 2 or (len(year) == 2 and separator != "/"):  # that could be a version or a code
        return None
    return (int(year), int(a), int(b)), "" if year_first else separator


def uniform(cells: Sequence[str]) -> Sequence[str]:
    """The cells with each date as YYYY-MM-DD, if most are dates. Otherwise they stay as they are.

    Whether 01/05/2020 has the day first is told from the others with its separator; if they are silent, it has, unless
    that is a slash. A year of two digits takes the century in which the column has it most often.
    """
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    dates = {cell: found for cell in distinct if len(cell) < 40 and (found := _read(cell))}
    if 2 * len(dates) <= len(distinct):
        return cells
    day_first, years = Counter[str](), Counter(year for (year, _, _), _ in dates.values())
    for (_, a, b), style in dates.values():
        day_first[style] += (a > 12) - (b > 12)

    def written(year: int, a: int, b: int, style: str) -> str:
        if year < 100:
            year += max((1900, 2000), key=lambda century: (years[century + year], (century == 2000) == (year < 40)))
        month, day = (b, a) if style and (day_first[style] or (style != "/")) > 0 else (a, b)
        return f"{year:04}-{month:02}-{day:02}"

    changed = {cell: written(*parts, style) for cell, (parts, style) in dates.items()}
    unsettled = (cell for cell, ((_, a, b), style) in dates.items() if style and not day_first[style] and a != b)
    if cell := next(unsettled, ""):
        say(
            f"mapgym: the dates do not tell the day from the month, so {cell} is compared as {changed[cell]}. "
            "If that is wrong, write them as YYYY-MM-DD."
        )
    return [changed.get(cell, cell) for cell in cells]
