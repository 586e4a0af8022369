"""Search long for the best answers of the generated splits, and write mapgym/tasks/best_answers.json.

An answer that is already in the file is replaced only by a better one. A reference value is part of its id's data, so
run this only for a split that has not been released.
"""

import argparse
import json
import secrets
from typing import Any

import mapgym
from mapgym import storage
from mapgym.tasks import cliques, cuts, factors, search_track
from mapgym.tasks.task import SPLITS

SHIPPED: list[tuple[search_track.Generate, int, tuple[str, ...]]] = [
    (cliques.signed_graph, cliques.SIZE, SPLITS),
    (cliques.signed_graph, cliques.CP_LIB_TRAINING_SIZE, ("train",)),
    (cuts.cut_graph, cuts.SIZE, ("dev", "test")),
    (factors.factor_graph, factors.SIZE, SPLITS),
    (factors.spin_grid, factors.GRID_TRAINING_SIZE, ("train",)),
]


def best_entry(instance: Any, known: list[int] | None, seconds: float) -> dict[str, Any]:
    answer = mapgym.solve(instance, seconds, seed=secrets.randbits(32)).assignment.tolist()
    if known is not None and instance.objective(known) >= instance.objective(answer):
        answer = known
    return {"objective": instance.objective(answer), "answer": answer}


def as_text(splits: dict[str, list[dict[str, Any]]]) -> str:
    """JSON, with a line for each instance."""
    blocks = []
    for name, entries in splits.items():
        lines = ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries)
        blocks.append(f'"{name}": [\n{lines}\n]')
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="for each instance")
    parser.add_argument("--generator", required=True, choices=sorted({entry[0].__name__ for entry in SHIPPED}))
    arguments = parser.parse_args()
    splits = dict(search_track.best_answers())
    for generate, size, names in (entry for entry in SHIPPED if entry[0].__name__ == arguments.generator):
        for split in names:
            name = search_track.split_name(generate, split, size)
            instances = search_track.generated_dataset(generate, split, size).problems
            before: list[dict[str, Any]] = splits.get(name, [{}] * len(instances))
            pairs = zip(instances, before, strict=True)
            splits[name] = [best_entry(instance, entry.get("answer"), arguments.seconds) for instance, entry in pairs]
            changed = sum(old != new for old, new in zip(before, splits[name], strict=True))
            print(f"{name}: {changed} of {len(instances)} answers are new", flush=True)
            storage.write_atomically(search_track.BEST_ANSWERS, as_text(splits).encode())


if __name__ == "__main__":
    main()
