"""A file's format, from its name and its beginning. The known formats that are not read are refused by their names."""

import re

from mapgym.errors import FileFormatError
from mapgym.formats.models import uai
from mapgym.formats.models.edge_rows import EDGE_CELLS
from mapgym.formats.models.numbers import is_number, without_comments
from mapgym.formats.text import File, lines_of

UAI, PGMPY_UAI, LG, WCSP, CFN, BIF, QUBO, QPBO, PACE, CP_LIB, EDGES = FORMATS = (
    "uai",
    "pgmpy-uai",
    "lg",
    "wcsp",
    "cfn",
    "bif",
    "qubo",
    "qpbo",
    "pace",
    "cp-lib",
    "edges",
)
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_BEGINNING = 100_000  # characters that tell the format
_BY_SUFFIX = {".uai": UAI, ".lg": LG, ".wcsp": WCSP, ".cfn": CFN, ".bif": BIF, ".qpbo": QPBO}
_LEADING_COMMENTS = re.compile(r"\A\s*((c|c[ \t].*|[#%].*|//.*)\n\s*)*+")
_BY_BEGINNING = {
    r"p\s+cep\s": PACE,
    r"p\s+qubo\s": QUBO,
    r'\{\s*("?problem"?[\s:]*)?\{': CFN,
    r"network\s[^\n,;]*\s*\{": BIF,
}
_OTHERS_BY_BEGINNING = {
    r"p\s+w?cnf\s": "a DIMACS CNF or WCNF file",
    r"p\s+(edges?|col|sp|max|min)\s+\d+\s+\d": "a DIMACS graph",
    r"p\s+[a-z]+\s+\d+\s+\d+\s*\n": "a PACE or DIMACS file of another problem than cluster editing",
    r"\*(vertices|network)\s": "a Pajek network",
    r"net\s*\{": "a Hugin network",
    r"(creator\s.*\s+)?graph\s*\[": "a GML graph",
    r'(strict\s+)?(di)?graph\s+(\w+\s*|"[^"]*"\s*)?\{': "a Graphviz graph",
    r"(?s:.{0,500})<graphml": "a GraphML graph",
    r"(?s:.{0,500})<gexf": "a GEXF graph",
    r"(?s:.{0,2000})<bif[\s>]": "an XMLBIF network",
    r"<\?xml|<instance[\s>]": "an XML file",
    r'\{\s*"|\[\s*[\[{]': "a JSON file",
    r"(?s:.{0,500})\ndimension\s*:": "a TSPLIB file",
}
_OTHERS_BY_SUFFIX = {
    ".erg": "an Ergo network",
    ".ergo": "an Ergo network",
    ".xdsl": "a GeNIe network",
    ".dsc": "a DSC network",
    ".dne": "a Netica network",
    ".fg": "a libDAI factor graph",
    ".h5": "an HDF5 file, such as OpenGM's",
    ".hdf5": "an HDF5 file, such as OpenGM's",
    ".cnf": "a DIMACS CNF file",
    ".wcnf": "a DIMACS WCNF file",
    ".opb": "a pseudo-Boolean OPB file",
    ".wbo": "a pseudo-Boolean WBO file",
    ".lp": "an LP file",
    ".mps": "an MPS file",
    ".qplib": "a QPLIB file",
    ".mzn": "a MiniZinc model",
    ".fzn": "a FlatZinc model",
    ".pre": "a pedigree file",
    ".mtx": "a Matrix Market file",
    ".metis": "a METIS graph",
    ".hgr": "a hypergraph",
    ".adjlist": "an adjacency list",
    ".g6": "a graph6 file",
    ".mat": "a MATLAB file",
    ".npy": "a NumPy array",
    ".npz": "a NumPy archive",
    ".pkl": "a pickle",
    ".pickle": "a pickle",
    ".parquet": "a Parquet table",
}
_FALLBACKS_BY_SUFFIX = {".graph": "a METIS graph", ".net": "a Pajek or Hugin network"}  # or else a list of edges


def refuse_other_suffix(suffix: str, path: File) -> None:
    if suffix == ".evid":
        raise FileFormatError(f"{path} is named as an evidence file. Give the model, and this file as its evidence.")
    if suffix in _OTHERS_BY_SUFFIX:
        raise _not_read(path, _OTHERS_BY_SUFFIX[suffix])


def refuse_fallback_suffix(suffix: str, path: File) -> None:
    """For a file that has failed as a list of edges."""
    if suffix in _FALLBACKS_BY_SUFFIX:
        raise _not_read(path, _FALLBACKS_BY_SUFFIX[suffix])


def _not_read(path: File, what: str) -> FileFormatError:
    return FileFormatError(
        f"{path} is taken for {what}, which is not read. These are: UAI, LG, WCSP, CFN, BIF, QUBO, QPBO, PACE's "
        "cluster editing, Gset, CP-Lib and tables of edges. If it is one of them, give --format."
    )


def format_of(text: str, suffix: str, path: File) -> str:
    beginning = "\n".join(lines_of(text[:_BEGINNING]))
    if beginning.startswith("%%MatrixMarket"):
        raise _not_read(path, "a Matrix Market file")
    if suffix in _BY_SUFFIX and not beginning.lstrip().startswith("<"):
        return _BY_SUFFIX[suffix]
    body = _LEADING_COMMENTS.sub("", beginning)
    for pattern, format in _BY_BEGINNING.items():
        if re.match(pattern, body):
            return format
    for pattern, what in _OTHERS_BY_BEGINNING.items():
        if re.match(pattern, body, re.IGNORECASE):
            raise _not_read(path, what)
    if body.startswith("MULTICUT") and re.search(r"^LIFTED\s*$", text, re.MULTILINE):
        raise _not_read(path, "a lifted multicut problem")
    rows = [row for line in lines_of(without_comments(beginning)) if (row := line.split())]
    return _by_numbers(rows[:-1] if len(text) > _BEGINNING and len(rows) > 1 else rows, suffix, path)


def _by_numbers(rows: list[list[str]], suffix: str, path: File) -> str:
    if not rows:
        return EDGES
    first = rows[0]
    if first[0].upper() in uai.KINDS and len(first) != EDGE_CELLS and all(map(is_number, first[1:])):
        return UAI
    if len(first) == 5 and not is_number(first[0]) and all(map(str.isdecimal, first[1:])) and _lists_domains(rows):
        return WCSP
    is_one_line = len(rows) == 1 and len(first) > EDGE_CELLS and all(map(is_number, first))
    if not re.fullmatch(r"[-+]?\d+", first[0]) or not (len(first) == 1 or is_one_line):
        return EDGES
    if len(rows) > 1 and not is_number(rows[1][0]) and suffix in TABLE_SUFFIXES:
        return EDGES  # below a title that is a number
    if len(rows) > 4 and len(rows[1]) == 2 and all(map(_may_be_an_edge, rows[2:5])):
        raise _not_read(path, "an OR-Library file of several QUBO problems")
    if len(rows) > 2 and all(map(_may_be_an_edge, rows[1:])):
        raise FileFormatError(
            f"{path}, line 1: this is ambiguous: the file may be a CP-Lib file, or a list of edges below a count. "
            "Give --format cp-lib or --format edges."
        )
    return CP_LIB


def _lists_domains(rows: list[list[str]]) -> bool:
    return len(rows) > 1 and rows[0][1] == str(len(rows[1]))


def _may_be_an_edge(words: list[str]) -> bool:
    return len(words) == EDGE_CELLS and not any(word.startswith("-") for word in words[:2])
