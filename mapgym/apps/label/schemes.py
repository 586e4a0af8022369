"""A file whose tags or dependency relations are named otherwise than those that the model was trained on."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from mapgym.errors import UsageError
from mapgym.formats.conll.layouts import BLANKS
from mapgym.formats.conll.roles import ConllFile
from mapgym.formats.text import File
from mapgym.progress import say
from mapgym.tasks.srl.sentences import Predicate, Sentence

KINDS = {"relations": "dependency relations", "tags": "part-of-speech tags"}  # by the member of a `Sentence`
# Another scheme has this share of unseen names, among so many words; or the larger share among any number.
SOME, MANY_WORDS, MOST = 0.1, 200, 0.5
# Versions 1 and 2 of Universal Dependencies
_RENAMED = {
    "dobj": "obj",
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "auxpass": "aux:pass",
    "name": "flat",
    "mwe": "fixed",
}
_OTHER_NAME = _RENAMED | {new: old for old, new in _RENAMED.items()} | {"neg": "advmod", "obl": "nmod"}
_NOMINAL = ("N", "PR", "DET", "DT", "CD", "SYM")  # how the tags of nouns, pronouns and numbers begin


def names_in(predicates: Iterable[Predicate]) -> dict[str, list[str]]:
    """What a model keeps of its training file's scheme."""
    sentences = {predicate.sentence for predicate in predicates}
    return {kind: sorted({name for each in sentences for name in getattr(each, kind)}) for kind in KINDS}


def all_tags(file: ConllFile) -> set[str]:
    return {tag for column in (file.layout.tag, file.layout.other_tag) for tag in _tags(file, column)}


def with_tags_like(file: ConllFile, wanted: Collection[str]) -> ConllFile:
    """CoNLL-U has a treebank's own tags and the universal ones. The latter are read if only they are the wanted."""
    layout, wanted = file.layout, set(wanted)
    own, other = ([tag in wanted for tag in _tags(file, column)] for column in (layout.tag, layout.other_tag))
    if 2 * sum(own) >= len(own) or sum(other) <= sum(own):
        return file
    return dataclasses.replace(file, layout=layout._replace(tag=layout.other_tag))


def _tags(file: ConllFile, column: int | None) -> list[str]:
    return [tag for block in file.blocks for tag in block.column(column) if tag not in BLANKS]


def in_scheme(predicates: Sequence[Predicate], seen: dict[str, list[str]], path: File) -> list[Predicate]:
    """With their relations named as the model knows them. If too much is still unknown to it, this raises."""
    known = set(seen["relations"])
    sentences = list(dict.fromkeys(predicate.sentence for predicate in predicates))
    own = {name for sentence in sentences for name in sentence.relations}
    splits_nmod = "obl" in known and "dobj" in own and "obl" not in own
    renamed = {name: new for name in sorted(own - known) if (new := _known_name(name, known))}
    if renamed:
        changes = ", ".join(f"{old} as {new}" for old, new in renamed.items())
        say(f"mapgym: the model has other names for some relations of {path}, and reads {changes}.")
    changed = {sentence: _renamed(sentence, renamed, known, splits_nmod) for sentence in sentences}
    for kind in KINDS:
        _check(Counter(name for each in changed.values() for name in getattr(each, kind)), seen[kind], kind, path)
    return [dataclasses.replace(predicate, sentence=changed[predicate.sentence]) for predicate in predicates]


def _known_name(name: str, known: Collection[str]) -> str | None:
    """The relation in the other version of Universal Dependencies, or without its subtype."""
    base, colon, subtype = name.lower().partition(":")
    other_base = _OTHER_NAME.get(base, base)
    guesses = (name.lower(), _OTHER_NAME.get(name.lower()), other_base + colon + subtype, base, other_base)
    return next((guess for guess in guesses if guess in known), None)


def _renamed(sentence: Sentence, renamed: dict[str, str], known: Collection[str], splits_nmod: bool) -> Sentence:
    """Version 1 has nmod where version 2 has obl, too: under any head that is no noun."""
    relations = [renamed.get(name, name) for name in sentence.relations]
    for word, name in enumerate(sentence.relations) if splits_nmod else ():
        if name.startswith("nmod") and not sentence.tags[sentence.heads[word] - 1].startswith(_NOMINAL):
            relations[word] = _known_name(name.replace("nmod", "obl"), known) or "obl"
    return dataclasses.replace(sentence, relations=relations) if relations else sentence


def _check(uses: Counter[str], seen: Sequence[str], kind: str, path: File) -> None:
    unseen = Counter({name: count for name, count in uses.items() if name not in seen})
    if not unseen:
        return
    share, names = unseen.total() / uses.total(), ", ".join(name for name, _ in unseen.most_common(8))
    cause = f"{share:.0%} of the words of {path} have {KINDS[kind]} that the model's training never saw: {names}"
    if share >= (SOME if uses.total() >= MANY_WORDS else MOST):
        raise UsageError(f"{cause}. Train on a file that is annotated in the same scheme, or on a larger one.")
    if share >= 0.02:
        say(f"mapgym: {cause}. Their roles may be missed.")
