"""How `mapgym align` grows: its time and peak memory on two generated ontologies of 3,000 concepts, and of 30,000.

A name is its parent's with one more word, up to four. The second ontology rewords a third of the names.
"""

import csv
import random
import sys
import tempfile
from pathlib import Path

from dedupe import timed

from mapgym.tasks.generating import made_up_words, mistyped, zipf

SIZES = (3000, 30_000)


def write_pair(folder: Path, size: int) -> None:
    rng = random.Random(0)
    words = made_up_words(rng, size // 2)
    names, parents = [[words[0]]], [""]
    for _ in range(size - 1):
        parent = rng.randrange(len(names))
        names.append([zipf(rng, words), *names[parent][: rng.randint(0, 3)]])
        parents.append(str(parent))
    reworded = [[mistyped(rng, name[0]), *name[1:]] if rng.random() < 1 / 3 else name for name in names]
    for side, labels in (("a", names), ("b", reworded)):
        with open(folder / f"{side}.csv", "w", newline="", encoding="utf-8") as file:
            rows = zip(range(size), map(" ".join, labels), parents, strict=True)
            csv.writer(file).writerows([("id", "label", "parent"), *rows])


def main() -> None:
    print(f"{'':<16}{'concepts':>9}{'seconds':>9}{'x smallest':>11}{'GB':>6}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, "-m", "mapgym", "align", *(f"{folder}/{side}.csv" for side in "ab"), "-o"]
        for flags in ([], ["--many-to-one"]):
            times = []
            for size in (100, *SIZES):  # the first compiles the kernels
                write_pair(folder, size)
                cost = timed([*command, f"{folder}/links.csv", *flags])
                if cost is None:
                    raise SystemExit("mapgym align failed")
                if size in SIZES:
                    times.append(cost[0])
                    label = "".join(flags) or "one to one"
                    print(f"{label:<16}{size:>9,}{cost[0]:>9.1f}{cost[0] / times[0]:>11.1f}{cost[1]:>6.2f}", flush=True)


if __name__ == "__main__":
    main()
