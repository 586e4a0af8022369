"""Entities and relations: Roth and Yih's corpus format, and JSON with `entities` or with BILOU or BIO `tags`."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mapgym.errors import FileFormatError
from mapgym.formats.text import cells, read_text

Relation = tuple[int, int, str]
UNTYPED = "?"
_WORD_COLUMN, _COLUMNS = 5, 9


class MarkedSentence(NamedTuple):
    words: list[str]
    spans: list[tuple[int, int]]
    types: list[str]
    relations: list[Relation]  # between mentions, by their index


Answer = tuple[Sequence[str], Sequence[Relation]]


@dataclass
class RelationFile:
    records: list[MarkedSentence]
    form: str  # "corpus", "json" or "lines"
    originals: list[Any]

    def written(self, answers: Sequence[Answer]) -> str:
        """The file with these types and relations, and everything else as it was."""
        both = list(zip(self.originals, self.records, answers, strict=True))
        if self.form == "corpus":
            return "".join(_corpus_block(rows, *answer) for rows, _, answer in both)
        objects = [_json_object(original, record, *answer) for original, record, answer in both]
        texts = [json.dumps(each, ensure_ascii=False) for each in objects]
        return "\n".join(texts) + "\n" if self.form == "lines" else "[\n" + ",\n".join(texts) + "\n]\n"


def read_relations(path: str | os.PathLike[str]) -> RelationFile:
    text = read_text(path)
    return _read_json(text, path) if text.lstrip()[0] in "[{" else _read_corpus(text, path)


def _read_json(text: str, path: Any) -> RelationFile:
    objects, position, decoder = [], len(text) - len(text.lstrip()), json.JSONDecoder()
    try:
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            objects += value if isinstance(value, list) else [value]
            while text[position : position + 1].isspace():
                position += 1
    except json.JSONDecodeError as error:
        raise FileFormatError(f"{path}:{error.lineno}: this is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise FileFormatError(f"{path} is nested too deeply to be a list of sentences.") from None
    records = []
    for number, each in enumerate(objects, start=1):
        try:
            records.append(_json_record(each))
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise FileFormatError(
                f"{path}: sentence {number}: {cause}. Each needs `tokens`, and its mentions as `entities` (with "
                "`start` and `end`) or `tags`."
            ) from None
    return RelationFile(records, "json" if text.lstrip()[0] == "[" else "lines", objects)


def _json_record(sentence: Any) -> MarkedSentence:
    if not isinstance(sentence, dict):
        raise TypeError("it is not an object")
    words = sentence["tokens"]
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise TypeError("`tokens` is not a list of words")
    if "entities" in sentence or "tags" not in sentence:
        mentions = [(each["start"], each["end"], each.get("type") or UNTYPED) for each in sentence["entities"]]
    else:
        mentions = _tagged(sentence["tags"], len(words))
    relations = [(each["head"], each["tail"], each["type"]) for each in sentence.get("relations") or ()]
    for start, end, label in mentions:
        if not (type(start) is type(end) is int and 0 <= start < end <= len(words) and isinstance(label, str)):
            raise ValueError(
                f"the mention {start!r} to {end!r} ({label!r}) is not a typed span of its {len(words)} tokens"
            )
    for head, tail, label in relations:
        if not (
            type(head) is type(tail) is int and {head, tail} <= set(range(len(mentions))) and isinstance(label, str)
        ):
            raise ValueError(f"the relation {head!r} to {tail!r} does not join two of its {len(mentions)} mentions")
    return MarkedSentence(words, [each[:2] for each in mentions], [each[2] for each in mentions], relations)


def _tagged(tags: Any, length: int) -> list[tuple[int, int, str]]:
    if len(tags) != length:
        raise ValueError(f"it has {length} tokens but {len(tags)} tags")
    mentions: list[tuple[int, int, str]] = []
    for word, tag in enumerate(tags):
        if not re.fullmatch("O|[BILUES](-.+)?", tag):
            raise ValueError(f"{tag!r} is not a BIO or BILOU tag")
        label = tag[2:] or UNTYPED
        if tag[0] in "ILE" and mentions and mentions[-1][1:] == (word, label) and tags[word - 1][0] in "BI":
            mentions[-1] = (mentions[-1][0], word + 1, label)
        elif tag != "O":
            mentions.append((word, word + 1, label))
    return mentions


def _json_object(
    original: dict[str, Any], record: MarkedSentence, types: Sequence[str], relations: Sequence[Relation]
) -> Any:
    changed = dict(original)
    if "entities" in original:
        changed["entities"] = [each | {"type": label} for each, label in zip(original["entities"], types, strict=True)]
    if isinstance(original.get("tags"), list) and len(original["tags"]) == len(record.words):
        changed["tags"] = tags = list(original["tags"])
        for (start, end), label in zip(record.spans, types, strict=True):
            tags[start:end] = [tag if tag == "O" else f"{str(tag)[:1]}-{label}" for tag in tags[start:end]]
    return changed | {"relations": [{"type": label, "head": head, "tail": tail} for head, tail, label in relations]}


def _read_corpus(text: str, path: Any) -> RelationFile:
    """Token rows, a blank line, relation rows, a blank line. A mention is one row, with its words joined by slashes."""
    records: list[MarkedSentence] = []
    blocks: list[list[list[str]]] = []
    mention_at: dict[str, int] = {}
    ended = True
    for number, line in enumerate(text.split("\n"), start=1):
        row = cells(line)
        if row == [""]:
            ended = True
        elif len(row) == _COLUMNS and row[2].isdigit():
            if ended or row[2] == "0":
                records.append(MarkedSentence([], [], [], []))
                blocks.append([])
                mention_at, ended = {}, False
            words, record = _words(row), records[-1]
            if row[1] != "O":
                mention_at[row[2]] = len(record.spans)
                record.spans.append((len(record.words), len(record.words) + len(words)))
                record.types.append(row[1].removeprefix("B-"))
            record.words.extend(words)
            blocks[-1].append(row)
        elif len(row) == 3 and row[0].isdigit() and row[1].isdigit():
            if not {row[0], row[1]} <= mention_at.keys():
                raise FileFormatError(
                    f"{path}:{number}: rows {row[0]} and {row[1]} of the sentence are not both entities."
                )
            records[-1].relations.append((mention_at[row[0]], mention_at[row[1]], row[2]))
        else:
            raise FileFormatError(
                f"{path}:{number}: expected a token row of {_COLUMNS} columns or a relation row of 3, not "
                f"{line[:60]!r}. Raw text cannot be labelled: the mentions must be marked, in the entity-relation "
                "corpus format or JSON."
            )
    return RelationFile(records, "corpus", blocks)


def _words(row: list[str]) -> list[str]:
    """A word can hold a real slash, so the cell is cut only where that gives one word for each part-of-speech tag."""
    words = row[_WORD_COLUMN].split("/")
    words = words if all(words) and len(words) == row[4].count("/") + 1 else [row[_WORD_COLUMN]]
    return ["," if word == "COMMA" else word for word in words]


def _corpus_block(rows: list[list[str]], types: Sequence[str], relations: Sequence[Relation]) -> str:
    rows = [list(row) for row in rows]
    mentions = [row for row in rows if row[1] != "O"]
    for row, label in zip(mentions, types, strict=True):
        row[1] = "B-" * row[1].startswith("B-") + label
    links = [[mentions[head][2], mentions[tail][2], label] for head, tail, label in relations]
    return "".join("\t".join(row) + "\n" for row in [*rows, [], *links, []])
