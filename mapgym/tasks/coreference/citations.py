"""Citations, and the problem of grouping those of one paper."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from mapgym import storage
from mapgym.errors import UsageError
from mapgym.tasks.task import Problem


class Citation(NamedTuple):
    """A field that the citation does not give is empty."""

    authors: str = ""
    title: str = ""
    venue: str = ""
    year: str = ""
    volume: str = ""
    pages: str = ""

    def __str__(self) -> str:
        return ". ".join(field.rstrip(".") for field in self if field)


class Bibliography(Problem):
    """The items are the citations, in order."""

    def __init__(self, citations: Iterable[Citation], name: str = "citations") -> None:
        self.citations, self.name = tuple(citations), name
        for citation in self.citations:
            if not isinstance(citation, Citation) or not all(isinstance(field, str) for field in citation):
                raise UsageError(f"A bibliography is made of Citation objects whose fields are text, not {citation!r}.")

    @property
    def size(self) -> int:
        return len(self.citations)

    @functools.cached_property
    def digest(self) -> str:
        return storage.digest([self.name, self.citations])
