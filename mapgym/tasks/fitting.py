"""Fitting a featurizer once: the result is kept in memory and on disk."""

import functools
from typing import Any

from mapgym.tasks.task import Dataset, Featurizer


def fitted(kind: type[Featurizer], data: Dataset, further: Dataset | None, **options: Any) -> Featurizer:
    """A featurizer fitted on `data` and any `further` examples, from the cache if it has been before."""
    return _fitted(kind, data, further, kind.outside_inputs(**options), **options)


@functools.lru_cache(maxsize=8, typed=True)
def _fitted(kind: type[Featurizer], data: Dataset, further: Dataset | None, outside: str, **options: Any) -> Featurizer:
    def fit() -> dict[str, Any]:
        examples = [*data, *further] if further else data
        return kind.fit(examples, **options).to_state()

    inputs = [kind.NAME, data.digest, further and further.digest, outside, sorted(options.items())]
    return kind.from_state(kind.cached("featurizer", inputs, fit))
