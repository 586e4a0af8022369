"""A labeling: its sentence if it has one, and its variables, each with its label and the local scores of all labels."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

import mapgym.graphs.labeling.picture_of_sentence as picture_of_sentence
from mapgym.graphs.canvas import (
    FAINT,
    GREY,
    INK,
    MISSED,
    RIGHT,
    WRONG,
    Box,
    Canvas,
    Legend,
    ShownState,
    text_width,
    verdicts,
)
from mapgym.graphs.labeling.picture_of_sentence import Tag
from mapgym.graphs.labeling.sentence_spans import InSentence, SentenceSpans

GOLD = "#9a8c58"  # the colour of a miss, dark enough for text
UNCHOSEN = "#ececec"
HEADING, LOWEST_ROW, HIGHEST_ROW = 26, 24, 60  # pixels
ROWS_BELOW_SENTENCE = 10
NAME_SHARE, LABEL_SHARE = 0.38, 0.2  # of the table's width. The bars have the rest.


def _tags(shown: ShownState) -> list[Tag | None]:
    """Each variable's label, with the gold one where they differ. None where both are null."""
    instance = shown.instance
    names, tags = instance.names(shown.assignment), list[Tag | None]()
    for name, truth in zip(names, names if shown.gold is None else shown.gold.labels, strict=True):
        if name == truth:
            tags.append(None if name == instance.null else Tag(name, RIGHT))
        elif name == instance.null:
            tags.append(Tag(f"({truth})", GOLD))
        else:
            tags.append(Tag(f"{name} ({'none' if truth == instance.null else truth})", WRONG))
    return tags


@functools.lru_cache(maxsize=8)
def _probabilities(instance: Any) -> np.ndarray:
    """Each variable's local scores, read as log probabilities."""
    weights = np.exp(instance.scores - instance.scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _worth_showing(instance: Any, tags: Sequence[Tag | None], count: int) -> list[int]:
    """The variables that have a label or should have one, and then those that are likeliest to get one."""
    unlabelled = np.zeros(instance.size)
    if instance.null is not None:
        unlabelled = _probabilities(instance)[:, instance.null_number]
    return sorted(np.lexsort((unlabelled, np.array([tag is None for tag in tags])))[:count].tolist())


def _bar(canvas: Canvas, box: Box, shown: ShownState, variable: int, tag: Tag | None, size: int) -> None:
    """The labels from the likeliest down, each as wide as it is likely. The chosen one is coloured."""
    probabilities = _probabilities(shown.instance)[variable]
    chosen = int(shown.assignment[variable])
    truth = None if shown.gold is None else shown.gold.labels[variable]
    canvas.pen.rectangle(box, UNCHOSEN)
    left = box.left
    for label in np.argsort(-probabilities, kind="stable").tolist():
        name = shown.instance.labels[label]
        width = probabilities[label] * box.width
        if label == chosen:
            colour = GREY if tag is None else RIGHT if tag.colour == RIGHT else WRONG
            canvas.pen.rectangle((min(left, box.right - 5), box.top, left + max(width, 3), box.bottom), colour)
        elif width >= 3:
            canvas.pen.rectangle((left, box.top, left + width, box.bottom), MISSED if name == truth else UNCHOSEN)
            canvas.pen.line((left, box.top, left, box.bottom), "white", 2)
        if text_width(name, size) + 8 <= width:
            canvas.text(left + 6, (box.top + box.bottom) / 2, name, size, "white" if label == chosen else INK)
        left += width


def _table(canvas: Canvas, box: Box, shown: ShownState, tags: Sequence[Tag | None], rows: int) -> None:
    instance = shown.instance
    label_left = box.left + NAME_SHARE * box.width
    bar_left = label_left + LABEL_SHARE * box.width
    subject = "variable" if rows == instance.size else f"{rows} of {instance.size:,} variables"
    for x, heading in ((box.left, subject), (label_left, "label"), (bar_left, "each label's local probability")):
        canvas.text(x, box.top + 10, heading, 14, GREY)
    canvas.pen.line((box.left, box.top + HEADING - 4, box.right, box.top + HEADING - 4), FAINT)

    pitch = (box.height - HEADING) / rows
    size = int(min(0.6 * pitch, 24))
    for row, variable in enumerate(_worth_showing(instance, tags, rows)):
        y = box.top + HEADING + (row + 0.5) * pitch
        tag = tags[variable]
        name = instance.items[variable].replace(" -> ", " → ")
        canvas.text(box.left, y, name, size, INK if tag else GREY, width=label_left - box.left - 12)
        text, colour = tag or Tag(instance.null, GREY)
        label_size = size if text_width(text, size) <= bar_left - label_left - 12 else max(size * 2 // 3, 12)
        canvas.text(label_left, y, text, label_size, colour, width=bar_left - label_left - 12)
        reach = 0.4 * min(pitch, 2 * HIGHEST_ROW)
        _bar(canvas, Box(bar_left, y - reach, box.right, y + reach), shown, variable, tag, min(size, 18))


def _list(canvas: Canvas, box: Box, entries: Sequence[tuple[str, Tag]]) -> None:
    """In as many columns as it takes, up to four."""
    size = 13
    most_rows = int(box.height // (1.6 * size))
    columns = min(-(-len(entries) // most_rows), 4)
    rows = min(-(-len(entries) // columns), most_rows)
    if len(entries) > rows * columns:
        entries = [*entries[: rows * columns - 1], ("", Tag(f"and {len(entries) - rows * columns + 1:,} more", GREY))]
    width = box.width / columns
    indent = min(max(text_width(tag.text, size) for _, tag in entries) + size, width / 2)
    for index, (name, tag) in enumerate(entries):
        x = box.left + index // rows * width
        y = box.top + (index % rows + 0.5) * box.height / rows
        canvas.text(x, y, tag.text, size, tag.colour, width=indent - 6)
        canvas.text(x + indent, y, name.replace(" -> ", " → "), size, width=width - indent - 10)


def _sentence(canvas: Canvas, box: Box, sentence: SentenceSpans, tags: Sequence[Tag | None]) -> None:
    spans = {span: tag for span, tag in zip(sentence.spans, tags, strict=False) if tag}
    if sentence.head is None:
        picture_of_sentence.paint(canvas, box, sentence.words, spans)
    else:
        spans.setdefault((sentence.head, sentence.head + 1), Tag(sentence.head_tag, INK))
        picture_of_sentence.paint(canvas, box, sentence.words, spans, sentence.head)


def paint(canvas: Canvas, box: Box, shown: ShownState) -> Legend:
    instance = shown.instance
    tags = _tags(shown)
    if isinstance(instance.problem, InSentence):
        rows = min(instance.size, ROWS_BELOW_SENTENCE)
        border = box.bottom - HEADING - min(rows * HIGHEST_ROW, box.height / 2)
        _sentence(canvas, box._replace(bottom=border - 6), instance.problem.sentence_spans(), tags)
        # The table grows denser before it leaves out a variable that has a label.
        most_rows = int((box.bottom - border - HEADING) // 18)
        rows = max(rows, min(sum(tag is not None for tag in tags), most_rows))
        _table(canvas, box._replace(top=border), shown, tags, rows)
    elif HEADING + instance.size * LOWEST_ROW <= box.height:
        _table(canvas, box, shown, tags, instance.size)
    else:
        blank = Tag(instance.null or "", GREY)
        _list(canvas, box, [(name, tag or blank) for name, tag in zip(instance.items, tags, strict=True)])
    return {"gold in brackets": None, **verdicts(shown), "missed": GOLD} if shown.gold is not None else {}
