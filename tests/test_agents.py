"""The built-in agents, chains, and `evaluate`."""

import gymnasium as gym
import numpy as np
import pytest

import mapgym
from mapgym import Agent, Chain, evaluate, make_agent, registry
from mapgym.errors import UsageError
from mapgym.learning.ranking import mira_step, perceptron_step
from mapgym.tasks import ontology
from mapgym.training.builtin import builtin_class
from tests.conftest import first_examples, ids_of

SMALL = {"size": 30}


def fitted(name, env_id="Coreference-v0", seed=0, options=SMALL, **hyperparameters):
    short = {"episodes": 20} if "q-" in name or "samplerank" in name else {}
    short = {"steps": 512, "envs": 8, "epochs": 8} if name == "ppo" else short
    short = {"steps": 320, "envs": 4, "rate": 0.02} if name == "gnn" else short
    short |= {"episode_steps": 40} if name in ("q-neural", "q-reward") else {}
    agent = make_agent(name, **short | hyperparameters)
    agent.fit(gym.make(env_id, **options, **agent.env_options), seed=seed)
    return agent


LEARNING_AGENTS = [
    name for name in registry.AGENTS if name != "expert" and not builtin_class(name).refusal(mapgym.ClusteringInstance)
]


@ids_of("learning", graph_alignment=False)
@pytest.mark.parametrize("name", [*LEARNING_AGENTS, "greedy+q-lambda", "best-match+samplerank"])
def test_every_agent_runs_on_every_id_reproducibly(name, env_id):
    if name == "glue" and not env_id.startswith("OntologyAlign"):
        with pytest.raises(UsageError, match="only on the OntologyAlign ids"):
            fitted(name, env_id, options={})
        return
    options = {"size": 16} if env_id in ("Coreference-v0", "ClusterTrap-v0") else {}
    dev = gym.make(env_id, split="dev", **options)
    count = 40 if dev.structure == "labeling" else 2
    some = first_examples(dev, count)
    train = options | ({"instances": some} if name == "glue" else {})
    runs = range(2 if env_id in registry.offline_ids() else 1)
    first, *others = (evaluate(fitted(name, env_id, 3, train), env_id, seed=4, instances=some) for _ in runs)
    assert 0 < first.f1 <= 1
    assert first.invalid == 0 or name == "best-match"
    assert all(first.counts == other.counts for other in others)


@pytest.mark.parametrize("env_id", ["OntologyAlign-v0", "Coreference-v0", "SRL-v0"])
def test_climb_is_near_greedy_on_the_learning_track(env_id):
    dev = gym.make(env_id, split="dev")
    some = first_examples(dev, 60 if dev.structure == "labeling" else 4)
    climbed, greedy = (evaluate(make_agent(name), env_id, instances=some).f1 for name in ("climb", "greedy"))
    assert climbed > greedy - 0.03


def test_climb_maximises_a_clusterings_own_probabilities():
    instance = mapgym.ClusteringInstance(4, [(0, 1), (1, 2), (2, 3)], [0.9, 0.3, 0.6])
    env = gym.make("Coreference-v0", instances=[instance])
    a, b, c, d = make_agent("climb").solve(env, env.reset(seed=0)[0])
    assert a == b != c == d


def test_untrained_policies_escape_the_trap():
    names = gym.make("ClusterTrap-v0").move_feature_names
    chosen = {"affinity_joined": 1, "affinity_left": -1, "detach": 0.6}
    weights = np.array([chosen.get(name, 0) for name in names])

    def untrained(observation):
        return int(np.where(observation["action_mask"], observation["moves"] @ weights, -np.inf).argmax())

    assert evaluate(make_agent("climb"), "ClusterTrap-v0", "dev").f1 > 0.95
    assert evaluate(untrained, "ClusterTrap-v0", "dev").f1 > 0.95


def test_ranking_steps():
    weights = np.array([1.0, 0.0])
    perceptron_step(weights, np.array([1.0, 1.0]), 0.5)
    assert weights.tolist() == [1, 0]
    perceptron_step(weights, np.array([-1.0, 2.0]), 0.5)
    assert weights.tolist() == [0.5, 1]
    mira_step(weights, np.array([2.0, -2.0]), 1.0, 1.0)  # 2 short of the margin, over a squared length of 8
    assert weights.tolist() == [1, 0.5]
    mira_step(weights, np.array([-0.5, 0.0]), 1.0, 1.0)  # a step of 6, cut to 1
    assert weights.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("form", ["margin", "paper"])
