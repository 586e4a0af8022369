"""What every ontology reader gives: classes and properties that refer to each other by id."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from mapgym.errors import FileFormatError
from mapgym.formats.text import File

CLASS, PROPERTY = "class", "property"
OBO = "http://purl.obolibrary.org/obo/"
MOST_ENTITIES = 1_000_000
DEEPEST = 500  # levels of a hierarchy


@dataclass
class Entity:
    id: str
    kind: str = CLASS
    names: list[str] = field(default_factory=list)  # the preferred one first
    comments: list[str] = field(default_factory=list)
    instances: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)  # superclasses, and then what it is part of
    disjoint: list[str] = field(default_factory=list)
    domain: list[str] = field(default_factory=list)
    range: list[str] = field(default_factory=list)
    languages: dict[str, set[str]] = field(default_factory=dict, compare=False)  # of the names that state theirs
    is_foreign: bool = field(default=False, compare=False)  # the file points to it, and says nothing of it

    @property
    def name(self) -> str:
        return self.names[0] if self.names else local_name(self.id)


def is_iri(text: str) -> bool:
    return re.match(r"[a-z][a-z0-9+.-]*://|urn:|file:|tag:", text, re.IGNORECASE) is not None


def split_iri(iri: str) -> tuple[str, str]:
    """The namespace and the rest."""
    end = iri.find("#") + 1 or max(iri.rstrip("/").rfind("/"), iri.rfind(":") if "/" not in iri else -1) + 1
    return iri[:end], iri[end:]


def local_name(identifier: str) -> str:
    return unquote(split_iri(identifier)[1]) if is_iri(identifier) else identifier


def obo_iri(identifier: str) -> str:
    """GO:0001 as it is written in OWL."""
    if not re.fullmatch(r"[A-Za-z]\w*:[\w.-]+", identifier):
        return identifier
    prefix, _, rest = identifier.partition(":")
    return f"{OBO}{prefix}#_{rest}" if "_" in rest else f"{OBO}{prefix}_{rest}"


def check_count(count: int, path: File) -> None:
    """Readers call this as early as they can, so that a file which is too large is refused quickly."""
    if count > MOST_ENTITIES:
        raise FileFormatError(f"{path} has more concepts than the limit of {MOST_ENTITIES:,}.")


def check_declarations(pattern: str, text: str, path: File) -> None:
    """`check_count`, before any parsing, of the distinct matches of a pattern that each concept has once."""
    if len(text) > 10 * MOST_ENTITIES:
        check_count(len(set(re.findall(pattern, text))), path)
