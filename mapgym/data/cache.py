"""A disk cache for whatever is slow to build. Entries are filed under their inputs and the code that builds them."""

import contextlib
from collections.abc import Callable
from typing import Any

from mapgym import storage
from mapgym.errors import FileFormatError
from mapgym.paths import cache_folder, source_digest

_KIND = "mapgym cache entry"
_CODE = ("compiled", "graphs", "learning", "formats", "tasks")


def cached(name: str, inputs: Any, build: Callable[[], Any], code: tuple[str, ...] = _CODE) -> Any:
    """What `build` returns, which must be plain values and arrays. A damaged entry is built again."""
    folder = cache_folder("built", source_digest(*code))
    if folder is None:
        return build()
    path = folder / f"{name}-{storage.digest(inputs)}.zip"
    with contextlib.suppress(FileFormatError):
        return storage.load(path, _KIND, 1)
    from filelock import FileLock

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, FileFormatError):  # another process may be building it: wait for that
            stack.enter_context(FileLock(path.with_suffix(".lock")))
            return storage.load(path, _KIND, 1)
        content = build()
        with contextlib.suppress(FileFormatError):  # a full disk costs only time
            storage.save(path, _KIND, 1, content)
    return content
