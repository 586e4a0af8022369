"""Running an agent on a user's instance."""

import gymnasium as gym

from mapgym.agent import Agent
from mapgym.baselines.decoders import Greedy
from mapgym.graphs.clustering import ClusteringInstance
from mapgym.graphs.interface import Assignment


def search(agent: Agent, instance: ClusteringInstance, start: Assignment | None = None) -> Assignment:
    """The agent's answer, from `start` or else from the greedy one."""
    if start is None and isinstance(agent, Greedy) and agent.threshold is None:
        return instance.greedy()  # it would find nothing to add
    env = gym.make("Coreference-v0", instances=[instance], **agent.env_options)
    observation, _ = env.reset(
        seed=0, options={"start": instance.greedy() if start is None else instance.repair(start)}
    )
    return agent.refine(env, observation)
