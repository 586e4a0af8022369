"""The local classifier's features of each candidate: "minimal", "unlexical" (no word or lemma), or "rich".

They describe one candidate. The other candidates and the frame are left to the constraints and the interacting factors.
"""

import itertools
import re

from mapgym.tasks.srl.sentences import Predicate, Span
from mapgym.tasks.srl.syntax import Node, ancestors

_PASSIVE_HELPER = re.compile("am|is|are|was|were|be|been|being|'s|'re|'m|gets?|got|gotten|getting")


def voice(predicate: Predicate) -> str:
    """One of "active", "passive", and "other" for a predicate that is no verb."""
    sentence, position = predicate.sentence, predicate.position
    if not sentence.tags[position].startswith("V"):
        return "other"
    if sentence.heads and any(
        h == position + 1 and "pass" in r for h, r in zip(sentence.heads, sentence.relations, strict=True)
    ):
        return "passive"
    if sentence.tags[position] != "VBN":
        return "active"
    for word in range(position - 1, max(position - 5, -1), -1):
        if sentence.tags[word].startswith("VB"):
            return "passive" if _PASSIVE_HELPER.fullmatch(sentence.words[word].lower()) else "active"
    return "passive"  # a reduced relative


def extract(predicate: Predicate, feature_set: str) -> list[list[str]]:
    return (_Dependencies if predicate.sentence.heads else _Phrases)(predicate).extract(feature_set)


class _Phrases:
    def __init__(self, predicate: Predicate) -> None:
        self.predicate, self.at, self.voice = predicate, predicate.position, voice(predicate)
        self.words = [re.sub(r"\d", "0", word.lower()) for word in predicate.sentence.words] + ["-"]
        self.tags = [*predicate.sentence.tags, "-"]  # so that one past either end reads as "-"
        self.lemma, self.roleset = predicate.lemma.lower(), predicate.roleset or f"{predicate.lemma.lower()}.01"

    def kind(self, span: Span) -> str:
        node = self.predicate.sentence.tree.by_span.get(span)
        return node.label if node else f"{self.tags[span[0]]}..{self.tags[span[1] - 1][:2]}"

    def extract(self, feature_set: str) -> list[list[str]]:
        rows = []
        for span in self.predicate.candidates:
            kind, before = self.kind(span), span[0] < self.at
            side = "before" if before else "after"
            row = ["bias", f"kind {kind}", f"side {side}", f"voice {self.voice}"]
            if feature_set != "minimal":
                place = f"{side} {self.voice}"
                path, head, content, structure = self.structure(span, kind, place)
                row += structure
                row += [
                    f"kind.place {kind} {place}",
                    f"path {path}",
                    f"path.voice {path} {self.voice} {self.tags[self.at]}",
                    f"head.tag {self.tags[head]} {kind}",
                    f"content.tag {self.tags[content]} {kind}",
                    f"edge.tags {self.tags[span[0]]} {self.tags[span[1] - 1]}",
                    f"outer.tags {self.tags[span[0] - 1]} {self.tags[span[1]]} {side}",
                    f"length {min(span[1] - span[0], 8)} {kind}",
                    f"gap {min(self.at - span[1] if before else span[0] - self.at - 1, 8)} {side} {kind}",
                    f"verb.tag {self.tags[self.at]} {kind} {side}",
                ]
                if feature_set == "rich":
                    row += self.lexical(span, kind, place, path, head, content)
            rows.append(row)
        return rows

    def structure(self, span: Span, kind: str, place: str) -> tuple[str, int, int, list[str]]:
        """The path to the predicate, the head word, the head of a PP's object, and further features without words."""
        tree = self.predicate.sentence.tree
        node, verb = tree.by_span.get(span), tree.leaves[self.at].lineage()
        head = node.head if node else span[0] if self.tags[span[0]] in ("IN", "TO") else span[1] - 1
        content = (
            node.children[-1].head
            if node and node.children and kind in ("PP", "SBAR")
            else head
            if node
            else span[1] - 1
        )
        up = (node or tree.leaves[span[0]]).lineage()
        meeting = next(depth for depth, each in enumerate(up) if each in verb)
        down = [_short(each) for each in verb[: verb.index(up[meeting])]]
        climb = "^".join([kind, *(each.label for each in up[1 : meeting + 1])])
        phrase = verb[1].children
        frame = " ".join("*" * (each is node) + _short(each) for each in phrase)
        features = [
            f"path.short {climb} {' '.join(label for label, _ in itertools.groupby(down))}",
            f"path.up {climb} {place}",
            f"path.length {min(meeting, 3)} {min(len(down), 8)} {kind}",
            f"path.clauses {sum(label[0] == 'S' for label in down)} {climb}",
            f"frame {frame} {self.voice}",
            f"siblings {up[0].sibling(-1)} {kind} {up[0].sibling(1)}",
            f"rule {kind} {' '.join(child.label for child in up[0].children[:3])}",
            f"subject.between {self._has_subject(verb[: len(down)])} {climb} {place}",
        ]
        return f"{climb} {' '.join(down)}", head, content, features

    @staticmethod
    def _has_subject(below: list[Node]) -> bool:
        return any(each.label == "VP" and each.sibling(-1) == "NP" for each in below[:-1])

    def lexical(self, span: Span, kind: str, place: str, path: str, head: int, content: int) -> list[str]:
        words, roleset, (start, end) = self.words, self.roleset, span
        first, marker = words[start], words[start] if self.tags[start] in ("IN", "TO", "WRB", "ADP") else kind
        return [
            f"head {words[head]}",
            f"head.place {words[head]} {kind} {place}",
            f"head.ending {words[head][-3:]} {kind}",
            f"content {words[content]}",
            f"first.content {first} {words[content]}",
            f"first.content.tag {first} {self.tags[content]}",
            f"first {first} {kind}",
            f"first.two {first} {words[start + 1] if end - start > 1 else '-'}",
            f"first.path {marker} {path}",
            f"last {words[end - 1]}",
            f"previous {words[start - 1]} {kind}",
            f"next {words[end]} {kind}",
            f"lemma {self.lemma}",
            f"lemma.head {self.lemma} {words[head]}",
            f"lemma.content {self.lemma} {words[content]}",
            f"lemma.marker {self.lemma} {marker}",
            f"verb.path {words[self.at]} {path}",
            f"roleset {roleset}",
            f"roleset.place {roleset} {place}",
            f"roleset.marker {roleset} {marker} {place}",
            f"roleset.path {roleset} {path} {self.voice}",
            *(f"word {word}" for word in dict.fromkeys(words[start:end]) if end - start < 6),
        ]


