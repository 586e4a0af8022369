"""Reading a text file however it was saved."""

import math
import os
import re
from pathlib import Path

import charset_normalizer

from mapgym.errors import FileFormatError

LARGEST_FILE = 2**30  # bytes, also once unpacked or expanded
File = str | os.PathLike[str]
_WEB_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+html|html[\s>])", re.IGNORECASE)
# An accented Latin one, or a Cyrillic one; or two in a row of any other script
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|([\xc6-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){2}")
_GARBLED = re.compile(
    "[\xc0-\xff]{5,}|^\xff\xfe|^\xfe\xff"
)  # in Windows-1252: other alphabets, and the marks of UTF-16


def read_bytes(path: File) -> bytes:
    try:
        if Path(path).stat().st_size > LARGEST_FILE:
            raise FileFormatError(f"{path} is larger than the limit of {LARGEST_FILE >> 30} GB.")
        return Path(path).read_bytes()
    except OSError as error:
        raise FileFormatError(f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, path: File, declared: str | None = None) -> str:
    """UTF-8, or UTF-16 with its mark, or the `declared` encoding, or Windows-1252. The mark is dropped."""
    # A short file says too little for a guess, and symbols are no sign of a wrong one. So the library is told not to
    # judge how plausible a text is. Of the encodings that fit, the first in this list counts.
    encodings = ["utf_8", "utf_16", declared or "cp1252", "cp1252"]
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=encodings, threshold=math.inf, language_threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: encodings.index(match.encoding), default=None)
    if match is None and b"\0" not in data and not data.startswith(b"%PDF"):
        raise FileFormatError(f"{path} is not text in UTF-8 (see line {_first_bad_line(data)}), nor in Windows-1252.")
    if match is None or "\0" in str(match) or data.startswith(b"%PDF"):
        raise FileFormatError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. If it is compressed, unpack it.")
    text = str(match)
    if match.encoding == "cp1252" and declared not in match.could_be_from_charset:
        _refuse_garbled(data, text, path)
    if not text.strip():
        raise FileFormatError(f"{path} is empty.")
    if _WEB_PAGE.match(text[:5000]):
        raise FileFormatError(f"{path} is a web page. Save the raw file, not the page that shows it.")
    return text


def _first_bad_line(data: bytes) -> int:
    """The first that is not UTF-8."""
    return data.decode(errors="replace").partition("\N{REPLACEMENT CHARACTER}")[0].count("\n") + 1


def _refuse_garbled(data: bytes, text: str, path: File) -> None:
    """Almost any bytes are valid Windows-1252, so a file in another encoding would be garbled in silence."""
    if letter := _UTF8_LETTER.search(data):
        utf8_line = data.count(b"\n", 0, letter.start()) + 1
        other_line = _first_bad_line(data)
        raise FileFormatError(f"{path} mixes UTF-8 (line {utf8_line}) with another encoding (line {other_line}).")
    if garbled := _GARBLED.search(text):
        raise FileFormatError(f"{path} is in neither UTF-8 nor Windows-1252 ({garbled[0][:20]!r}). Save it as UTF-8.")


def lines_of(text: str) -> list[str]:
    return re.split("\r\n|\r|\n", text)


def read_text(path: File) -> str:
    """Every line comes back ending in LF."""
    return "\n".join(lines_of(decode(read_bytes(path), path)))


def cells(line: str) -> list[str]:
    """A row's cells. Where there are tabs only they separate, so that a word can hold a space."""
    return [cell.strip(" ") for cell in re.split("\t[\t ]*" if "\t" in line.strip(" \t") else " +", line.strip(" \t"))]
