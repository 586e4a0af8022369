"""Semantic roles in columns: CoNLL-2004, 2005, 2008, 2009 and 2012, PropBank's skeletons, and CoNLL-U with roles.

A layout has some fixed columns, one of which marks the predicates, and then a column of
roles for each predicate. Those may be missing, as in a file that is still to be labelled.
"""

import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from mapgym.errors import FileFormatError
from mapgym.formats.conll import argument_lists
from mapgym.formats.conll.argument_lists import LabelledSpan
from mapgym.formats.conll.brackets import RowError, read_brackets, write_brackets
from mapgym.formats.conll.layouts import BLANKS, CONLL2012, FLAG, ConllLayout, layout_of
from mapgym.formats.text import cells, read_text

NEEDED = (
    "Raw text cannot be labelled. The file needs one word per row, a column that marks the predicates, and either "
    "their arguments' spans or a parse: CoNLL-2004, 2005, 2008, 2009 or 2012 columns, or CoNLL-U with roles."
)
_ROLES_IN_MISC = re.compile(r"(?i)(^|\|)(\w*(roleset|frame|pred|arg|srl|propbank|pb)\w*)=")


@dataclass
class Block:
    """One sentence. `roles` has a list for each predicate, or is None where the role columns are missing."""

    lines: list[int]  # counted from 0
    rows: list[list[str]]
    others: list[int] = field(default_factory=list)  # CoNLL-U's lines of empty nodes and multi-word tokens
    predicates: list[tuple[int, str, str]] = field(default_factory=list)  # position, lemma, and roleset or ""
    roles: list[list[LabelledSpan]] | None = None
    parse: Sequence[str] = ()
    heads: Sequence[int] = ()

    def column(self, index: int | None) -> list[str]:
        return ["-" if index is None else row[index] for row in self.rows]


@dataclass
class ConllFile:
    layout: ConllLayout
    lines: list[str]
    blocks: list[Block]

    def written(self, roles: Sequence[Sequence[Sequence[LabelledSpan]]]) -> str:
        """The file with these role columns, by sentence and predicate. Every other cell and line is as it was."""
        lines = list(self.lines)
        for block, labelled in zip(self.blocks, roles, strict=True):
            if not block.predicates:
                continue
            rows = self._rows(block, labelled)
            tabs, widths = (
                "\t" in lines[block.lines[0]].strip(),
                [max(map(len, each)) for each in zip(*rows, strict=True)],
            )
            for number, row in zip(block.lines, rows, strict=True):
                lines[number] = "\t".join(row) if tabs else "  ".join(map(str.ljust, row, widths)).rstrip(" ")
            for number in block.others:
                lines[number] = ("\t" if tabs else "  ").join(
                    (cells(lines[number]) + ["_"] * len(widths))[: len(widths)]
                )
        return "\n".join(lines).rstrip("\n") + "\n\n"

    def _rows(self, block: Block, labelled: Sequence[Sequence[LabelledSpan]]) -> list[list[str]]:
        layout = self.layout
        if layout.listed_heads is None:
            columns = [self._role_column(each, len(block.rows)) for each in labelled]
            return [
                [*row[: layout.fixed], *new, *row[len(row) - layout.trailing :]]
                for row, *new in zip(block.rows, *columns, strict=True)
            ]
        rows = [list(row) for row in block.rows]
        for (position, _, _), roles in zip(block.predicates, labelled, strict=True):
            row = rows[position]
            if layout.listed_spans is not None:
                known = argument_lists.spans_by_head(row[layout.listed_heads], row[layout.listed_spans])
                row[layout.listed_spans] = argument_lists.write_spans(roles, known, block.heads, position)
            row[layout.listed_heads] = argument_lists.write_heads(roles)
        return rows

    def _role_column(self, roles: Sequence[LabelledSpan], length: int) -> list[str]:
        if self.layout.head is None:
            return write_brackets(roles, length, named_ends=self.layout.name == "CoNLL-2004")
        labels = {start: label for start, _, label in roles}
        return [labels.get(word, "_") for word in range(length)]


def read_conll(path: str | os.PathLike[str]) -> ConllFile:
    lines = read_text(path).split("\n")
    # Where rows begin with the word's number, none begins with #.
    firsts = [row[0] for row in map(cells, lines[:1000]) if row[0] and not row[0].startswith("#")]
    words_come_first = 2 * sum(first[0].isdigit() for first in firsts) <= len(firsts)
    blocks = []
    for filled, group in itertools.groupby(enumerate(map(cells, lines)), key=lambda each: each[1] != [""]):
        rows = [(number, row) for number, row in group if not _is_comment(lines[number], row, words_come_first)]
        if filled and rows:
            blocks.append(Block([number for number, _ in rows], [row for _, row in rows]))
    if not blocks or (layout := layout_of([block.rows for block in blocks], lines[0], path)) is None:
        raise FileFormatError(f"{path} is not in a column format that mapgym reads. {NEEDED}")
    for block in blocks:
        try:
            _read_block(block, layout)
        except RowError as error:
            raise FileFormatError(f"{path}:{block.lines[error.row] + 1}: {error}.") from None
    if not any(block.predicates for block in blocks) and (layout.head is not None or layout.name == "props"):
        if any(_ROLES_IN_MISC.search(cell) for block in blocks for row in block.rows for cell in row[9:10]):
            raise FileFormatError(
                f"{path} has its predicates and roles in the MISC column, where they are not read. Give each "
                "predicate's roleset in column 11, and after that a column of roles for each predicate."
            )
        raise FileFormatError(f"{path} marks no predicate. {NEEDED}")
    return ConllFile(layout, lines, blocks)


