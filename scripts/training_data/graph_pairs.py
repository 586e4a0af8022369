"""Generated pairs of knowledge graphs with any overlap, for the confidence of `align --entities`."""

import numpy as np

from mapgym.graphs.alignment import AlignmentGold
from mapgym.graphs.alignment.numbering import NumberedGraph
from mapgym.tasks.graph_alignment import generator
from mapgym.tasks.graph_alignment.examples import LinkedGraphs, example_of
from mapgym.tasks.task import Example

FIRST_SEED = 10_000  # past those of the id's splits
SIZE = 500
FEW_RELATIONS, UNRELATED = 0.25, 0.2  # their shares of the pairs


def generate(seed: int) -> Example:
    """Each side keeps from a third to all of its entities. Some pairs have few relations, and some are unrelated."""
    stream = np.random.RandomState(seed)
    instance, gold = generator.generate(FIRST_SEED + seed, size=SIZE, noise=stream.uniform(0, 0.6))
    source, target = (NumberedGraph(triples.copy(), range(SIZE)) for triples in instance.triples)
    if stream.random_sample() < FEW_RELATIONS:
        for graph in (source, target):
            graph.triples[:, 1] %= stream.randint(1, 8)
    is_unrelated = stream.random_sample() < UNRELATED
    if is_unrelated:
        for relation in np.unique(target.triples[:, 1]):
            rows = np.flatnonzero(target.triples[:, 1] == relation)
            target.triples[rows, 2] = stream.permutation(target.triples[rows, 2])
    graphs = LinkedGraphs(source, target, gold.links - [0, SIZE])
    kept = min(stream.uniform(0.3, 1.2), 1)
    keeps = [stream.random_sample(SIZE) < min(kept * stream.uniform(1, 1.3), 1) for _ in range(2)]
    example = example_of(graphs.within(*keeps), 0.03 * 15 ** stream.random_sample(), stream, f"overlap-{seed}")
    return Example(example.problem, AlignmentGold(example.problem.given)) if is_unrelated else example
