"""`dedupe` with no labels on real tables, beside character TF-IDF. The shipped weights have seen no real table.

    python benchmarks/tables.py DATA AFFILIATIONS.csv [--model FILE]

DATA is a folder with abt-buy, imdb-tmdb, geo-settlements and cora, as pyJedAI and MultiEM keep them. Scores are F1 over
pairs of rows; of two tables, over the pairs that have a row of each.

The baseline takes the cosine over runs of three characters, and links all pairs above a threshold; or, one to one,
links them from the highest down while both rows are free. At each threshold it gets the best of four forms: on all
columns or on the names alone, and with the links as they are or closed into clusters.
"""

import argparse
import csv
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

import mapgym
from mapgym.formats.tables import read_table

USUAL = 0.5
THRESHOLDS = [percent / 100 for percent in range(10, 100, 5)]
Rows = list[dict[str, str]]


class Case(NamedTuple):
    name: str
    tables: list[Rows]  # without ids or gold
    truth: list
    one_to_one: bool = False


def rows_of(path: Path, without: tuple[str, ...]) -> Rows:
    table = read_table(path)
    columns = {name: table.column(k) for k, name in enumerate(table.names) if name and name not in without}
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def clusters(size: int, links: np.ndarray) -> list:
    return connected_components(sparse.coo_array((np.ones(len(links)), links.T), (size, size)))[1].tolist()


def linked_tables(folder: Path, first: str, second: str) -> Iterator[Case]:
    paths = [folder / f"{name}.csv" for name in (first, second)]
    tables = [rows_of(path, ("id",)) for path in paths]
    left, right = ({each: row for row, each in enumerate(read_table(path).values("id"))} for path in paths)
    gold = read_table(folder / "gt.csv")
    links = [(left[a], len(left) + right[b]) for a, b in zip(gold.column(0), gold.column(1), strict=True)]
    truth = clusters(len(left) + len(right), np.array(links))
    yield Case(folder.name, tables, truth)
    yield Case(f"{folder.name}, one to one", tables, truth, one_to_one=True)


def settlements(folder: Path) -> Case:
    paths = sorted(folder.glob("table_*.csv"))
    place = {tid: row for row, tid in enumerate(tid for path in paths for tid in read_table(path).values("tid"))}
    groups = [line.split(",") for line in (folder / "ground_truth.txt").read_text("utf-8").split()]
    links = np.array([(place[group[0]], place[tid]) for group in groups for tid in group])
    return Case(folder.name, [[row for path in paths for row in rows_of(path, ("tid",))]], clusters(len(place), links))


def cases(data: Path, affiliations: Path) -> Iterator[Case]:
    yield from linked_tables(data / "abt-buy", "abt", "buy")
    yield from linked_tables(data / "imdb-tmdb", "imdb", "tmdb")
    yield settlements(data / "geo-settlements")
    citations = rows_of(data / "cora" / "cora.csv", ("Entity Id",))
    links = np.loadtxt(data / "cora" / "cora_gt.csv", np.int64, delimiter="|")
    yield Case("cora", [citations], clusters(len(citations), links))
    table = read_table(affiliations)
    yield Case("affiliations", [[{"text": cell} for cell in table.values("affiliation")]], table.values("label_true"))


def deduplicated(case: Case, model: str | None) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{side}.csv") for side in range(len(case.tables))]
        for path, rows in zip(paths, case.tables, strict=True):
            with open(path, "w", newline="", encoding="utf-8") as file:
                # The id keeps a row whose other cells are all empty.
                csv.writer(file).writerows([["id", *rows[0]], *([k, *row.values()] for k, row in enumerate(rows))])
        return mapgym.dedupe(*paths, one_to_one=case.one_to_one, model=model).cluster_ids


def pair_count(case: Case, labels: Sequence[Hashable]) -> int:
    """The pairs of rows with equal labels. Of two tables, only those that have a row of each."""
    if len(case.tables) == 1:
        return sum(count * (count - 1) // 2 for count in Counter(labels).values())
    first, second = Counter(labels[: len(case.tables[0])]), Counter(labels[len(case.tables[0]) :])
    return sum(count * second[label] for label, count in first.items())


def f1_of_clusters(case: Case, answer: list) -> float:
    right = pair_count(case, list(zip(case.truth, answer, strict=True)))
    return 2 * right / (pair_count(case, answer) + pair_count(case, case.truth))


def f1_of_links(case: Case, links: np.ndarray) -> float:
    truth = np.array(case.truth)
    return 2 * (truth[links[:, 0]] == truth[links[:, 1]]).sum() / (len(links) + pair_count(case, case.truth))


def tfidf_links(case: Case, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows, and their cosines."""
    texts = [" ".join(row[name] for name in columns) for rows in case.tables for row in rows]
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(texts)
    cosines = sparse.triu(vectors @ vectors.T, 1).tocoo()
    kept = cosines.data >= THRESHOLDS[0]
    if len(case.tables) == 2:
        kept &= (cosines.row < len(case.tables[0])) & (cosines.col >= len(case.tables[0]))
    order = np.flatnonzero(kept)[np.argsort(-cosines.data[kept], kind="stable")]
    links, values = np.column_stack([cosines.row, cosines.col])[order], cosines.data[order]
    if not case.one_to_one:
        return links, values
    taken: set[int] = set()
    chosen = []
    for place, link in enumerate(links.tolist()):
        if taken.isdisjoint(link):
            taken.update(link)
            chosen.append(place)
    return links[chosen], values[chosen]


def tfidf_scores(case: Case) -> dict[float, float]:
    """By threshold."""
    shared = [name for name in case.tables[0][0] if all(name in rows[0] for rows in case.tables)]
    names = [name for name in shared if name.endswith(("name", "title", "text"))]
    scores = dict.fromkeys(THRESHOLDS, 0.0)
    for columns in (shared, names):
        links, cosines = tfidf_links(case, columns)
        for least in THRESHOLDS:
            above = links[cosines >= least]
            components = clusters(len(case.truth), above)
            scores[least] = max(scores[least], f1_of_links(case, above), f1_of_clusters(case, components))
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("affiliations", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    print(f"{'':<24}{'dedupe':>8}{f'TF-IDF at {USUAL}':>15}{'at its best':>13}")
    for case in cases(arguments.data, arguments.affiliations):
        own, baseline = f1_of_clusters(case, deduplicated(case, arguments.model)), tfidf_scores(case)
        print(f"{case.name:<24}{own:>8.3f}{baseline[USUAL]:>15.3f}{max(baseline.values()):>13.3f}", flush=True)


if __name__ == "__main__":
    main()
