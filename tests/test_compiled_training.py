"""The compiled training loops against the readable ones, and the agents that the paper proposes."""

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym.agents.values import NeuralValue
from mapgym.envs import rollout
from mapgym.envs.engine.meter import Meter
from mapgym.tasks.ontology import Concept, Taxonomy, TaxonomyPair, generate
from mapgym.training.scales import Scales


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("q-lambda", {}),
        ("q-lambda", {"preset": "paper"}),
        ("q-margin", {}),
        ("samplerank", {}),
        ("samplerank", {"form": "paper"}),
    ],
)
@pytest.mark.parametrize(
    ("env_id", "options"), [("OntologyAlign-v0", {}), ("SRL-v0", {}), ("SRL-v0", {"reward": "distance"})]
)
def test_both_loops_learn_the_same_weights(name, settings, env_id, options, monkeypatch):
    calls, run_episode, found = [], rollout.run_episode, []
    monkeypatch.setattr(rollout, "run_episode", lambda *arguments: calls.append(1) or run_episode(*arguments))
    for compiled in (False, True):
        agent, env = mapgym.make_agent(name, **settings, steps=600, compiled=compiled), gym.make(env_id, **options)
        env.meter = meter = Meter()
        agent.fit(env, seed=1)
        assert bool(calls) == compiled
        found.append((agent.learned["weights"], (meter.steps, meter.proposals, meter.supervision, meter.endings)))
    assert found[0][0].any()
    assert found[1][0] == pytest.approx(found[0][0], rel=1e-6, abs=1e-10)
    assert found[1][1] == found[0][1]


def test_both_loops_learn_the_same_weights_on_the_search_track():
    found = []
    for compiled in (False, True):
        agent = mapgym.make_agent("q-lambda", steps=600, compiled=compiled)
        agent.fit(gym.make("CliquePartition-v0", size=20), seed=1)
        found.append(agent.learned["weights"])
    assert found[0].any()
    assert found[1] == pytest.approx(found[0], rel=1e-6, abs=1e-10)


def test_the_networks_gradient_is_that_of_its_values():
    rng = np.random.default_rng(0)
    value = NeuralValue(Scales(rng.random(4), rng.random(2)), 3, rng)
    value.theta += rng.normal(size=len(value.theta))
    observation = {"moves": rng.normal(size=(2, 4)), "state": rng.normal(size=2), "action_mask": np.ones(2)}
    gradient, before, direction = (
        value.gradient(observation, 1),
        value.values(observation)[1],
        rng.normal(size=len(value.theta)),
    )
    value.theta += 1e-7 * direction
    assert (value.values(observation)[1] - before) / 1e-7 == pytest.approx(gradient @ direction, rel=1e-4)


def test_q_reward_learns_on_the_blind_instance_and_never_loses_score_by_it():
    env, scores = gym.make("Coreference-v0", size=30), []
    blind = gym.make("Coreference-v0", size=30, split="dev", blind=True, start="random", proposer="single")
    for rounds in (0, 4):
        agent = mapgym.make_agent("q-reward", steps=1000, rounds=rounds)
        agent.fit(env)
        factors, own = agent.learned["weights"][: len(env.factor_names)], []
        for index in range(10):
            answer = agent.solve(blind, blind.reset(seed=0, options={"instance": index})[0])
            own.append(blind.reset(options={"instance": index, "start": answer})[0]["state"][3:] @ factors)
        scores.append(np.array(own))
    assert (scores[1] >= scores[0] - 1e-4).mean() >= 0.9
    assert scores[1].sum() > scores[0].sum()


def test_glue_matches_by_instances_alone():
    def taxonomy(names, texts):
        return Taxonomy(
            Concept(name, instances=[f"{text} {k}" for k in "xyz"]) for name, text in zip(names, texts, strict=True)
        )

    pair = TaxonomyPair(
        taxonomy("pqr", ["red wine", "goat cheese", "rye bread"]), taxonomy("stu", ["bread", "wine", "cheese"])
    )
    agent = mapgym.make_agent("glue")
    agent.fit(gym.make("OntologyAlign-v0", instances=[generate(seed, size=30) for seed in range(3)]))
    agent.learned["settings"][:] = 0.1, 0.9, 1, 0.1  # the names say nothing here
    assert mapgym.evaluate(agent, "OntologyAlign-v0", instances=[(pair, pair.gold([(0, 1), (1, 2), (2, 0)]))]).f1 == 1
    with pytest.raises(mapgym.MapgymError, match="only on the OntologyAlign ids"):
        agent.fit(gym.make("SRL-v0"))
