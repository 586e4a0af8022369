"""The OBO flat file format, with the meaning that version 1.4 of its specification gives it in OWL."""

import re
from typing import NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.ontologies.entities import OBO, check_declarations, is_iri, obo_iri
from mapgym.formats.ontologies.triples import OBO_IN_OWL, OWL, RDF, RDFS, SUBCLASS_OF, TYPE, XSD, Triples
from mapgym.formats.text import File, lines_of

TERM, TYPEDEF, INSTANCE = "[Term]", "[Typedef]", "[Instance]"
_ESCAPES = {"n": " ", "t": " ", "W": " "}
_LINKS = {
    "disjoint_from": f"{OWL}disjointWith",
    "domain": f"{RDFS}domain",
    "range": f"{RDFS}range",
    "instance_of": TYPE,
}
_SCOPES = ("EXACT", "BROAD", "NARROW", "RELATED")


class Stanza(NamedTuple):
    heading: str  # empty for the file's header
    line: int
    clauses: list[tuple[str, str]]  # tags and values

    def ids(self, tag: str) -> list[str]:
        """The first word of each value of this tag."""
        return [words[0] for own, value in self.clauses if own == tag and (words := _words(value))]


def is_obo(text: str) -> bool:
    return (
        re.search(r"^[ \t]*(format-version:|\[(Term|Typedef)\][ \t]*[\r\n])", text[:200_000], re.MULTILINE) is not None
    )


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text).strip()


def _words(value: str) -> list[str]:
    """Of a value that is made of ids, up to its modifiers or its comment."""
    return [_unescaped(word) for word in re.split(r"(?<!\\)[!{]", value)[0].split()]


def _prose(value: str) -> str:
    """Without its modifiers and its comment. Files often leave a ! unescaped, so one that ends a word is kept."""
    return _unescaped(re.sub(r"\s\{[^{}]*=[^{}]*\}\s*$", "", re.split(r"\s!", value)[0]))


def _stanzas(text: str, path: File) -> list[Stanza]:
    stanzas = [Stanza("", 0, [])]
    for number, line in enumerate(map(str.strip, lines_of(text)), start=1):
        if line.startswith("["):
            stanzas.append(Stanza(line.partition("!")[0].strip(), number, []))
        elif line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise FileFormatError(f"{path}:{number}: expected an OBO line such as 'name: ...', not {line[:60]!r}.")
            stanzas[-1].clauses.append((tag.strip(), value.strip()))
    return stanzas


class _Iris:
    """How one file's ids are written in OWL."""

    def __init__(self, header: Stanza, stanzas: list[Stanza]) -> None:
        declared = (value.split() for tag, value in header.clauses if tag == "idspace")
        self._spaces = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
        self._spaces |= {words[0]: words[1] for words in declared if len(words) > 1}
        self._ontology = next(iter(header.ids("ontology")), "")
        # A relation's short id, such as part_of, stands for its cross-reference. BFO's or RO's counts first.
        self._shorthands: dict[str, str] = {}
        for stanza in stanzas:
            if stanza.heading == TYPEDEF and (xrefs := [xref for xref in stanza.ids("xref") if ":" in xref]):
                best = min(xrefs, key=lambda xref: not xref.startswith(("BFO:", "RO:")))
                self._shorthands |= {short: best for short in stanza.ids("id") if ":" not in short}

    def of(self, identifier: str) -> str:
        identifier = self._shorthands.get(identifier, identifier)
        prefix, colon, rest = identifier.partition(":")
        if colon:
            return self._spaces[prefix] + rest if prefix in self._spaces else obo_iri(identifier)
        if not self._ontology:
            return identifier
        return f"{self._ontology if is_iri(self._ontology) else OBO + self._ontology}#{identifier}"


def read_obo(text: str, path: File) -> Triples:
    check_declarations(r"\[Term\]\s*id:[^\r\n]*", text, path)
    header, *stanzas = _stanzas(text, path)
    iris = _Iris(header, stanzas)
    triples = Triples(path)
    for stanza in stanzas:
        if stanza.heading not in (TERM, TYPEDEF, INSTANCE):
            continue
        if not (ids := stanza.ids("id")):
            raise FileFormatError(f"{path}:{stanza.line}: this {stanza.heading} has no id.")
        iri = iris.of(ids[0])
        if stanza.heading == TERM:
            triples.link(iri, TYPE, f"{OWL}Class")
        elif stanza.heading == TYPEDEF:
            is_metadata = "true" in stanza.ids("is_metadata_tag")
            triples.link(iri, TYPE, f"{OWL}AnnotationProperty" if is_metadata else f"{OWL}ObjectProperty")
        for tag, value in stanza.clauses:
            _add_text(triples, iri, tag, value)
            _add_link(triples, iri, stanza.heading, tag, value, iris)
    return triples


def _add_text(triples: Triples, iri: str, tag: str, value: str) -> None:
    quoted = re.match(r'"((?:[^"\\]|\\.)*)"\s*(\w*)', value)
    if tag == "name":
        triples.say(iri, f"{RDFS}label", _prose(value))
    elif tag == "comment":
        triples.say(iri, f"{RDFS}comment", _prose(value))
    elif tag == "def":
        triples.say(iri, f"{OBO_IN_OWL}hasDefinition", _unescaped(quoted[1]) if quoted else _prose(value))
    elif tag == "is_obsolete":
        triples.say(iri, f"{OWL}deprecated", "".join(_words(value)))
    elif tag.endswith("synonym") and quoted:
        stated = (tag.partition("_")[0].upper(), quoted[2], "RELATED")  # version 1.0 has the scope in the tag
        scope = next(each for each in stated if each in _SCOPES)
        triples.say(iri, f"{OBO_IN_OWL}has{scope.title()}Synonym", _unescaped(quoted[1]))


def _add_link(triples: Triples, iri: str, heading: str, tag: str, value: str, iris: _Iris) -> None:
    if tag not in (*_LINKS, "is_a", "intersection_of", "relationship"):
        return
    nodes = [iris.of(word) for word in _words(value)]
    if not nodes:
        return
    if tag in _LINKS:
        triples.link(iri, _LINKS[tag], nodes[0])
    elif heading == TYPEDEF and tag == "is_a":
        triples.link(iri, f"{RDFS}subPropertyOf", nodes[0])
    elif heading == TERM and (tag == "is_a" or (tag == "intersection_of" and len(nodes) == 1)):
        triples.link(iri, SUBCLASS_OF, nodes[0])
    elif heading == TERM and len(nodes) > 1:
        triples.link(iri, SUBCLASS_OF, triples.restriction(nodes[0], nodes[1]))
