"""Reading a text file however it was saved."""

import codecs
import os
import re
from pathlib import Path

from mapgym.errors import FileFormatError

LARGEST_FILE = 2**30  # bytes, also once unpacked or expanded
File = str | os.PathLike[str]


def read_bytes(path: File) -> bytes:
    try:
        if Path(path).stat().st_size > LARGEST_FILE:
            raise FileFormatError(f"{path} is larger than the limit of {LARGEST_FILE >> 30} GB.")
        return Path(path).read_bytes()
    except OSError as error:
        raise FileFormatError(f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, path: File) -> str:
    """UTF-8, or UTF-16 with its mark, or else Windows-1252. The mark is dropped."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = "\0"
    for encoding in ("utf-16",) if wide else ("utf-8-sig", "cp1252"):
        try:
            text = data.decode(encoding)
            break
        except UnicodeDecodeError:
            continue
    if "\0" in text or data.startswith(b"%PDF"):
        raise FileFormatError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. If it is compressed, unpack it.")
    if encoding == "cp1252":
        _check_guess(data, text, path)
    if not text.strip():
        raise FileFormatError(f"{path} is empty.")
    if re.match(r"\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+html|html[\s>])", text[:5000], re.IGNORECASE):
        raise FileFormatError(f"{path} is a web page. Save the raw file, not the page that shows it.")
    return text


def _check_guess(data: bytes, text: str, path: File) -> None:
    """Almost any bytes are valid Windows-1252, so a wrong guess would garble the text in silence."""
    if mixed := re.search(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]", data):
        try:
            data.decode()
        except UnicodeDecodeError as error:
            lines = [data.count(b"\n", 0, place) + 1 for place in (mixed.start(), error.start)]
            raise FileFormatError(
                f"{path} mixes UTF-8 (line {lines[0]}) with another encoding (line {lines[1]})."
            ) from None
    if garbled := re.search("[\xc0-\xff]{5,}", text):
        raise FileFormatError(f"{path} is in neither UTF-8 nor Windows-1252 ({garbled[0][:20]!r}). Save it as UTF-8.")


def lines_of(text: str) -> list[str]:
    return re.split("\r\n|\r|\n", text)


def read_text(path: File) -> str:
    """Every line comes back ending in LF."""
    return "\n".join(lines_of(decode(read_bytes(path), path)))


def cells(line: str) -> list[str]:
    """A row's cells. Where there are tabs only they separate, so that a word can hold a space."""
    return [cell.strip(" ") for cell in re.split("\t[\t ]*" if "\t" in line.strip(" \t") else " +", line.strip(" \t"))]
