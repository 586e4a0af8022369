"""Generated pairs of knowledge graphs with any overlap, for the confidence of `align --entities`."""

import numpy as np

from mapgym.graphs.alignment.numbering import NumberedGraph
from mapgym.tasks.graph_alignment import generator
from mapgym.tasks.graph_alignment.examples import LinkedGraphs, example_of
from mapgym.tasks.task import Example

FIRST_SEED = 10_000  # past those of the id's splits
SIZE = 1000


def generate(seed: int) -> Example:
    """Each side keeps from a third to all of its entities."""
    stream = np.random.RandomState(seed)
    instance, gold = generator.generate(FIRST_SEED + seed, size=SIZE, noise=stream.uniform(0, 0.6))
    source, target = (NumberedGraph(triples, range(SIZE)) for triples in instance.triples)
    graphs = LinkedGraphs(source, target, gold.links - [0, SIZE])
    kept = min(stream.uniform(0.3, 1.2), 1)
    keeps = [stream.random_sample(SIZE) < min(kept * stream.uniform(1, 1.3), 1) for _ in range(2)]
    return example_of(graphs.within(*keeps), 0.03 * 15 ** stream.random_sample(), stream, f"overlap-{seed}")
