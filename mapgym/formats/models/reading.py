"""A user's model from a file of any kind that mapgym reads."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from mapgym.errors import FileFormatError, UsageError, check_choice
from mapgym.formats import compression
from mapgym.formats.models import cp_lib, edge_columns, edge_rows, edges, uai
from mapgym.formats.models.numbers import is_number, without_comments
from mapgym.formats.tables import workbooks
from mapgym.formats.text import File, decode, lines_of
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.signed import SignedGraph

UAI = "uai"
CP_LIB = "cp-lib"
EDGES = "edges"
FORMATS = (UAI, CP_LIB, EDGES)
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_BEGINNING = 1_000_000  # characters that tell the format


def read_model(
    path: File,
    *,
    evidence: File | Mapping[int, int] | None = None,
    format: str | None = None,
    sheet: str | None = None,
) -> SignedGraph | FactorGraph:
    """A UAI model, whose tables become log10 of its potentials; a CP-Lib file; or a table of weighted edges.

    Args:
        path: the file, which may be compressed with gzip, bzip2, xz or zstd, or be the only one in a ZIP archive.
        evidence: for a UAI model: an evidence file, or a dict from variables to labels.
        format: "uai", "cp-lib" or "edges". By default the file's name and content tell.
        sheet: for a workbook with several tables, the name of the one to read.
    """
    check_path("path", path)
    if format is not None:
        check_choice("format", format, FORMATS)
    model = _parsed(path, format, sheet)
    if evidence is None:
        return model
    if isinstance(model, SignedGraph):
        raise UsageError(f"Evidence fixes the variables of a UAI model, but {path} holds a signed graph.")
    if not isinstance(evidence, Mapping):
        check_path("evidence, unless it is a dict,", evidence)
        text = decode(compression.read_unpacked(evidence).data, evidence).text
        evidence = uai.parse_evidence(text, evidence, model.domains.tolist())
    return model.with_evidence(evidence)


def check_path(what: str, path: object) -> None:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise UsageError(f"{what} must be the name of a file, not {path!r:.80}.")


def _parsed(path: File, format: str | None, sheet: str | None) -> SignedGraph | FactorGraph:
    data, file_name = compression.read_unpacked(path)
    name = Path(file_name).stem
    if format in (None, EDGES) and workbooks.is_workbook(data, path):
        return edges.signed_graph_of(edge_rows.from_workbook(data, path, sheet), name)
    if sheet is not None:
        raise UsageError(f"{path} is not read as a workbook, so it has no sheet {sheet!r}.")
    text = decode(data, path).text
    del data  # it may be large
    format = format or _format_of(text, Path(file_name).suffix.lower(), path)
    if format == UAI:
        factors = uai.parse_tables(text, path)
        return FactorGraph(factors.domains, factors, name=name)
    if format == CP_LIB:
        return SignedGraph(*cp_lib.parse_weights(text, path), name=name)
    return edges.signed_graph_of(edge_rows.from_text(text, path, edge_columns.KNOWN), name)


def _format_of(text: str, suffix: str, path: File) -> str:
    if suffix == ".uai":
        return UAI
    if suffix == ".evid":
        raise FileFormatError(f"{path} is named as an evidence file. Give the model, and this file as its evidence.")
    rows = [row for line in lines_of(without_comments(text[:_BEGINNING])) if (row := line.split())]
    if not rows:
        return EDGES
    first = rows[0]
    if first[0].upper() in uai.KINDS and len(first) != edge_rows.EDGE_CELLS and all(map(is_number, first[1:])):
        return UAI
    is_one_line = len(rows) == 1 and len(first) > edge_rows.EDGE_CELLS and all(map(is_number, first))
    if not re.fullmatch(r"[-+]?\d+", first[0]) or not (len(first) == 1 or is_one_line):
        return EDGES
    if len(rows) > 1 and not is_number(rows[1][0]) and suffix in TABLE_SUFFIXES:
        return EDGES  # below a title that is a number
    if len(rows) > 2 and all(map(_may_be_an_edge, rows[1:])):
        raise FileFormatError(
            f"{path}, line 1: this is ambiguous: the file may be a CP-Lib file, or a list of edges below a count. "
            "Give its format: cp-lib or edges."
        )
    return CP_LIB


def _may_be_an_edge(words: list[str]) -> bool:
    return len(words) == edge_rows.EDGE_CELLS and not any(word.startswith("-") for word in words[:2])
