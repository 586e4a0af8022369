"""A whole DBP15K pair beside pairs of 1,000 entities: the cost of a step, and the time and memory of the whole pair.

    python benchmarks/graph_alignment.py [AGENT ...]

The agents are `random`, `rule`, or one that is shipped for GraphAlign-v0. A step's time is that of `env.step` alone,
over whole episodes. The pair's seconds also count building it and the agent's choices. Memory is this process's peak.
"""

import resource
import sys
import time

import gymnasium as gym

import mapgym
from mapgym import pretrained

SMALL, REAL = "GraphAlign-v0", "GraphAlign-DBP15K-v0"
EPISODES = 8  # on small pairs


def agent_named(name: str) -> mapgym.Agent:
    if pretrained.is_shipped(SMALL, name):
        return mapgym.load_pretrained(SMALL, name)
    agent = mapgym.make_agent(name)
    agent.fit(gym.make(SMALL))
    return agent


def step_seconds(agent: mapgym.Agent, env: gym.Env, episodes: int) -> float:
    seconds, steps = 0.0, 0
    for index in range(episodes):
        observation, _ = env.reset(seed=index, options={"instance": index})
        truncated = False
        while not truncated:
            action = agent.act(observation)
            started = time.perf_counter()
            observation, _, _, truncated, _ = env.step(action)
            seconds += time.perf_counter() - started
            steps += 1
    return seconds / steps


def main() -> None:
    generated, pieces = gym.make(SMALL, split="dev"), gym.make(REAL)
    print(f"{'agent':<12}{'pair':<14}{'seconds':>8}{'step, us':>10}{'over generated':>16}{'over pieces':>13}")
    for name in sys.argv[1:] or ["q-lambda", "samplerank", "q-margin", "rule"]:
        agent = agent_named(name)
        step_seconds(agent, generated, 1)  # compiles
        small = [step_seconds(agent, env, EPISODES) for env in (generated, pieces)]
        for index in (0, -1):
            started = time.perf_counter()
            instance = gym.make(REAL, split="test").unwrapped.instances[index]
            step = step_seconds(agent, gym.make(REAL, instances=[instance]), 1)
            figures = f"{time.perf_counter() - started:>8.1f}{1e6 * step:>10.0f}{step / small[0]:>16.1f}"
            print(f"{name:<12}{instance.name:<14}{figures}{step / small[1]:>13.1f}")
    unit = 2**30 if sys.platform == "darwin" else 2**20
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit:.2f} GB")


if __name__ == "__main__":
    main()
