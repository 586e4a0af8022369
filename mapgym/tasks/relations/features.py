"""The local classifier's features of each mention and each ordered pair, from the words alone."""

import itertools
import re

from mapgym.tasks.relations.mentions import Mentions

MENTION = "@"


def _shape(text: str) -> str:
    return re.sub(
        r"(.)\1+",
        r"\1",
        "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in text),
    )


def extract(problem: Mentions, feature_set: str) -> list[list[str]]:
    words = [re.sub(r"\d", "0", word.lower()) for word in problem.words]
    # The sentence with each mention as one mark, which makes patterns such as "@ , @" visible.
    marked, places, position = ["<", "<", "<"], {}, 0
    for index, (start, end) in sorted(enumerate(problem.spans), key=lambda each: each[1]):
        marked += [*words[position:start], MENTION]
        places[index], position = len(marked) - 1, max(end, position)
    marked += [*words[position:], ">", ">", ">"]
    own = [_name(problem, words, span) for span in problem.spans]
    rows = [[*own[index], *_context(marked, places[index])] for index in range(len(own))]
    for index, row in enumerate(rows):
        shape, place = own[index][0], places[index]
        row += [f"{shape} after {marked[place - 1]}", f"{shape} before {marked[place + 1]}"]
    return rows + [_pair(problem, words, marked, places, head, tail) for head, tail in problem.pairs]


def _name(problem: Mentions, words: list[str], span: tuple[int, int]) -> list[str]:
    tokens, original = words[span[0] : span[1]], problem.words[span[0] : span[1]]
    text = " ".join(tokens)
    runs = {f"^{text}$"[k : k + length] for length in (3, 4) for k in range(min(len(text), 40) + 3 - length)}
    return [
        f"shape {' '.join(map(_shape, original[:4]))}",
        "mention",
        f"length {min(len(tokens), 5)}",
        f"letters {min(len(text), 12)} {_shape(original[0])}",
        f"last.shape {_shape(original[-1])}",
        *(f"{copy} {text}" for copy in ("name", "name.again")),
        f"first {tokens[0]} {len(tokens) > 1}",
        f"last {tokens[-1]}",
        *(f"ending {tokens[-1][-length:]} {len(tokens) > 1}" for length in (1, 2, 3, 4)),
        *(f"{copy} {token}" for token in dict.fromkeys(tokens) for copy in ("word", "word.again")),
        *(f"run {run}" for run in sorted(runs)),
    ]


def _context(marked: list[str], place: int) -> list[str]:
    return [
        *(f"left {' '.join(marked[place - reach : place])}" for reach in (1, 2, 3)),
        *(f"right {' '.join(marked[place + 1 : place + 1 + reach])}" for reach in (1, 2, 3)),
        f"around {marked[place - 1]} {marked[place + 1]}",
        f"left.second {marked[place - 2]}",
        f"right.second {marked[place + 2]}",
        f"left.ending {marked[place - 1][-2:]}",
        f"right.ending {marked[place + 1][-2:]}",
        *(f"nearby {word}" for word in dict.fromkeys(marked[place - 3 : place + 4])),
    ]


def _pair(
    problem: Mentions, words: list[str], marked: list[str], places: dict[int, int], head: int, tail: int
) -> list[str]:
    first, second = sorted((places[head], places[tail]))
    between = marked[first + 1 : second]
    others, gap = min(between.count(MENTION), 3), min(len(between).bit_length(), 5)
    skeleton = " ".join(word if len(word) < 4 else "w" for word in between)
    features = [
        "pair",
        f"gap {min(len(between), 12)}",
        f"others {others} {gap}",
        f"mentions {min(len(places), 6)} {others}",
        f"skeleton {re.sub('w( w)+', 'w+', skeleton) if len(between) < 12 else 'long'}",
        f"between {' '.join(between) if len(between) < 7 else 'long'}",
        f"framed {marked[first - 1]} {' '.join(between[:3])} {marked[second + 1]} {gap}",
        f"ends {marked[first + 1]} {marked[second - 1]} {others}",
        *(f"within {word[:5]} {min(others, 1)}" for word in dict.fromkeys(between)),
        *(f"within.two {a[:5]} {b[:5]}" for a, b in dict.fromkeys(itertools.pairwise(between))),
    ]
    forward, shapes = places[head] < places[tail], []
    features = [f"{forward} {feature}" for feature in features]
    for role, (start, end) in (("head", problem.spans[head]), ("tail", problem.spans[tail])):
        shapes.append(" ".join(map(_shape, problem.words[start:end][:3])))
        features += [f"{role}.shape {shapes[-1]}", f"{role}.last {words[end - 1]}", f"{role}.first {words[start]}"]
        features += [f"{role}.ending {words[end - 1][-2:]}", f"{role}.shape.gap {shapes[-1]} {forward} {gap}"]
    return [*features, f"shapes {shapes} {forward}", f"shapes.gap {shapes} {forward} {others} {len(between) < 3}"]
