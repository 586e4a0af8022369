"""Generated citations. Papers come in lines of work that share authors and title words, which is what makes it hard."""

from random import Random
from typing import NamedTuple

from mapgym.graphs.clustering import ClusteringGold
from mapgym.tasks.coreference.citations import Bibliography, Citation
from mapgym.tasks.generating import checked, made_up_words, mistyped, seeded, zipf
from mapgym.tasks.task import Example

MOST_CITED = 20
_VENUES = ("Journal of", "Proceedings of the Conference on", "Transactions on", "Workshop on", "Annals of")


class _Paper(NamedTuple):
    authors: list[tuple[str, str]]  # given name, family name
    title: list[str]
    venue: str
    year: int
    volume: int
    pages: tuple[int, int]


def generate(seed: int, *, size: int = 200, noise: float = 0.5) -> Example:
    """A `Bibliography` of `size` citations, and its gold. `noise`, from 0 to 1, sets how careless they are."""
    size, noise = checked(size, noise)
    rng = seeded("citations", seed)
    words, names = made_up_words(rng, 100 + size), [name.title() for name in made_up_words(rng, 30 + size // 2)]
    venues = [f"{rng.choice(_VENUES)} {' '.join(rng.sample(words[:60], 2)).title()}" for _ in range(8 + size // 40)]

    cited: list[tuple[Citation, int]] = []
    paper = None
    while len(cited) < size:
        paper = _paper(rng, words, names, venues, paper if rng.random() < 0.6 else None)
        count, label = int((MOST_CITED + 1) ** (rng.random() ** 1.5)), len(cited)
        cited += [(_cite(rng, paper, noise), label) for _ in range(min(count, size - len(cited)))]
    rng.shuffle(cited)
    citations, labels = zip(*cited, strict=True)
    return Example(Bibliography(citations, f"citations-{seed}"), ClusteringGold(labels))


def _paper(rng: Random, words: list[str], names: list[str], venues: list[str], earlier: _Paper | None) -> _Paper:
    authors = [(zipf(rng, names), rng.choice(names)) for _ in range(rng.randint(1, 3))]
    title = [zipf(rng, words) for _ in range(rng.randint(4, 8))]
    venue, year = zipf(rng, venues), rng.randint(1985, 2010)
    if earlier is not None:
        authors = earlier.authors if rng.random() < 0.6 else [*earlier.authors[:2], authors[0]]
        title = [word if rng.random() < 0.75 else zipf(rng, words) for word in earlier.title]
        title[rng.randrange(len(title))] = zipf(rng, words)
        venue, year = rng.choice([venue, earlier.venue]), earlier.year + rng.randint(0, 2)
    page = rng.randint(1, 900)
    return _Paper(authors, title, venue, year, rng.randint(1, 40), (page, page + rng.randint(4, 30)))


def _cite(rng: Random, paper: _Paper, noise: float) -> Citation:
    def slips(rate: float) -> bool:
        return rng.random() < rate * noise

    def typed(words: list[str]) -> str:
        return " ".join(mistyped(rng, word) if slips(0.2) else word for word in words)

    style = rng.choice(["{given} {family}", "{given[0]}. {family}", "{family}, {given[0]}."])
    authors = [style.format(given=given, family=typed([family])) for given, family in paper.authors]
    title = [word for word in paper.title if not slips(0.25)] or paper.title
    venue = paper.venue.split()
    if slips(0.8):
        long = [word for word in venue if word[0].isupper()]
        venue = ["".join(word[0] for word in long)] if rng.random() < 0.4 else [f"{word[:4]}." for word in long]
    return Citation(
        authors=f"{authors[0]} et al." if len(authors) > 1 and slips(0.4) else " and ".join(authors),
        title=typed(title[:3] if slips(0.2) else title).capitalize(),
        venue="" if slips(0.5) else typed(venue),
        year="" if slips(0.4) else str(paper.year + slips(0.2) * rng.choice([-1, 1])),
        volume="" if slips(1.2) else str(paper.volume + slips(0.1)),
        pages="" if slips(1.2) else "{}-{}".format(*(page + slips(0.1) for page in paper.pages)),
    )
