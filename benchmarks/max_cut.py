"""The agents that are shipped for `MaxCut-v0`, on Gset, and annealing in the seconds that the network takes.

    python benchmarks/max_cut.py [--split test] [--best-of 50]

A graph's answer is the best of so many episodes, as in the published comparisons. `anneal` has its shipped schedule.
Its last row is one run, with the effort that a short trial shows to fill the network's time.
"""

import argparse

import gymnasium as gym

import mapgym

ENV_ID = "MaxCut-Gset-v0"
FAMILIES = ("random", "toroidal", "planar")
TRIAL_EFFORT = 10


def report(name: str, agent: mapgym.Agent, split: str, best_of: int) -> float:
    """Returns the seconds."""
    mapgym.evaluate(agent, "MaxCut-v0", split="dev", size=12)  # loads the kernels
    result = mapgym.evaluate(agent, ENV_ID, split=split, best_of=best_of)
    gaps = [1 - result.score, *(result.extra.get(f"{family}_gap") for family in FAMILIES)]
    cells = "".join(f"{'-' if gap is None else f'{gap:.2%}':>10}" for gap in gaps)
    print(f"{name:<28}{cells}{result.seconds / len(result.names):>18.2f}", flush=True)
    return result.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--best-of", type=int, default=50)
    options = parser.parse_args()
    agents = {
        name: mapgym.load_pretrained("MaxCut-v0", name) for name in ("policy-search", "q-lambda", "tabu", "anneal")
    }
    agents["rule"] = mapgym.make_agent("rule")
    for instance in gym.make(ENV_ID, split=options.split).unwrapped.instances:
        assert instance.unit  # reads the graph before any clock starts

    print(f"{'mean gap':<28}" + "".join(f"{name:>10}" for name in ("all", *FAMILIES)) + f"{'seconds a graph':>18}")
    seconds = {name: report(name, agent, options.split, options.best_of) for name, agent in agents.items()}
    schedule = agents["anneal"].chosen
    trial = mapgym.evaluate(mapgym.make_agent("anneal", effort=TRIAL_EFFORT, **schedule), ENV_ID, split=options.split)
    effort = round(TRIAL_EFFORT * seconds["policy-search"] / trial.seconds)
    report(f"anneal:effort={effort}, one run", mapgym.make_agent("anneal", effort=effort, **schedule), options.split, 1)


if __name__ == "__main__":
    main()
