"""Generated tables in which different things look much alike: branches, variants, relatives and single words."""

import string
from random import Random

from mapgym.tasks.generating import mistyped, zipf
from training_data.tables import Cells
from training_data.typed_tables import UNSPACED, Things, copies_of, typed


def _branches(rng: Random, words: list[str]) -> Things:
    """Shops with precise positions. A chain's branches share a name, and a street's shops nearly share a place."""
    copies, spread, chained = copies_of(rng), 10 ** rng.uniform(-1.3, 1.6), rng.uniform(0.05, 0.7)
    error, north, east = min(10 ** rng.uniform(-4.5, -3), spread / 1000), 0.0, 0.0
    while True:
        if rng.random() < 0.3:
            north, east = (rng.gauss(value, error * 10 ** rng.uniform(0.5, 3)) for value in (north, east))
            name = f"{rng.choice(words[100:])} {zipf(rng, words[10:30])}"
        else:
            north, east = rng.uniform(-spread, spread), rng.uniform(-spread, spread)
            is_branch = rng.random() < chained
            name = zipf(rng, words[:6]) if is_branch else f"{rng.choice(words[100:])} {zipf(rng, words[10:30])}"
        yield [
            {
                "name": typed(rng, name, 0.08) + f" {zipf(rng, words[10:30])}" * (rng.random() < 0.15),
                "latitude": f"{rng.gauss(north, error):.6f}",
                "longitude": f"{rng.gauss(east, error):.6f}",
            }
            for _ in range(copies())
        ]


def _variants(rng: Random, words: list[str]) -> Things:
    """A product comes in generations and sizes, which only a number tells apart. Its prices differ a little."""
    copies, has_price, drift = copies_of(rng), rng.random() < 0.6, rng.choice([0.005, 0.03, 0.1])
    while True:
        name = [zipf(rng, words[:30]), rng.choice(words[100:]), *rng.sample(words[30:60], rng.randint(0, 2))]
        first, price, unit = rng.randint(1, 30), 10 ** rng.uniform(1, 3), rng.choice(["gb", "ml", " kg", "w"])
        for generation in range(first, first + rng.randint(1, 4)):
            for size in rng.sample([16, 32, 64, 128, 250, 256, 500, 512], rng.randint(1, 3)):
                cost = price * rng.uniform(0.85, 1.3)
                rows = []
                for _ in range(copies()):
                    said = [*name[rng.random() < 0.15 :], str(generation), f"{size}{unit}"]
                    said += [zipf(rng, words[60:70])] * (rng.random() < 0.3)
                    row = {"name": typed(rng, " ".join(said[:-2]), 0.05) + " " + " ".join(said[-2:])}
                    rows.append(
                        row | ({"price": f"{cost * rng.uniform(1 - drift, 1 + drift):.2f}"} if has_price else {})
                    )
                yield rows


def _households(rng: Random, words: list[str]) -> Things:
    """People who share a surname and an address. A mailbox is made of the names, so relatives' look much alike."""
    copies, kinship = copies_of(rng), rng.uniform(0.05, 0.4)
    slipping, missing, moving = rng.uniform(0.03, 0.3), rng.uniform(0, 0.2), rng.uniform(0, 0.2)
    given_names, towns = words[:500], words[500 : rng.randint(520, 1400)]
    providers = words[1400 : rng.randint(1402, 1420)]
    names = rng.choice([["given", "family"], ["name"]])
    names += rng.sample(["born", "town", "street", "email", "phone"], rng.randint(1, 4))

    def phone() -> str:
        return "".join(rng.choices(string.digits, k=9))

    def home() -> Cells:
        return {"town": rng.choice(towns), "street": f"{rng.randint(1, 150)} {rng.choice(words[1500:])} {words[1420]}"}

    def slipped(cell: str) -> str:
        place = rng.randrange(len(cell))
        if cell[place].isdigit():
            return cell[:place] + rng.choice(string.digits) + cell[place + 1 :]
        return mistyped(rng, cell)

    household: Cells = {}
    while True:
        if not household or rng.random() > kinship:
            household = {"family": zipf(rng, words[1500:]), "phone": phone(), **home()}
        given, family = zipf(rng, given_names), household["family"]
        mailbox = rng.choice([f"{given}.{family}", given[0] + family, family, f"{given}_{family[0]}", given + family])
        person = household | {
            "given": given,
            "name": f"{given} {family}",
            "born": f"{rng.randint(1930, 2010)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            "email": f"{mailbox}{rng.randrange(10 ** rng.randint(1, 3))}@{zipf(rng, providers)}.com",
            "phone": household["phone"] if rng.random() < 0.5 else phone(),
        }
        rows = [{name: person[name] for name in names}]
        for _ in range(copies() - 1):
            copy = person | (home() if rng.random() < moving else {})
            cells = {name: slipped(copy[name]) if rng.random() < slipping else copy[name] for name in names}
            rows.append({name: "" if rng.random() < missing else cell for name, cell in cells.items()})
        yield rows


def _words(rng: Random, words: list[str]) -> Things:
    """One word a row, as in a list of countries or surnames. Many begin or end alike, and few or none are repeated."""
    repeating, sharing = rng.choice([0, 0, 0.05, 0.2, 0.5]), rng.uniform(0.2, 0.8)
    endings = [word[-rng.randint(3, 5) :] for word in words[:20]]
    names: dict[str, None] = {}
    while True:
        stem = rng.choice(words[20:])
        name = stem[: rng.randint(2, 6)] + zipf(rng, endings) if rng.random() < sharing else stem
        if names and rng.random() < 0.1:
            name = rng.choice(list(names))[:3] + stem[-rng.randint(2, 5) :]
        if name not in names:
            names[name] = None
            slips = [mistyped(rng, name) for _ in range(rng.randint(1, 2)) if rng.random() < repeating]
            yield [{"name": each} for each in (name, *slips)]


def _editions(rng: Random, words: list[str]) -> Things:
    """A product or a work has a sequel, which one short word or number tells apart, beside its price or its year."""
    copies, is_product = copies_of(rng), rng.random() < 0.6
    marks = [word[: rng.randint(2, 4)] for word in words[30:36]]
    while True:
        maker, price, year = zipf(rng, words[:30]), 10 ** rng.uniform(1, 3), rng.randint(1980, 2020)
        name = " ".join(rng.choice(words[100:]) for _ in range(rng.randint(2, 4)))
        count = rng.choice([1, 1, 2, 3])
        if is_product:
            endings = ["", *rng.sample(marks, 2)]
        else:
            endings = [f"{words[36]} {number}" if count > 1 else "" for number in (1, 2, 3)]
        for place, ending in enumerate(endings[:count]):
            cost, issued, rows = price * rng.uniform(1.15, 1.4) ** place, year + place * rng.randint(0, 1), []
            for _ in range(copies()):
                row = {"maker": typed(rng, maker, 0.1), "name": f"{typed(rng, name, 0.08)} {ending}".strip()}
                if is_product:
                    row["price"] = f"{cost * rng.uniform(0.98, 1.02):.2f}"
                else:
                    row["year"] = str(issued)
                rows.append(row)
            yield rows


KINDS = (_branches, _variants, *UNSPACED)
FURTHER_KINDS = (_households, _words, _editions)
