"""The real tables that `dedupe` is measured on, with their gold clusters.

`data` has abt-buy, imdb-tmdb, geo-settlements and cora, and `samples` has affiliations, cddb, childcare-sites, music-20
and walmart-amazon, as pyJedAI, MultiEM and dedupe-examples keep them.
"""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mapgym.formats.tables import read_table

Rows = list[dict[str, str]]


class Case(NamedTuple):
    name: str
    tables: list[Rows]  # without ids or gold
    truth: Sequence[Hashable]
    one_to_one: bool = False


def rows_of(path: Path, without: tuple[str, ...]) -> Rows:
    table = read_table(path)
    columns = {name: table.column(k) for k, name in enumerate(table.names) if name and name not in without}
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def clusters(size: int, links: np.ndarray) -> list[int]:
    return connected_components(sparse.coo_array((np.ones(len(links)), links.T), (size, size)))[1].tolist()


def _with_links(folder: Path, *names: str) -> Case:
    """One table or two, whose gold is a list of pairs of ids."""
    paths = [folder / f"{name}.csv" for name in names]
    tables = [rows_of(path, ("id",)) for path in paths]
    left = {each: row for row, each in enumerate(read_table(paths[0]).values("id"))}
    start = len(tables[0]) * (len(paths) - 1)
    right = {each: row for row, each in enumerate(read_table(paths[-1]).values("id"), start)}
    gold = read_table(folder / "gt.csv", header=False)
    links = [(left[a], right[b]) for a, b in zip(gold.column(0), gold.column(1), strict=True) if a in left]
    return Case(folder.name, tables, clusters(sum(map(len, tables)), np.array(links)))


def _stacked(folder: Path) -> Case:
    paths = sorted(folder.glob("table_*.csv"))
    place = {tid: row for row, tid in enumerate(tid for path in paths for tid in read_table(path).values("tid"))}
    groups = [line.split(",") for line in (folder / "ground_truth.txt").read_text("utf-8").split()]
    links = np.array([(place[group[0]], place[tid]) for group in groups for tid in group])
    rows = [row for path in paths for row in rows_of(path, ("tid", "id"))]
    return Case(folder.name, [rows], clusters(len(place), links))


def _labelled(path: Path, gold: str) -> Case:
    return Case(path.parent.name, [rows_of(path, (gold, "record_id"))], read_table(path).values(gold))


def _cora(folder: Path) -> Case:
    citations = rows_of(folder / "cora.csv", ("Entity Id",))
    return Case("cora", [citations], clusters(len(citations), np.loadtxt(folder / "cora_gt.csv", int, delimiter="|")))


def loaders(data: Path, samples: Path) -> dict[str, Callable[[], Case]]:
    return {
        "abt-buy": lambda: _with_links(data / "abt-buy", "abt", "buy"),
        "imdb-tmdb": lambda: _with_links(data / "imdb-tmdb", "imdb", "tmdb"),
        "walmart-amazon": lambda: _with_links(samples / "walmart-amazon", "walmart", "amazon"),
        "geo-settlements": lambda: _stacked(data / "geo-settlements"),
        "music-20": lambda: _stacked(samples / "music-20"),
        "cora": lambda: _cora(data / "cora"),
        "affiliations": lambda: _labelled(samples / "affiliations" / "affiliations.csv", "label_true"),
        "childcare-sites": lambda: _labelled(samples / "childcare-sites" / "sites.csv", "true_label"),
        "cddb": lambda: _with_links(samples / "cddb", "cddb"),
    }


def without_duplicates(case: Case) -> Case:
    """The first row of each gold cluster. Of two tables it is the first, without rows whose name is repeated."""
    rows = case.tables[0]
    keys = case.truth[: len(rows)]
    if len(case.tables) == 2:
        names = [name for name in rows[0] if name.endswith(("name", "title"))]
        keys = [" ".join(row[name] for name in names).casefold() for row in rows]
    first = dict(zip(reversed(keys), reversed(rows), strict=True))
    return Case(case.name, [list(first.values())], range(len(first)))


def sharing_nothing(case: Case) -> Case:
    """Of two tables: each gold cluster keeps its rows in only one of them."""
    side_of = {label: number % 2 for number, label in enumerate(dict.fromkeys(case.truth))}
    labels = iter(case.truth)
    tables = [[row for row in rows if side_of[next(labels)] == side] for side, rows in enumerate(case.tables)]
    return Case(case.name, tables, range(sum(map(len, tables))), one_to_one=True)
