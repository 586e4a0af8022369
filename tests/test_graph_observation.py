"""`observation="graph"`."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import mapgym
from mapgym.errors import UsageError

STRUCTURES = ["OntologyAlign-v0", "GraphAlign-v0", "SRLSpan-v0", "CliquePartition-v0", "FactorGraph-v0"]


def column(env, observation, key, name):
    """Without the padding."""
    names, mask = (env.node_feature_names, "node_mask") if key == "nodes" else (env.edge_feature_names, "edge_mask")
    return observation[key][observation[mask] == 1, names.index(name)]


def some_way_in(env, steps=5):
    env.reset(seed=0)
    for _ in range(steps):
        observation = env.step(1)[0]
    return observation, observation["edges"][observation["edge_mask"] == 1]


def test_it_adds_to_the_released_keys_and_tells_what_each_row_moves(env_id):
    env = gym.make(env_id, split="dev", observation="graph", pad_to="instances")
    plain = gym.make(env_id, split="dev", blind=True)
    observation, expected = env.reset(seed=0)[0], plain.reset(seed=0)[0]
    for _ in range(4):
        assert observation in env.observation_space
        assert all(np.array_equal(observation[key], expected[key]) for key in expected)
        size = env.instance.size
        assert observation["node_mask"].tolist() == [1] * size + [0] * (len(observation["nodes"]) - size)
        assert not observation["nodes"][size:].any()
        assert not observation["edge_features"][observation["edge_mask"] == 0].any()
        assert (observation["edges"] < size).all()
        before = observation["assignment"][:size]
        assert before.tolist() == env.assignment.tolist()
        for row in range(min(len(observation["moves"]), 40)):
            after = env.simulate(row)
            assert observation["row_items"][row, :size].tolist() == np.where(after == before, -1, after).tolist()
        assert (observation["row_items"][:, size:] == -1).all()
        observation, expected = env.step(1)[0], plain.step(1)[0]


@pytest.mark.parametrize("env_id", STRUCTURES)
def test_all_splits_share_one_space_and_no_gold_shows(env_id):
    train, test, blind = (
        gym.make(env_id, observation="graph", **options)
        for options in ({"split": "train"}, {"split": "dev"}, {"split": "dev", "blind": True})
    )
    assert train.observation_space == test.observation_space
    assert data_equivalence(some_way_in(test), some_way_in(blind), exact=True)


@pytest.mark.parametrize("env_id", STRUCTURES)
def test_it_passes_gymnasiums_checker_and_batches_as_gymnasium_does(env_id):
    check_env(gym.make(env_id, observation="graph"), skip_render_check=True)
    native, reference = (
        gym.make_vec(env_id, 3, mode, observation="graph", max_steps=3) for mode in ("vector_entry_point", "sync")
    )
    assert data_equivalence(native.reset(seed=0), reference.reset(seed=0), exact=True)
    for _ in range(6):
        actions = np.array([1, 2, 0])
        assert data_equivalence(native.step(actions), reference.step(actions), exact=True)


def test_a_clusterings_edges_are_its_candidates_likeliest_first():
    feature = mapgym.PairFeature("alike", [0.25, 0.5, 1.0], applies=[1, 1, 1, 0])
    instance = mapgym.ClusteringInstance(4, [(0, 1), (1, 2), (2, 3)], [0.5, 0.75, 0.25], [feature])
    env = gym.make("Coreference-v0", instances=[instance], observation="graph", pad_to=(6, 4))
    observation, _ = env.reset(options={"start": [0, 0, 1, 2]})
    assert env.edge_feature_names == ("together", "probability", "alike")
    assert observation["edges"].tolist() == [[1, 2], [0, 1], [2, 3], [0, 0]]
    assert observation["edge_features"].tolist() == [[0, 0.75, 0.5], [1, 0.5, 0.25], [0, 0.25, 0], [0, 0, 0]]
    assert np.exp(column(env, observation, "nodes", "log_cluster_size")) == pytest.approx([2, 2, 1, 1])
    assert observation["assignment"].tolist()[4:] == [-1, -1]


def test_a_labelings_columns_add_up_to_its_factors():
    env = gym.make("SRLSpan-v0", observation="graph")
    observation, edges = some_way_in(env)
    instance = env.instance
    factors = dict(zip(env.state_feature_names, observation["state"], strict=True))
    assert column(env, observation, "nodes", "local").mean() == pytest.approx(factors["local"], abs=1e-4)
    pair_scores = column(env, observation, "edge_features", "label_pairs")
    assert pair_scores.sum() / instance.size == pytest.approx(factors["label_pairs"], abs=1e-4)
    parents, children = edges[column(env, observation, "edge_features", "nesting") == 1].T
    assert instance.parents[children].tolist() == parents.tolist()
    for label, name in enumerate(instance.labels):
        assert column(env, observation, "nodes", f"is.{name}").tolist() == (env.assignment == label).tolist()


def test_a_signed_graphs_edges_add_up_to_its_objective():
    env = gym.make("CliquePartition-v0", observation="graph")
    observation, _ = some_way_in(env)
    weights, together = (column(env, observation, "edge_features", name) for name in ("weight", "together"))
    assert (np.diff(np.abs(weights)) <= 0).all()
    assert weights @ together * env.instance.unit == pytest.approx(env.instance.objective(env.assignment), rel=1e-4)


def test_a_factor_graph_shows_each_factors_shortfall_and_each_variables_best_gain():
    rng = np.random.default_rng(0)
    domains = [2, 3, 2, 2]
    factors = [(scope, rng.normal(size=[domains[v] for v in scope])) for scope in ([1], [2, 1], [0, 1, 3])]
    model = mapgym.FactorGraph(domains, factors, evidence={3: 1})
    env = gym.make("FactorGraph-v0", instances=[model], observation="graph")
    observation, edges = some_way_in(env)
    labels = env.assignment
    shortfalls = [(table.max() - table[tuple(labels[scope])]) / model.unit for scope, table in factors]
    expected = {
        pair: shortfall
        for (scope, _), shortfall in zip(factors, shortfalls, strict=True)
        for pair in itertools.combinations(scope, 2)
    }
    shown = column(env, observation, "edge_features", "shortfall")
    assert dict(zip(map(tuple, edges.tolist()), shown, strict=True)) == pytest.approx(expected)
    assert column(env, observation, "nodes", "unary_shortfall") == pytest.approx([0, shortfalls[0], 0, 0])

    def best_gain(variable):
        others = set(range(domains[variable])) - {labels[variable]}
        best = max(model.objective(np.where(np.arange(4) == variable, label, labels)) for label in others)
        return (best - model.objective(labels)) / model.unit

    assert column(env, observation, "nodes", "best_gain") == pytest.approx([*map(best_gain, range(3)), 0])


@pytest.mark.parametrize(
    "model",
    [
        mapgym.FactorGraph([2], []),
        mapgym.FactorGraph([2, 2], [([0, 1], [[0, -np.inf], [-np.inf, 1e90]]), ([0], [0, 1e-90])]),
        mapgym.SignedGraph(1, [], []),
        mapgym.SignedGraph(3, [(0, 1), (1, 2)], [1e-90, -1e90]),
    ],
    ids=repr,
)
def test_odd_models_stay_inside_the_space(model):
    env = gym.make("FactorGraph-v0", instances=[model], observation="graph")
    observation, _ = some_way_in(env)
    assert all(observation[key] in env.observation_space[key] for key in ("nodes", "edges", "edge_features"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observation": "graphs"}, "observation"),
        ({"pad_to": "instances"}, "needs observation='graph'"),
        ({"observation": "graph", "pad_to": 5}, "a pair"),
        ({"observation": "graph", "pad_to": (2, 2)}, "too small: the instances have up to 8 nodes"),
        ({"observation": "graph", "pad_to": (10**8, 10)}, "the limit is 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(UsageError, match=message):
        gym.make("SRL-v0", **options)


def test_labelings_must_share_their_labels():
    instances = [mapgym.LabelingInstance(labels, [[0.0, 1.0]]) for labels in ("ab", "ac")]
    with pytest.raises(UsageError, match="different labels"):
        gym.make("SRL-v0", instances=instances, observation="graph")
