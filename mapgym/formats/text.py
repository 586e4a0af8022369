"""A file's bytes as text, and text as bytes again."""

import contextlib
import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

import chardet

from mapgym.errors import FileFormatError
from mapgym.progress import say

LARGEST_FILE = 2**30  # bytes, also once unpacked or expanded
File = str | os.PathLike[str]
_BALTIC = ("cp1257", "iso8859-4", "iso8859-13")  # small Western files would often be taken for these
_WEB_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+html|html[\s>])", re.IGNORECASE)
_say_once = functools.cache(say)  # a command may read a file twice


class Decoded(NamedTuple):
    text: str  # without its byte-order mark
    encoding: str  # as Python names it


def read_bytes(path: File) -> bytes:
    try:
        if Path(path).stat().st_size > LARGEST_FILE:
            raise FileFormatError(f"{path} is larger than the limit of {LARGEST_FILE >> 30} GB.")
        return Path(path).read_bytes()
    except OSError as error:
        raise FileFormatError(f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, path: File) -> Decoded:
    """Outside Unicode the encoding is a guess, unless the file declares it, as XML does."""
    encoding = chardet.detect(
        data,
        max_bytes=LARGEST_FILE,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=_BALTIC,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise _not_text(path)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise FileFormatError(f"{path} is truncated or damaged: byte {error.start + 1:,} is not {encoding}.") from None
    _check_content(text, path)
    is_ascii = text.isascii() and len(text) == len(data)  # which chardet reports as Windows-1252
    if not is_ascii and not encoding.startswith("utf"):
        _say_once(_reading_notice(data, encoding, path))
    return Decoded(text, "ascii" if is_ascii else encoding)


def _reading_notice(data: bytes, encoding: str, path: File) -> str:
    """It names the first line that is not UTF-8, since in a UTF-8 file with a stray byte that is the one to mend."""
    line = data.decode("utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
    return (
        f"mapgym: line {line:,} of {path} is not UTF-8, so the whole file is read as {encoding}. If its letters come "
        "out wrong, save it as UTF-8."
    )


def _check_content(text: str, path: File) -> None:
    if "\0" in text:
        raise _not_text(path)
    if not text.strip():
        raise FileFormatError(f"{path} is empty.")
    if _WEB_PAGE.match(text[:5000]):
        raise FileFormatError(f"{path} is a web page. Save the raw file, not the page that shows it.")


def _not_text(path: File) -> FileFormatError:
    return FileFormatError(f"{path} is not text, or has control characters. If it is compressed, unpack it.")


def encode(text: str, encoding: str, otherwise: str = "utf-8") -> bytes:
    """Text from a file of that encoding, written back. That keeps its bytes even if the encoding was guessed wrongly.

    `otherwise` is for UTF-16 and marked UTF-8, which are no guesses, and for text with a character that it lacks.
    """
    if encoding == "utf-8" or not encoding.startswith("utf"):
        with contextlib.suppress(UnicodeEncodeError):
            return text.encode(encoding)
    return text.encode(otherwise, "backslashreplace")


def lines_of(text: str) -> list[str]:
    return re.split("\r\n|\r|\n", text)


def read_text(path: File) -> str:
    """Every line comes back ending in LF."""
    return "\n".join(lines_of(decode(read_bytes(path), path).text))


def cells(line: str) -> list[str]:
    """A row's cells. Where there are tabs only they separate, so that a word can hold a space."""
    return [cell.strip(" ") for cell in re.split("\t[\t ]*" if "\t" in line.strip(" \t") else " +", line.strip(" \t"))]