def _is_comment(line: str, row: list[str], may_be_a_word: bool) -> bool:
    """In CoNLL-2004 and 2005 the word comes first, and can be "#" itself."""
    if not line.startswith("#"):
        return False
    bracketed = any(re.fullmatch(r"(\([A-Z][\w$-]*)*\*[\w)-]*", cell) for cell in row[1:])
    is_named = re.match(r"#(begin|end)\b|# ?[\w.-]+( id)?( =|: )", line) is not None
    return is_named or not bracketed or not may_be_a_word


def _read_block(block: Block, layout: ConllLayout) -> None:
    if layout.head is not None:
        extra = [bool(re.fullmatch(r"\d+[-.]\d+", row[0])) for row in block.rows]
        block.others = list(itertools.compress(block.lines, extra))
        words = [not each for each in extra]
        block.lines = list(itertools.compress(block.lines, words))
        block.rows = [row + ["_"] * (len(row) == layout.fixed - 1) for row in itertools.compress(block.rows, words)]
        for number, row in enumerate(block.rows):
            if row[0] != str(number + 1):
                raise RowError(f"this is word {number + 1} of its sentence, but has the number {row[0]!r:.20}", number)
    width = Counter(map(len, block.rows)).most_common(1)[0][0] if block.rows else 0
    for number, row in enumerate(block.rows):
        if len(row) != max(width, layout.fixed + layout.trailing):
            raise RowError(f"this row has {len(row)} columns, not {max(width, layout.fixed + layout.trailing)}", number)

    marks = zip(*map(block.column, (layout.target, layout.sense, layout.flag, layout.lemma)), strict=True)
    for position, (target, sense, flag, lemma) in enumerate(marks):
        if target not in BLANKS and not (layout is CONLL2012 and sense in BLANKS):
            roleset = f"{target}.{sense:0>2}" if sense.isdigit() else target if re.search(r"\.\w\w$", target) else ""
            block.predicates.append((position, roleset.rpartition(".")[0] or target, roleset))
        elif flag == FLAG:  # its sense is still to be found
            block.predicates.append((position, block.rows[position][layout.word] if lemma in BLANKS else lemma, ""))
    columns = [block.column(index) for index in range(layout.fixed, width - layout.trailing)]
    if not block.predicates:
        columns = [each for each in columns if not set(each) <= {"*", *BLANKS}]
    if len(columns) not in (0, len(block.predicates)):
        raise RowError(f"this sentence marks {len(block.predicates)} predicates, but has {len(columns)} role columns")
    if layout.listed_heads is not None:
        listed = block.column(layout.listed_heads)
        block.roles = [argument_lists.read_heads(listed[row], len(listed), row) for row, _, _ in block.predicates]
    elif columns or not block.predicates:
        block.roles = [_roles(each) if layout.head is None else _head_roles(each) for each in columns]

    if layout.head is not None:
        block.heads = _heads(block.column(layout.head))
    elif layout.parse is not None and "(" in "".join(block.column(layout.parse)):
        block.parse = block.column(layout.parse)
        read_brackets(block.parse)
    elif layout.chunks is not None:
        block.parse = _shallow_parse(block.column(layout.chunks), block.column(layout.clauses))


def _roles(column: list[str]) -> list[LabelledSpan]:
    return sorted(read_brackets(["*" if cell in BLANKS else cell for cell in column]))


def _head_roles(column: list[str]) -> list[LabelledSpan]:
    return [(word, word + 1, label) for word, label in enumerate(column) if label not in BLANKS]


def _heads(column: list[str]) -> list[int]:
    for row, cell in enumerate(column):
        if not cell.isdecimal() or int(cell) > len(column):
            raise RowError(f"the head {cell!r} is not a word of the sentence, and this layout needs its parse", row)
    return list(map(int, column))


def _shallow_parse(chunks: list[str], clauses: list[str]) -> list[str]:
    """Chunks inside clauses, as one bracket column. A chunk that crosses a clause's edge is left out."""
    if any("*" in cell for cell in chunks):
        phrases = read_brackets(chunks)
    else:
        starts = [k for k, cell in enumerate(chunks) if not cell.startswith("I-")] + [len(chunks)]
        phrases = [(a, b, chunks[a][2:]) for a, b in itertools.pairwise(starts) if chunks[a].startswith("B-")]
    outer = _roles(clauses)
    phrases = [(a, b, label) for a, b, label in phrases if not any(a < edge < b for each in outer for edge in each[:2])]
    return write_brackets([*phrases, *outer, (0, len(chunks), "TOP")], len(chunks))
