"""A structure of your own, with an id: denoising a string of bits that comes in runs.

A structure needs only an instance, an episode and two compiled functions. This one also offers one capability,
`HasOwnScore`, so `climb` runs on it. It has no ILP, decoder, graph view or picture, so what needs those is refused.

    python examples/own_structure.py
"""

import numpy as np

import mapgym
from mapgym.compiled.jit import compiled, kernel
from mapgym.compiled.records import Floats, Longs, Record
from mapgym.compiled.rng import Rng, below
from mapgym.errors import UsageError
from mapgym.graphs import stepping
from mapgym.graphs.arrays import as_labels
from mapgym.graphs.capabilities import HasOwnScore
from mapgym.graphs.interface import Counts, Gold, Instance, Search
from mapgym.graphs.moves import AS_SET
from mapgym.tasks.task import SPLITS, Example, Task

FACTORS = ("signal", "equal_neighbours")  # what a flip adds to each
SIGNAL, EQUAL_NEIGHBOURS, KEEP = range(3)


class Flips(Record):
    """An episode, as the compiled functions see it."""

    signal: Floats
    bits: Longs
    gold: Longs  # all 0 in a blind episode
    offered: Longs  # by row: the bit that it flips. Row 0 flips none.
    rng: Rng


@compiled
def f1_after(flips, row):
    """From scratch, to keep the example short. A large structure keeps its counts up to date."""
    right = ones = 0
    for item in range(len(flips.bits)):
        bit = flips.bits[item] ^ (row > 0 and item == flips.offered[row])
        right += bit & flips.gold[item]
        ones += bit + flips.gold[item]
    return 2 * right / ones if ones else 1.0


@stepping.advance.register(Flips)
@kernel
def advance(flips, row, moves, state, mask):
    bits = flips.bits
    if row > 0:
        bits[flips.offered[row]] ^= 1
    for k in range(len(mask)):
        if row != AS_SET:
            flips.offered[k] = below(flips.rng, len(bits))
        item = flips.offered[k]
        moves[k, SIGNAL] = (k > 0) * flips.signal[item] * (1 - 2 * bits[item])
        moves[k, EQUAL_NEIGHBOURS] = 0
        for other in (item - 1, item + 1):
            if k > 0 and 0 <= other < len(bits):
                moves[k, EQUAL_NEIGHBOURS] += 1 if bits[other] != bits[item] else -1
        moves[k, KEEP] = k == 0
        mask[k] = 1
    return f1_after(flips, 0)


@stepping.score_rows.register(Flips)
@compiled
def score_rows(flips, values):
    for row in range(len(values)):
        values[row] = f1_after(flips, row)


class FlipSearch(Search):
    def __init__(self, record):
        self.record = record

    @property
    def assignment(self):
        return self.record.bits.copy()

    def advance(self, row, moves, state, mask):
        return advance(self.record, row, moves, state, mask)

    def simulate(self, row):
        bits = self.assignment
        bits[self.record.offered[row]] ^= row > 0
        return bits


class NoisyBits(Instance, HasOwnScore):
    STRUCTURE = "string of bits"
    METRICS = ("ones",)
    STARTS = ("random", "greedy")
    factor_names = FACTORS
    move_feature_names = (*FACTORS, "keep")
    state_names = ()

    def __init__(self, signal, name):
        self.signal = np.array(signal, float)
        self.size = len(self.signal)
        self.name = name

    def to_state(self):
        return {"signal": self.signal}

    def as_assignment(self, values):
        bits = as_labels("An answer", values, self.size)
        if not np.isin(bits, (0, 1)).all():
            raise UsageError("An answer must hold only 0 and 1.")
        return bits

    def start(self, name, rng):
        return rng.integers(2, size=self.size) if name == "random" else (self.signal > 0).astype(np.int64)

    def sweep_steps(self, proposals):
        return 1 + 3 * self.size // (proposals.rows - 1)

    def search(self, start, proposals, gold, metric, rng):
        record = Flips(
            signal=self.signal,
            bits=start.copy(),
            gold=np.zeros(self.size, np.int64) if gold is None else gold.bits,
            offered=np.zeros(proposals.rows, np.int64),
            rng=Rng(state=int(rng.integers(2**63))),
        )
        return FlipSearch(record)

    def score_weights(self):
        """The instance's own model looks at each bit alone. A learner can also use its neighbours."""
        return {"signal": 1.0}


class CleanBits(Gold):
    def __init__(self, bits):
        self.bits = np.array(bits, np.int64)

    def check(self, instance):
        instance.as_assignment(self.bits)

    def to_state(self):
        return {"bits": self.bits}

    def counts(self, instance, assignment, metric):
        right = float(self.bits @ assignment)
        return Counts(right, float(np.sum(assignment)), right, float(self.bits.sum()))


def load(split, size):
    rng = np.random.default_rng(SPLITS.index(split))
    examples = []
    for index in range(20):
        bits = np.cumsum(rng.random(size) < 0.1) % 2
        signal = 2 * bits - 1 + rng.normal(size=size)
        examples.append(Example(NoisyBits(signal, f"{split} {index}"), CleanBits(bits)))
    return examples


DENOISING = Task(
    load=load,
    featurizer=None,
    structure=NoisyBits,
    defaults={"metric": "ones", "start": "random"},
    settings={"size": 60},
)


def main():
    mapgym.register("Denoising-v0", "own_structure:DENOISING")
    agents = ["q-lambda:steps=5000", "climb", "random", "ilp"]
    print(mapgym.compare(agents, "Denoising-v0", split="dev", seeds=1, workers=0))


if __name__ == "__main__":
    main()