class _Dependencies(_Phrases):
    """A candidate is a head word, and its relation stands in for the phrase type."""

    def kind(self, span: Span) -> str:
        return self.predicate.sentence.relations[span[0]]

    def _dependents(self, word: int) -> list[int]:
        return [other for other, head in enumerate(self.predicate.sentence.heads) if head == word + 1]

    def _marker(self, word: int) -> int:
        """Its preposition or complementiser, or the word itself."""
        relations = self.predicate.sentence.relations
        return next((other for other in self._dependents(word) if relations[other] in ("case", "mark")), word)

    def structure(self, span: Span, kind: str, place: str) -> tuple[str, int, int, list[str]]:
        heads, relations, word = self.predicate.sentence.heads, self.predicate.sentence.relations, span[0]
        up, verb = ancestors(heads, word), ancestors(heads, self.at)
        rising, falling = [each for each in up if each not in verb], [each for each in verb if each not in up]
        path = f"{'^'.join(relations[each] for each in rising)} {' '.join(relations[each] for each in falling)}"
        own = [relations[each] for each in self._dependents(self.at) if relations[each] != "punct"]
        subject = any("subj" in relation for relation in own)
        features = [
            f"path.length {len(rising)} {min(len(falling), 6)} {kind}",
            f"path.tag {path} {self.tags[word]}",
            f"path.subject {path} {subject} {place}",
            f"path.copula {path} {'cop' in own}",
            f"frame {' '.join(own)} {path}",
            f"rule {path} {' '.join(sorted({relations[each] for each in self._dependents(word)}))}",
            f"verb.relation {relations[self.at]} {path}",
        ]
        return path, word, word, features

    def lexical(self, span: Span, kind: str, place: str, path: str, head: int, content: int) -> list[str]:
        marker = self._marker(head)
        word = self.words[marker] if marker != head else "-"
        features = super().lexical(span, kind, place, path, head, content)
        return [
            *features,
            f"case {word} {path}",
            f"case.roleset {word} {self.roleset}",
            f"case.head {word} {self.words[head]}",
        ]


def _short(node: Node) -> str:
    return node.label if node.children else node.label[:2]
