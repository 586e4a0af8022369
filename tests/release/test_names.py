"""A program or a shell script that follows a release's pages still finds all that it uses."""

import pytest

import mapgym
from mapgym import registry
from tests.release import names
from tests.release.recordings import PROMISING, read


@pytest.fixture(params=PROMISING, ids=lambda release: release.name)
def listing(request):
    return read(request.param / "names.json")


def test_import_paths_keep_their_members_and_arguments(listing):
    reasons = []
    for path, released in listing["paths"].items():
        reasons += [f"{path} {why}" for why in names.broken_members(released, names.describe_path(path, released))]
    assert reasons == []


def test_environments_instances_and_results_keep_their_members(listing):
    objects = names.make_objects()
    reasons = []
    for name, released in listing["objects"].items():
        reasons += [f"{name}: {why}" for why in names.broken_members(released, names.members(objects[name], released))]
    assert reasons == []


def test_saved_models_still_find_the_policy():
    from mapgym.agents.sb3 import RowPolicy

    assert (RowPolicy.__module__, RowPolicy.__qualname__) == ("mapgym.agents.sb3", "RowPolicy")


def test_agents_keep_their_hyperparameters(listing):
    for name, hyperparameters in listing["agents"].items():
        defaults = mapgym.make_agent(name).hyperparameters
        agent = mapgym.make_agent(name, **{keyword: defaults[keyword] for keyword in hyperparameters})
        assert agent.hyperparameters == defaults


def test_ids_keep_their_options(listing):
    for env_id, options in listing["options"].items():
        assert set(options) <= set(names.describe_options(env_id)), env_id


def test_commands_keep_their_arguments_and_flags(listing):
    current = names.describe_commands()
    assert listing["commands"].keys() <= current.keys()
    reasons = []
    for name, released in listing["commands"].items():
        reasons += [f"{name}: {why}" for why in names.broken_command(released, current[name])]
    assert reasons == []
    assert set(listing["experiments"]) <= registry.EXPERIMENTS.keys()
    assert set(listing["data sets"]) <= registry.DATA_SETS.keys()


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (lambda a, b=0, new=0, *, c=0, newer=0: None, None),
        (lambda a, b=0, c=0: None, None),
        (lambda a, new=0, b=0, *, c=0: None, "b is no longer argument 2"),
        (lambda a, *, b=0, c=0: None, "b is no longer argument 2"),
        (lambda a, /, b=0, *, c=0: None, "a is no longer a keyword"),
        (lambda a, b=0, *, renamed=0: None, "c is no longer a keyword"),
        (lambda a, b, *, c=0: None, "b is now required"),
    ],
)
def test_a_changed_signature_is_noticed_if_it_breaks_a_call(changed, reason):
    released = names.parameters(lambda a, b=0, *, c=0: None)
    assert names.broken_calls(released, names.parameters(changed)) == ([reason] if reason else [])