@pytest.mark.parametrize("inference", ["anneal", "climb", "both"])
def test_samplerank_learns_in_both_forms(form, inference):
    agent = fitted("samplerank", form=form, inference=inference, episode_steps=500)
    assert evaluate(agent, "Coreference-v0", "dev", **SMALL).f1 > 0.85


@pytest.mark.parametrize("settings", [{"form": "paper"}, {"inference": "anneal"}])
def test_samplerank_refuses_metropolis_hastings_on_the_exhaustive_list(settings):
    with pytest.raises(UsageError, match="num_moves='all'"):
        fitted("samplerank", "ClusterTrap-v0", options={}, **settings)


def test_a_budget_of_steps_is_kept_exactly():
    class Counting(gym.Wrapper):
        count = 0

        def step(self, action):
            self.count += 1
            return self.env.step(action)

    env = Counting(gym.make("Coreference-v0", **SMALL))
    make_agent("q-lambda", steps=137, scale=False).fit(env)
    assert env.count == 137


def test_a_step_limit_bounds_all_of_sampleranks_search():
    agent = fitted("samplerank")
    scores = [evaluate(agent, "Coreference-v0", "dev", max_steps=steps, **SMALL).recall for steps in (2, 400)]
    assert scores[0] < scores[1] - 0.3


def test_an_agent_warns_of_another_featurizer():
    env = gym.make("Coreference-v0", size=16)
    with pytest.warns(UserWarning, match="featurizer=agent.featurizer"):
        fitted("q-lambda").solve(env, env.reset()[0])


def test_the_ilp_reports_its_bound_and_proof():
    agent = fitted("ilp")
    proven = evaluate(agent, "Coreference-v0", "dev", **SMALL).extra
    assert proven["proven"] == 1
    assert proven["bound"] == proven["objective"]
    agent.time_limit = 0
    hasty = evaluate(agent, "Coreference-v0", "dev", **SMALL).extra
    assert hasty["proven"] < 1
    assert hasty["objective"] <= proven["objective"] + 1e-9 < hasty["bound"]


class Stay(Agent):
    def act(self, observation):
        return 0


def one_to_one_examples():
    return [
        (ontology.TaxonomyPair(problem.source, problem.target, one_to_one=True), gold)
        for problem, gold in map(ontology.generate, range(3))
    ]


def test_a_chain_starts_from_the_answer_before_it():
    greedy = evaluate(make_agent("greedy"), "OntologyAlign-v0", "dev")
    assert evaluate(Chain(make_agent("greedy"), Stay()), "OntologyAlign-v0", "dev").counts == greedy.counts
    assert evaluate(Stay(), "OntologyAlign-v0", "dev").f1 == 0
    assert evaluate(Chain(Stay(), make_agent("greedy")), "ClusterTrap-v0", "dev").f1 == pytest.approx(0.6552, abs=1e-4)


def test_a_chain_repairs_what_evaluate_counts_as_invalid():
    instances = one_to_one_examples()
    assert evaluate(make_agent("best-match"), "OntologyAlign-v0", instances=instances).invalid == 3
    repaired = evaluate(Chain(make_agent("best-match"), Stay()), "OntologyAlign-v0", instances=instances)
    assert repaired.invalid == 0
    assert repaired.f1 > 0.3


def test_a_chains_keywords_go_to_the_agents_that_take_them():
    greedy, learner = make_agent("greedy+q-lambda", threshold=0.3, gamma=0.5).agents
    assert (greedy.threshold, learner.gamma) == (0.3, 0.5)


def test_evaluate_shows_the_agent_no_gold():
    class Nosy(Agent):
        def solve(self, env, observation, *, seed=0):
            assert env.unwrapped.gold is None
            assert not any(isinstance(entry, tuple) for entry in env.spec.kwargs["instances"])
            assert env.step(1)[1] == 0
            return np.arange(env.unwrapped.instance.size)

    assert evaluate(Nosy(), "OntologyAlign-v0", instances=one_to_one_examples()).recall == 0


