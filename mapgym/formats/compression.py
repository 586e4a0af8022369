"""A file's bytes, unpacked if it is compressed. What it is packed with is told by its content, not by its name."""

import io
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from xopen import xopen

from mapgym.errors import FileFormatError
from mapgym.formats.text import LARGEST_FILE, File, read_bytes

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
BLOCK = 2**22  # bytes that are unpacked at a time
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TAR_MARK = slice(257, 263)


class Unpacked(NamedTuple):
    data: bytes
    name: str  # of the file inside, such as "grid.uai" for "grid.uai.gz"


def read_unpacked(path: File) -> Unpacked:
    """A workbook is a ZIP archive too, and comes back as it is."""
    data = read_bytes(path)
    name = Path(path).stem if Path(path).suffix.lower() in SUFFIXES else Path(path).name
    try:
        if data.startswith(_ZIP):
            return _only_member(data, path, name)
        with xopen(io.BytesIO(data), "rb", threads=0) as stream:
            data = _bounded(stream, path)
    except (FileFormatError, MemoryError):
        raise
    except Exception as error:  # each codec has an error of its own
        raise FileFormatError(f"{path} is a truncated or damaged archive ({error}).") from None
    if data[_TAR_MARK] == b"ustar\0" or data[_TAR_MARK.start :].startswith(b"ustar  \0"):
        raise FileFormatError(f"{path} is a tar archive. Unpack it, and name one of its files.")
    return Unpacked(data, name)


def _only_member(data: bytes, path: File, name: str) -> Unpacked:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return Unpacked(data, name)
        members = [member for member in archive.infolist() if _is_document(member)]
        if len(members) != 1:
            raise FileFormatError(f"{path} holds {len(members)} files, not one. Unpack it, and name the file to read.")
        (member,) = members
        if member.flag_bits & 1:
            raise FileFormatError(f"{path} is encrypted. Unpack it first.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile puts no bound on what one read of the other methods unpacks to.
            raise FileFormatError(f"{path} is packed by another method than ZIP's usual one. Unpack it first.")
        if member.file_size > LARGEST_FILE:
            raise _too_large(path)
        with archive.open(member) as stream:
            return Unpacked(_bounded(stream, path), PurePosixPath(member.filename).name)


def _is_document(member: zipfile.ZipInfo) -> bool:
    """Neither a folder nor one of the hidden files that macOS adds."""
    return not member.filename.endswith("/") and not PurePosixPath(member.filename).name.startswith(".")


def _bounded(stream: IO[bytes], path: File) -> bytes:
    unpacked = io.BytesIO()
    while block := stream.read(BLOCK):
        if unpacked.tell() + len(block) > LARGEST_FILE:
            raise _too_large(path)
        unpacked.write(block)
    return unpacked.getvalue()


def _too_large(path: File) -> FileFormatError:
    return FileFormatError(f"{path} unpacks to more than the limit of {LARGEST_FILE >> 30} GB.")
