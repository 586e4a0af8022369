"""The results that a workbook stores beside its formulas. openpyxl reads either the one or the other."""

import datetime
import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any
from xml.sax.saxutils import escape

from mapgym.formats.tables import workbooks
from mapgym.formats.text import File

_FORMULA_END = rb"(?:</f>|<f [^>]*/>)"
_WITHOUT_RESULT = re.compile(_FORMULA_END + rb"(?:<v ?/>|<v></v>)?</c>")
# A formula's cell as openpyxl writes it: its place, its style, and the formula
_WRITTEN = re.compile(rb'<c r="(\w+)"([^>]*)>(<f[^>]*/>|<f[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)</c>')


def first_uncalculated(data: bytes, path: File, sheet: str) -> str | None:
    """The place of a formula that has no stored result, as in a workbook that a program has written."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if not any(_WITHOUT_RESULT.search(archive.read(name)) for name in sheets):
            return None
    written, results = (workbooks.load(data, path, read_only=True, data_only=each)[sheet] for each in (False, True))
    for cell, result in zip(workbooks.cells_of(written), workbooks.cells_of(results), strict=True):
        if cell.data_type == "f" and result.value is None and result.data_type == "n":
            return str(cell.coordinate)
    return None


def with_results(written: bytes, source: bytes, path: File) -> bytes:
    """A workbook that openpyxl has made of the `source` at `path`, with the results that it dropped."""
    workbook, packed = workbooks.load(source, path, read_only=True, data_only=True), io.BytesIO()
    sheets = {f"xl/worksheets/sheet{number}.xml": sheet for number, sheet in enumerate(workbook.worksheets, start=1)}
    with zipfile.ZipFile(io.BytesIO(written)) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            content = old.read(name)
            if name in sheets and (places := {match[1].decode() for match in _WRITTEN.finditer(content)}):
                filled = (cell for cell in workbooks.cells_of(sheets[name]) if _has_result(cell))
                results = {
                    cell.coordinate: _stored(cell, workbook.epoch) for cell in filled if cell.coordinate in places
                }
                content = _filled_in(content, results)
            new.writestr(name, content)
    return packed.getvalue()


def _has_result(cell: Any) -> bool:
    return cell.value is not None or cell.data_type != "n"  # an empty text is a result too


def _stored(cell: Any, epoch: datetime.datetime) -> tuple[str, str]:
    """The type and the text that a workbook stores for the cell's value."""
    from openpyxl.utils.datetime import to_excel

    value = "" if cell.value is None else cell.value
    if isinstance(value, bool):
        return "b", str(int(value))
    if isinstance(value, str):
        return "e" if cell.data_type == "e" else "str", escape(value)
    return "n", repr(value if isinstance(value, int | float) else to_excel(value, epoch))


def _filled_in(sheet: bytes, results: Mapping[str, tuple[str, str]]) -> bytes:
    def with_result(match: re.Match[bytes]) -> bytes:
        place, style, formula = (part.decode() for part in match.groups())
        if place not in results:
            return match[0]
        kind, text = results[place]
        return f'<c r="{place}"{style} t="{kind}">{formula}<v>{text}</v></c>'.encode()

    return _WRITTEN.sub(with_result, sheet)
