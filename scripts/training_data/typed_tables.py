"""Generated tables whose columns have other types than text: places, shops' catalogues, unspaced names, sparse
lists of works, institutions in free text, citations, and many copies of a few rows.

The seed decides the columns, the size and the noise.
"""

import string
from collections.abc import Callable, Iterator, Sequence
from random import Random

from mapgym.tasks.generating import made_up_words, mistyped, seeded, zipf
from mapgym.tasks.task import Example
from training_data.tables import Cells, as_table

Things = Iterator[list[Cells]]  # without end: the rows of one thing after another


def copies_of(rng: Random) -> Callable[[], int]:
    """How many rows a thing has."""
    most, share = rng.choice([2, 2, 3, 4, 6]), rng.uniform(0.15, 1)
    return lambda: rng.randint(2, most) if rng.random() < share else 1


def typed(rng: Random, cell: str, rate: float) -> str:
    return " ".join(mistyped(rng, word) if rng.random() < rate else word for word in cell.split())


def _places(rng: Random, words: list[str]) -> Things:
    """Neighbours have other names, and namesakes lie far away. Sources differ in what they add to a name."""
    copies, spread, missing = copies_of(rng), 10 ** rng.uniform(-0.5, 2), rng.choice([0, 0.1, 0.3])
    error, adding, renaming = spread * 10 ** rng.uniform(-5, -2.7), rng.uniform(0, 0.7), rng.uniform(0, 0.25)
    regions = [
        (name, rng.uniform(-spread, spread), rng.uniform(-spread, spread)) for name in words[: rng.randint(3, 60)]
    ]
    names = [words[60]]
    while True:
        region, north, east = rng.choice(regions)
        north, east = rng.gauss(north, spread / 20), rng.gauss(east, spread / 20)
        name = rng.choice(names) if rng.random() < 0.05 else rng.choice(words[100:])
        name = f"{zipf(rng, words[60:70])} {name}" if rng.random() < 0.25 else name
        names.append(name.split()[-1])
        rows = []
        for _ in range(copies()):
            own = typed(rng, name, renaming) if rng.random() > renaming / 3 else rng.choice(words[100:])
            if rng.random() < adding:
                own += rng.choice([f" ({region})", f" ({region})", f", {rng.choice(words[70:100])}", f" {words[60]}"])
            off = error * rng.choice([0, 1, 1, 1, 10])
            position = [f"{rng.gauss(value, off):.6f}" for value in (north, east)]
            latitude, longitude = ["", ""] if rng.random() < missing else position
            rows.append({"name": own, "latitude": latitude, "longitude": longitude})
        yield rows


def _catalogue(rng: Random, words: list[str]) -> Things:
    """Shops word one product very differently, and a family's products differ in little but their codes."""
    copies, coded, kinship = copies_of(rng), rng.uniform(0.6, 1), rng.uniform(0.3, 0.8)
    dropping, has_text, has_price = rng.uniform(0.1, 0.55), rng.random() < 0.6, rng.random() < 0.7
    brands, common = words[: rng.randint(4, 60)], words[60:700]
    products: list[tuple[str, list[str], list[str], str, float]] = []
    while True:
        if products and rng.random() < kinship:
            brand, name, features, code, price = rng.choice(products)
            name = [*name[:-1], zipf(rng, common)] if rng.random() < 0.5 else name
            for _ in range(rng.randint(1, 3)):
                place = rng.randrange(2, len(code))
                kind = string.digits if code[place].isdigit() else string.ascii_uppercase
                code = code[:place] + rng.choice(kind) + code[place + 1 :]
            price *= rng.choice([1, rng.uniform(0.6, 1.6)])
        else:
            brand, name = zipf(rng, brands), [zipf(rng, common) for _ in range(rng.randint(2, 7))]
            features, price = [zipf(rng, common) for _ in range(rng.randint(15, 60))], 10 ** rng.uniform(1, 3.3)
            letters = "".join(rng.choices(string.ascii_uppercase, k=6))
            code = f"{letters[: rng.randint(2, 4)]}{rng.randint(10, 9999)}{letters[4 : rng.randint(4, 6)]}"
        if any(code == other[3] for other in products):
            continue
        products.append((brand, name, features, code, price))
        rows = []
        for _ in range(copies()):
            said = [word for word in name if rng.random() > dropping]
            said += [zipf(rng, common) for _ in range(4) if rng.random() < dropping]
            written = rng.choices([code, f"{code[:2]}-{code[2:]}", code + rng.choice(["A", "NA", "US"])], [6, 3, 0.7])[
                0
            ]
            said.insert(rng.choice([0, len(said)]), written if rng.random() < coded else "")
            row = {"name": " ".join(filter(None, [brand, *said]))}
            if has_text:
                told = rng.choice([[], rng.sample(features, 5), [row["name"], *features], [code, *name, *features]])
                row["description"] = " ".join(told)
            if has_price:
                row["price"] = f"{price * rng.uniform(0.75, 1.2):.2f}" if rng.random() < 0.6 else ""
            rows.append(row)
        yield rows


