"""Pin the mapgym that is on the path. README.md gives the command."""

import sys

import gymnasium as gym

import mapgym

from . import episodes
from .recordings import HERE, write


def record_episodes(folder):
    for env_id, spec in gym.registry.items():
        if str(spec.entry_point).startswith("mapgym."):
            write(folder / "ids" / f"{env_id}.json", episodes.describe(env_id))
    write(folder / "propbank-slice.json", episodes.describe_propbank_slice())


PARTS = {"episodes": record_episodes}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(f"Recording the {part} of {mapgym.__path__[0]}")
        PARTS[part](HERE / mapgym.__version__)
