"""Generated tables of people, firms, products, citations and names. The seed decides columns, size and noise."""

import string
from collections.abc import Callable, Sequence
from random import Random

from mapgym.apps.dedupe.records import Records
from mapgym.graphs.clustering import ClusteringGold
from mapgym.tasks import coreference
from mapgym.tasks.generating import made_up_words, mistyped, seeded, zipf
from mapgym.tasks.task import Example

Cells = dict[str, str]
KINDS = ("person", "firm", "employee", "product", "citation", "entry", "person", "employee", "entry", "product")


class _World:
    """Each kind makes a thing, which may be a relative of an earlier one; and a careless copy of it."""

    def __init__(self, rng: Random, size: int) -> None:
        self.rng, self.noise = rng, rng.uniform(0.15, 0.9)
        words = made_up_words(rng, 1400 + 3 * size)
        self.common, self.places, self.given, self.rare = words[:40], words[40:300], words[300:900], words[900:]
        self.employers, self.turnover, self.style = list[Cells](), rng.uniform(0.03, 0.5), rng.randrange(3)

    def slips(self, rate: float) -> bool:
        return self.rng.random() < rate * self.noise

    def digits(self, count: int) -> str:
        return "".join(self.rng.choices(string.digits, k=count))

    def typed(self, cell: str) -> str:
        words = cell.split()
        if self.slips(0.35) and words:
            k = self.rng.randrange(len(words))
            place = self.rng.randrange(len(words[k]))
            number = words[k][:place] + self.digits(1) + words[k][place + 1 :]
            code = not words[k].isdigit() and any(map(str.isdigit, words[k]))  # those are copied, not typed
            words[k] = number if words[k].isdigit() else words[k] if code else mistyped(self.rng, words[k])
        return " ".join(words)

    def street(self) -> str:
        return f"{self.rng.randint(1, 150)} {self.rng.choice(self.rare)} {self.rng.choice(self.common[:4])}"

    def person(self, relative: Cells | None) -> Cells:
        rng, city = self.rng, zipf(self.rng, self.places)
        own = {"given": zipf(rng, self.given), "family": zipf(rng, self.rare), "street": self.street(), "city": city}
        own |= {"postcode": f"{self.places.index(city) + 100}{self.digits(2)}", "phone": self.digits(9)}
        own |= {name: relative[name] for name in list(own)[1:] if relative and rng.random() < 0.8}
        own |= {"born": f"{rng.randint(1935, 2010)} {rng.randint(1, 12):02} {rng.randint(1, 28):02}"}
        return own | {"sex": rng.choice("fm"), "email": f"{own['given']}.{own['family']}@{zipf(rng, self.common)}.org"}

    def person_again(self, person: Cells) -> Cells:
        other = self.person(None)
        changed = ["street", "postcode", "city"] * self.slips(0.25) + ["phone"] * self.slips(0.3)
        copy = person | {name: other[name] for name in changed + ["family"] * self.slips(0.05)}
        copy["given"] = copy["given"][: self.rng.choice([1, 3, 4])] if self.slips(0.25) else copy["given"]
        copy["email"] = (
            f"{person['family']}{self.digits(2)}@{zipf(self.rng, self.common)}.org"
            if self.slips(0.3)
            else copy["email"]
        )
        return copy | {"given": copy["family"], "family": copy["given"]} if self.slips(0.05) else copy

    def firm(self, relative: Cells | None) -> Cells:
        rng, city = self.rng, zipf(self.rng, self.places)
        name = [
            rng.choice(self.rare) if rng.random() < 0.7 else city,
            *(zipf(rng, self.common) for _ in range(rng.randint(1, 2))),
        ]
        if relative:
            name, city = ([rng.choice(self.rare), *relative["name"].split()[1:]], relative["city"])
        return {"name": " ".join(name), "street": self.street(), "city": city, "phone": self.digits(9)}

    def firm_again(self, firm: Cells) -> Cells:
        first, *rest = firm["name"].split()
        rest = [word[:4] if self.slips(0.3) else word for word in rest if not self.slips(0.15)]
        more = [zipf(self.rng, self.common) for _ in range(2) if self.slips(0.4)]
        words = [*more, first, *rest] if self.slips(0.4) else [first, *rest, *more]
        return firm | {"name": " ".join(words), "street": "" if self.slips(0.5) else firm["street"]}

    def employee(self, relative: Cells | None) -> Cells:
        """Colleagues share most of their columns."""
        rng, person = self.rng, self.person(None)
        if not self.employers or rng.random() < self.turnover:
            self.employers.append(self.firm(None))
        firm = rng.choice(self.employers)
        given, family = person["given"], relative["name"].split()[-1] if relative else person["family"]
        own = {"name": f"{given} {family}", "company": firm["name"], "street": firm["street"], "city": firm["city"]}
        own |= {"email": f"{given[: rng.choice([1, 20])]}.{family}@{firm['name'].split()[0]}.com"}
        own |= {"phone": firm["phone"][: rng.choice([6, 9])].ljust(9, self.digits(1))}
        return own | {name: zipf(rng, self.common[k : k + 3]) for k, name in enumerate(("team", "country", "status"))}

    def employee_again(self, employee: Cells) -> Cells:
        given, family = employee["name"].split()
        short = f"{given[: self.rng.choice([1, 3, 4])]} {family}"
        return employee | {
            "name": short if self.slips(0.3) else f"{family}, {given}" if self.slips(0.15) else employee["name"]
        }

    def entry(self, relative: Cells | None) -> Cells:
        """A line of a plain list: a person's name, an address, or a firm's name."""
        given, family, rng = zipf(self.rng, self.given[:150]), zipf(self.rng, self.rare[:400]), self.rng
        forms = (f"{given} {family}", f"{given}{rng.choice(['', '.' + family])}@{zipf(rng, self.common[:4])}.com")
        return {"text": (*forms, f"{rng.choice(self.rare)} {zipf(rng, self.common[:5])}")[self.style]}

    def entry_again(self, entry: Cells) -> Cells:
        first, *rest = entry["text"].split()
        if self.style == 2:
            return {"text": " ".join([*["the"] * self.slips(0.2), first, *self.rng.choice([rest, [rest[0][:3]], []])])}
        return {
            "text": " ".join(
                [*rest, first]
                if self.slips(0.3)
                else [first, *[self.rng.choice("aejm")] * (bool(rest) and self.slips(0.3)), *rest]
            )
        }

    def product(self, relative: Cells | None) -> Cells:
        rng = self.rng
        code = "".join(rng.choices(string.ascii_lowercase, k=2)) + self.digits(rng.randint(2, 4))
        words = [zipf(rng, self.given), *(zipf(rng, self.common) for _ in range(rng.randint(1, 4)))]
        if relative:  # another size or generation
            *words, code = relative["title"].split()
            code = code[:-1] + rng.choice([digit for digit in string.digits if digit != code[-1]])
        return {"title": " ".join([*words, code]), "brand": words[0], "price": str(rng.randint(5, 900))}

    def product_again(self, product: Cells) -> Cells:
        brand, *words, code = product["title"].split()
        words = [word for word in words if not self.slips(0.4)] + [zipf(self.rng, self.common)] * self.slips(0.8)
        words.insert(self.rng.randint(0, len(words)), f"{code[:2]} {code[2:]}" if self.slips(0.4) else code)
        price = int(product["price"]) + self.rng.randint(-4, 20) * self.slips(1)
        return product | {"title": " ".join([brand, *words]), "price": str(price)}


