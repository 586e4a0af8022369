import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.agents.values import LinearValue
from mapgym.errors import DivergenceError
from mapgym.training.scales import Scales


def seen(*rows):
    mask = [row is not None for row in rows]
    moves = np.array([row or (9, 9) for row in rows], np.float32)
    return {"moves": moves, "state": np.zeros(0, np.float32), "action_mask": np.array(mask, np.int8)}


class Script:
    """An environment that replays its steps, and a generator that replays its draws."""

    def __init__(self, steps, draws):
        self.steps, self.draws, self.actions = iter(steps), iter(draws), []

    def step(self, action):
        self.actions.append(action)
        return *next(self.steps), {}

    def random(self):
        return next(self.draws)


def test_the_updates_match_those_worked_out_by_hand():
    """alpha = 0.5, gamma = 0.5, lambda = 0.5, epsilon = 0.1, and theta starts at (1, 0).

    1. Greedy: Q = (0, 1, 0), so row 1. e = (1, 0). The best next Q is 2; the masked row does not count.
       delta = 1 - 1 + 0.5 * 2 = 1, so theta = (1.5, 0).
    2. Greedy: Q = (0, 3), so row 1. e = 0.25 * (1, 0) + (2, 1) = (2.25, 1). The best next Q is 1.5.
       delta = 0.25 - 3 + 0.75 = -2, so theta = (-0.75, -1).
    3. Exploring: row 2, whose Q is -1. e = (0, 1). Truncation bootstraps: the best next Q is 1.75.
       delta = 0.125 + 1 + 0.875 = 2, so theta = (-0.75, 0).
    4. A new episode, greedy: Q = (0, 1.5), so row 1. e = (-2, 0). Termination does not bootstrap.
       delta = 1 - 1.5 = -0.5, so theta = (-0.25, 0).
    """
    keep, goal = (0, 0), seen((0, 0), (-4, 0))
    script = Script(
        steps=[
            (seen(keep, (2, 1), None), 1.0, False, False),
            (seen(keep, (1, 1), (0, 1)), 0.25, False, False),
            (seen(keep, (-1, -1)), 0.125, False, True),
            (goal, 1.0, True, False),
        ],
        draws=[0.5, 0.5, 0.05, 0.5, 0.9, 0.5],
    )
    value = LinearValue(Scales(np.ones(2), np.ones(0)), bias=False)
    value.theta[:] = 1, 0, 0

    def episodes():
        yield seen(keep, (1, 0), (0, 1))
        assert value.theta.tolist() == [-0.75, 0, 0]
        yield seen(keep, (-2, 0))

    agent = mapgym.make_agent("q-lambda", preset="paper", alpha=0.5, gamma=0.5, lam=0.5)
    assert agent.learn(script, value, episodes(), script).tolist() == [-0.25, 0, 0]
    assert script.actions == [1, 1, 2, 1]


def test_the_normalised_step_and_the_cost_of_a_move():
    """Row 1 has e = (3, 4), so delta = 1 - 0.25 - 3, and the step is 0.5 * -2.25 / 25 * (3, 4)."""
    script = Script([(seen((0, 0)), 1.0, True, False)], [0.5])
    value = LinearValue(Scales(np.ones(2), np.ones(0)), bias=False)
    value.theta[0] = 1
    agent = mapgym.make_agent("q-lambda", preset="paper", alpha=0.5, normalise=True, move_cost=0.25)
    assert agent.learn(script, value, [seen((0, 0), (3, 4))], script)[:2] == pytest.approx([0.865, -0.18])


def test_the_papers_settings_use_only_the_factors():
    agent, env = mapgym.make_agent("q-lambda", preset="paper"), gym.make("OntologyAlign-v0")
    assert (agent.alpha, agent.gamma, agent.lam, agent.episodes, agent.episode_steps) == (1e-5, 0.9, 0.9, 20, 200)
    agent.fit(env)
    factors = len(env.factor_names)
    assert agent.learned["weights"][:factors].any()
    assert not agent.learned["weights"][factors:].any()


@pytest.mark.parametrize("settings", [{"alpha": 50}, {"alpha": 1e300}, {"alpha": 1, "normalise": False}])
def test_divergence_is_an_error(settings):
    with pytest.raises(DivergenceError, match="Lower alpha"):
        mapgym.make_agent("q-lambda", **settings).fit(gym.make("OntologyAlign-v0"))


@pytest.mark.parametrize("reward", ["distance", "goal"])
def test_it_trains_on_the_rewards_that_end_at_the_gold(reward):
    agent = mapgym.make_agent("q-lambda", episodes=6)
    agent.fit(gym.make("ClusterTrap-v0", size=6, reward=reward))
    assert agent.learned["weights"].any()


def test_it_learns_from_rewards_alone():
    class RewardsOnly(gym.Wrapper):
        def step(self, action):
            *outcome, _ = self.env.step(action)
            return *outcome, {}

    env = gym.make("Coreference-v0", size=30)
    env.move_rewards = None
    agent = mapgym.make_agent("q-lambda", episodes=60)
    agent.fit(RewardsOnly(env))
    assert mapgym.evaluate(agent, "Coreference-v0", "dev", size=30).f1 > 0.85


@pytest.mark.parametrize("name", ["q-lambda", "q-margin", "q-neural", "q-reward"])
def test_the_discount_that_was_used_is_recorded_and_chosen_afresh_by_each_fit(name, tmp_path):
    agent = mapgym.make_agent(name, steps=30, scale=False)
    for start, gamma in (("one-cluster", 0.95), ("singletons", 0.3)):
        agent.fit(gym.make("ClusterTrap-v0", size=6, start=start))
        assert agent.hyperparameters["gamma"] == gamma
        agent.save(tmp_path / "q.agent")
        agent = mapgym.load_agent(tmp_path / "q.agent")
        assert (agent.gamma, agent.hyperparameters["gamma"]) == (None, gamma)
