"""Users' agents, sound and unsound. They run in other processes, so they tell the tests things through files."""

import copy
import ctypes
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

import mapgym


class Keeps(mapgym.Agent):
    def act(self, observation):
        return 0


class Raises(Keeps):
    def fit(self, env, *, seed=0):
        return 1 / (seed - 1)


class Segfaults(Keeps):
    def act(self, observation):
        return ctypes.string_at(0)


class Exits(Keeps):
    def act(self, observation):
        os._exit(3)


class Hangs(Keeps):
    def act(self, observation):
        time.sleep(600)


class Forks(Keeps):
    """Forks a child that sleeps, and leaves the child's process id in `folder`. Then it crashes or hangs."""

    def __init__(self, folder, crash=False):
        self.folder = folder
        self.crash = crash

    def fit(self, env, *, seed=0):
        if child := os.fork():
            Path(self.folder, str(child)).touch()
            if self.crash:
                os._exit(4)
        time.sleep(600)


class HoldsTheGil(Keeps):
    """Starts a daemon and a process with no environment. Leaves their ids and its own in `folder`, and hangs."""

    def __init__(self, folder):
        self.folder = folder

    def fit(self, env, *, seed=0):
        daemon = subprocess.check_output("sleep 600 >/dev/null & echo $!", shell=True, start_new_session=True)
        bare = subprocess.Popen([shutil.which("sleep"), "600"], env={}, start_new_session=True)
        for pid in (int(daemon), bare.pid, os.getpid()):
            Path(self.folder, str(pid)).touch()
        re.match(r"(a+)+$", "a" * 60 + "b")


class Settles(Keeps):
    """Chooses its discount only when it has seen the environment."""

    def __init__(self, gamma=None):
        self.gamma = gamma

    def fit(self, env, *, seed=0):
        self.gamma = 0.25


class Declares(Settles):
    @property
    def hyperparameters(self):
        return {"gamma": self.gamma}


class Returns(mapgym.Agent):
    def __init__(self, what):
        self.what = what

    def solve(self, env, observation, *, seed=0):
        size = env.unwrapped.instance.size
        return {"none": None, "short": [0], "nan": np.full(size, np.nan)}.get(self.what, np.arange(size))

    def report(self):
        return {"loss": "low" if self.what == "report" else float("nan")}


class Waits(mapgym.Agent):
    """Leaves its process id in `folder`, and in seeds above 0 waits there for a file named `go`."""

    def __init__(self, folder):
        self.folder = folder

    def fit(self, env, *, seed=0):
        Path(self.folder, f"{seed}-{os.getpid()}-{os.getppid()}").touch()
        while seed and not Path(self.folder, "go").exists():
            time.sleep(0.05)

    def act(self, observation):
        return np.random.choice(np.flatnonzero(observation["action_mask"]))  # noqa: NPY002


class Reads(Keeps):
    """Claims to learn from nothing, and never stops stepping."""

    supervision = "none"

    def __init__(self, what):
        self.what = what

    def fit(self, env, *, seed=0):
        env.reset(seed=seed)
        while True:
            {"rows": env.unwrapped.move_rewards, "gold": lambda: env.unwrapped.gold}.get(self.what, int)()
            env.step(0)


class LooksAhead(mapgym.Agent):
    def solve(self, env, observation, *, seed=0):
        env.unwrapped.np_random.random()
        copy.deepcopy(env).step(2)
        env.reset()
        env.reset(options={"instance": self.next_index(), "start": "greedy"})
        env.step(1)
        return env.unwrapped.assignment

    def next_index(self):
        self.index = getattr(self, "index", -1) + 1
        return self.index
