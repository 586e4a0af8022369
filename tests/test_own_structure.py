"""A structure from outside the package runs everywhere, and what needs a capability that it lacks is refused."""

import shutil
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mapgym
from mapgym import registry
from mapgym.errors import UsageError
from tests.release.programs import ROOT

ID = "Denoising-v0"


@pytest.fixture(scope="module", autouse=True)
def module_file(tmp_path_factory):
    """The example, as a user's module that has an id."""
    path = shutil.copy(ROOT / "examples" / "own_structure.py", tmp_path_factory.mktemp("user") / "denoising.py")
    sys.path.insert(0, str(path.parent))
    mapgym.register(ID, "denoising:DENOISING")
    yield path
    sys.path.remove(str(path.parent))
    del registry.ENVIRONMENTS[ID], gym.registry[ID]


def test_it_is_a_gymnasium_environment_with_a_native_batch():
    check_env(gym.make(ID, render_mode="ansi").unwrapped)
    single, batch = gym.make(ID), gym.make_vec(ID, 2)
    single.reset(seed=0)
    batch.reset(seed=0)
    for row in range(1, 10):
        assert single.step(row)[1] == batch.step([row, 0])[1][0]


def test_an_agent_learns_on_it(tmp_path):
    agent = mapgym.make_agent("q-margin", steps=3000)
    agent.fit(gym.make(ID))
    agent.save(tmp_path / "bits.agent")
    learned, climbed = (
        mapgym.evaluate(each, ID, "dev").f1
        for each in (mapgym.load_agent(tmp_path / "bits.agent"), mapgym.make_agent("climb"))
    )
    assert learned > climbed + 0.03


def test_a_leaderboard_runs_it_in_another_process_and_notices_an_edit(
    tmp_path, tmp_path_factory, module_file, monkeypatch
):
    def compare():
        return mapgym.compare(["climb", "random", "ilp"], ID, split="dev", seeds=1, workers=1, out=tmp_path)

    rows = compare()
    assert [(row.agent, row.rank) for row in rows] == [("climb", 1), ("random", 2)]
    assert "ilp needs an integer linear program, which a string of bits" in " ".join(str(rows).split())
    assert mapgym.verify(tmp_path).verified == 2
    beside = mapgym.compare("random", against=tmp_path, workers=0, out=tmp_path_factory.mktemp("beside"))
    assert [row.agent for row in beside] == ["climb", "random", "random (yours)"]
    with monkeypatch.context() as patch:
        patch.delitem(registry.ENVIRONMENTS, ID)
        assert "call mapgym.register" in mapgym.verify(tmp_path).problems[0]

    module_file.write_text(module_file.read_text().replace('return {"signal": 1.0}', 'return {"signal": -1.0}'))
    assert [row.agent for row in compare()] == ["random", "climb"]


def test_the_default_agents_are_those_that_it_supports():
    from mapgym.leaderboard.running.entrants import default_entrants

    names = {entrant.name for entrant in default_entrants(gym.make(ID).unwrapped.instance_class)}
    assert names == {"random", "climb", "q-lambda", "q-margin", "q-neural"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"observation": "graph"}, "needs a view as nodes and edges"),
        ({"proposer": "single", "num_moves": "all"}, "needs a list of every single move"),
        ({"relax": "anything"}, "takes no constraints"),
    ],
)
def test_an_option_that_needs_a_capability_is_refused(options, cause):
    with pytest.raises(UsageError, match=cause):
        gym.make(ID, **options)


def test_an_empty_instance_is_refused():
    with pytest.raises(UsageError, match="has no item"):
        gym.make(ID, size=0).reset()


def test_it_has_no_picture():
    env = gym.make(ID, render_mode="rgb_array")  # as Stable-Baselines3 asks for, whether or not it will draw
    env.reset()
    assert env.metadata["render_modes"] == ["ansi"]
    with pytest.raises(UsageError, match="needs a picture"):
        env.render()


@pytest.mark.parametrize("name", ["greedy", "best-match", "ilp", "samplerank"])
def test_an_agent_that_needs_a_capability_is_refused(name):
    with pytest.raises(UsageError, match=f"{name} needs .*, which a string of bits does not offer"):
        mapgym.make_agent(name).fit(gym.make(ID))


def test_its_instances_can_borrow_another_id():
    own = gym.make(ID, split="dev").unwrapped
    examples = list(zip(own.instances, own.golds, strict=True))
    climb = mapgym.make_agent("climb")
    borrowed = mapgym.evaluate(climb, "Coreference-v0", instances=examples)
    assert np.array_equal(borrowed.answers, mapgym.evaluate(climb, ID, "dev").answers)


@pytest.mark.parametrize(
    ("env_id", "task", "cause"),
    [
        ("SRL-v0", "denoising:DENOISING", "already the id"),
        ("Bits", "denoising:DENOISING", "a name and a version"),
        ("Bits-v0", "__main__:DENOISING", "in a module that can be imported"),
        ("Bits-v0", "denoising:MISSING", "cannot be imported"),
        ("Bits-v0", "denoising:FACTORS", "is a tuple, not a"),
    ],
)
def test_a_mistake_in_registering_is_named(env_id, task, cause):
    with pytest.raises(UsageError, match=cause):
        mapgym.register(env_id, task)
