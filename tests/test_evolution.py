import numpy as np
import pytest

from mapgym.learning.evolution import Cma, MirroredGradient


@pytest.mark.parametrize(("kind", "size"), [(Cma, 10), (MirroredGradient, 10), (MirroredGradient, 200)])
def test_a_strategy_finds_the_top_of_a_noisy_bowl(kind, size):
    rng = np.random.default_rng(0)
    top = rng.normal(0, 0.3, size)
    strategy = kind(size, 0.15, 16, rng)
    for generation in range(400):
        distances = ((np.array(strategy.ask()) - top) ** 2).sum(axis=1)
        strategy.tell(rng.normal(-distances, 0.02), generation / 400)
    assert np.linalg.norm(strategy.guess() - top) < 0.25 * np.linalg.norm(top)


def test_equal_scores_move_nothing():
    strategy = MirroredGradient(5, 0.1, 4, np.random.default_rng(0))
    strategy.tell(np.ones(len(strategy.ask())), 0.0)
    assert not strategy.guess().any()
