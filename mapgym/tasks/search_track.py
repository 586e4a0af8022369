"""What the tasks of the search track share: their defaults, and generated splits with the best answers known."""

import functools
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mapgym.errors import check_integer
from mapgym.graphs.capabilities import Reference
from mapgym.graphs.walks.instance import WalkInstance
from mapgym.tasks.task import SPLITS, Dataset, LazyList, Task

BEST_ANSWERS = Path(__file__).with_name("best_answers.json")  # written by scripts/build_references.py
SPLIT_INSTANCES = 24
LARGEST = 100_000  # items
SPLIT_ITEMS = 40_000  # a split of large instances has fewer of them, down to two

Generate = Callable[[int, int], WalkInstance]  # from a seed and a size


def search_task(load: Callable[..., Dataset], structure: type[WalkInstance], **settings: Any) -> Task:
    defaults = {"metric": "objective", "start": "random", "patience": None}
    return Task(load, None, defaults, settings, objective="best-known", structure=structure)


def generated_instances(generate: Generate, split: str, size: int) -> LazyList[WalkInstance]:
    """Each is made when it is first asked for."""
    size = check_integer("size", size, 2, LARGEST)
    count = min(max(SPLIT_ITEMS // size, 2), SPLIT_INSTANCES)
    return LazyList(count, _Generated(generate, 1000 * SPLITS.index(split), size))


def generated_dataset(generate: Generate, split: str, size: int) -> Dataset:
    """It has reference values only if best answers are shipped for this size."""
    instances = generated_instances(generate, split, size)
    shipped = best_answers().get(split_name(generate, split, size))
    if shipped is None:
        return Dataset(instances, [None] * len(instances))
    return Dataset(instances, [Reference(entry["objective"]) for entry in shipped])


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
    drawn = np.sort(stream.randint(size, size=(round(size * degree / 2), 2), dtype=np.int64), axis=1)
    codes = np.unique(drawn[drawn[:, 0] != drawn[:, 1]] @ np.array([size, 1]))
    return np.column_stack(np.divmod(codes, size))


class _Generated:
    """Makes a split's instances, and keeps them. A copy in another process makes them again."""

    def __init__(self, generate: Generate, first_seed: int, size: int) -> None:
        self._generate = generate
        self._first_seed = first_seed
        self._size = size
        self._made: dict[int, WalkInstance] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Generated, (self._generate, self._first_seed, self._size)

    def __call__(self, index: int) -> WalkInstance:
        if index not in self._made:
            self._made[index] = self._generate(self._first_seed + index, self._size)
        return self._made[index]
