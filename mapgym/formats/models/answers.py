"""An answer to a model as a file: a table, or a UAI result."""

from collections.abc import Hashable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mapgym import storage
from mapgym.errors import UsageError
from mapgym.formats import compression, tables
from mapgym.formats.models import uai
from mapgym.formats.models.detection import TABLE_SUFFIXES
from mapgym.formats.models.reading import check_path
from mapgym.formats.tables import workbooks
from mapgym.formats.text import File
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.weighted.instance import WeightedGraph

_OTHER_FORMATS = (".xls", ".xlsm", ".ods", ".json", *compression.SUFFIXES)  # a UAI result is none of these


def check_output(path: File, model: WeightedGraph | FactorGraph) -> None:
    """Raise if an answer to this model cannot be written there. Call it before the work of finding one."""
    check_path("The output", path)
    if not isinstance(model, WeightedGraph | FactorGraph):
        raise UsageError(f"model must be a SignedGraph, a MaxCut or a FactorGraph, not a {type(model).__name__}.")
    suffix = Path(path).suffix.lower()
    if isinstance(model, WeightedGraph):
        tables.check_suffix(path)
    elif suffix in _OTHER_FORMATS:
        raise UsageError(
            f"mapgym writes no {suffix} file. End the name {path} in .csv, .tsv or .xlsx for a table, or in .mpe for "
            "the UAI result format."
        )
    storage.check_writable(path)
    if suffix == ".xlsx":
        label_names = (model.label_names or ()) if isinstance(model, FactorGraph) else ()
        rows = [[_cell(name)] for name in model.names or range(model.size)]
        for row, names in zip(rows, label_names, strict=False):
            row += map(_cell, names)
        workbooks.check_rows([[], *rows], path)


def write_answer(path: File, model: WeightedGraph | FactorGraph, assignment: ArrayLike) -> None:
    """A table for .csv, .tsv and .xlsx. Any other name gets a factor graph's answer in the UAI result format."""
    check_output(path, model)
    answer = model.as_assignment(assignment)
    if isinstance(model, FactorGraph) and Path(path).suffix.lower() not in TABLE_SUFFIXES:
        content = uai.result_text(answer.tolist()).encode()
    else:
        content = tables.report_bytes(path, _answer_rows(model, answer))
    storage.write_atomically(path, content)


def _answer_rows(model: WeightedGraph | FactorGraph, answer: np.ndarray) -> list[list[str | int]]:
    values = answer.tolist()
    if isinstance(model, FactorGraph) and model.label_names is not None:
        values = [names[label] for names, label in zip(model.label_names, values, strict=True)]
    header: list[str | int] = ["item", model.GROUP] if isinstance(model, WeightedGraph) else ["variable", "label"]
    items = model.names or range(model.size)
    return [header, *([_cell(item), _cell(value)] for item, value in zip(items, values, strict=True))]


def _cell(name: Hashable) -> str | int:
    """A spreadsheet keeps 15 digits of a number, so a longer one goes in as text."""
    return name if type(name) is int and abs(name) < 10**15 else str(name)
