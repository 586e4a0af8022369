"""Where mapgym keeps what it can rebuild."""

import functools
import hashlib
import os
import tempfile
import warnings
from pathlib import Path

import platformdirs


def cache_folder(*parts: str) -> Path | None:
    """A writable folder below `MAPGYM_CACHE`, or None, with a warning, where there can be none."""
    root = Path(os.environ.get("MAPGYM_CACHE") or platformdirs.user_cache_dir("mapgym")).expanduser().absolute()
    return _writable(root, parts)


def is_writable(folder: Path) -> bool:
    """Whether files can be made in the folder, which is created if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return bool(folder.stat().st_mode & 0o222)  # root can write anywhere, but should not where nobody else may


@functools.cache
def _writable(root: Path, parts: tuple[str, ...]) -> Path | None:
    folder = root.joinpath(*parts)
    if not is_writable(folder):
        warnings.warn(
            f"mapgym cannot write to its cache {root}, so every process starts slowly. "
            "Set MAPGYM_CACHE to a writable folder.",
            stacklevel=1,
        )
        return None
    return folder


@functools.cache
def source_digest(*packages: str) -> str:
    """A hash of the source of the named subpackages or files. Caches are filed under it, so they never go stale."""
    digest = hashlib.sha256()
    for package in packages:
        for path in [root] if (root := Path(__file__).parent / package).is_file() else sorted(root.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
