"""Where mapgym keeps what it can rebuild."""

import functools
import hashlib
import os
import secrets
import warnings
from pathlib import Path

import platformdirs

ANY_WRITE_PERMISSION = 0o222
AUDIT_FILE = "MAPGYM_AUDIT_FILE"  # the environment variable that names where a job's child processes report


def cache_folder(*parts: str) -> Path | None:
    """A writable folder below `MAPGYM_CACHE`, or None, with a warning, where there can be none."""
    root = Path(os.environ.get("MAPGYM_CACHE") or platformdirs.user_cache_dir("mapgym")).expanduser().absolute()
    return _writable(root, parts)


def why_unwritable(folder: Path) -> str | None:
    """None if files can be made in the folder, which is created if need be."""
    # One attempt, and not `tempfile`: on Windows that takes a refusal for a clash of names, and keeps trying others.
    probe = folder / f".mapgym-{secrets.token_hex(8)}.tmp"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not folder.stat().st_mode & ANY_WRITE_PERMISSION:  # root can write there, but should not
            return "it is read-only"
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        return error.strerror or str(error)
    return None


@functools.cache
def _writable(root: Path, parts: tuple[str, ...]) -> Path | None:
    folder = root.joinpath(*parts)
    if (reason := why_unwritable(folder)) is not None:
        warnings.warn(
            f"mapgym cannot write to its cache {root} ({reason}), so every process starts slowly. "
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
        root = Path(__file__).parent / package
        sources = [root] if root.is_file() else sorted(root.rglob("*.py"))
        for path in sources:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
