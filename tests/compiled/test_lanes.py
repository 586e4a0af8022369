"""The vector instructions against the NumPy that defines them; and the other small tools."""

import numpy as np

from mapgym.compiled import lanes, rings
from mapgym.compiled.jit import kernel
from mapgym.compiled.lanes import WIDTH, load, store
from mapgym.compiled.rng import Rng, uniform


def every_operation(table, out):
    a, b, c = load(table, 0, 1), load(table, 1, 0), load(table, 2, 3)
    store(out, 0, 0, lanes.above(a, b))
    store(out, 1, 0, lanes.equal(a, b))
    store(out, 2, 0, lanes.maximum(a, b))
    store(out, 3, 0, lanes.minimum(a, b))
    store(out, 4, 0, lanes.plus_known(a, b))
    store(out, 5, 0, lanes.where(a, b, c))
    store(out, 6, 0, (a + b) * c)
    store(out, 7, 0, (a - b) / c)
    store(out, 8, 2, lanes.splat(3))
    return lanes.anywhere(a), lanes.anywhere(lanes.splat(0) - lanes.above(a, b))


def test_compiled_lanes_agree_with_numpy():
    compiled = kernel(every_operation)
    rng = np.random.default_rng(0)
    for _ in range(20):
        table = rng.choice([-1.5, 0, 0.25, 2, np.inf, -np.inf, np.nan], (3, WIDTH + 3)).astype(np.float32)
        expected, found = np.full((2, 10, WIDTH + 3), 99, np.float32)
        with np.errstate(all="ignore"):
            assert every_operation(table, expected) == compiled(table, found)
        np.testing.assert_array_equal(found, expected)


def test_the_generator_is_splitmix64():
    def splitmix(state):
        bits = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    draw = kernel(lambda rng: uniform(rng))
    rng = Rng(state=5)
    assert [draw(rng) for _ in range(3)] == [(splitmix(5 + k * 0x9E3779B97F4A7C15) >> 11) / 2**53 for k in range(3)]


def test_rings_keep_their_members():
    @kernel
    def rearrange(lists, members):
        for node in range(4):
            rings.insert(lists, node % 2, node)
        rings.remove(lists, 1)
        rings.insert(lists, 0, 1)
        count, node = 0, rings.head(lists, 0)
        while node < lists.nodes:
            members[count] = node
            count, node = count + 1, lists.following[node]
        return count

    members = np.zeros(4, int)
    assert members[: rearrange(rings.empty_rings(4, 2), members)].tolist() == [1, 2, 0]
