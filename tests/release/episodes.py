"""What is recorded of an id: its data, its features and some episodes. The recorder and the tests both run this.

It uses only what a user can, so that it runs on a release and on today's code alike.
"""

import itertools
import math
import random

import gymnasium as gym
import numpy as np

import mapgym
from mapgym.tasks.srl import RoleFeaturizer

from .recordings import digest, numbers

SPLITS = ("train", "dev", "test")
SAMPLE = 200  # instances of a split, evenly spaced
STEPS = 40
SIMULATED_ROWS = 32

# How far a float may be from the recorded one. README.md says why they differ.
TOLERANCES = {"data": 0.0, "features": 1e-3, "calibration": 0.02, "interactions": 0.1, "limits": 0.0, "episodes": 5e-5}

EVERY_ID = {
    "default": {},
    "split-merge": {"proposer": "split-merge", "start": "random"},
    "uniform": {"proposer": "uniform", "start": "random"},
    "single": {"proposer": "single", "num_moves": 32, "start": "random"},
    "all": {"proposer": "single", "num_moves": "all", "max_steps": 8},
}
SOME_IDS = {
    "greedy start": {"start": "greedy"},
    "two rows": {"num_moves": 2},
    "terminated": {"patience": 2},
    "truncated": {"patience": None, "max_steps": 9},
    "distance": {"reward": "distance"},
    "goal": {"reward": "goal", "start": "greedy"},
    "weights": {"reward": {"keep": -0.5, "affinity_joined": 2.0}},
    "blind": {"blind": True},
}
FURTHER_EPISODES = {
    "OntologyAlign-v0": SOME_IDS | {"pairwise": {"metric": "pairwise"}, "bcubed": {"metric": "bcubed"}},
    "Coreference-v0": SOME_IDS | {"one cluster": {"start": "one-cluster"}},
    "ClusterTrap-v0": {"singletons": {"start": "singletons"}, "goal": {"reward": "goal", "max_steps": 30}},
    "SRLSpan-v0": SOME_IDS | {"relaxed": {"relax": ["no-overlap", "unique-core"]}},
    "EntityRelation-v0": SOME_IDS,
}
SEARCH_EPISODES = {
    "default": {},
    "split-merge": {"proposer": "split-merge"},
    "uniform": {"proposer": "uniform"},
    "single": {"proposer": "single"},
    "greedy start": {"start": "greedy"},
    "best": {"reward": "best"},
    "truncated": {"max_steps": 9},
}
GRAPH_ALIGNMENT_EPISODES = {
    "default": {},
    "uniform": {"proposer": "uniform"},
    "single": {"proposer": "single"},
    "random start": {"start": "random"},
    "more given": {"known": 0.2},
}


def describe_search(env_id):
    """The features of a given model are the objectives of two fixed answers, its unit and its reference."""
    recording = {"data": {}, "features": {}}
    for split in SPLITS:
        env = gym.make(env_id, split=split).unwrapped
        chosen = range(0, len(env.instances), math.ceil(len(env.instances) / 3))
        instances = [env.instances[index] for index in chosen]
        recording["data"][split] = {"instances": len(env.instances), "sizes": [each.size for each in instances]}
        recording["features"][split] = {"references": numbers([gold.value for gold in env.golds or ()])}
        for instance in instances:
            answers = (np.zeros(instance.size, int), instance.greedy())
            recording["features"][split][instance.name] = numbers(
                [*map(instance.penalised_objective, answers), instance.unit]
            )
    recording["limits"] = {"default": limits(env_id, {})}
    recording["episodes"] = {name: play(env_id, {"split": "dev"} | chosen) for name, chosen in SEARCH_EPISODES.items()}
    return recording


def describe_graph_alignment(env_id):
    """Nothing is fitted, so the columns are covered by the episodes. Those are on a training pair, which is small."""
    recording = {"data": {}}
    for split in SPLITS:
        env = gym.make(env_id, split=split).unwrapped
        ends = [(env.instances[index], env.golds[index]) for index in {0, len(env.instances) - 1}]
        content = [[instance.name, instance.to_state(), gold.to_state()] for instance, gold in ends]
        recording["data"][split] = {"instances": len(env.instances), "digest": digest(content)}
    recording["limits"] = {"default": limits(env_id, {})}
    recording["episodes"] = {name: play(env_id, chosen) for name, chosen in GRAPH_ALIGNMENT_EPISODES.items()}
    return recording


