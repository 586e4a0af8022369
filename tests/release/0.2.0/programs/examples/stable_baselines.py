"""Train a Stable-Baselines3 model, and rank it beside mapgym's agents. Needs the `sb3` extra."""

import torch
from stable_baselines3 import PPO

import mapgym
from mapgym.agents.sb3 import RowPolicy, make_vec_env

torch.set_num_threads(1)  # the network is small, and threads that wait for a busy core slow it many times over
envs = make_vec_env("OntologyAlign-v0", 16)
model = PPO(RowPolicy, envs, learning_rate=0.01, n_steps=64, batch_size=256, n_epochs=3, gamma=0.9).learn(20_000)
print(mapgym.compare({"my-ppo": model, "greedy": "greedy"}, "OntologyAlign-v0", split="dev", seeds=1, out="results"))
