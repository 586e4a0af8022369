"""Reading a text file however it was saved."""

import codecs
import os
import re
from pathlib import Path

from mapgym.errors import FileFormatError


def read_text(path: str | os.PathLike[str]) -> str:
    """UTF-8, or UTF-16 with its mark, or else Windows-1252. Every line comes back ending in LF, and without a mark."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise FileFormatError(f"Cannot read {path}: {error.strerror}.") from None
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = "\0"
    for encoding in ("utf-16",) if wide else ("utf-8-sig", "cp1252"):
        try:
            text = data.decode(encoding)
            break
        except UnicodeDecodeError:
            continue
    if "\0" in text:
        raise FileFormatError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. If it is compressed, unpack it.")
    if not text.strip():
        raise FileFormatError(f"{path} is empty.")
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        raise FileFormatError(f"{path} is a web page. Save the raw file, not the page that shows it.")
    return re.sub("\r\n?", "\n", text)


def cells(line: str) -> list[str]:
    """A row's cells. Where there are tabs only they separate, so that a word can hold a space."""
    return [cell.strip(" ") for cell in re.split("\t[\t ]*" if "\t" in line.strip(" \t") else " +", line.strip(" \t"))]
