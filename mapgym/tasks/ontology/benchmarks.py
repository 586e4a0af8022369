"""The public benchmarks: OAEI's Conference and Anatomy tracks, and two German web directories."""

import functools
import itertools
from collections.abc import Collection
from pathlib import Path

from mapgym.data import downloads
from mapgym.formats.ontologies.entities import CLASS
from mapgym.tasks.ontology.generator import generate
from mapgym.tasks.ontology.parsed_ontology import Ontology, resolve
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.task import Example

CONFERENCES = ("cmt", "conference", "confOf", "edas", "ekaw", "iasted", "sigkdd")


def _folder(name: str) -> Path:
    return downloads.verified(name, downloads.locate(name))


@functools.cache
def _ontology(path: Path, kinds: tuple[str, ...]) -> Ontology:
    from mapgym.formats.ontologies.reading import read_ontology

    return Ontology(read_ontology(path), kinds)


def _example(paths: list[Path], name: str, kinds: Collection[str] = (CLASS,), *, one_to_one: bool = True) -> Example:
    from mapgym.formats.ontologies.alignments import read_links

    source, target = (_ontology(path, tuple(kinds)) for path in paths[:2])
    pair = TaxonomyPair(source.taxonomy, target.taxonomy, name, one_to_one)
    links = resolve(read_links(paths[2]).linked, source, target).pairs
    return Example(
        pair, pair.gold((s, t) for s, t in links if pair.source.concepts[s].item and pair.target.concepts[t].item)
    )


def conference_pairs(kinds: Collection[str] = (CLASS,)) -> dict[tuple[str, str], Example]:
    folder, pairs = _folder("oaei-conference"), {}
    for a, b in itertools.combinations(CONFERENCES, 2):
        paths = [folder / f"ontologies/{a}.owl", folder / f"ontologies/{b}.owl", folder / f"ra1/{a}-{b}.rdf"]
        pairs[a, b] = _example(paths, f"{a}-{b}", kinds)
    return pairs


def conference(split: str) -> list[Example]:
    def split_of(names: tuple[str, str]) -> str:
        return "test" if {"edas", "ekaw"} & {*names} else "dev" if "sigkdd" in names else "train"

    return [example for names, example in conference_pairs().items() if split_of(names) == split]


def anatomy(split: str) -> list[Example]:
    if split != "test":
        return conference(split)
    folder = _folder("oaei-anatomy")
    return [_example([folder / name for name in ("mouse.owl", "human.owl", "reference.rdf")], "mouse-human")]


def web_directory(split: str) -> list[Example]:
    if split != "test":
        return [generate(1000 * (split == "dev") + seed, size=110, noise=0.3 + seed % 5 / 10) for seed in range(20)]
    folder = _folder("webdir-lebensmittel")
    names = ("Google.Lebensmittel.v2.owl", "web.Lebensmittel.v2.owl", "Google_Lebensmittel-web_Lebensmittel.rdf")
    return [_example([folder / name for name in names], "google-web", one_to_one=False)]
