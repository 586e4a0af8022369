"""Tables, as delimited text or xlsx."""

from mapgym.formats.tables.cells import as_text, guarded, key, looks_like_data, unguarded
from mapgym.formats.tables.delimited import SAMPLE, SUFFIXES, delimited_rows, separator_of
from mapgym.formats.tables.reading import Table, read_table, table_from
from mapgym.formats.tables.writing import check_suffix, report_bytes, table_bytes

__all__ = [
    "SAMPLE",
    "SUFFIXES",
    "Table",
    "as_text",
    "check_suffix",
    "delimited_rows",
    "guarded",
    "key",
    "looks_like_data",
    "read_table",
    "report_bytes",
    "separator_of",
    "table_bytes",
    "table_from",
    "unguarded",
]
