"""What the names of the columns of a table of edges say about them."""

import itertools
import re

from mapgym.formats.models.edge_rows import EdgeRow
from mapgym.formats.tables import as_text, key

ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("head", "tail"),
    ("left", "right"),
    ("first", "second"),
    ("u", "v"),
    ("i", "j"),
    ("a", "b"),
    ("1", "2"),  # only as part of a name, as in "node1"
)
WEIGHTS = ("weight", "weights", "edge weight", "w")
LIKELY_WEIGHTS = ("score", "value", "similarity", "affinity", "rating", "correlation")
SIGNS = ("sign", "signs", "edge sign", "polarity")
KNOWN = frozenset(name for name in itertools.chain(WEIGHTS, LIKELY_WEIGHTS, SIGNS, *ENDS) if len(name) > 1)
# These three are searched for in a name.
SIMILARITY = re.compile(r"\b(weight|score|similar|sim\b|prob|confidence|cosine|jaccard|corr|strength|count)")
DISTANCE = re.compile(r"dist|dissim|\b(cost|penalty|length|divergence|loss|error|energy|km|miles|p ?val(ue)?)s?\b")
BOOKKEEPING = re.compile(r"^((edge |row )?(id|index|idx|key|no|nr|number)|row|unnamed \d+|year|(date|time)\w*|#)$")


def column_names(heading: EdgeRow) -> dict[int, str]:
    """By column. "node1", "Node 1" and "sourceId" are all split into their words."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", as_text(cell)) for cell in heading.cells)
    return {column: key(name) for column, name in enumerate(spaced) if name}


def named_ends(names: dict[int, str]) -> list[int]:
    """The two columns whose names are one of `ENDS`; or else the only two that differ in just those words."""
    columns: dict[str, list[int]] = {}
    for column, name in names.items():
        columns.setdefault(name, []).append(column)
    for first, second in ENDS[:-1]:
        if first in columns and second in columns:
            both = columns[first] + columns[second]
            return both if len(both) == 2 else []
    found = []
    for (first, second), name in itertools.product(ENDS, columns):
        partner = " ".join(second if word == first else word for word in name.split())
        if partner != name and partner in columns and not name.isdecimal():
            found.append(columns[name] + columns[partner])
    return found[0] if len(found) == 1 and len(found[0]) == 2 else []