def describe(env_id, **options):
    """The whole recording of an id, with a part for each key of TOLERANCES."""
    if env_id.startswith(("CliquePartition", "FactorGraph", "MaxCut")):
        return describe_search(env_id)
    if env_id.startswith("GraphAlign"):
        return describe_graph_alignment(env_id)
    splits = {split: gym.make(env_id, split=split, **options).unwrapped for split in SPLITS}
    test = splits["test"]
    recording = {
        "data": {split: data(env) for split, env in splits.items()},
        "features": {split: features(env) for split, env in splits.items()},
        "limits": {name: limits(env_id, options | chosen) for name, chosen in EVERY_ID.items()},
    }
    if test.structure == "labeling":
        state = test.featurizer.to_state()
        recording["calibration"] = numbers([math.log(state["scale"]), state["null_bias"]])
        recording["interactions"] = numbers([np.linalg.norm(state[key]) for key in ("tables", "sequence_scores")])
        largest = max(range(20), key=lambda index: test.instances[index].size)
        options = {"instances": [example(test, largest)], "featurizer": steadied(test.featurizer)}
    elif env_id == "Coreference-Cora-v0":
        options = {"instances": [(without_near_ties(test.instances[0]), test.golds[0])]}
    else:
        options = options | {"split": "test"}
    episodes = EVERY_ID | FURTHER_EPISODES.get(env_id, {})
    recording["episodes"] = {name: play(env_id, options | chosen) for name, chosen in episodes.items()}
    return recording


def describe_propbank_slice():
    """SRLSpan-PropBank-v0 on its predicates with many arguments, with a classifier that takes seconds to fit."""
    env_id = "SRLSpan-PropBank-v0"
    borrowed = gym.make("SRLSpan-v0").unwrapped.featurizer  # any will do, to reach the problems
    train = gym.make(env_id, min_arguments=6, featurizer=borrowed).unwrapped
    featurizer = RoleFeaturizer.fit([example(train, index) for index in sampled(train)])
    return describe(env_id, min_arguments=6, featurizer=featurizer)


def example(env, index):
    return env.instances[index].problem, env.golds[index]


def sampled(env):
    count = len(env.instances)
    return range(0, count, math.ceil(count / SAMPLE))


def data(env):
    content = []
    for index in sampled(env):
        instance = env.instances[index]
        content += [instance.name, instance.group, instance.items, env.golds[index].to_state()]
        content.append([constraint.name for constraint in instance.constraints])
        if env.structure == "labeling":
            content += [instance.labels, instance.null, instance.parents, instance.stages]
            content.append(np.asarray(instance.pairs.pairs, int))
        else:
            content.append(instance.sides)
        if env.spec.id != "ClusterTrap-v0":  # its problems are floats, which `features` covers
            content.append(instance.problem.digest)
    return {"instances": len(env.instances), "digest": digest(content)}


def features(env):
    """The mean and the root mean square of every kind of number in the split's instances."""
    columns = {}
    for index in sampled(env):
        instance = env.instances[index]
        values = clustering_numbers(instance) if env.structure == "clustering" else labeling_numbers(instance)
        for name, array in values.items():
            columns.setdefault(name, []).append(np.ravel(array))
    summary = {}
    for name, arrays in columns.items():
        column = np.concatenate(arrays).astype(float)
        summary[name] = numbers([column.mean(), np.sqrt(np.square(column).mean())]) if len(column) else []
    return summary


def clustering_numbers(instance):
    values = {
        "candidates": len(instance.pairs),
        "probability": instance.probability,
        "background": instance.background,
        "threshold": instance.threshold,
    }
    for feature in instance.features:
        values[feature.name] = feature.values
    return values


def labeling_numbers(instance):
    return {
        "possible": np.isfinite(instance.scores),
        "best label": instance.scores.argmax(axis=1),
        "best probability": np.exp(instance.scores.max(axis=1)),
        "threshold": instance.threshold,
    }


