"""The OBO flat file format: its terms and relations."""

import re

from mapgym.errors import FileFormatError
from mapgym.formats.entities import CLASS, PROPERTY, Entity, obo_iri
from mapgym.formats.text import File, lines_of

_KINDS = {"[Term]": CLASS, "[Typedef]": PROPERTY}
_ESCAPES = {"n": " ", "t": " ", "W": " "}


def is_obo(text: str) -> bool:
    return (
        re.search(r"^[ \t]*(format-version:|\[(Term|Typedef)\][ \t]*[\r\n])", text[:200_000], re.MULTILINE) is not None
    )


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text).strip()


def _bare(value: str) -> str:
    """Without its comment and its trailing modifiers."""
    return _unescaped(re.sub(r"\s\{[^{}]*=[^{}]*\}\s*$", "", re.split(r"\s!(?:\s|$)", value)[0]))


def read_obo(text: str, path: File) -> list[Entity]:
    stanzas: list[tuple[str, int, list[tuple[str, str]]]] = [("", 0, [])]
    for number, line in enumerate(map(str.strip, lines_of(text)), start=1):
        if line.startswith("["):
            stanzas.append((line.partition("!")[0].strip(), number, []))
        elif line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise FileFormatError(f"{path}:{number}: expected an OBO line such as 'name: ...', not {line[:60]!r}.")
            stanzas[-1][2].append((tag.strip(), value.strip()))
    entities: dict[str, Entity] = {}
    for heading, number, pairs in stanzas:
        if heading in _KINDS and not any(tag == "is_obsolete" and value.startswith("true") for tag, value in pairs):
            if not (identifier := next((obo_iri(_bare(value)) for tag, value in pairs if tag == "id"), "")):
                raise FileFormatError(f"{path}:{number}: this {heading} has no id.")
            _fill(entities.setdefault(identifier, Entity(identifier, _KINDS[heading])), pairs)
    return list(entities.values())


def _fill(entity: Entity, pairs: list[tuple[str, str]]) -> None:
    related = {"is_a": entity.parents, "disjoint_from": entity.disjoint, "domain": entity.domain, "range": entity.range}
    for tag, value in sorted(pairs, key=lambda pair: (pair[0] != "name", pair[0] == "relationship")):
        quoted, words = re.match(r'"((?:[^"\\]|\\.)*)"\s*(\w*)', value), _bare(value).split()
        if tag == "name" and words:
            entity.names.append(" ".join(words))
        elif tag in ("synonym", "exact_synonym", "related_synonym") and quoted and quoted[2] not in ("BROAD", "NARROW"):
            entity.names.append(_unescaped(quoted[1]))
        elif tag in ("def", "comment"):
            entity.comments.append(_unescaped(quoted[1]) if quoted else " ".join(words))
        elif tag in related and words:
            related[tag].append(obo_iri(words[0]))
        elif tag == "relationship" and len(words) > 1 and words[0] in ("part_of", "BFO:0000050"):
            entity.parents.append(obo_iri(words[1]))
