"""Bayesian networks in the interchange format, BIF. pgmpy reads them, and is no dependency of mapgym."""

import dataclasses
import math
import re

from mapgym.errors import FileFormatError
from mapgym.formats.text import File, lines_of
from mapgym.graphs.factored import FactorGraph


def parse_network(text: str, path: File, name: str) -> FactorGraph:
    """Its tables become log10, as a UAI model's do."""
    try:
        from pgmpy.readwrite import BIFReader
    except ImportError:
        raise FileFormatError(f"{path} is a BIF network. To read it, run: pip install pgmpy") from None
    try:
        network = BIFReader(string="".join(f"{line.rstrip()}\n" for line in lines_of(text))).get_model()
        network.check_model()
        natural = FactorGraph.from_pgmpy(network)
    except Exception as error:  # pgmpy raises whatever its parser runs into
        cause = f"{type(error).__name__}: {error}"
        raise FileFormatError(f"{path} is a BIF network that pgmpy cannot read ({cause:.200}).") from None
    if text.count("{") != text.count("}") or natural.size != len(re.findall(r"\btype\s+discrete\b", text)):
        raise FileFormatError(f"{path} is a BIF network that pgmpy reads only in part. It may be truncated.")
    tables = dataclasses.replace(natural.tables, entries=natural.tables.entries / math.log(10))
    model = FactorGraph(tables.domains, tables, names=natural.names, label_names=natural.label_names, name=name)
    model.objective_meaning = "log10"
    return model
