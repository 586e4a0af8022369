"""What the tasks of the search track share: their defaults, and generated splits with the best answers known."""

import functools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mapgym.errors import check_choice, check_integer
from mapgym.graphs.capabilities import Reference
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.tasks.task import BASIC, SPLITS, Dataset, Example, Task, lazy_split

BEST_ANSWERS = Path(__file__).with_name("best_answers.json")  # written by scripts/build_references.py
SPLIT_INSTANCES = 24
LARGEST = 100_000  # items
SPLIT_ITEMS = 40_000  # a split of large instances has fewer of them, down to two

Generate = Callable[[int, int], WalkInstance]  # from a seed and a size


def search_task(load: Callable[..., Dataset], structure: type[WalkInstance], **settings: Any) -> Task:
    defaults = {"metric": "objective", "start": "random", "patience": None}
    settings = {"features": BASIC, **settings}
    return Task(load, None, defaults, settings, fitting=("features",), objective="best-known", structure=structure)


def generated_dataset(
    generate: Generate, split: str, size: int, family: str | None = None, families: Sequence[str] = ()
) -> Dataset:
    """It has reference values only if best answers are shipped for this size. `family` keeps those of one family."""
    size = check_integer("size", size, 2, LARGEST)
    shipped = best_answers().get(split_name(generate, split, size))
    first_seed = 1000 * SPLITS.index(split)
    count = min(max(SPLIT_ITEMS // size, 2), SPLIT_INSTANCES)
    indices = list(range(count))
    if family is not None:
        check_choice("family", family, families)
        # A seed has the same family at every size, so the smallest instances tell it.
        indices = [index for index in range(SPLIT_INSTANCES) if generate(first_seed + index, 2).family == family]
        indices = indices[:count]
    seeds = tuple(first_seed + index for index in indices)
    instances = lazy_split(len(seeds), functools.partial(_example, generate, seeds, size)).problems
    return Dataset(instances, [shipped and Reference(shipped[index]["objective"]) for index in indices])


def _example(generate: Generate, seeds: Sequence[int], size: int, index: int) -> Example:
    return Example(generate(seeds[index], size), None)


def split_name(generate: Generate, split: str, size: int) -> str:
    return f"{generate.__name__}/{size}/{split}"


@functools.cache
def best_answers() -> Mapping[str, list[dict[str, Any]]]:
    """By `split_name`: the `objective` and the `answer` of each instance."""
    return json.loads(BEST_ANSWERS.read_text(encoding="utf-8"))


def seeded_stream(name: str, seed: int) -> np.random.RandomState:
    """NumPy promises that this older generator's numbers will never change, so neither will the instances."""
    return np.random.RandomState([*name.encode(), check_integer("seed", seed, 0, 2**32 - 1)])


def random_pairs(stream: np.random.RandomState, size: int, degree: float) -> np.ndarray:
    """Different pairs of items, about `degree` for each item; or all of them."""
    if degree >= size - 1:
        return np.column_stack(np.triu_indices(size, 1))
    return distinct_pairs(stream.randint(size, size=(round(size * degree / 2), 2), dtype=np.int64), size)


def distinct_pairs(pairs: np.ndarray, size: int) -> np.ndarray:
    """Each once, with its lower item first, in rising order. Those of an item with itself are left out."""
    a, b = pairs.T
    codes = np.sort((np.minimum(a, b) * size + np.maximum(a, b))[a != b])
    return np.column_stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], size))


def grid_pairs(size: int, wrapped: bool) -> np.ndarray:
    """The items fill a square row by row, and its last row may be short."""
    width = math.ceil(math.sqrt(size))
    items = np.arange(size)
    rightward = np.where(items % width == width - 1, items - width + 1 if wrapped else size, items + 1)
    downward = np.where(items + width >= size, items % width if wrapped else size, items + width)
    pairs = np.column_stack([np.tile(items, 2), np.concatenate([rightward, downward])])
    return distinct_pairs(pairs[pairs[:, 1] < size], size)
