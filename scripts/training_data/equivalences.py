"""Examples of equivalence beyond the Conference track, for the shipped weights: generated ones, and real crosswalks."""

import dataclasses
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import numpy as np

import mapgym.tasks.ontology.industries as industries
from mapgym.tasks.generating import made_up_words, mistyped, seeded, zipf
from mapgym.tasks.ontology.taxonomy import Concept, Taxonomy, TaxonomyPair
from mapgym.tasks.task import Example


def crosswalks(split: str) -> list[Example]:
    """The industry classifications, where only a target's sole source counts as equivalent to it."""
    examples = []
    for problem, gold in industries.load(split):
        sources = Counter(gold.links[:, 1].tolist())
        links = gold.links[np.array([sources[target] == 1 for target in gold.links[:, 1]])]
        examples.append(Example(dataclasses.replace(problem, one_to_one=True), gold.from_links(problem.size, links)))
    return examples


@dataclass
class _Idea:
    words: list[str]
    parent: int | None
    whole: int | None = None
    things: list[str] = field(default_factory=list)  # words of its instances and its comment


def generate(seed: int) -> Example:
    """Two ontologies of one hidden hierarchy, in which a name is mostly its parent's with a word added or changed.

    The seed decides the size, the overlap, how freely names are reworded, and what else each side records.
    """
    rng = seeded("versions", seed)
    size, words = int(40 * 20 ** rng.random()), made_up_words(rng, 4000)
    qualifiers, heads = [words.pop() for _ in range(8 + size // 5)], [words.pop() for _ in range(4 + size // 25)]
    ideas = [_Idea([head], None) for head in heads]
    seen = {tuple(idea.words) for idea in ideas}
    while len(ideas) < size:
        above = rng.randrange(len(ideas))
        own, head, way = ideas[above].words, zipf(rng, heads), rng.random()
        if way < 0.45 and len(own) < 4:
            fresh = _Idea([zipf(rng, qualifiers), *own], above)
        elif way < 0.52 and len(own) < 4:
            fresh = _Idea([*own[:-1], str(rng.randint(1, 6)), own[-1]], above)
        elif way < 0.75 and len(own) < 4:
            fresh = _Idea([*own[: max(len(own) - rng.randint(0, 1), 1)], head], heads.index(head), above)
        else:
            twin = rng.choice(ideas)  # some words differ from another by a letter or two, and mean something else
            alike = rng.choice([mistyped(rng, twin.words[0]), twin.words[0] + rng.choice(["ia", "er", "ine"])])
            named = _Idea([alike, *twin.words[1:]], twin.parent)
            fresh = named if rng.random() < 0.25 else _Idea([words.pop(), *own[-1:] * rng.randint(0, 1)], above)
        if len(set(fresh.words)) == len(fresh.words) and tuple(sorted(fresh.words)) not in seen:
            seen.add(tuple(sorted(fresh.words)))
            fresh.things = [words.pop() for _ in range(2)]
            ideas.append(fresh)

    vocabulary = sorted({word for idea in ideas for word in idea.words if not word.isdigit()})
    other_words = {word: words.pop() for word in vocabulary if rng.random() < 0.3}
    idle, kept, freedom = set(rng.sample(heads, len(heads) // 3)), rng.uniform(0.25, 0.9), rng.uniform(0.1, 0.4)

    def reworded(name: list[str], rate: float) -> str:
        name = [other_words.get(word, word) if rng.random() < rate else word for word in name]
        for k, word in enumerate(name):
            if rng.random() < rate / 3 and not word.isdigit():
                name[k] = rng.choice([mistyped(rng, word), f"{word}s", f"{word[:-1]}al", f"{word}ic"])
        if len(name) > 1 and rng.random() < rate * (1.5 if name[-1] in idle else 0.1):
            name.pop()
        elif len(name) > 2 and rng.random() < rate / 5:
            name.pop(rng.randrange(1, len(name) - 1))
        elif len(name) > 1 and rng.random() < rate / 2:
            name = [name[-1], "of", *name[:-1]]
        return " ".join(name) if rng.random() > rate / 8 else " ".join(rng.sample(words, len(name)))

    sides = []
    for _ in range(2):
        chosen = [k for k in range(size) if rng.random() < (0.8 if k < len(heads) else kept)]
        place = {idea: number for number, idea in enumerate(chosen)}
        synonyms, comments, instances = (rng.choice(each) for each in ((0, 0.2, 0.7), (0, 0, 0.5), (0, 0, 0, 0.7)))
        concepts = []
        for idea in (ideas[k] for k in chosen):
            parent, whole = (_nearest(rng, ideas, place, each) for each in (idea.parent, idea.whole))
            concepts.append(
                Concept(
                    reworded(idea.words, freedom),
                    parent,
                    tuple(rng.choices([*idea.things, *words[:6]], k=4)) if rng.random() < instances else (),
                    synonyms=tuple(reworded(idea.words, 0.7) for _ in range(3) if rng.random() < synonyms),
                    comment=" ".join(rng.choices([*idea.things, *idea.words, *words[:20]], k=8))
                    * (rng.random() < comments),
                    other_parents=() if whole is None else (whole,),
                )
            )
        sides.append((Taxonomy(concepts), place))
    (source, sources), (target, targets) = sides
    pair = TaxonomyPair(source, target, f"versions-{seed}", one_to_one=True)
    return Example(pair, pair.gold((sources[k], targets[k]) for k in sources if k in targets))


def _nearest(rng: Random, ideas: list[_Idea], place: dict[int, int], idea: int | None) -> int | None:
    """The nearest ancestor that the side has. Some links are left out."""
    while idea is not None and idea not in place:
        idea = ideas[idea].parent
    return None if idea is None or rng.random() < 0.25 else place[idea]
