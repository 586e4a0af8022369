"""Telling a table's columns apart by what they hold, and tidying their cells for the comparison."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mapgym.apps.dedupe.columns import codes, measures
from mapgym.apps.dedupe.records import LONGEST_CELL, Records
from mapgym.learning import text

LONG = 16  # words in a cell, on average
SHORT_BESIDE = 2  # a column is long only if it has this many times the words of one that names the rows
SAMPLE = 2000  # cells that decide a column's type
# Thai, Lao, Myanmar, Khmer, kana and the Han characters, each with any marks that follow it
UNSPACED = re.compile(
    "[\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e46\u0e81-\u0eb0\u0ec0-\u0ec4\u1000-\u102a\u1780-\u17b3\u3041-\u3096\u30a1-\u30ff"
    "\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d\U00020000-\U0003134f]"
    "[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b4-\u17d3\u3099\u309a\uff9e\uff9f]*"
)

CellsByColumn = dict[str, Sequence[str]]


class TypedColumns(NamedTuple):
    short: Records  # the table without its long texts: the `texts` and the `quantities`, in their order
    texts: CellsByColumn
    single_words: list[str]  # the names of the `texts` whose cells are one word each
    quantities: dict[str, measures.Measure]
    long_texts: CellsByColumn
    own_codes: list[list[str]]  # by row: those in its `texts`
    mentioned_codes: list[list[str]]  # by row: those in its `long_texts`


def typed_columns(problem: Records) -> TypedColumns:
    columns, quantities = with_quantities(problem.fields)
    texts: CellsByColumn = {
        name: text.each_distinct(_tidy, cells) for name, cells in columns.items() if name not in quantities
    }
    long = {name: texts.pop(name) for name in long_columns(texts)}
    own_codes = _codes_by_row(list(texts.values()), problem.size)
    if known := frozenset(code for row in own_codes for code in row):
        texts = {
            name: text.each_distinct(lambda cell: codes.joined(cell, known), cells) for name, cells in texts.items()
        }
        own_codes = _codes_by_row(list(texts.values()), problem.size)

    short = {name: texts.get(name, cells) for name, cells in columns.items() if name not in long}
    return TypedColumns(
        short=dataclasses.replace(problem, fields=short),
        texts=texts,
        single_words=[name for name in texts if _has_single_words(columns[name])],
        quantities=quantities,
        long_texts=long,
        own_codes=own_codes,
        mentioned_codes=_codes_by_row(list(long.values()), problem.size),
    )


def _tidy(cell: str) -> str:
    """Codes lose their punctuation. In a script without spaces, each character becomes a word."""
    cell = codes.with_units_attached(codes.with_plus_as_word(cell[:LONGEST_CELL]))
    return codes.without_punctuation(cell if cell.isascii() else UNSPACED.sub(r" \g<0> ", cell))


def with_quantities(fields: Mapping[str, Sequence[str]]) -> tuple[CellsByColumn, dict[str, measures.Measure]]:
    """The columns, with any position split into its coordinates; and those of them that are quantities."""
    columns: CellsByColumn = {}
    for name, cells in fields.items():
        if coordinates := measures.split_positions(cells):
            columns[f"{name} 1"], columns[f"{name} 2"] = coordinates
        else:
            columns[name] = codes.without_country_codes(cells)
    return columns, {name: measure for name, cells in columns.items() if (measure := measures.measure_of(cells))}


def long_columns(texts: CellsByColumn) -> list[str]:
    """Descriptions beside a short name. Without such a name there are none, however long the cells are."""
    lengths, naming = {}, []
    for name, cells in texts.items():
        sample = cells[:: len(cells) // SAMPLE + 1]
        filled = [cell for cell in sample if cell]
        lengths[name] = np.mean([len(cell.split()) for cell in filled] or [0])
        if len({cell for cell in filled if re.search(r"[^\W\d]{2}|[^\x00-\x7f]", cell)}) > 0.4 * len(sample):
            naming.append(lengths[name])
    return [name for name, length in lengths.items() if naming and length >= max(LONG, SHORT_BESIDE * min(naming))]


def _has_single_words(cells: Sequence[str]) -> bool:
    """As a column of surnames, e-mail addresses or telephone numbers has."""
    filled = [cell for cell in cells[:: len(cells) // SAMPLE + 1] if cell]
    return sum(" " in cell or bool(UNSPACED.search(cell)) for cell in filled) <= 0.1 * len(filled)


def _codes_by_row(columns: Sequence[Sequence[str]], size: int) -> list[list[str]]:
    rows: list[list[str]] = [[] for _ in range(size)]
    for cells in columns:
        for row, found in zip(rows, text.each_distinct(codes.of_cell, cells), strict=True):
            row += found
    return rows
