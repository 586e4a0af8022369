"""Telling whether a user's object is the same as in an earlier run: its state, and all of the user's code behind it."""

import hashlib
import re
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import NamedTuple

from mapgym.leaderboard.running import loaded_modules
from mapgym.leaderboard.running.pickling import RecordingPickler, is_importable
from mapgym.leaderboard.running.sources import imported_by, reached_from, source_of, top_package

_CLASS_ID = re.compile(rb"\x8c [0-9a-f]{32}")  # cloudpickle draws one for each class that it sends whole


class Fingerprint(NamedTuple):
    """A new process imports modules from their files. This one may have loaded them before they were edited."""

    as_imported: str  # of the object in a new process
    as_loaded: str  # in this one. The two are equal unless such an edit was made
    code: str  # as loaded, and without the object's state. Empty if none of the code is the user's
    sources: Mapping[str, str]  # by path, the digests of the user's modules


def fingerprint_of(value: object) -> Fingerprint | None:
    """None if it cannot be pickled."""
    try:
        pickler = RecordingPickler(value)
    except Exception:  # a user's object can raise anything as it is pickled
        return None
    defining = [name for name in pickler.defining_modules if top_package(name) not in sys.stdlib_module_names]
    reached = reached_from(_leaned_on(pickler), _extensions(pickler))
    sources = [*map(source_of, defining), *(reached[name] for name in sorted(reached) if name not in defining)]
    imported = [_CLASS_ID.sub(b"", pickler.written.getvalue()), *(source.content for source in sources if source)]

    edits = _pickled(loaded_modules.differences(reached))
    is_sent_as_loaded = not all(is_importable(name) for name in defining if name in reached)
    in_script = [each.__code__ for each in _functions(pickler) if each.__module__ == "__main__"]
    code = [*(reached[name].content for name in sorted(reached)), *_pickled(in_script), *edits]
    return Fingerprint(
        as_imported=_digest(imported + edits if is_sent_as_loaded else imported),
        as_loaded=_digest(imported + edits),
        code=_digest(code) if code else "",
        sources={source.path: source.digest for source in reached.values()},
    )


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:24]


def _pickled(values: list) -> list[bytes]:
    return [RecordingPickler(value).written.getvalue() for value in values]


def _functions(pickler: RecordingPickler) -> list[FunctionType]:
    return [definition for definition in pickler.definitions if isinstance(definition, FunctionType)]


def _lineages(pickler: RecordingPickler) -> list[list[str]]:
    """For each class, the modules that define it and its bases."""
    classes = [definition for definition in pickler.definitions if isinstance(definition, type)]
    return [[base.__module__ or "" for base in each.__mro__] for each in classes]


def _leaned_on(pickler: RecordingPickler) -> Iterator[str]:
    """A function of a script or a notebook has no module to be searched, so its own imports count."""
    yield from pickler.defining_modules
    yield from pickler.modules
    for lineage in _lineages(pickler):
        yield from lineage
    for function in _functions(pickler):
        if function.__module__ == "__main__":
            yield from imported_by(function.__code__, function.__globals__.get("__package__") or "")


def _extensions(pickler: RecordingPickler) -> set[str]:
    """The packages that subclass something of mapgym's, such as one that offers an agent by an entry point."""
    packages = set()
    for lineage in _lineages(pickler):
        tops = list(map(top_package, lineage))
        if "mapgym" in tops:
            packages.update(tops[: tops.index("mapgym")])
    return packages