def steadied(featurizer):
    """The same classifier, with made-up numbers in place of those that an iterative optimiser fitted.

    The classifier adds whole numbers, so it is the same everywhere. Its calibration and its interacting factors are
    not, and a slightly different probability could change a draw.
    """
    state = featurizer.to_state()
    tables = (np.arange(state["tables"].size) * 7 % 17 - 8) / 16
    sequences = [symbols for length in (1, 2, 3) for symbols in itertools.product("12345bcd", repeat=length)]
    keys = np.array([int("".join(symbols), 16) for symbols in sequences])
    made_up = {
        "scale": 1 / 32,
        "null_bias": 0.25,
        "tables": tables.reshape(state["tables"].shape),
        "sequence_keys": keys,
        "sequence_scores": (keys % 13 - 6) / 8,
    }
    return type(featurizer).from_state(state | made_up)


def without_near_ties(instance):
    """Some of Cora's probabilities differ only in their last bit, which must not decide the order of neighbours."""
    return type(instance).from_state(instance.to_state() | {"probability": instance.probability.round(7)})


def limits(env_id, options):
    """The spaces and the columns' names; and for some seeds, the instance that is drawn and its limits."""
    try:
        env = gym.make(env_id, split="dev", **options).unwrapped
    except mapgym.MapgymError as error:  # Anatomy has too many single moves to list
        return type(error).__name__
    resets = []
    for seed in range(3):
        env.reset(seed=seed)
        resets.append([env.instance_index, env.patience, env.max_steps])
    return {
        "shapes": {key: space.shape for key, space in env.observation_space.items()},
        "names": digest([env.move_feature_names, env.factor_names, env.state_feature_names]),
        "resets": resets,
    }


def play(env_id, options):
    """One episode on the first instance. Whatever is discrete goes into a short hash for each step."""
    try:
        env = gym.make(env_id, **options)
    except mapgym.MapgymError as error:
        return type(error).__name__
    core = env.unwrapped
    rng = random.Random(0)
    observation, info = env.reset(seed=1, options={"instance": 0})
    observations = [observation]
    hashes = [step_hash(core, observation)]
    scores = [info.get("score", -1)]
    actions, rewards, offered_rewards = [], [], []
    terminated = truncated = False
    while not (terminated or truncated) and len(actions) < STEPS:
        row_rewards = np.zeros(1) if options.get("blind") else core.move_rewards()
        offered_rewards.append(row_rewards.mean())
        if options.get("reward") == "goal":
            action = towards_gold(core, observation)
        else:
            action = random_action(rng, observation["action_mask"])
        observation, reward, terminated, truncated, info = env.step(action)
        actions.append(action)
        rewards.append(reward)
        scores.append(info.get("score", -1))
        observations.append(observation)
        hashes.append(step_hash(core, observation, info["invalid_action"], terminated, truncated))
    return {
        "steps": hashes,
        "actions": actions,
        "end": "terminated" if terminated else "truncated" if truncated else "stopped",
        "limits": [core.patience, core.max_steps],
        "scores": numbers(scores),
        "rewards": numbers(rewards),
        "move rewards": numbers(column_means(np.array(offered_rewards)[:, None])),
        "moves": numbers(column_means(np.concatenate([seen["moves"] for seen in observations]))),
        "state": numbers(column_means(np.array([seen["state"] for seen in observations]))),
    }


def random_action(rng, mask):
    """A keep, a masked row or a valid move. It depends on no float of the observation."""
    kind = rng.random()
    if kind < 0.15:
        return 0
    rows = np.flatnonzero(mask == 0) if kind < 0.25 else np.flatnonzero(mask)
    return int(rows[int(rng.random() * len(rows))]) if len(rows) else 0


def towards_gold(env, observation):
    """Among the first moves, the one that leads to the best F1, even downhill."""
    rows = np.flatnonzero(observation["action_mask"])[1 : 2 * SIMULATED_ROWS].tolist()

    def f1(row):
        return round(env.gold.counts(env.instance, env.simulate(row), env.metric).f1, 9)

    return max(rows, key=f1, default=0)


def step_hash(env, observation, *flags):
    mask = observation["action_mask"]
    outcomes = np.array([env.simulate(row) for row in range(min(len(mask), SIMULATED_ROWS))])
    changes = outcomes != env.assignment
    return digest([env.assignment, mask, np.argwhere(changes), outcomes[changes], flags], 4)


def column_means(rows):
    """Weighted by position, so that the order of the rows counts. Rows of zeros, as masked ones are, do not."""
    weights = (1 + np.arange(len(rows)) % 7) * rows.any(axis=1)
    return (rows.astype(float) * weights[:, None]).sum(axis=0) / max(weights.sum(), 1)
