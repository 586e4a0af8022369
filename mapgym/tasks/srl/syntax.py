"""Phrase-structure and dependency trees, and the argument candidates in them."""

import re
from collections.abc import Iterator, Sequence

from mapgym.errors import UsageError

LONGEST_RUN = 6
_PUNCTUATION = frozenset({".", ",", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP", "CC"})
# The tags, by prefix and in order of preference, of a phrase's head child. Nominal phrases look from the right.
_HEADS = {
    "NP": ("NN", "NML", "PRP", "NP", "CD", "JJ", "QP"),
    "VP": ("VP", "VB", "MD", "TO"),
    "PP": ("IN", "TO", "VB", "RP", "PP"),
    "SBAR": ("WH", "IN", "S"),
    "ADJP": ("JJ", "VB", "ADJP"),
    "ADVP": ("RB", "ADVP", "JJ"),
}
_CLAUSE_HEADS = ("VP", "S", "VB", "ADJP", "NP")


class Node:
    def __init__(self, label: str, start: int, parent: "Node | None") -> None:
        self.label, self.start, self.end, self.parent = label, start, start + 1, parent
        self.children: list[Node] = []
        self.head = start  # the head word
        if parent is not None:
            parent.children.append(self)

    def lineage(self) -> list["Node"]:
        nodes = [self]
        while nodes[-1].parent is not None:
            nodes.append(nodes[-1].parent)
        return nodes

    def sibling(self, offset: int) -> str:
        family = self.parent.children if self.parent else [self]
        place = family.index(self) + offset
        return family[place].label if 0 <= place < len(family) else "-"

    def find_head(self) -> None:
        children = self.children
        for prefix in _HEADS.get(self.label, _HEADS["NP"] if self.label == "NML" else _CLAUSE_HEADS):
            for child in children[::-1] if self.label in ("NP", "NML") and prefix != "NP" else children:
                if child.label.startswith(prefix):
                    self.head = child.head
                    return
        self.head = children[-1].head


class ParseTree:
    """Built from CoNLL's bracket cells. Without any, all the words hang from the root."""

    def __init__(self, tags: Sequence[str], parse: Sequence[str]) -> None:
        self.root = current = Node("ROOT", 0, None)
        self.root.end = len(tags)
        self.leaves: list[Node] = []
        self.by_span: dict[tuple[int, int], Node] = {}  # the highest node of each
        for word, (tag, cell) in enumerate(zip(tags, parse or "*" * len(tags), strict=True)):
            opening, _, closing = cell.partition("*")
            for label in opening.split("(")[1:]:
                current = Node(re.split("[-=]", label)[0] or label, word, current)
            self.leaves.append(Node(tag, word, current))
            self.by_span[word, word + 1] = self.leaves[-1]
            for _ in range(closing.count(")")):
                if current.parent is None:
                    raise UsageError(f"The parse closes a bracket at word {word + 1} that it never opened.")
                current.end = word + 1
                current.find_head()
                self.by_span[current.start, current.end], current = current, current.parent
        if current is not self.root:
            raise UsageError(f"The parse never closes its {current.label} bracket at word {current.start + 1}.")

    def pruned(self, position: int, *, runs: bool = False) -> Iterator[tuple[int, int]]:
        """Xue and Palmer's candidates: the sisters of the predicate and of its ancestors, and the children of a PP.

        A shallow parse leaves phrases unattached, so with `runs` some sisters in a row are a candidate too.
        """
        for node in self.leaves[position].lineage()[:-1]:
            family = node.parent.children if node.parent else []
            for place, sister in enumerate(family):
                if sister is node or sister.label in _PUNCTUATION - {"CC"}:
                    continue
                yield sister.start, sister.end
                if sister.label in ("PP", "WHPP"):
                    yield from ((child.start, child.end) for child in sister.children)
                for last in family[place + 1 : place + LONGEST_RUN] if runs else ():
                    if last is node:
                        break
                    if last.label not in _PUNCTUATION and last.label != "PP":
                        yield sister.start, last.end


def ancestors(heads: Sequence[int], word: int) -> list[int]:
    """The word, its head, and so on up to the root."""
    chain = [word]
    while heads[chain[-1]] and len(chain) <= len(heads):
        chain.append(heads[chain[-1]] - 1)
    return chain


def head_words(heads: Sequence[int], relations: Sequence[str], position: int) -> Iterator[tuple[int, int]]:
    """The predicate's ancestors, and the dependents of it and of them."""
    chain = set(ancestors(heads, position))
    for word, head in enumerate(heads):
        if word != position and (word in chain or (head - 1 in chain and relations[word] != "punct")):
            yield word, word + 1
