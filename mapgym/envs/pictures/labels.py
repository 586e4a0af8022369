"""A labeling: a sentence with its roles, or with its entities and their relations; or else a list of the variables."""

from collections.abc import Sequence
from typing import NamedTuple

from mapgym.envs.pictures.canvas import GREY, INK, RIGHT, WRONG, Box, Canvas, Legend, Scene, text_width, verdicts
from mapgym.tasks.relations.mentions import Mentions
from mapgym.tasks.srl.sentences import Predicate

GOLD = "#9a8c58"  # the colour of a miss, dark enough for text


class Tag(NamedTuple):
    text: str
    colour: str


def _tags(scene: Scene) -> list[Tag | None]:
    """Each variable's label, with the gold one where they differ. None where both are null."""
    instance = scene.instance
    names, tags = instance.names(scene.assignment), list[Tag | None]()
    for name, truth in zip(names, names if scene.gold is None else scene.gold.labels, strict=True):
        if name == truth:
            tags.append(None if name == instance.null else Tag(name, RIGHT))
        elif name == instance.null:
            tags.append(Tag(f"({truth})", GOLD))
        else:
            tags.append(Tag(f"{name} ({'none' if truth == instance.null else truth})", WRONG))
    return tags


def _sentence(
    canvas: Canvas, box: Box, words: Sequence[str], spans: dict[tuple[int, int], Tag], bold: int = -1
) -> float:
    """Words in lines, with a bar and a tag under each span. Returns where the last line ends."""
    levels: dict[tuple[int, int], int] = {}
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        levels[start, end] = 1 + max((k for (a, b), k in levels.items() if a < end and start < b), default=-1)
    for size in (30, 24, 20, 16, 13, 10):
        small, places, x, line = max(size * 2 // 3, 9), [], box.left, 0
        widths = [text_width(word, size, index == bold) for index, word in enumerate(words)]
        slots = [width + size // 3 for width in widths]
        for (start, end), tag in spans.items():  # a tag may be longer than its words
            slots[end - 1] += max(text_width(tag.text, small) + size // 2 - sum(slots[start:end]), 0)
        room = {start: text_width(tag.text, small) for (start, _), tag in spans.items()}
        for index, slot in enumerate(slots):
            x, line = (box.left, line + 1) if x + max(slot, room.get(index, 0)) > box.right else (x, line)
            places.append((x, line))
            x += slot
        pitch = 1.9 * size + (max(levels.values(), default=0) + 1) * (small + 12)
        if (line + 1) * pitch <= box.height:
            break
    shown = {k: (x, box.top + size + n * pitch) for k, (x, n) in enumerate(places) if (n + 1) * pitch <= box.height}
    for index, (x, y) in shown.items():
        inside = index == bold or any(start <= index < end for start, end in spans)
        canvas.text(x, y, words[index], size, INK if inside else GREY, bold=index == bold)
    for (start, end), tag in spans.items():
        drop = 0.8 * size + levels[start, end] * (small + 12)
        for index in (each for each in range(start, end) if each in shown):
            (x, y), last = shown[index], index == end - 1
            canvas.pen.line((x, y + drop, x + (widths[index] if last else slots[index]), y + drop), tag.colour, 4)
            if index == start:
                canvas.text(x, y + drop + small, tag.text, small, tag.colour)
    return min(box.top + (line + 1) * pitch, box.bottom)


def _list(canvas: Canvas, box: Box, entries: Sequence[tuple[str, Tag]]) -> None:
    """In as many columns as it takes, up to four."""
    size = 20 if len(entries) * 32 <= box.height else 13
    rows = max(int(box.height // (1.6 * size)), 1)
    columns = min(max(-(-len(entries) // rows), 1), 4)
    if len(entries) > rows * columns:
        entries = [*entries[: rows * columns - 1], ("", Tag(f"and {len(entries) - rows * columns + 1:,} more", GREY))]
    width = box.width / columns
    indent = min(max((text_width(tag.text, size) for _, tag in entries), default=0) + size, width / 2)
    for index, (name, tag) in enumerate(entries):
        x, y = box.left + index // rows * width, box.top + (index % rows + 0.5) * 1.6 * size
        canvas.text(x, y, tag.text, size, tag.colour, width=indent - 6)
        canvas.text(x + indent, y, name.replace(" -> ", " → "), size, width=width - indent - 10)


def paint(canvas: Canvas, box: Box, scene: Scene) -> Legend:
    problem, tags, items = scene.instance.problem, _tags(scene), scene.instance.items
    if isinstance(problem, Predicate):
        spans = {span: tag for span, tag in zip(problem.candidates, tags, strict=True) if tag}
        spans.setdefault((problem.position, problem.position + 1), Tag(problem.roleset or "V", INK))
        _sentence(canvas, box._replace(top=box.top + 20), problem.sentence.words, spans, problem.position)
    elif isinstance(problem, Mentions):
        spans = {(start, end): tag for (start, end), tag in zip(problem.spans, tags, strict=False) if tag}
        end = _sentence(
            canvas, Box(box.left, box.top + 20, box.right, box.top + 0.6 * box.height), problem.words, spans
        )
        pairs = list(zip(items, tags, strict=True))[len(problem.spans) :]
        _list(canvas, box._replace(top=end + 10), [(name, tag) for name, tag in pairs if tag])
    else:
        blank = Tag(scene.instance.null or "", GREY)
        _list(canvas, box, [(name, tag or blank) for name, tag in zip(items, tags, strict=True)])
    return {"gold in brackets": None, **verdicts(scene), "missed": GOLD} if scene.gold is not None else {}
