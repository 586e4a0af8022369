"""Several test episodes for an instance, and testing them in batches."""

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.errors import UsageError
from mapgym.leaderboard.running.batched import acts_in_batches

SMALL = {"split": "dev", "family": "toroidal", "max_steps": 150}


class OneAtATime(mapgym.Agent):
    """Another agent's `act`. It notes the best objective of each episode."""

    def __init__(self, inner):
        self.inner = inner
        self.objectives = {}

    def act(self, observation):
        return self.inner.act(observation)

    def solve(self, env, observation, *, seed=0):
        answer = self.inner.solve(env, observation, seed=seed)
        instance = env.unwrapped.instance
        self.objectives.setdefault(instance.name, []).append(instance.objective(answer))
        return answer


@pytest.mark.parametrize(("keyword", "summary"), [("best_of", max), ("episodes", np.mean)])
def test_an_instance_gets_the_best_or_the_mean_of_its_episodes(keyword, summary):
    agent = OneAtATime(mapgym.make_agent("rule"))
    result = mapgym.evaluate(agent, "MaxCut-v0", **SMALL, **{keyword: 5})
    env = gym.make("MaxCut-v0", **SMALL).unwrapped
    played = [agent.objectives[instance.name] for instance in env.instances]
    assert all(len(objectives) == 5 and len(set(objectives)) > 1 for objectives in played)
    scores = [summary(objectives) / gold.value for objectives, gold in zip(played, env.golds, strict=True)]
    assert result.score == pytest.approx(np.mean(scores))


@pytest.mark.parametrize(
    ("env_id", "name", "options"),
    [
        ("MaxCut-v0", "policy-search", SMALL | {"best_of": 3}),
        ("MaxCut-v0", "tabu", SMALL),
        ("MaxCut-v0", "q-lambda", SMALL),
        ("OntologyAlign-v0", "q-lambda", {"split": "dev", "episodes": 2}),
        ("SRL-v0", "q-margin", {"split": "dev"}),
    ],
)
def test_batches_give_the_answers_of_single_episodes(env_id, name, options):
    agent = mapgym.load_pretrained(env_id, name)
    assert acts_in_batches(agent)
    together, alone = (mapgym.evaluate(each, env_id, **options) for each in (agent, agent.act))
    assert together.score == alone.score
    np.testing.assert_equal(together.answers, alone.answers)


@pytest.mark.parametrize(("size", "largest_batch"), [(250, 32), (1000, 4)])
def test_large_instances_are_tested_a_few_at_a_time(size, largest_batch):
    class Keeps(FirstRow):
        def act_batch(self, observations):
            counts.append(len(observations["moves"]))
            return np.zeros(counts[-1], int)

    counts = []
    mapgym.evaluate(Keeps(), "GraphAlign-v0", split="dev", size=size, max_steps=2)
    assert max(counts) == largest_batch


class FirstRow(mapgym.Agent):
    def act(self, observation):
        return 2

    def act_batch(self, observations):
        return np.full(len(observations["moves"]), 2)


def test_a_subclass_that_changes_act_alone_is_tested_with_it():
    class Keeps(FirstRow):
        def act(self, observation):
            return 0

    assert acts_in_batches(FirstRow())
    assert not acts_in_batches(Keeps())


@pytest.mark.parametrize("actions", [[1], np.full(5, 1.0), None])
def test_a_bad_batch_of_actions_is_named(actions):
    agent = FirstRow()
    agent.act_batch = lambda observations: actions
    with pytest.raises(UsageError, match="act_batch must return an integer for each"):
        mapgym.evaluate(agent, "MaxCut-v0", **SMALL)


def test_only_the_gold_could_choose_the_best_on_the_learning_track():
    with pytest.raises(UsageError, match="best_of is for the search track"):
        mapgym.evaluate(FirstRow(), "Coreference-v0", split="dev", best_of=2)


def test_repeated_runs_have_tables_of_their_own_and_verify(run):
    common = ["leaderboard", "--env", "MaxCut-v0", "--agent", "rule", "--seeds", 1, "--split", "dev", "--workers", 0]
    common += ["--option", "family=toroidal", "--option", "max_steps=60", "--out", "results"]
    for more in ([], ["--best-of", 3], ["--episodes", 2, "--best-of", 2]):
        status, out, _ = run(*common, *more)
        assert (status, "solver" in out) == (0, False)
    report = run("report", "results")[1]
    assert "best of 3" in report
    assert "best of 2, mean of 2 episodes" in report
    assert run("verify", "results", "--workers", 0)[0] == 0
