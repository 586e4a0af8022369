"""Instances are shared by threads and by episodes, so nothing may write to them."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np

from mapgym import Constraint, LabelingInstance, any_of, has
from mapgym.compiled.records import Record
from tests.labeling import reference

SIZE = 8
SUCCESSIONS = ("AB", "BC", "CA", "CC")
EITHER = [Constraint(f"after {v}", any_of(has(v, a) & has(v + 1, b) for a, b in SUCCESSIONS)) for v in range(SIZE - 1)]


def instances(count):
    rng = np.random.default_rng(0)
    return [LabelingInstance("ABC", rng.normal(size=(SIZE, 3)), EITHER) for _ in range(count)]


def answers(instance):
    solution = instance.optimise()
    wrong = instance.best_match()
    found = [solution.assignment, instance.greedy(), instance.repair(wrong)]
    found.append(instance.start("random", np.random.default_rng(0)))
    return [answer.tolist() for answer in found], solution.proven, instance.violations(wrong)


def test_threads_that_share_constraints_get_the_answers_of_one_thread():
    problems = instances(150)
    expected = list(map(answers, problems))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, problems * 4)) == expected * 4


def arrays_of(*records):
    values = [value for record in records for value in record.__getstate__().values()]
    assert not any(isinstance(value, Record) for value in values)
    return [np.array(value).tobytes() for value in values]


def test_no_solver_or_episode_writes_to_an_instance():
    with_factors = reference.random_instance(1, SIZE, 0)[0].with_constraints(EITHER)
    for instance in (instances(1)[0], with_factors):
        before = arrays_of(instance.rows, instance.interactions), instance.scores.tobytes()
        answers(instance)
        instance.optimise(interactions=True, solver="pulp")
        env = gym.make("SRL-v0", instances=[instance])
        observation, _ = env.reset(seed=0)
        env.step(np.flatnonzero(observation["action_mask"])[-1])
        assert (arrays_of(instance.rows, instance.interactions), instance.scores.tobytes()) == before
