"""A cell as words and numbers. Case, accents and punctuation are dropped, but decimal points and signs are not."""

import re
import unicodedata

from mapgym.apps.dedupe.records import LONGEST_CELL
from mapgym.apps.dedupe.rewriting import UNSPACED

_TOKEN = re.compile(
    r"""
    (?<![^\s($€£¥])-(?=[$€£¥]?\.?\d)  # a minus before a number
    | (?:(?<![\w.])\.(?=\d))? [^\W_]+ (?:(?:[/-]|\.(?=\d)|(?<=\d)[,:](?=\d))[^\W_]+)*  # a word, a number or a code
    | (?<=\w)(?:\+\+?|\#)(?!\w)  # S21+, C++, C#
    | (?<=\d)-$ | (?<=\b[a-z])-$ | (?<=\bab)-$  # the amount 29.00-, the grade or blood group A-
    | [<>≤≥$€£¥]
    """,
    re.VERBOSE,
)
_SIGNS = frozenset({"-", "+", "++", "#", "<", ">", "≤", "≥"})
_MAY_BE_SIGNED = re.compile(r"[<>≤≥$€£¥+#\u2212]|[.,]\d|(?<![^\s($€£¥])-|-$")
_IN_BRACKETS = re.compile(r"\(([$€£¥]?[\d,]+\.\d\d)\)")  # a negative amount
_IN_GROUPS = re.compile(r"\+?(?:\(?\d+\)?[ ./-]*){3,}+|\(?\d{3,}\)?[ -]+\d{4,}")  # a telephone number, or a date
_LONG_WORD = re.compile(r"(?<![^/-])[^\W\d]{4,}(?![^/-])")  # between hyphens or slashes
_VERSION = re.compile(r"v?\d{1,3}(\.\d{1,3}){2,3}")  # or a network address
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DECIMAL = re.compile(r"(\d*)(?:[.,](\d+))?([a-z]*)")  # perhaps with a unit
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_DIGIT = re.compile(r"\d")
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
_SAME_AS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"} | _CURRENCIES
_COUNTING_WORD = re.compile("[js]r|x+[sl]")  # a generation or a size
SHORT = 5  # characters. In a number that has no more, the punctuation counts: 1/2 is not 12.
FEWEST_GROUPED = 7  # digits


def tokens(cell: str) -> tuple[str, ...]:
    cell = cell[:LONGEST_CELL].casefold()
    if not cell.isascii():
        cell = _without_marks(cell)
    if cell.replace(" ", "").isalpha():
        return tuple([_SAME_AS.get(word, word) for word in cell.split()])
    if negative := _IN_BRACKETS.fullmatch(cell):
        cell = f"-{negative[1]}"
    elif (
        _IN_GROUPS.fullmatch(cell)
        and not _VERSION.fullmatch(cell)
        and len(digits := "".join(_DIGIT.findall(cell))) >= FEWEST_GROUPED
    ):
        return (digits.lstrip("0") or "0",)
    found = []
    for token in _TOKEN.findall(cell):
        if token.isalpha() or token in _SIGNS or token in _CURRENCIES:
            found.append(_SAME_AS.get(token, token))
        elif _DIGIT.search(token) and not _LONG_WORD.search(token):
            found.append(_number(token))
        else:  # words with hyphens, and not one code
            found += [part if part.isalpha() else _number(part) for part in re.split("[/-]", token)]
    return tuple(found)


def signs_and_decimals(cell: str) -> list[str]:
    """The tokens in which punctuation or a symbol has a meaning."""
    if not _MAY_BE_SIGNED.search(cell):
        return []
    return [token for token in tokens(cell) if token in _SIGNS or "." in token or token in _CURRENCIES.values()]


def is_number(token: str) -> bool:
    """Codes and signs count as numbers: one other character makes them another value."""
    return not token.isalpha() or (len(token) < 5 and _COUNTING_WORD.fullmatch(token) is not None)


def _without_marks(cell: str) -> str:
    """Latin accents go. The vowel signs of other scripts are no letters to Python, so each is replaced by one."""
    cell = UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", cell)).replace("\u2212", "-")
    cell = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", cell))
    return "".join(chr(0x20000 + ord(c) % 0xA000) if unicodedata.category(c)[0] == "M" else c for c in cell)


def _number(token: str) -> str:
    """007 is 7, 1,200.50 is 1200.5, 21st is 21, and CB-192 is CB192."""
    if _VERSION.fullmatch(token):
        return token.lstrip("v")
    if _THOUSANDS.fullmatch(token):
        token = token.replace(",", "")
    if ordinal := _ORDINAL.fullmatch(token):
        token = ordinal[1]
    if not token.isalpha() and (decimal := _DECIMAL.fullmatch(token)):
        whole, fraction, unit = decimal.groups("")
        fraction = fraction.rstrip("0")
        return (whole.lstrip("0") or "0") + (f".{fraction}" if fraction else "") + unit
    dropped = r"(?<!\d)[.,:/-]|[.,:/-](?!\d)" if len(token) <= SHORT else "[.,:/-]"
    return re.sub(dropped, "", token).lstrip("0") or "0"