def _unspaced(rng: Random, words: list[str]) -> Things:
    """Firms in Han characters: a name, a trade, and a legal form that may stand anywhere or be shortened."""

    han = [chr(0x4E00 + number) for number in range(1200)]

    def characters(count: int) -> str:
        return "".join(zipf(rng, han) for _ in range(count))

    copies, has_address = copies_of(rng), rng.random() < 0.5
    trades, forms = [characters(2) for _ in range(rng.randint(5, 60))], [characters(4) for _ in range(2)]
    towns = [characters(3) for _ in range(20)]
    while True:
        name, form = characters(rng.randint(2, 4)) + rng.choice(trades), zipf(rng, forms)
        address = f"{zipf(rng, towns)}{characters(2)}{rng.randint(1, 9)}-{rng.randint(1, 40)}"
        rows = []
        for _ in range(copies()):
            own = name.replace(rng.choice(name), characters(1)) if rng.random() < 0.1 else name
            row = {"name": rng.choice([form + own, form + own, own + form, f"({form[0]}){own}", own])}
            rows.append(row | ({"address": rng.choice([address, address, address[3:], ""])} if has_address else {}))
        yield rows


def _works(rng: Random, words: list[str]) -> Things:
    """Works and people in one table, each with few of its columns. Sources agree on a name, and on little else."""
    copies, titles = copies_of(rng), [words[0]]
    while True:
        is_person = rng.random() < 0.5
        if is_person:
            name = f"{zipf(rng, words[700:1100])} {rng.choice(words[1100:])}"
        elif rng.random() < 0.06:
            name = rng.choice(titles)
        else:
            name = " ".join(zipf(rng, words[:1500]) for _ in range(rng.randint(1, 4)))
            titles.append(name)
        numbers = {"episode": str(rng.randint(1, 24)), "season": str(rng.randint(1, 7))}
        rows = []
        for _ in range(copies()):
            row = dict.fromkeys(("name", "title", "episode", "season", "genres"), "")
            own = typed(rng, name, 0.03) + rng.choice(["", f" {zipf(rng, words[:20])}"]) * (rng.random() < 0.1)
            if is_person:
                row["name"] = own
            else:
                row["title"] = own
                row |= numbers if rng.random() < 0.8 else {}
                row["genres"] = " ".join(rng.sample(words[:6], rng.randint(0, 2)))
            rows.append(row)
        yield rows


