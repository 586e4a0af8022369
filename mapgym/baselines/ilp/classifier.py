"""Training the agent a classifier of its own, in place of the one that all agents share."""

import gymnasium as gym

from mapgym.agent import core
from mapgym.errors import UsageError
from mapgym.tasks.fitting import fitted
from mapgym.tasks.labelwise import LabelFeaturizer
from mapgym.tasks.task import Dataset, Featurizer


def retrained_featurizer(env: gym.Env, learner: str | None, paradigm: str | None) -> Featurizer:
    """The environment's featurizer, fitted again on its instances. A choice that is None stays as it was."""
    search = core(env)
    shared = search.featurizer
    if not isinstance(shared, LabelFeaturizer) or search.golds is None:
        raise UsageError("To train its own classifier, ilp needs gold, and instances made by a featurizer.")
    options = dict(shared.options)
    if learner is not None:
        options["learner"] = learner
    if paradigm is not None:
        options["paradigm"] = paradigm
    data = Dataset([instance.problem for instance in search.instances], search.golds)
    return fitted(type(shared), data, search.auxiliary, **options)
