"""XML from strangers. Entities are expanded within limits, nothing is fetched, and nesting is bounded."""

import re
from collections import Counter
from collections.abc import Callable
from xml.parsers import expat

from mapgym.errors import FileFormatError
from mapgym.formats.text import LARGEST_FILE, File

DEEPEST = 500
LONGEST_ENTITY, GROWTH = 10_000, 50  # characters once expanded; and all of them, over the file's length
_REFERENCE = re.compile(r"&([^\s&;#]+);")


def is_xml(text: str) -> bool:
    return (
        re.match(r"\s*<([?!]|[A-Za-z_][\w.-]*(:[\w.-]+)?(\s|>\s*<[\w.-]+(:[\w.-]+)?[\s/>]))", text[:5000]) is not None
    )


def parse_xml(
    text: str,
    path: File,
    start: Callable[[str, dict[str, str]], None],
    end: Callable[[str], None],
    characters: Callable[[str], None],
) -> None:
    """Names keep their prefixes."""
    parser, entities, depth = expat.ParserCreate("utf-8"), dict[str, str](), 0
    parser.buffer_text = True
    skipped = text[: len(text) - len(text.lstrip())].count("\n")

    def declare(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or is_parameter:
            raise FileFormatError(
                f"{path} declares the external or parameter entity {name!r}, which mapgym never reads."
            )
        entities.setdefault(name, value)

    def check_entities() -> None:
        lengths: dict[str, int] = {}

        def length(name: str, level: int) -> int:
            if name not in lengths:
                value = entities.get(name, "&")
                inner = (length(each, level + 1) for each in _REFERENCE.findall(value))
                lengths[name] = len(value) + sum(inner) if level < 20 else LONGEST_ENTITY + 1
            if lengths[name] > LONGEST_ENTITY:
                raise FileFormatError(
                    f"{path}: the entity {name!r} expands past the limit of {LONGEST_ENTITY:,} characters."
                )
            return lengths[name]

        total = sum(count * length(name, 0) for name, count in Counter(_REFERENCE.findall(text)).items())
        if total > min(GROWTH * len(text) + 10**6, LARGEST_FILE):
            raise FileFormatError(f"{path}: its entities expand past the limit of {GROWTH} times its size.")

    def no_defaults(element: str, attribute: str, kind: str, default: str | None, required: bool) -> None:
        if default is not None:
            raise FileFormatError(
                f"{path} gives the attribute {attribute!r} a default in its DTD, which mapgym refuses."
            )

    def opened(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > DEEPEST:
            raise FileFormatError(
                f"{path}:{parser.CurrentLineNumber}: elements nest deeper than the limit of {DEEPEST}."
            )
        start(name, attributes)

    def closed(name: str) -> None:
        nonlocal depth
        depth -= 1
        end(name)

    parser.EntityDeclHandler, parser.EndDoctypeDeclHandler, parser.AttlistDeclHandler = (
        declare,
        check_entities,
        no_defaults,
    )
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = opened, closed, characters
    try:
        parser.Parse(text.lstrip().encode(errors="replace"), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise FileFormatError(f"{path}:{error.lineno + skipped}: this XML is truncated or damaged ({cause}).") from None
