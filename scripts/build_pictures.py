"""Draw the still pictures of the manual, in docs/pictures. Each is the end of an episode of a shipped agent."""

from pathlib import Path
from typing import Any

import gymnasium as gym
from PIL import Image

import mapgym

FOLDER = Path(__file__).parent.parent / "docs" / "pictures"
COLOURS = 48  # enough for smooth text, and a fraction of the bytes
# For each picture: the id, the index of its test instance, and further options
PICTURES: dict[str, tuple[str, int, dict[str, Any]]] = {
    "graph-alignment": ("GraphAlign-v0", 0, {}),
    "coreference": ("Coreference-v0", 0, {"size": 40}),
    "trap": ("ClusterTrap-v0", 0, {}),
    "roles": ("SRL-v0", 0, {}),
    "clique-partitioning": ("CliquePartition-v0", 3, {}),
    "max-cut": ("MaxCut-v0", 3, {"size": 100}),
    "factor-graph": ("FactorGraph-v0", 2, {}),
}


def last_frame(env_id: str, instance: int, options: dict[str, Any]) -> Image.Image:
    agent = mapgym.load_pretrained(env_id)
    env = gym.make(env_id, split="test", render_mode="rgb_array", featurizer=agent.featurizer, **options)
    observation, _ = env.reset(seed=0, options={"instance": instance})
    ended = False
    while not ended:
        observation, _, terminated, truncated, _ = env.step(agent.act(observation))
        ended = terminated or truncated
    frame: Any = env.render()
    return Image.fromarray(frame)


if __name__ == "__main__":
    for name, picture in PICTURES.items():
        frame = last_frame(*picture).quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        frame.save(FOLDER / f"{name}.png", optimize=True)
