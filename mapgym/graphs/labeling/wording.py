"""Where a labeling's variables lie in a sentence. The picture shows the sentence of a problem that says so."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable


class Wording(NamedTuple):
    words: Sequence[str]
    spans: Sequence[tuple[int, int]]  # of the first variables: the first word, and the one after the last
    head: int | None = None  # the word that all the variables are about, such as a predicate
    head_tag: str = ""


@runtime_checkable
class InSentence(Protocol):
    def wording(self) -> Wording: ...
