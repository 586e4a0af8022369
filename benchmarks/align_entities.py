"""`mapgym align --entities` on DBP15K's test pairs, written as N-Triples with no labels and 2% of the links given.

python benchmarks/align_entities.py
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

import mapgym

BASES = ("http://source.example/", "http://target.example/")


def write_links(path: Path, links: np.ndarray, sources: int) -> None:
    rows = (f"{BASES[0]}{source},{BASES[1]}{target - sources}\n" for source, target in links.tolist())
    path.write_text("source_id,target_id\n" + "".join(rows))


def main() -> None:
    env = gym.make("GraphAlign-DBP15K-v0", split="test").unwrapped
    for index in (0, -1):
        instance = env.instances[index]
        with tempfile.TemporaryDirectory() as scratch:
            source, target, known, gold = (Path(scratch, name) for name in ("a.nt", "b.nt", "known.csv", "gold.csv"))
            for path, base, triples in zip((source, target), BASES, instance.triples, strict=True):
                path.write_text("".join(f"<{base}{h}> <{base}r{r}> <{base}{t}> .\n" for h, r, t in triples.tolist()))
            write_links(known, instance.given, instance.sources)
            write_links(gold, env.golds[index].links, instance.sources)
            started = time.perf_counter()
            scores = mapgym.align(source, target, entities=True, train=known, reference=gold).scores
        shown = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
        print(f"{instance.name}: {shown}, {time.perf_counter() - started:.0f} s")
    unit = 2**30 if sys.platform == "darwin" else 2**20
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit:.2f} GB")


if __name__ == "__main__":
    main()
