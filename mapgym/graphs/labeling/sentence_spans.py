"""Where a labeling's variables lie in a sentence. The picture shows the sentence of a problem that says so."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

Span = tuple[int, int]  # its first word, and the one after its last


class SentenceSpans(NamedTuple):
    words: Sequence[str]
    spans: Sequence[Span]  # of the first variables
    head: int | None = None  # the word that all the variables are about, such as a predicate
    head_tag: str = ""


@runtime_checkable
class InSentence(Protocol):
    def sentence_spans(self) -> SentenceSpans: ...
