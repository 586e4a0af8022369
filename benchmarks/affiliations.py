"""`dedupe` with no labels on a real table, beside a TF-IDF threshold at its usual default.

    python benchmarks/affiliations.py affiliations.csv [--embeddings]

The table is the Leipzig database group's, with the columns `affiliation` and `label_true`. The baseline links two rows
whose cosine over runs of three characters is 0.8 or more, and takes the connected components. Then reviews
are answered from the gold, and all rows are scored after each round.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.cluster import pair_confusion_matrix

import mapgym
from mapgym.formats.tables import read_table, report_bytes

DEFAULT = 0.8


def pairwise(truth: list, answer: list) -> tuple[float, float, float]:
    (_, wrong), (missed, right) = pair_confusion_matrix(truth, answer)
    return 2 * right / (2 * right + wrong + missed), right / max(right + wrong, 1), right / (right + missed)


def scores(path: str, embeddings: bool = False) -> dict[str, tuple[float, float, float]]:
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    truth = [row["label_true"] for row in rows]
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(row["affiliation"] for row in rows)
    cosines = vectors @ vectors.T
    by_threshold = {t: pairwise(truth, connected_components(cosines >= t)[1]) for t in np.arange(30, 100, 5) / 100}
    best = max(by_threshold, key=by_threshold.__getitem__)
    return {
        "dedupe": pairwise(truth, mapgym.dedupe(path, fields="affiliation", embeddings=embeddings).cluster_ids),
        f"TF-IDF at {DEFAULT}": by_threshold[DEFAULT],
        f"TF-IDF at {best}, chosen on the gold": by_threshold[best],
    }


def reviewing(path: str, rounds: int = 4, embeddings: bool = False) -> list[float]:
    """F1 with no review, and after each round of 50 answers."""
    truth = read_table(path).values("label_true")
    label_at, found = {str(row): label for row, label in enumerate(truth, 2)}, []
    with tempfile.TemporaryDirectory() as folder:
        reviews = [Path(folder, f"{k}.csv") for k in range(rounds + 1)]
        for k, review in enumerate(reviews):
            done = mapgym.dedupe(path, fields="affiliation", embeddings=embeddings, reviewed=reviews[:k], review=review)
            found.append(pairwise(truth, done.cluster_ids)[0])
            header, *rows = read_table(review).grid
            for row in rows:
                own, match, other = map(label_at.get, row[-3:])
                row[0] = "yes" if own == match else "runner-up" if own == other else "no"
            review.write_bytes(report_bytes(review, [header, *rows]))
    return found


if __name__ == "__main__":
    for name, (f1, precision, recall) in scores(sys.argv[1], "--embeddings" in sys.argv).items():
        print(f"{name:<36}pairwise F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}")
    print("F1 by round of review:", *(f"{f1:.3f}" for f1 in reviewing(sys.argv[1], 4, "--embeddings" in sys.argv)))
