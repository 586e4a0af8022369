"""Generated pairs of taxonomies, with instances and with inner concepts that are mapped too."""

from dataclasses import dataclass
from random import Random

from mapgym.tasks.generating import checked, made_up_words, mistyped, seeded
from mapgym.tasks.ontology.taxonomy import Concept, Taxonomy, TaxonomyPair
from mapgym.tasks.task import Example

BRANCHING = 4
TOPIC_WORDS = 6


@dataclass
class _Topic:
    """A concept of the hidden tree that both taxonomies describe."""

    parent: int | None
    name: list[str]
    synonym: str
    vocabulary: list[str]


def generate(seed: int, *, size: int = 80, noise: float = 0.5) -> Example:
    """A `TaxonomyPair` of `size` items, and its gold.

    Each side drops a few concepts of one hidden tree and rewords others, and the source divides some leaves further,
    so links are many-to-one. `noise`, from 0 to 1, sets how far names and instances stray.
    """
    size, noise = checked(size, noise)
    rng = seeded("taxonomies", seed)
    words = made_up_words(rng, (TOPIC_WORDS + 2) * size + 30)
    common = [words.pop() for _ in range(30)]
    topics: list[_Topic] = []
    sources: list[tuple[int, bool]] = []  # topic, and whether this is a further division of it
    targets: list[int] = []
    while (room := size - len(sources) - len(targets)) > 0:
        index = len(topics)
        parent = None if index < BRANCHING - 1 else (index + 1) // BRANCHING - (rng.random() < 0.8 or index < 7)
        shared = [rng.choice(topics[parent].name)] if parent is not None and rng.random() < 0.5 else []
        name = [words.pop(), *shared, *rng.sample(common[:10], rng.randint(0, 1))]
        topics.append(_Topic(parent, name, words.pop(), [words.pop() for _ in range(TOPIC_WORDS)]))
        only = rng.choice(["source", "target"]) if room == 1 or (index and rng.random() < 0.15) else None
        if only != "source":
            targets.append(index)
        if only != "target":
            sources.append((index, False))
        if only is None and room > 2 and index > size // (2 * BRANCHING) and rng.random() < 0.3:
            sources.append((index, True))

    rng.shuffle(sources)
    rng.shuffle(targets)
    source = _taxonomy(rng, topics, sources, common, noise)
    target = _taxonomy(rng, topics, [(topic, False) for topic in targets], common, noise)
    pair = TaxonomyPair(source, target, name=f"taxonomies-{seed}")
    place = {topic: index for index, topic in enumerate(targets)}
    return Example(pair, pair.gold((s, place[topic]) for s, (topic, _) in enumerate(sources) if topic in place))


def _taxonomy(
    rng: Random, topics: list[_Topic], chosen: list[tuple[int, bool]], common: list[str], noise: float
) -> Taxonomy:
    place = {topic: index for index, (topic, division) in enumerate(chosen) if not division}

    def nearest_kept(topic: int | None) -> int | None:
        return None if topic is None else place[topic] if topic in place else nearest_kept(topics[topic].parent)

    parents = [nearest_kept(topics[topic].parent) for topic, _ in chosen]
    inner = set(parents)
    concepts = []
    for index, ((number, division), parent) in enumerate(zip(chosen, parents, strict=True)):
        topic = topics[number]
        name = [topic.synonym if rng.random() < noise else topic.name[0], *topic.name[1:]]
        name = [mistyped(rng, word) if rng.random() < noise / 4 else word for word in name]
        name += rng.sample(common, division + (rng.random() < noise / 2))
        count = 0 if index in inner or rng.random() < noise / 2 else rng.randint(1, 5)
        instances = tuple(" ".join(_word(rng, topics, number, common, noise) for _ in range(3)) for _ in range(count))
        concepts.append(Concept(" ".join(name), parent, instances))
    return Taxonomy(concepts)


def _word(rng: Random, topics: list[_Topic], number: int, common: list[str], noise: float) -> str:
    """A word of an instance: its topic's own, or with `noise` an ancestor's, a stranger's or a common one."""
    topic = topics[number]
    if rng.random() < noise**0.5:
        if rng.random() < 0.5:
            return rng.choice(common)
        topic = topics[topic.parent] if topic.parent is not None and rng.random() < 0.6 else rng.choice(topics)
    return rng.choice(topic.vocabulary)