def test_evaluate_takes_a_function_or_a_model_with_predict():
    agent = fitted("q-lambda")

    class Model:
        def predict(self, observation, deterministic=False, action_masks=None):
            assert deterministic
            assert action_masks.tolist() == observation["action_mask"].astype(bool).tolist()
            return np.array(agent.act(observation)), None

    results = [evaluate(each, "mapgym:Coreference-v0", "dev", **SMALL) for each in (agent, agent.act, Model())]
    assert results[0].counts == results[1].counts == results[2].counts


def test_evaluate_uses_the_featurizer_that_the_agent_was_fitted_with():
    examples = [ontology.generate(seed, size=40) for seed in range(6)]
    own = ontology.OntologyFeaturizer.fit(examples[:4])
    agent = fitted("greedy", "OntologyAlign-v0", options={"instances": examples[:4], "featurizer": own})
    prebuilt = list(
        zip(gym.make("OntologyAlign-v0", instances=examples[4:]).instances, (g for _, g in examples[4:]), strict=True)
    )
    for instances in (examples[4:], prebuilt):
        answers = evaluate(agent, "OntologyAlign-v0", instances=instances).answers
        assert [a.tolist() for a in answers] == [
            own.transform(problem).greedy().tolist() for problem, _ in examples[4:]
        ]
    assert answers[0].tolist() != prebuilt[0][0].greedy().tolist()


class Answering(Agent):
    def solve(self, env, observation, *, seed=0):
        return [0.5]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: make_agent("q-lamda"), "Did you mean 'q-lambda'"),
        (lambda: make_agent("greedy+"), "Unknown agent ''"),
        (lambda: make_agent("q-lambda", gama=0), "Did you mean 'gamma'"),
        (lambda: make_agent("q-lambda", gamma=2), "gamma must be"),
        (lambda: make_agent("q-lambda", gamma="high"), "gamma must be"),
        (lambda: make_agent("q-lambda", preset="mine"), "Unknown preset"),
        (lambda: make_agent("samplerank", form="strong"), "Unknown form"),
        (lambda: make_agent("random", seed=1), "none to choose from"),
        (lambda: make_agent("ilp", time_limit=-1), "time_limit"),
        (lambda: make_agent("q-lambda").fit(gym.make("CartPole-v1")), "mapgym id"),
        (lambda: make_agent("q-lambda").fit(gym.make("ClusterTrap-v0", blind=True)), "blind"),
        (lambda: fitted("q-lambda").act(gym.make_vec("Coreference-v0", 2, **SMALL).reset()[0]), "single environment"),
        (lambda: evaluate(type("Short", (Agent,), {"fit": lambda self, env: 0})(), "SRL-v0"), "seed=0"),
        (lambda: make_agent("ilp", staged=True).fit(gym.make("ClusterTrap-v0")), "for labelings"),
        (lambda: evaluate(make_agent("ilp", learner="winnow"), "SRL-v0"), "not trained"),
        (lambda: make_agent("greedy").act({}), "Call solve"),
        (lambda: evaluate(make_agent("q-lambda"), "ClusterTrap-v0"), "not trained"),
        (lambda: evaluate("greedy", "ClusterTrap-v0"), "make_agent"),
        (lambda: evaluate(Stay, "ClusterTrap-v0"), "Call it first"),
        (lambda: evaluate(Stay(), "ClusterTrap"), "Did you mean 'ClusterTrap-v0'"),
        (lambda: evaluate(Stay(), "ClusterTrap-v0", blind=False), "always"),
        (lambda: evaluate(Stay(), "ClusterTrap-v0", reward="goal"), "for training"),
        (lambda: evaluate(Stay(), "ClusterTrap-v0", instances=[mapgym.ClusteringInstance(2, [], [])]), "needs gold"),
        (lambda: evaluate(Answering(), "ClusterTrap-v0"), "list of integers"),
    ],
)
def test_a_mistake_is_named(call, cause):
    with pytest.raises(UsageError, match=cause):
        call()
