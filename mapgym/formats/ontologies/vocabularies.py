"""What statements in OWL, RDFS, SKOS and schema.org's terms say of classes and properties."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from mapgym.formats.ontologies.entities import CLASS, Entity, local_name
from mapgym.formats.ontologies.triples import (
    BLANK,
    KINDS,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    SKOS,
    SUBCLASS_OF,
    TYPE,
    XSD,
    Text,
    Triples,
    short_name,
)

MOST_DISJOINT = 200  # classes of one statement that they are all disjoint
_VOCABULARIES = (RDF, RDFS, OWL, SKOS, OBO_IN_OWL, XSD, "http://www.w3.org/2008/05/skos-xl#")
_SCHEMA = ("http://schema.org/", "https://schema.org/")
_DOMAINS = (f"{RDFS}domain", *(f"{schema}domainIncludes" for schema in _SCHEMA))
_RANGES = (f"{RDFS}range", *(f"{schema}rangeIncludes" for schema in _SCHEMA))
_BETWEEN_CONCEPTS = (SUBCLASS_OF, f"{SKOS}broader", f"{SKOS}narrower", f"{SKOS}related")
_RETIRED_TYPES = {f"{OWL}DeprecatedClass", f"{OWL}DeprecatedProperty"}
# Annotations, by `short_name`. The labels are in order of preference.
_LABELS = ("preflabel", "label", "preferred_name", "title", "name")
_SYNONYM = re.compile(r"altlabel|hiddenlabel|iao_0000118|p90|full_syn|(has(exact|related)?)?synonym")
_COMMENT = re.compile(r"comment|(has)?definition|description|scopenote|iao_0000115|p97")
_PART_OF = re.compile(r"(?i:(.*[\W_]|is)?part[\W_]?of|bfo_0000050)|.*[a-z]Part_?[Oo]f")


def entities_of(triples: Triples) -> list[Entity]:
    entities = _declared(triples)
    _mark_foreign(triples, entities)
    annotations = _Annotations(triples)
    for entity in entities.values():
        annotations.describe(entity)
        _relate(triples, entity)
    for broader, narrower in sorted(triples.links[f"{SKOS}narrower"].items()):
        for node in narrower:
            if node in entities:
                entities[node].parents.append(broader)
    for node in triples.links[f"{OWL}disjointUnionOf"]:
        parts = triples.listed(node, f"{OWL}disjointUnionOf")
        _set_apart(entities, parts)
        for part in parts:
            if part in entities:
                entities[part].parents.append(node)
    for node, types in triples.links[TYPE].items():
        if f"{OWL}AllDisjointClasses" in types:
            _set_apart(entities, triples.listed(node, f"{OWL}members"))
        holders = [entities[each] for each in types if each in entities]
        if holders and node not in entities and (text := annotations.of_instance(node)):
            for holder in holders:
                holder.instances.append(text)
    return list(entities.values())


def _mark_foreign(triples: Triples, entities: dict[str, Entity]) -> None:
    """Not in a bare hierarchy, where nothing has a type or a label, and nothing at all is said of the root."""
    if any(triples.texts_of(node) or triples.objects(node, TYPE) for node in entities):
        for node in set(entities).difference(triples.texts, *triples.links.values()):
            entities[node].is_foreign = True


def _set_apart(entities: dict[str, Entity], members: list[str]) -> None:
    members = members[:MOST_DISJOINT]
    for member in members:
        if member in entities:
            entities[member].disjoint += [other for other in members if other != member]


def _subclasses(triples: Triples, root: str) -> set[str]:
    """At any depth."""
    children = defaultdict(list)
    for child, parents in triples.links[SUBCLASS_OF].items():
        for parent in parents:
            children[parent].append(child)
    found: set[str] = set()
    waiting = [root]
    while waiting:
        fresh = set(children[waiting.pop()]) - found
        found |= fresh
        waiting += fresh
    return found


def _declared(triples: Triples) -> dict[str, Entity]:
    """What has a type, or stands in a hierarchy. Deprecated terms, and those of the vocabularies, are left out."""
    kinds: dict[str, str] = {}
    for predicate in _BETWEEN_CONCEPTS:
        for subject, objects in triples.links[predicate].items():
            kinds |= dict.fromkeys((subject, *objects), CLASS)
    kinds |= dict.fromkeys(triples.links[f"{SKOS}topConceptOf"], CLASS)
    for tops in triples.links[f"{SKOS}hasTopConcept"].values():
        kinds |= dict.fromkeys(tops, CLASS)

    # A thesaurus may have a type of its own for its concepts. That type is then no concept itself.
    concept_types = _subclasses(triples, f"{SKOS}Concept")
    kind_by_type = KINDS | dict.fromkeys(concept_types, CLASS)
    left_out = _subclasses(triples, f"{OBO_IN_OWL}ObsoleteClass")
    for subject, types in triples.links[TYPE].items():
        found = sorted(kind_by_type[each] for each in types if each in kind_by_type)
        if found and f"{OWL}AnnotationProperty" not in types:
            kinds[subject] = found[0]
        left_out |= concept_types.intersection(types)
        if _RETIRED_TYPES.intersection(types):
            left_out.add(subject)

    def is_wanted(node: str) -> bool:
        if node in left_out or node.startswith((BLANK, *_VOCABULARIES)):
            return False
        return not any(said[:2] in (("deprecated", "true"), ("deprecated", "1")) for said in triples.texts_of(node))

    return {node: Entity(node, kind) for node, kind in kinds.items() if is_wanted(node)}


class _Annotations:
    """A node's texts, with those that sit behind a second node, as in SKOS-XL."""

    def __init__(self, triples: Triples) -> None:
        self._triples = triples
        self._behind: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by subject: predicates and nodes
        for predicate, objects in triples.links.items():
            name = short_name(predicate)
            if name in _LABELS or _SYNONYM.fullmatch(name) or _COMMENT.fullmatch(name):
                for subject, nodes in objects.items():
                    self._behind[subject] += [(name, node) for node in nodes]
        uses = Counter(said.language for texts in triples.texts.values() for said in texts if said.predicate in _LABELS)
        languages = sorted(uses, key=lambda language: (language != "en", language != "", -uses[language], language))
        self._language_ranks = {language: rank for rank, language in enumerate(languages)}

    def _of(self, node: str) -> list[Text]:
        found = list(self._triples.texts_of(node))
        for predicate, second in self._behind.get(node, ()):
            forms = (said for said in self._triples.texts_of(second) if said.predicate in ("label", "literalform"))
            found += [said._replace(predicate=predicate) for said in forms]
        return found

    def _preference(self, said: Text) -> tuple[bool, int, int, str]:
        is_label = said.predicate in _LABELS
        language = self._language_ranks.get(said.language, len(self._language_ranks))
        return not is_label, language, _LABELS.index(said.predicate) if is_label else len(_LABELS), said.text

    def describe(self, entity: Entity) -> None:
        texts = sorted(self._of(entity.id), key=self._preference)
        entity.names = [said.text for said in texts if said.predicate in _LABELS] or [local_name(entity.id)]
        entity.names += [said.text for said in texts if _SYNONYM.fullmatch(said.predicate)]
        for said in texts:
            if said.language and said.text in entity.names:
                entity.languages.setdefault(said.text, set()).add(said.language)
        entity.comments = [said.text for said in texts if _COMMENT.fullmatch(said.predicate)]

    def of_instance(self, node: str) -> str:
        texts = [said.text for said in sorted(self._of(node)) if not re.match(r"\w+://", said.text)]
        return " ".join(texts) or ("" if node.startswith(BLANK) else local_name(node))


def _means_part_of(triples: Triples, relation: str) -> bool:
    labels = (said.text for said in triples.texts_of(relation) if said.predicate in _LABELS)
    return any(_PART_OF.fullmatch(name) for name in (local_name(relation), *labels))


def _relate(triples: Triples, entity: Entity) -> None:
    def objects(predicates: Iterable[str]) -> list[str]:
        return [node for predicate in predicates for node in triples.objects(entity.id, predicate)]

    defined = [node for node in objects([f"{OWL}equivalentClass"]) if node.startswith(BLANK)]
    stated = objects([SUBCLASS_OF, f"{RDFS}subPropertyOf", f"{SKOS}broader"])
    above = list(triples.operands(stated + defined, "intersectionOf"))
    wholes = [
        whole
        for node in above
        if any(_means_part_of(triples, relation) for relation in triples.objects(node, f"{OWL}onProperty"))
        for whole in triples.objects(node, f"{OWL}someValuesFrom")
    ]
    entity.parents += sorted(above) + sorted(wholes)
    entity.disjoint += objects([f"{OWL}disjointWith"])
    entity.domain = list(triples.operands(objects(_DOMAINS), "unionOf"))
    entity.range = list(triples.operands(objects(_RANGES), "unionOf"))
