"""Tables that a script writes into a page of prose, between two comments."""

from collections.abc import Sequence

from mapgym.leaderboard.reports.text_formats import markdown_grid

END = "<!-- end of the table -->"


def table_text(headings: Sequence[str], rows: Sequence[Sequence[str]], texts: int = 1) -> str:
    """The first `texts` columns are aligned left, and the others, which hold numbers, right."""
    return markdown_grid(headings, [place >= texts for place in range(len(headings))], rows)


def with_table(page: str, mark: str, new: str) -> str:
    """The page, with `new` in place of the table that follows the comment `mark`."""
    start = f"<!-- {mark} -->"
    before, rest = page.split(start)
    _, after = rest.split(END, maxsplit=1)
    return f"{before}{start}\n{new}\n{END}{after}"
