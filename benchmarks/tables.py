"""`dedupe` with no labels on real tables, beside character TF-IDF. The shipped weights have seen no real table.

    python -m benchmarks.tables DATA SAMPLES [NAME ...] [--model FILE]

Scores are F1 over pairs of rows; of two tables, over the pairs that have a row of each. "Reviewed" is after one review
of 50 rows, answered from the gold. "Merged" is the share of the rows that are lost if only one of each cluster is kept,
in a form of the table that has no duplicates.

The baseline takes the cosine over runs of three characters, and links all pairs above a threshold; or, one to one,
links them from the highest down while both rows are free. At each threshold it gets the best of four forms: on all
columns or on the names alone, and with the links as they are or closed into clusters.
"""

import argparse
import csv
import tempfile
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import mapgym
from benchmarks.real_tables import Case, clusters, loaders, sharing_nothing, without_duplicates
from mapgym.formats.tables import read_table, table_bytes

USUAL = 0.5
THRESHOLDS = [percent / 100 for percent in range(10, 100, 5)]
CHUNK = 1000  # rows whose cosines are held at once


def deduplicated(case: Case, model: str | None = None) -> list[int]:
    return reviewed(case, 0, model)[0]


def reviewed(case: Case, rounds: int, model: str | None = None) -> list[list[int]]:
    """The clusters with no review, and after each round of answers."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{side}.csv") for side in range(len(case.tables))]
        for path, rows in zip(paths, case.tables, strict=True):
            with open(path, "w", newline="", encoding="utf-8") as file:
                # The id keeps a row whose other cells are all empty.
                csv.writer(file).writerows([["id", *rows[0]], *([k, *row.values()] for k, row in enumerate(rows))])
        reviews = [Path(folder, f"review{turn}.csv") for turn in range(rounds)]
        for turn, review in enumerate([*reviews, None]):
            options = {"one_to_one": case.one_to_one, "model": model, "reviewed": reviews[:turn], "review": review}
            found.append(mapgym.dedupe(*paths, **options).cluster_ids)
            if review is not None:
                _answer(review, case)
    return found


def _answer(review: Path, case: Case) -> None:
    letters = [""] if len(case.tables) == 1 else ["A", "B"]
    places = [f"{letter}{k + 2}" for letter, rows in zip(letters, case.tables, strict=True) for k in range(len(rows))]
    label_at = dict(zip(places, case.truth, strict=True))
    header, *rows = read_table(review).grid
    for row in rows:
        own, match, other = map(label_at.get, row[-3:])
        row[0] = "yes" if own == match else "runner-up" if own == other else "no"
    review.write_bytes(table_bytes(review, [header, *rows]))


def merged(answer: Sequence[int]) -> float:
    return 1 - len(set(answer)) / len(answer)


def pair_count(case: Case, labels: Sequence[Hashable]) -> int:
    """The pairs of rows with equal labels. Of two tables, only those that have a row of each."""
    if len(case.tables) == 1:
        return sum(count * (count - 1) // 2 for count in Counter(labels).values())
    first, second = Counter(labels[: len(case.tables[0])]), Counter(labels[len(case.tables[0]) :])
    return sum(count * second[label] for label, count in first.items())


def f1_of_clusters(case: Case, answer: Sequence[Hashable]) -> float:
    right = pair_count(case, list(zip(case.truth, answer, strict=True)))
    return 2 * right / (pair_count(case, answer) + pair_count(case, case.truth))


def f1_of_links(case: Case, links: np.ndarray) -> float:
    truth = np.array(case.truth)
    return 2 * (truth[links[:, 0]] == truth[links[:, 1]]).sum() / (len(links) + pair_count(case, case.truth))


def tfidf_links(case: Case, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows, and their cosines."""
    texts = [" ".join(row[name] for name in columns) for rows in case.tables for row in rows]
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(texts)
    chunks = (vectors[start : start + CHUNK] @ vectors.T for start in range(0, len(texts), CHUNK))
    cosines = sparse.triu(sparse.vstack([chunk.multiply(chunk >= THRESHOLDS[0]) for chunk in chunks]), 1).tocoo()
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
    names = [name for name in shared if name.lower().endswith(("name", "title"))]
    scores = dict.fromkeys(THRESHOLDS, 0.0)
    for columns in (shared, names or shared):
        links, cosines = tfidf_links(case, columns)
        for least in THRESHOLDS:
            above = links[cosines >= least]
            components = clusters(len(case.truth), above)
            scores[least] = max(scores[least], f1_of_links(case, above), f1_of_clusters(case, components))
    return scores


def print_row(label: str, case: Case, clean: Case, model: str | None) -> None:
    plain, taught = reviewed(case, 1, model)
    precision = pair_count(case, list(zip(case.truth, plain, strict=True))) / max(pair_count(case, plain), 1)
    baseline = tfidf_scores(case)
    scores = (
        f1_of_clusters(case, plain),
        precision,
        f1_of_clusters(case, taught),
        baseline[USUAL],
        max(baseline.values()),
    )
    print(
        f"{label:<28}",
        *(f"{score:>10.3f}" for score in scores),
        f"{merged(deduplicated(clean, model)):>10.1%}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("samples", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    known = loaders(arguments.data, arguments.samples)
    headings = ("dedupe", "precision", "reviewed", f"TF-IDF {USUAL}", "its best", "merged")
    print(" " * 28, *(f"{heading:>10}" for heading in headings))
    for name in arguments.names or known:
        case = known[name]()
        print_row(name, case, without_duplicates(case), arguments.model)
        if len(case.tables) == 2:
            print_row(f"{name}, one to one", case._replace(one_to_one=True), sharing_nothing(case), arguments.model)


if __name__ == "__main__":
    main()
