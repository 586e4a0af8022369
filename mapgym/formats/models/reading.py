"""A user's model from a file of any kind that mapgym reads."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mapgym.errors import FileFormatError, UsageError, check_choice
from mapgym.formats import compression
from mapgym.formats.models import (
    bif,
    cfn,
    cp_lib,
    detection,
    edge_names,
    edge_problems,
    edge_rows,
    pace,
    qubo,
    uai,
    wcsp,
)
from mapgym.formats.models.edges import edge_list_of
from mapgym.formats.models.evidence import evidence_beside, with_evidence_file
from mapgym.formats.models.question import CLUSTER, MAX_CUT, QUBO, Question
from mapgym.formats.tables import workbooks
from mapgym.formats.text import File, decode
from mapgym.graphs.cut import MaxCut
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.signed import SignedGraph
from mapgym.graphs.signed.completed import with_absent
from mapgym.progress import counted, say

AnyModel = SignedGraph | MaxCut | FactorGraph
_UAI_FORMATS = (detection.UAI, detection.PGMPY_UAI, detection.LG)
_NETWORK_READERS = {
    detection.WCSP: wcsp.parse_network,
    detection.CFN: cfn.parse_network,
    detection.BIF: bif.parse_network,
}


def read_model(
    path: File,
    *,
    evidence: File | Mapping[Any, Any] | None = None,
    format: str | None = None,
    sheet: str | None = None,
    problem: str | None = None,
    absent: float | None = None,
    weights: str | None = None,
    threshold: float | None = None,
    header: bool | None = None,
) -> AnyModel:
    """The model that a file holds. If it can mean two things, the error names the option that decides.

    Args:
        path: the file, which may be compressed with gzip, bzip2, xz or zstd, or be the only one in a ZIP archive.
        evidence: for a factor graph: an evidence file, or a dict from variables to labels. By default a UAI model gets
            that of the `.evid` file beside it; with `{}` it gets none.
        format: one of `detection.FORMATS`. By default the file's name and content tell.
        sheet: for a workbook with several tables, the name of the one to read.
        problem: what a list of edges is for: "cluster", "max-cut" or "qubo".
        absent: for clustering, the weight of the pairs that the file does not list.
        weights: for clustering, "similarity" if a high number draws two items together, or "distance".
        threshold: for clustering, the similarity or distance at which two items neither attract nor repel.
        header: whether a table's first row names its columns.
    """
    check_path("path", path)
    if format is not None:
        check_choice("format", format, detection.FORMATS)
    model, format = _parsed(path, format, sheet, Question(problem, absent, weights, threshold, header))
    if evidence is None and format in _UAI_FORMATS and (beside := evidence_beside(path)):
        assert isinstance(model, FactorGraph)
        model = with_evidence_file(model, beside)
        if model.evidence:
            say(f"mapgym: {beside} fixes {counted(len(model.evidence), 'variable')}. To ignore it, give --no-evidence.")
    if evidence is None:
        return model
    if not isinstance(model, FactorGraph):
        raise UsageError(f"Evidence fixes the variables of a factor graph, but {path} holds a {model.STRUCTURE}.")
    if isinstance(evidence, Mapping):
        return model.with_evidence(evidence)
    check_path("evidence, unless it is a dict,", evidence)
    return with_evidence_file(model, evidence)


def check_path(what: str, path: object) -> None:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise UsageError(f"{what} must be the name of a file, not {path!r:.80}.")


def _parsed(path: File, format: str | None, sheet: str | None, question: Question) -> tuple[AnyModel, str]:
    """The model, and the file's format."""
    if format is None:
        detection.refuse_other_suffix(Path(path).suffix.lower(), path)
    data, file_name = compression.read_unpacked(path)
    name, suffix = Path(file_name).stem, Path(file_name).suffix.lower()
    if format is None:
        detection.refuse_other_suffix(suffix, path)
    if format in (None, detection.EDGES) and workbooks.is_workbook(data, path):
        edges = edge_list_of(edge_rows.from_workbook(data, path, sheet), question)
        return edge_problems.model_of(edges, question, file_name), detection.EDGES
    if sheet is not None:
        raise UsageError(f"{path} is not read as a workbook, so it has no sheet {sheet!r}.")
    text = decode(data, path).text
    del data  # it may be large
    is_given = format is not None
    format = format or detection.format_of(text, suffix, path)
    if format != detection.EDGES:
        return _in_format(format, text, path, name, question), format
    try:
        edges = edge_list_of(edge_rows.from_text(text, path, edge_names.KNOWN), question)
    except FileFormatError:
        if not is_given:
            detection.refuse_fallback_suffix(suffix, path)
        raise
    return edge_problems.model_of(edges, question, file_name), format


def _in_format(format: str, text: str, path: File, name: str, question: Question) -> AnyModel:
    kind = f"in the format {format}"
    if format == detection.CP_LIB:
        return _from_cp_lib(text, path, name, question)
    if format == detection.PACE:
        return _from_pace(text, path, name, question)
    if format in (detection.QUBO, detection.QPBO):
        question.allow_only(path, kind, problem=QUBO)
        return (qubo.parse_qbsolv if format == detection.QUBO else qubo.parse_qpbo)(text, path, name)
    question.allow_only(path, kind)
    if format in _NETWORK_READERS:
        return _NETWORK_READERS[format](text, path, name)
    tables = uai.parse_tables(text, path, has_logs=format == detection.LG, is_pgmpys=format == detection.PGMPY_UAI)
    model = FactorGraph(tables.domains, tables, name=name)
    model.objective_meaning = "log10"
    return model


def _from_cp_lib(text: str, path: File, name: str, question: Question) -> SignedGraph | MaxCut:
    if question.problem == MAX_CUT:
        question.allow_only(path, "a CP-Lib file", problem=MAX_CUT)
        return MaxCut(*cp_lib.parse_weights(text, path), name=name)
    question.allow_only(path, "a CP-Lib file", problem=CLUSTER)
    return SignedGraph(*cp_lib.parse_weights(text, path), name=name)


def _from_pace(text: str, path: File, name: str, question: Question) -> SignedGraph | MaxCut:
    problem = MAX_CUT if question.problem == MAX_CUT else CLUSTER
    question.allow_only(path, "a PACE graph", "absent", problem=problem)
    names, pairs = pace.parse_edges(text, path)
    if problem == MAX_CUT:
        return MaxCut(len(names), pairs, np.ones(len(pairs)), names=names, name=name)
    graph = SignedGraph(len(names), pairs, np.ones(len(pairs)), names=names, name=name)
    return with_absent(graph, pace.ABSENT if question.absent is None else question.absent)
