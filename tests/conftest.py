import gc
import os
import re
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from mapgym import registry
from mapgym.cli import main
from mapgym.data import downloads

# The first example of a run compiles the kernels, so there is no deadline.
settings.register_profile("mapgym", deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("mapgym")


# No test may reach the internet: a download that is not expected meets a closed port on this machine.
os.environ |= {"MAPGYM_MIRROR": "http://127.0.0.1:1", "no_proxy": "127.0.0.1"}
if data := os.environ.get("MAPGYM_DATA"):
    os.environ["MAPGYM_DATA"] = str(Path(data).absolute())  # some tests change the working folder

# A shell's background job ignores Ctrl-C, and so would the commands that tests start and then interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

SLOW = "|".join(
    [
        "SRL(Span)?-PropBank-v0(?! )|on_propbank|propbank_model",  # those classifiers take minutes to fit
        "GraphAlign-DBP15K-v0",  # it has the code of GraphAlign-v0, on graphs that are twenty times as large
        "MaxCut-Gset-v0",  # so has this that of MaxCut-v0. test_max_cut.py checks its data.
        r"survives_its_file\[(ppo|gnn)-\{|stock_algorithms.*GraphAlign",
        "every_kernel_runs",  # it compiles every kernel again, or runs it as plain Python
        r"example_runs.*(stable_baselines|cleanrl|optuna|own_structure)",  # test_own_structure.py also runs that one
        r"ctrl_c_at_any_point.*SameStep|shipped_network_leaves_less",
        "conllu_roles_on_head_words|conference_by_leaving_both|a_cluster_that_loses_a_worker",
        r"test_propbank_is_whole|test_subprocess_environments|holds_the_gil\[SIG(TERM|INT)",
        r"visits_five_items.*\[(free-|constrained-single)|what_it_writes_it_reads\[out\.(sssom|xlsx)",
        r"every_agent_runs_on_every_id.*\[gnn-(?!Coreference-v0|SRL-v0)",
        r"tables_and_plots\[(conference|feedback|inference|restarts|graph-alignment)",
        r"every_agent.*\[(?!ilp-|q-lambda-|samplerank-).*(Anatomy|Cora)-v0",
        r"every_agent.*\[(?!q-lambda-).*(WebDirectory|CoNLL04)-v0",
    ]
)


def missing(reason):
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def need_data(name):
    """The folder of a data set, if the name is not None."""
    return name and (downloads.find(name) or missing(f"needs the data set {name} in MAPGYM_DATA"))


def first_examples(env, count):
    """The first instances of an environment, each with its gold, as the option `instances` takes them."""
    return list(zip(env.instances[:count], env.golds[:count], strict=True))


@pytest.fixture(autouse=True)
def _cheap_garbage_collection():
    """What outlives a test, such as Numba's compiled code, is not scanned again. Each full scan would take a second."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(params=registry.ENVIRONMENTS)
def env_id(request):
    need_data(registry.ENVIRONMENTS[request.param].data)
    return request.param


def is_graph_alignment(env_id):
    return env_id.startswith("GraphAlign")


def ids_of(track, graph_alignment=True):
    """Marks a test that takes `env_id`, so that it runs on one track's ids. tests/alignment has some of its own."""
    ids = [name for name in registry.ENVIRONMENTS if registry.track_of(name) == track]
    ids = [name for name in ids if graph_alignment or not is_graph_alignment(name)]
    return pytest.mark.parametrize("env_id", ids, indirect=True)


@pytest.fixture
def samples():
    """The folder of sample files, which lies beside MAPGYM_DATA."""
    folder = downloads.data_folder().parent / "samples"
    return folder if folder.is_dir() else missing("needs the `samples` folder beside MAPGYM_DATA")


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command line in an empty folder: its status, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mapgym", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return run


def pytest_collection_modifyitems(items):
    """With the slow tests, one process begins by fitting PropBank's classifier, and its other users come last."""
    for item in items:
        if re.search(SLOW, item.name):
            item.add_marker("slow")
    items.sort(key=lambda each: 0 if "propbank" not in each.name.lower() else -1 if "figures" in each.nodeid else 1)


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file of that name, and gives its path."""

    def save(content, name="model.uai"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save
