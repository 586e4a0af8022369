"""Which columns a file of semantic roles has. That is told from its content."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.text import File

TokenRows = Sequence[Sequence[str]]  # of one sentence
BLANKS = ("-", "_", "")
FLAG = "Y"  # marks a predicate, in the layouts that have a column for that
SAMPLE = 200  # sentences
_ROLE = r"([RC]-)?(ARG|A)(\d|M-[A-Z]+)|V"
_ROLESET = r".+\.\w{1,2}"


class ConllLayout(NamedTuple):
    """The index of each column that there is. The role columns lie between the `fixed` and the `trailing` ones."""

    name: str
    fixed: int
    word: int
    target: int  # a lemma, or a roleset such as "say.01"
    tag: int | None = None
    parse: int | None = None
    chunks: int | None = None
    clauses: int | None = None
    sense: int | None = None
    trailing: int = 0
    # With dependencies, where roles sit on head words
    head: int | None = None
    relation: int | None = None
    other_tag: int | None = None  # for the words that have no `tag`
    lemma: int | None = None
    flag: int | None = None
    # In place of role columns, a predicate's own row may list its arguments' heads, and their spans.
    listed_heads: int | None = None
    listed_spans: int | None = None


CONLL2012 = ConllLayout("CoNLL-2012", fixed=11, word=3, target=6, tag=4, parse=5, sense=7, trailing=1)
SKELETON = ConllLayout("PropBank", fixed=8, word=3, target=7, tag=4, parse=5)
CONLLU = ConllLayout("CoNLL-U", fixed=11, word=1, target=10, tag=4, other_tag=3, lemma=2, head=6, relation=7)
FLAGGED_CONLLU = CONLLU._replace(name="CoNLL-U with a flag column", fixed=10, flag=8, target=9)
CONLL2008 = ConllLayout("CoNLL-2008", fixed=11, word=5, target=10, tag=7, other_tag=4, lemma=6, head=8, relation=9)
CONLL2009 = ConllLayout(
    "CoNLL-2009", fixed=14, word=1, target=13, tag=4, other_tag=5, lemma=2, head=8, relation=10, flag=12
)
PREDICTED_2009 = CONLL2009._replace(name="CoNLL-2009 with predicted heads", lemma=3, head=9, relation=11)


def _mostly(column: Sequence[str], pattern: str) -> bool:
    return sum(re.fullmatch(pattern, cell) is not None for cell in column) > 0.6 * len(column)


def _column(sentences: Sequence[TokenRows], index: int) -> list[str]:
    return [row[index] if -len(row) <= index < len(row) else "" for rows in sentences for row in rows]


def layout_of(sentences: Sequence[TokenRows], first_line: str, path: File) -> ConllLayout | None:
    """None if it is none that is known."""
    if declared := re.fullmatch(r"#\s*global\.columns\s*=(.*)", first_line):
        names = declared[1].upper().split()
        if "UP:ARGHEADS" in names:
            return _listed_layout(names, path)
    sample = sentences[:SAMPLE]
    if _mostly(_column(sample, 0), r"\d+([-.]\d+)?") and (layout := _dependency_layout(sentences, path)):
        return layout
    if all(_mostly(_column(sample, index), pattern) for index, pattern in ((1, r"\d+"), (2, r"\d+"), (7, ".+"))):
        has_coreference = _mostly(_column(sample, 11), ".+") and not _mostly(_column(sample, -1), r".*\*.*")
        return CONLL2012 if has_coreference else SKELETON
    return _bracket_layout(sample)


def _listed_layout(names: list[str], path: File) -> ConllLayout:
    index = {name.replace("UP:PREDS", "UP:PRED"): place for place, name in enumerate(names)}
    if missing := [name for name in ("FORM", "HEAD", "DEPREL", "UP:PRED") if name not in index]:
        raise FileFormatError(
            f"{path} is a Universal Proposition Bank without the columns {', '.join(missing)}. "
            "Merge it with its Universal Dependencies treebank first."
        )
    return ConllLayout(
        "CoNLL-U Plus with UP:ARGHEADS",
        fixed=len(names),
        word=index["FORM"],
        target=index["UP:PRED"],
        tag=index.get("XPOS"),
        other_tag=index.get("UPOS"),
        lemma=index.get("LEMMA"),
        head=index["HEAD"],
        relation=index["DEPREL"],
        listed_heads=index["UP:ARGHEADS"],
        listed_spans=index.get("UP:ARGSPANS"),
    )


def _dependency_layout(sentences: Sequence[TokenRows], path: File) -> ConllLayout | None:
    """The layouts differ in which columns hold the heads, and then in how they mark a predicate."""
    words = [[row for row in rows if row[0].isdecimal()] for rows in sentences]
    sample = words[:SAMPLE]

    def holds(index: int, pattern: str) -> bool:
        return _mostly(_column(sample, index), pattern)

    def marks(index: int) -> list[str]:
        return [cell for cell in _column(words, index) if cell not in BLANKS]

    has_flags_in_13 = holds(12, ".+") and set(marks(12)) <= {FLAG}
    if holds(6, r"\d+") and holds(8, ".+"):
        is_flagged = set(marks(8)) == {FLAG} or (not marks(8) and _mostly(marks(9), _ROLESET))
        layout = FLAGGED_CONLLU if is_flagged else CONLLU
    elif holds(8, r"\d+") and holds(9, r"\d+|_") and has_flags_in_13:
        layout = CONLL2009
    elif holds(9, r"\d+") and has_flags_in_13:
        layout = PREDICTED_2009
    elif holds(8, r"\d+") and holds(9, r"\D.*"):
        layout = CONLL2008
    elif holds(6, "_") and holds(9, ".+"):
        layout = CONLLU  # without its parse, which the reader will say
    else:
        return None
    if _mostly(marks(layout.target), f"{_ROLE}|{FLAG}|.*[=:]\\d.*"):
        raise FileFormatError(
            f"{path} has its heads where {layout.name} does, but column {layout.target + 1} holds "
            f"{marks(layout.target)[0]!r:.40}, where that layout has a predicate's roleset, such as sell.01."
        )
    return layout


def _bracket_layout(sample: Sequence[TokenRows]) -> ConllLayout | None:
    def fixed(rows: TokenRows) -> int:
        columns = list(zip(*rows, strict=False))
        return max((k + 1 for k, each in enumerate(columns) if not _mostly(each, r".*\*.*")), default=0)

    count = Counter(map(fixed, sample)).most_common(1)[0][0]
    if count < 2 or not any(cell in BLANKS[:2] for cell in _column(sample, count - 1)):
        return None
    found: dict[str, int] = {}
    for index in range(1, count - 1):
        found.setdefault(_content(_column(sample, index)), index)
    found.pop("other", None)
    rows = [row for sentence in sample for row in sentence]
    name = "CoNLL-2004" if re.search(r"\*\)*[A-Z][\w-]*\)", " ".join(map(" ".join, rows))) else "CoNLL-2005"
    return ConllLayout(name if found or count < len(max(rows, key=len)) else "props", count, 0, count - 1, **found)


def _content(column: Sequence[str]) -> str:
    text = " ".join(column)
    if _mostly(column, r".*\*.*"):
        labels = set(re.findall(r"\(([^(*]+)", text))
        phrases = bool(labels & {"NP", "VP"})
        if phrases and (labels & {"S", "S1", "TOP", "ROOT"} or re.search(r"\(\w+\(", text)):
            return "parse"
        return "chunks" if phrases else "clauses" if labels == {"S"} else "other"
    if _mostly(column, "O|[BI]-.+"):
        return "chunks" if re.search(r"\bB-[NV]P\b", text) else "other"
    return "sense" if _mostly(column, r"[-_]|\d+|XX") else "tag"
