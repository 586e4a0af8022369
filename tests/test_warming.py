"""Kernels are compiled in a second process while the data is built, if the cache lacks them."""

import subprocess

import gymnasium as gym
import pytest

from mapgym import registry
from mapgym.compiled.cache import has_kernel
from mapgym.envs import warming

TARGET = registry.ENVIRONMENTS["Coreference-v0"].target


@pytest.fixture
def children(monkeypatch):
    """The processes that are started, on a machine with two cores where no environment has been made yet."""
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *given, **more: started.append(start(*given, **more)) or started[-1]
    )
    monkeypatch.setattr(warming, "_considered", set())
    monkeypatch.setattr(warming, "available_cores", lambda: 2)
    return started


@pytest.mark.parametrize("name", ["Coreference-v0", "SRL-v0"])
def test_the_second_process_plays_an_episode_and_is_started_once(name, children, monkeypatch):
    monkeypatch.setattr(warming, "has_kernel", lambda name: False)
    for _ in range(2):
        with warming.compiling_beside(registry.ENVIRONMENTS[name].target):
            pass
    assert [child.returncode for child in children] == [0]


def test_none_is_started_where_the_kernels_are_cached_or_the_data_is_quickly_made(children):
    gym.make("Coreference-v0", instances=[registry.task_of("Coreference-v0").instance_class.tiny()]).reset()
    assert (has_kernel("mapgym.graphs.clustering.kernels.advance"), has_kernel("mapgym.graphs.none")) == (True, False)
    for target in (TARGET, registry.ENVIRONMENTS["MaxCut-v0"].target):
        with warming.compiling_beside(target):
            assert not children


def test_it_does_not_outlive_an_interruption(children, monkeypatch):
    monkeypatch.setattr(warming, "has_kernel", lambda name: False)
    with pytest.raises(KeyboardInterrupt), warming.compiling_beside(TARGET):
        raise KeyboardInterrupt
    assert children[0].returncode not in (0, None)