def _institutions(rng: Random, words: list[str]) -> Things:
    """One line of free text, in which a department and an address come and go. A few are named very often."""
    sorts, fields, countries, most = words[:6], words[6:40], words[40:50], rng.choice([8, 20, 50])
    places = [words[50]]
    while True:
        place = rng.choice(places) if rng.random() < 0.1 else rng.choice(words[100:])
        places.append(place)
        name = [place, *rng.sample(fields, rng.randint(0, 1)), zipf(rng, sorts)]
        city, country = rng.choice([place, rng.choice(words[100:400])]), zipf(rng, countries)
        address = [f"{rng.randint(1, 999)} {rng.choice(words[100:])}", city, str(rng.randint(10_000, 99_999)), country]
        rows = []
        for _ in range(int(most ** (rng.random() ** 1.5)) + rng.randint(0, 1)):
            own = [word[:4] if rng.random() < 0.1 else word for word in name]
            own = [own[-1], "of", *own[:-1]] if rng.random() < 0.15 else own
            department = f"{zipf(rng, words[60:63])} of {' '.join(zipf(rng, fields) for _ in range(rng.randint(1, 2)))}"
            parts = [department * (rng.random() < 0.4), " ".join(own)]
            if rng.random() < 0.6:
                parts += [part for part, rate in zip(address, (0.2, 0.8, 0.3, 0.7), strict=True) if rng.random() < rate]
            rows.append({"text": typed(rng, ", ".join(filter(None, parts)), 0.02)})
        yield rows


def _crowds(rng: Random, words: list[str]) -> Things:
    """So many careless copies of each row that nothing in it is rare."""
    rate, columns = rng.uniform(0.15, 0.5), rng.randint(2, 4)
    while True:
        cells = [" ".join(rng.sample(words, rng.randint(2, 3))) for _ in range(columns)]
        yield [{str(k): typed(rng, cell, rate) for k, cell in enumerate(cells)} for _ in range(rng.randint(5, 90))]


def _papers(rng: Random, words: list[str]) -> Things:
    """Authors write several papers, and one paper is cited as a report, from a conference and from a journal."""
    most, reissuing, missing = rng.choice([4, 15, 50]), rng.uniform(0.1, 0.6), rng.uniform(0.1, 0.6)
    people = [f"{rng.choice(words[700:1000])} {family}" for family in words[1000 : rng.randint(1020, 1300)]]
    venues = [" ".join(zipf(rng, words[:80]) for _ in range(rng.randint(2, 8))) for _ in range(rng.randint(8, 40))]
    authors: list[str] = []
    while True:
        if not authors or rng.random() < 0.6:
            authors = list(dict.fromkeys(zipf(rng, people) for _ in range(rng.randint(1, 5))))
        title, year = [zipf(rng, words[:700]) for _ in range(rng.randint(3, 10))], rng.randint(1985, 2010)
        issues = [(zipf(rng, venues), year, rng.randint(1, 900))]
        while rng.random() < reissuing:
            issues.append((zipf(rng, venues), year + rng.randint(0, 4), rng.randint(1, 900)))
        rows = []
        for _ in range(int(most ** (rng.random() ** 1.5)) + rng.randint(0, 1)):
            (venue, issued, page), style = rng.choice(issues), rng.choice(["{0} {1}", "{0[0]}. {1}", "{1}, {0[0]}."])
            said = [word[:4] if rng.random() < 0.2 else word for word in venue.split() if rng.random() < 0.85]
            further = {"year": str(issued), "pages": f"{page}-{page + 12}", "volume": str(page % 40 + 1)}
            rows.append(
                {
                    "authors": typed(rng, ", ".join(style.format(*author.split()) for author in authors), 0.04),
                    "title": typed(rng, " ".join(title), 0.03),
                    "venue": " ".join(said),
                    **{name: "" if rng.random() < missing else cell for name, cell in further.items()},
                }
            )
        yield rows


KINDS = (_places, _catalogue, _unspaced, _catalogue, _works, _places, _crowds, _catalogue, _institutions)
UNSPACED = (_unspaced,)
PAPERS = (_papers,)


def generate(seed: int, size: int | None = None, kinds: Sequence[Callable[..., Things]] = KINDS) -> Example:
    rng = seeded("more tables", seed)
    kind = kinds[seed % len(kinds)]
    size = size or int(10 * (12 if kind is _crowds else 120) ** (rng.random() ** 0.7))
    rows: list[Cells] = []
    labels: list[int] = []
    things = kind(rng, made_up_words(rng, 2000 + 2 * size))
    while len(rows) < size:
        copies = next(things)
        labels += [len(rows)] * len(copies)
        rows += copies
    return as_table(rows, labels, f"{kind.__name__.strip('_')}-{seed}", joined=False)
