"""The generators behind the generated ids. Each makes one instance, and can be given as `instances=` as it is.

    env = gym.make("MaxCut-v0", instances=lambda rng: generators.max_cut(rng, size=rng.integers(200, 800)))

`rng` is a NumPy generator, or a seed for one. No generator makes an instance of an id's dev or test split. Those of
the learning track return a problem with its gold.
"""

from collections.abc import Sequence

import numpy as np

from mapgym.errors import check_choice, check_integer
from mapgym.graphs.cut import MaxCut
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.signed import SignedGraph
from mapgym.tasks import cliques, cuts, factors
from mapgym.tasks.task import Example, fresh_number

Randomness = np.random.Generator | int


def _seed(rng: Randomness, family: str | None = None, families: Sequence[str] = ()) -> int:
    """The seeds take the families in turn."""
    if not isinstance(rng, np.random.Generator):
        rng = np.random.default_rng(check_integer("rng, unless a NumPy generator,", rng, 0))
    seed = fresh_number(int(rng.integers(2**62)))
    if family is None:
        return seed
    return seed - (seed - families.index(check_choice("family", family, families))) % len(families)


def max_cut(rng: Randomness, size: int = cuts.SIZE, family: str | None = None) -> MaxCut:
    return cuts.cut_graph(_seed(rng), size, family)


def signed_graph(rng: Randomness, size: int = cliques.SIZE, family: str | None = None) -> SignedGraph:
    return cliques.signed_graph(_seed(rng, family, cliques.FAMILIES), size)


def factor_graph(rng: Randomness, size: int = factors.SIZE, family: str | None = None) -> FactorGraph:
    return factors.factor_graph(_seed(rng, family, factors.FAMILIES), size)


def spin_grid(rng: Randomness, size: int = factors.GRID_TRAINING_SIZE) -> FactorGraph:
    return factors.spin_grid(_seed(rng), size)


# These import their task when called, since featurizers are slow to import.


def graph_pair(rng: Randomness, **settings: float) -> Example:
    """For `GraphAlign-v0`. The settings are `size`, `noise` and `known`."""
    from mapgym.tasks.graph_alignment.generator import generate

    return generate(_seed(rng), **settings)  # type: ignore[arg-type]


def taxonomy_pair(rng: Randomness, **settings: float) -> Example:
    """For `OntologyAlign-v0`. The settings are `size` and `noise`, here and below."""
    from mapgym.tasks.ontology.generator import generate

    return generate(_seed(rng), **settings)  # type: ignore[arg-type]


def citations(rng: Randomness, **settings: float) -> Example:
    """For `Coreference-v0`."""
    from mapgym.tasks.coreference.generator import generate

    return generate(_seed(rng), **settings)  # type: ignore[arg-type]


def cluster_trap(rng: Randomness, **settings: float) -> Example:
    """For `ClusterTrap-v0`."""
    from mapgym.tasks.trap.generator import generate

    return generate(_seed(rng), **settings)  # type: ignore[arg-type]


def mentions(rng: Randomness, **settings: float) -> Example:
    """For `EntityRelation-v0`."""
    from mapgym.tasks.relations.generator import generate

    return generate(_seed(rng), **settings)  # type: ignore[arg-type]


def predicate(rng: Randomness, *, spans: bool = False, **settings: float) -> Example:
    """For `SRL-v0`, or with `spans` for `SRLSpan-v0`."""
    from mapgym.tasks.srl import corpus, generate

    seed = _seed(rng)
    packed = corpus.pack(generate(seed, **settings))  # type: ignore[arg-type]
    examples = corpus.dataset(packed, f"sentence/{seed}/{settings}", given=not spans, min_arguments=0)
    return examples[seed % len(examples)]
