"""What `ppo` tells of its training: to the user's callback, and to TensorBoard. It needs the `sb3` extra."""

import contextlib
import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from mapgym.errors import UsageError
from mapgym.training.reporting import Learned, Reporter


def actor_weights(model: Any) -> Learned:
    weights = model.policy.mlp_extractor.state_dict()
    return {name: value.cpu().numpy().copy() for name, value in weights.items() if not name.startswith("critic")}


def new_logger(folder: str | os.PathLike[str] | None, run_name: str) -> Logger:
    """Stable-Baselines3's own would leave a temporary folder behind, and give parallel jobs the same run."""
    if folder is None:
        return Logger(None, [])
    try:
        run = str(_new_folder(Path(folder).expanduser(), run_name.replace("/", "-")))
    except OSError as error:
        raise UsageError(f"Cannot write to tensorboard_log, {os.fspath(folder)!r}: {error.strerror}.") from None
    return Logger(run, [TensorBoardOutputFormat(run)])


def _new_folder(parent: Path, name: str) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(1)
    while True:
        with contextlib.suppress(FileExistsError):
            folder = parent / f"{name}_{next(numbers)}"
            folder.mkdir()
            return folder


class Reports(BaseCallback):
    """Reports after each update. `score_key` names the score in a step's `info`."""

    def __init__(self, reporter: Reporter, score_key: str) -> None:
        super().__init__()
        self._reporter = reporter
        self._score_key = score_key
        self._reported_steps = 0
        self._scores: list[float] = []

    def _on_step(self) -> bool:
        for index in np.flatnonzero(self.locals["dones"]):
            score = self.locals["infos"][index].get(self._score_key, np.nan)
            if not np.isnan(score):
                self._scores.append(float(score))
        return True

    def _on_rollout_end(self) -> None:
        if self._scores:
            self.logger.record("rollout/score", float(np.mean(self._scores)))

    def _on_rollout_start(self) -> None:
        if self.num_timesteps:
            self._report()

    def _on_training_end(self) -> None:
        self.logger.dump(self.num_timesteps)  # the last update's losses
        self._report()

    def _report(self) -> None:
        # PPO draws from the global generators, so a callback that did so too would change what it learns.
        numpy_state = np.random.get_state()  # noqa: NPY002
        with torch.random.fork_rng(devices=[]):
            steps = self.num_timesteps - self._reported_steps
            self._reporter.advance(steps, self._scores, lambda: actor_weights(self.model))
        np.random.set_state(numpy_state)  # noqa: NPY002
        self._reported_steps = self.num_timesteps
        self._scores = []