def as_table(rows: Sequence[Cells], labels: Sequence[int], name: str, *, joined: bool, group: str = "") -> Example:
    fields = {column: [row[column] for row in rows] for column in rows[0]}
    problem = Records(
        {"text": [", ".join(filter(None, row.values())) for row in rows]} if joined else fields, name, group=group
    )
    return Example(problem, ClusteringGold(labels))


def generate(seed: int, size: int | None = None) -> Example:
    rng = seeded("tables", seed)
    size, kind = (
        size or int(12 * 80 ** (rng.random() ** 0.6)),
        KINDS[seed % len(KINDS)],
    )
    if kind == "citation":
        bibliography, gold = coreference.generate(10_000 + seed, size=max(size // 2, 2), noise=rng.uniform(0.2, 0.7))
        rows = [citation._asdict() for citation in bibliography.citations]
        return as_table(rows, gold.labels, f"citations-{seed}", joined=rng.random() < 0.3)

    world = _World(rng, size)
    make: Callable[[Cells | None], Cells] = getattr(world, kind)
    things = [make(None)]
    names = list(things[0])
    needed = 2 if kind == "person" else 1
    fewest = 2 if kind in ("person", "employee") else 0
    names = names[:needed] + rng.sample(names[needed:], rng.randint(fewest, len(names) - needed))
    repeats, kinship = rng.choice([1.1, 1.3, 1.6, 2, 3, 6, 20]), rng.uniform(0, 0.6 if kind == "product" else 0.3)
    rows, labels = [], []
    while len(rows) < size:
        thing = make(rng.choice(things) if rng.random() < kinship else None)
        if thing in things[-1000:]:
            continue
        things.append(thing)
        for copy in range(int((repeats + 1) ** (rng.random() ** 1.5))):
            row = getattr(world, f"{kind}_again")(thing) if copy else thing
            rows.append({n: "" if k and world.slips(0.2) else world.typed(row[n]) for k, n in enumerate(names)})
            labels.append(len(things))
    return as_table(rows, labels, f"{kind}-{seed}", joined=rng.random() < (0.5 if kind == "firm" else 0.12))
