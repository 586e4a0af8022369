"""DBP15K (Sun, Hu and Li, 2017): DBpedia in Chinese, Japanese and French, each against the English."""

import functools
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from mapgym.data import downloads
from mapgym.graphs.alignment.numbering import NumberedGraph
from mapgym.tasks.graph_alignment.examples import LinkedGraphs, checked_share, example_of
from mapgym.tasks.graph_alignment.pieces import piece_of
from mapgym.tasks.search_track import seeded_stream
from mapgym.tasks.task import Dataset, Example, lazy_split

NAME = "dbp15k"
TRAINING_PAIR = "zh_en"
TEST_PAIRS = ("ja_en", "fr_en")
PIECES = 32
PIECE_SIZE = 1000  # entities a side
DRAWS = 5  # of the given links, for each test pair


@functools.lru_cache(maxsize=3)
def read(folder: Path) -> LinkedGraphs:
    source, source_ids = _read_graph(folder, 1)
    target, target_ids = _read_graph(folder, 2)
    links = np.loadtxt(folder / "ref_ent_ids", np.int64)
    numbered = np.column_stack([np.searchsorted(source_ids, links[:, 0]), np.searchsorted(target_ids, links[:, 1])])
    return LinkedGraphs(source, target, numbered)


def _read_graph(folder: Path, side: int) -> tuple[NumberedGraph, np.ndarray]:
    """Also the files' ids of its entities, sorted."""
    rows = (line.split("\t") for line in (folder / f"ent_ids_{side}").read_text("utf-8").splitlines())
    names = {int(number): unquote(iri.partition("/resource/")[2]).replace("_", " ") for number, iri in rows}
    ids = np.array(sorted(names))
    triples = np.loadtxt(folder / f"triples_{side}", np.int64)
    triples[:, [0, 2]] = np.searchsorted(ids, triples[:, [0, 2]])
    return NumberedGraph(triples, [names[number] for number in ids.tolist()]), ids


def load(split: str, known: float) -> Dataset:
    folder = downloads.verified(NAME, downloads.locate(NAME))
    count = {"train": PIECES, "dev": 1, "test": DRAWS * len(TEST_PAIRS)}[split]
    make = functools.partial(_example, folder, split, checked_share(known))
    return lazy_split(count, make, f"{NAME}/{split}/{known}")


@functools.lru_cache(maxsize=PIECES)
def _example(folder: Path, split: str, known: float, index: int) -> Example:
    stream = seeded_stream(f"{NAME}/{split}", index)
    if split == "train":
        piece = piece_of(read(folder / TRAINING_PAIR), PIECE_SIZE, stream)
        return example_of(piece, known, stream, f"zh-en piece {index}")
    pair = TRAINING_PAIR if split == "dev" else TEST_PAIRS[index // DRAWS]
    name = f"{pair.replace('_', '-')} draw {index % DRAWS}"
    return example_of(read(folder / pair), known, stream, name, family=pair if split == "test" else "")
