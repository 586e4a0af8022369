"""A user's workbook with one more column, which its tables and filters take in. What cannot be kept is named."""

import copy
import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any, NamedTuple

from mapgym.formats.tables import formulas, workbooks
from mapgym.formats.text import File, read_bytes
from mapgym.progress import say


class Feature(NamedTuple):
    """Something that a workbook can hold, and how to count it."""

    name: str
    parts: str  # a pattern for the names of the archive's members
    mark: bytes = b""  # a pattern that each has in those. Without one, the members are counted.


_SHEETS = r"xl/worksheets/[^/]*\.xml"
_DRAWINGS = r"xl/drawings/[^/]*\.xml"
_FEATURES = (
    Feature("text boxes and shapes", _DRAWINGS, rb"<(\w+:)?(sp|cxnSp)[ >]"),
    Feature("pictures", _DRAWINGS, rb"<(\w+:)?pic[ >]"),
    Feature("charts", r"xl/charts/chart[^/]*\.xml"),
    Feature("the styles of charts", r"xl/charts/(style|colors)[^/]*\.xml"),
    Feature("diagrams", r"xl/diagrams/.*"),
    Feature("sparklines", _SHEETS, rb"<(\w+:)?sparkline>"),
    Feature("the newer kinds of conditional formatting", _SHEETS, rb"<x14:cfRule "),
    Feature("the newer kinds of data validation", _SHEETS, rb"<x14:dataValidation "),
    Feature("pictures in headers and footers", _SHEETS, rb"<legacyDrawingHF "),
    Feature("slicers and timelines", r"xl/(slicers|timelines)/.*"),
    Feature("pivot tables", r"xl/pivotTables/[^/]*\.xml"),
    Feature("the threads of comments", r"xl/threadedComments/.*"),
    Feature("macros", r"xl/vbaProject\.bin"),
    Feature("buttons and other controls", r"xl/(ctrlProps|activeX)/.*"),
    Feature("embedded objects", r"xl/embeddings/.*"),
    Feature("queries and data connections", r"xl/(connections\.xml|queryTables/.*|model/.*)"),
    Feature("pictures and data types in cells", r"xl/richData/.*"),
    Feature("the spilling of dynamic arrays", _SHEETS, rb'<c [^>]*\bcm="'),
)


def with_column(source: File, sheet: str, column: int, values: Mapping[int, Any], path: File) -> bytes:
    """The source with its formats, formulas and other sheets, and these values by row. Both count from 0."""
    data = read_bytes(source)
    written = workbooks.saved(
        lambda: _extended(workbooks.load(data, source, rich_text=True), sheet, column, values), path
    )
    written = formulas.with_results(written, data, source)
    before, after = _counts(data), _counts(written)
    if lost := [feature.name for feature in _FEATURES if after[feature] < before[feature]]:
        say(f"mapgym: {path} cannot keep these, which stay in {source}: {'; '.join(lost)}.")
    return written


def _counts(data: bytes) -> dict[Feature, int]:
    counts = dict.fromkeys(_FEATURES, 0)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            features = [feature for feature in _FEATURES if re.fullmatch(feature.parts, name)]
            content = archive.read(name) if any(feature.mark for feature in features) else b""
            for feature in features:
                counts[feature] += len(re.findall(feature.mark, content)) if feature.mark else 1
    return counts


def _extended(workbook: Any, name: str, column: int, values: Mapping[int, Any]) -> Any:
    sheet = workbook[name]
    cells = {row + 1: value for row, value in values.items()}  # openpyxl counts from 1
    column += 1

    def is_taken(row: int) -> bool:
        cell = sheet.cell(row, column)
        return cell.value is not None or cell.coordinate in sheet.merged_cells

    while any(map(is_taken, cells)):
        column += 1  # formulas that were never calculated read as empty
    for row, value in cells.items():
        sheet.cell(row, column, value)
    top = min(cells)
    heading = cells[top] if isinstance(cells[top], str) else None
    if heading is not None:
        sheet.cell(top, column)._style = copy.copy(sheet.cell(top, column - 1)._style)

    _widen(sheet.auto_filter, top, column)
    for table in sheet.tables.values():
        if _widen(table, top, column):
            _add_table_column(table, heading or f"Column{column}")
            for part in (table.autoFilter, table.sortState):
                _widen(part, top + (part is table.sortState), column)
        elif _has_row(table, top):
            say(f"mapgym: the new column is not next to the table {table.name}, so sorting that would leave it behind.")
    return workbook


def _has_row(part: Any, row: int) -> bool:
    from openpyxl.worksheet.cell_range import CellRange

    return part is not None and bool(part.ref) and CellRange(part.ref).min_row <= row <= CellRange(part.ref).max_row


def _widen(part: Any, row: int, column: int) -> bool:
    """Take the column into a table's or a filter's range, if that has the row and ends just before it."""
    from openpyxl.worksheet.cell_range import CellRange

    if not _has_row(part, row) or (cells := CellRange(part.ref)).max_col != column - 1:
        return False
    cells.expand(right=1)
    part.ref = cells.coord
    return True


def _add_table_column(table: Any, heading: str) -> None:
    from openpyxl.worksheet.table import TableColumn

    number = 1 + max(column.id for column in table.tableColumns)
    table.tableColumns.append(TableColumn(id=number, name=heading))
