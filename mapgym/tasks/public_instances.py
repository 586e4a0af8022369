"""The public instances of the search track: their splits and best known values, and reading them one at a time."""

import csv
import functools
import tarfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from mapgym.data import downloads
from mapgym.data.cache import cached
from mapgym.formats.compression import read_unpacked
from mapgym.formats.models import cp_lib, uai
from mapgym.formats.text import decode, read_text
from mapgym.graphs.capabilities import Reference
from mapgym.graphs.cut import MaxCut
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.signed import SignedGraph
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.tasks.task import Dataset, LazyList

REFERENCE_VALUES = Path(__file__).with_name("reference_values.csv")
TRAPS = "trap"  # in place of a split: these come only when their family is asked for


class Listing(NamedTuple):
    """One public instance. It leaves out the reference value, since a blind environment holds these."""

    data_set: str
    family: str
    name: str


class PublishedDataset(Dataset):
    @property
    def content_digest(self) -> str:
        """Its name holds the hashes that its files are checked against, so no instance needs to be read."""
        return self.digest


@functools.cache
def _rows(data_set: str) -> list[dict[str, str]]:
    lines = REFERENCE_VALUES.read_text(encoding="utf-8").splitlines()
    return [row for row in csv.DictReader(lines) if row["data"] == data_set]


def families(data_set: str) -> list[str]:
    return sorted({row["family"] for row in _rows(data_set)})


def dataset(data_set: str, split: str, family: str | None = None) -> Dataset:
    if family is None:
        rows = [row for row in _rows(data_set) if row["split"] == split]
    else:
        rows = [row for row in _rows(data_set) if row["family"] == family and row["split"] in (split, TRAPS)]
    _folder(data_set)  # a download, or its failure, comes now and not at some later episode
    listings = tuple(Listing(data_set, row["family"], row["instance"]) for row in rows)
    references = [Reference(float(row["value"])) for row in rows]
    content = [
        f"{listing.name} {_source(listing).sha256} {reference.value!r}"
        for listing, reference in zip(listings, references, strict=True)
    ]
    instances = LazyList(len(listings), functools.partial(_instance_at, listings))
    return PublishedDataset(instances, references, "\n".join(content))


def _folder(data_set: str) -> Path:
    return downloads.verified(data_set, downloads.locate(data_set))


def _source(listing: Listing) -> downloads.Source:
    """The file that is named after it, or the one archive that holds all of its data set."""
    sources = downloads.sources()[listing.data_set]
    if len(sources) == 1:
        return sources[0]
    return next(source for source in sources if PurePosixPath(source.name).name.startswith(f"{listing.name}."))


def _instance_at(listings: tuple[Listing, ...], index: int) -> WalkInstance:
    return _instance(listings[index])


@functools.cache
def _instance(listing: Listing) -> WalkInstance:
    """Kept here and not in the data set, so that a pickled environment does not carry it."""
    source = _source(listing)
    path = _folder(listing.data_set) / source.name
    if listing.data_set == "cp-lib":
        size, pairs, weights = cp_lib.parse_weights(read_text(path), path)
        return SignedGraph(size, pairs, weights, name=listing.name, family=listing.family)
    if listing.data_set == "gset":
        return MaxCut(*_gset_edges(read_text(path)), name=listing.name, family=listing.family)
    parse = functools.partial(_parsed_arrays, path, listing.name)
    tables = Tables(*cached("tables", [source.sha256, listing.name], parse, ("formats", "tasks/public_instances.py")))
    return FactorGraph(tables.domains, tables, name=listing.name, family=listing.family)


def _gset_edges(text: str) -> tuple[int, np.ndarray, np.ndarray]:
    """The file has been checked against its hash. In the copy of G1, a stray letter follows the number of edges."""
    heading, *lines = text.splitlines()
    edges = np.loadtxt(lines, np.int64)
    return int(heading.split()[0]), edges[:, :2] - 1, edges[:, 2]


def _parsed_arrays(path: Path, name: str) -> list[np.ndarray]:
    data = _archived_model(path, name) if path.suffix == ".tgz" else read_unpacked(path).data
    tables = uai.parse_tables(decode(data, path).text, path).unshared()
    return [tables.domains, tables.arities, tables.scopes, tables.entries]


def _archived_model(path: Path, name: str) -> bytes:
    """The archive's evidence files observe no variable, so they are not read."""
    with tarfile.open(path) as archive:
        member = archive.extractfile(f"uai/{name}.uai")
        assert member is not None
        return member.read()
