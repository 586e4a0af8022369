"""Files of plain values and arrays: versioned, checksummed, written atomically, and free of pickle.

A file is a ZIP archive that holds `manifest.json` and one `.npy` member for each array.
"""

import hashlib
import io
import json
import os
import secrets
import stat
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from mapgym.errors import FileFormatError, NewerFormatError

MANIFEST = "manifest.json"
LARGEST = 2**32  # bytes, unpacked
_ARRAY = "$array"


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise if `path` is plainly no place for a file. Call it before slow work whose result goes there."""
    target = Path(os.path.realpath(path))
    try:
        mode = target.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise FileFormatError(f"Cannot write {path}: {error.strerror}.") from None
    else:
        if stat.S_ISDIR(mode):
            raise FileFormatError(f"Cannot write {path}: it is a folder.")
        if not stat.S_ISREG(mode):
            raise FileFormatError(f"Cannot write {path}: it is not a regular file.")
    if not target.parent.is_dir():
        raise FileFormatError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if not os.access(target.parent, os.W_OK):
        raise FileFormatError(f"Cannot write {path}: its folder is read-only.")


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Readers see the old file or the new one, never a part of either."""
    check_writable(path)
    target = Path(path).resolve()
    temporary = target.with_name(f".mapgym-{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        raise FileFormatError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def _flatten(content: Any) -> tuple[str, list[np.ndarray]]:
    arrays: list[np.ndarray] = []

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {_ARRAY: f"{len(arrays) - 1}.npy"}
        if isinstance(value, np.generic):
            return value.item()
        raise TypeError(f"A {type(value).__name__} cannot be stored: use JSON values and NumPy arrays.")

    return json.dumps(content, default=encode), arrays


def digest(content: Any) -> str:
    """A hash of anything that `save` takes."""
    text, arrays = _flatten(content)
    hashed = hashlib.sha256(text.encode())
    for array in arrays:
        hashed.update(f"{array.dtype.str}{array.shape}".encode() + array.tobytes())
    return hashed.hexdigest()[:24]


def save(path: str | os.PathLike[str], kind: str, version: int, content: Any, *, compress: bool = False) -> None:
    text, arrays = _flatten({"format": kind, "version": version, "content": content})
    buffer = io.BytesIO()

    def entry(name: str) -> zipfile.ZipInfo:
        undated = zipfile.ZipInfo(name)  # so that equal content gives equal bytes
        undated.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        return undated

    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(entry(MANIFEST), text)
        for number, array in enumerate(arrays):
            with archive.open(entry(f"{number}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    write_atomically(path, buffer.getvalue())


def load(path: str | os.PathLike[str], kind: str, newest: int) -> Any:
    """The content of a file of this `kind`, whose version is at most `newest`."""
    try:
        with open(path, "rb") as file:
            if file.read(2) != b"PK":
                raise FileFormatError(f"{path} is {'not a ' + kind if file.tell() else 'empty'}.")
            return _read(file, str(path), kind, newest)
    except OSError as error:
        raise FileFormatError(f"Cannot read {path}: {error.strerror}.") from None


def _read(file: io.BufferedReader, path: str, kind: str, newest: int) -> Any:
    damage = (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, ValueError, RuntimeError, MemoryError)
    try:
        with zipfile.ZipFile(file) as archive:
            if MANIFEST not in archive.namelist():
                raise FileFormatError(f"{path} is not a {kind}: the archive has no {MANIFEST}.")
            if sum(member.file_size for member in archive.infolist()) > LARGEST:
                raise FileFormatError(f"{path} unpacks to more than {LARGEST >> 30} GB, which no {kind} does.")

            def decode(value: dict[str, Any]) -> Any:
                if _ARRAY not in value:
                    return value
                return np.lib.format.read_array(io.BytesIO(archive.read(value[_ARRAY])), allow_pickle=False)

            manifest = json.loads(archive.read(MANIFEST), object_hook=decode)
            if not isinstance(manifest, dict) or manifest.get("format") != kind:
                raise FileFormatError(f"{path} is not a {kind}.")
            if manifest["version"] not in range(1, newest + 1):
                raise NewerFormatError(
                    f"{path} is a {kind} of version {manifest['version']!r}, and this mapgym reads up to version "
                    f"{newest}. Upgrade mapgym."
                )
            return manifest["content"]
    except FileFormatError:
        raise
    except damage as error:
        raise FileFormatError(f"{path} is truncated or damaged ({error}).") from None
