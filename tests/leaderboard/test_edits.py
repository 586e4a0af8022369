"""A store never answers for code or weights that have been edited, and always does for those that have not."""

import importlib
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import mapgym
from mapgym import registry
from mapgym.leaderboard.running import sources
from mapgym.leaderboard.running.entrants import entrant
from mapgym.leaderboard.running.environments import described
from mapgym.leaderboard.store.folder import Store
from mapgym.paths import cache_folder

AGENT = """
import mapgym
{top}
class Mine({base}):
    def __init__(self, weights=None):
        self.weights = weights

    def fit(self, env, *, seed=0):
        with open("fits.log", "a") as log:
            log.write("x")
        {fit}

    def act(self, observation):
        return self.row
"""
HELPER = "ROW = {}\n"


def agent(top="", fit="self.row = ROW", base="mapgym.Agent"):
    return AGENT.format(top=top, fit=fit, base=base)


class Project:
    """A user's folder, which is on the path."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))
        importlib.invalidate_caches()

    def restart(self):
        """As a new process would, forget the folder's modules."""
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if module else None
            if name == "space" or (file and Path(file).is_relative_to(self.folder)):
                del sys.modules[name]

    def score(self, source="mine:Mine", out="out", workers=0, **keywords):
        keywords = {"seeds": 1, "options": {"size": 8, "max_steps": 3}, "reports": False} | keywords
        (row,) = mapgym.compare(source, "ClusterTrap-v0", out=out, workers=workers, **keywords)
        assert row.status == "ok", row.reason
        return row.score

    @property
    def fits(self):
        return len(Path("fits.log").read_text())


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    project = Project(tmp_path)
    yield project
    project.restart()


def assert_follows(project, edited, fingerprint):
    project.write({edited: HELPER.format(0)})
    first = fingerprint()
    project.restart()
    project.write({"unrelated.py": "ROW = 5"})
    assert fingerprint() == first
    project.restart()
    project.write({edited: HELPER.format(1)})
    assert fingerprint() != first


IMPORTS = {
    "direct": ("helper.py", {"mine.py": agent("from helper import ROW")}),
    "transitive": ("deep.py", {"mine.py": agent("from helper import *"), "helper.py": "from deep import ROW"}),
    "in fit": ("helper.py", {"mine.py": agent(fit="import helper; self.row = helper.ROW")}),
    "by name": ("helper.py", {"mine.py": agent("import importlib", "importlib.import_module('helper')")}),
    "in a circle": ("deep.py", {"mine.py": agent("import helper"), "helper.py": "import mine, deep"}),
    "a package's own file": ("pack/__init__.py", {"mine.py": agent(fit="import pack.part"), "pack/part.py": ""}),
    "a namespace": ("space/inner/part.py", {"mine.py": agent(fit="from space.inner import part")}),
    "relative": (
        "pack/deep.py",
        {
            "mine.py": "from pack.sub.agent import Mine",
            "pack/__init__.py": "",
            "pack/sub/__init__.py": "",
            "pack/sub/agent.py": agent(fit="from .. import deep"),
        },
    ),
    "a base class": (
        "deep.py",
        {
            "mine.py": agent("from base import Base", base="Base"),
            "base.py": "import mapgym, deep\nclass Base(mapgym.Agent): pass",
        },
    ),
}


@pytest.mark.parametrize(("edited", "files"), IMPORTS.values(), ids=IMPORTS)
def test_the_fingerprint_follows_every_import(project, edited, files):
    project.write(files)
    assert_follows(project, edited, lambda: entrant("mine:Mine").fingerprint)


@pytest.mark.parametrize(
    "script",
    [
        "import mine; entered = mine.Mine()",
        "import mine, mapgym; entered = mapgym.Chain(mapgym.make_agent('greedy'), mine.Mine())",
        "import mine\nclass Sub(mine.Mine): pass\nentered = Sub()",
        "import helper; entered = lambda observation: helper.ROW",
        agent(fit="import helper") + "entered = Mine()",
    ],
)
def test_so_does_that_of_a_scripts_object(project, script):
    def fingerprint():
        names = {"__name__": "__main__"}
        exec(script, names)
        return entrant(names["entered"]).fingerprint

    project.write({"mine.py": agent("from helper import ROW")})
    assert_follows(project, "helper.py", fingerprint)


@pytest.mark.parametrize(
    ("options", "instances"),
    [("{'proposer': part.propose}", "None"), ("{'featurizer': part.Fitted()}", "None"), ("{}", "[part.Fitted()]")],
)
def test_so_do_those_of_options_and_instances(project, options, instances):
    def fingerprint():
        return described(*eval(f"{options}, {instances}", {"part": importlib.import_module("part")}))

    project.write({"part.py": "def propose():\n    import helper\nclass Fitted:\n    digest = 'state'"})
    assert_follows(project, "helper.py", fingerprint)


@pytest.fixture
def site_packages(project, monkeypatch):
    folder = project.folder / "site"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sources, "INSTALLED", (*sources.INSTALLED, str(folder)))


def test_so_does_that_of_an_installed_entry_point(project, site_packages, monkeypatch):
    project.write(
        {
            "site/extra-1.0.dist-info/METADATA": "Name: extra\nVersion: 1.0\n",
            "site/extra-1.0.dist-info/entry_points.txt": "[mapgym.agents]\nextra = extra:Mine\n",
            "site/extra/__init__.py": agent(fit="from . import helper"),
        }
    )
    monkeypatch.setattr(registry, "plugins", registry.plugins.__wrapped__)
    assert_follows(project, "site/extra/helper.py", lambda: entrant("extra").fingerprint)


def test_a_library_counts_if_it_was_installed_from_a_folder(project, site_packages):
    project.write({"mine.py": agent("import tools"), "site/tools.py": ""})
    assert list(sources.reached_from(["mine"])) == ["mine"]
    project.write(
        {
            "site/tools-1.0.dist-info/METADATA": "Name: tools\nVersion: 1.0\n",
            "site/tools-1.0.dist-info/direct_url.json": '{"url": "file:///tools", "dir_info": {}}',
            "site/tools-1.0.dist-info/RECORD": "tools.py,,\n",
        }
    )
    assert_follows(project, "site/tools.py", lambda: entrant("mine:Mine").fingerprint)


@pytest.mark.parametrize(
    "helper", [HELPER, "def row():\n    return {}\n", "class Rows:\n    ROW: int = {}\n", "ROWS = tuple([{}])\n"]
)
def test_code_that_was_loaded_before_an_edit_is_not_filed_under_the_new_file(project, helper):
    project.write({"mine.py": agent("import helper"), "helper.py": helper.format(0)})
    importlib.import_module("mine")
    if helper.startswith("ROWS"):  # a computed value shows only to one who has seen the file before
        entrant("mine:Mine")
    project.write({"helper.py": helper.format(1)})
    stale = entrant("mine:Mine")
    importlib.reload(sys.modules["helper"])
    reloaded = entrant("mine:Mine")
    assert (
        stale.as_loaded().fingerprint != stale.fingerprint == reloaded.fingerprint == reloaded.as_loaded().fingerprint
    )


@pytest.mark.parametrize("workers", [0, 1])
def test_an_edit_within_one_process_gives_the_score_of_a_fresh_folder(project, workers):
    project.write({"mine.py": agent("from helper import ROW"), "helper.py": HELPER.format(0)})
    before = project.score()
    project.write({"helper.py": HELPER.format(1)})
    if workers == 0:
        importlib.reload(sys.modules["helper"])  # `mine` still holds the old value
        assert project.score() == before
        project.restart()
    after = project.score(workers=workers)
    project.restart()
    assert project.score(out="fresh") == after != before
    fits = project.fits
    assert (project.score(), project.fits) == (after, fits)
    assert all(row.agent.startswith("mine:Mine [") for row in mapgym.report("out"))
    inputs = {name for run in Store("out").runs() for name in run.inputs}
    assert not inputs & {"mine.py", "helper.py"}  # the fingerprint holds them


READS = {
    "named": ("mine:Mine:weights=row.txt", agent(fit="self.row = int(open(self.weights).read()[-2])")),
    "read unseen": (
        "mine:Mine:weights=row.txt",
        agent("import subprocess", "self.row = int(subprocess.check_output(['tail', '-c2', self.weights]))"),
    ),
    "in fit": ("mine:Mine", agent(fit="self.row = int(open('row.txt').read()[-2])")),
    "on import": ("mine:Mine", agent("ROW = int(open('row.txt').read()[-2])")),
    "a computed module": ("mine:Mine:weights=row", agent(fit="self.row = __import__(self.weights).ROW")),
}


@pytest.mark.parametrize(("spec", "source"), READS.values(), ids=READS)
def test_a_job_runs_again_if_a_file_that_it_read_has_changed(project, spec, source):
    scores = []
    project.write({"mine.py": source})
    for row in (0, 0, 1, 1):
        project.write(dict.fromkeys(["row.txt", "row.py"], HELPER.format(row)))
        project.restart()
        scores.append(project.score(spec, seeds=2 - row))
    assert (scores[0] == scores[1] != scores[2] == scores[3], project.fits) == (True, 3)
    rows = {tuple(row.seeds): row.score for row in mapgym.report("out")}
    assert rows == {(0, 1): scores[0], (0,): scores[2]}


def test_a_jobs_own_process_sees_what_an_objects_module_reads(project):
    project.write({"mine.py": agent("import numpy; ROW = int(numpy.load('row.npy'))")})
    np.save("row.npy", 0)
    project.score(importlib.import_module("mine").Mine(), workers=1)
    (run,) = Store("out").runs()
    assert list(run.inputs) == ["row.npy"]


def test_what_a_job_writes_is_no_input(project):
    fit = "subprocess.run('sleep 0.02; echo 0 > best.txt', shell=True); self.row = int(open('best.txt').read())"
    project.write({"mine.py": agent("import subprocess", f"open('fits.log').read(); {fit}")})
    for _ in range(2):
        project.score("mine:Mine:weights=fits.log", seeds=2)
        Path("best.txt").unlink(missing_ok=True)
    assert project.fits == 2


def test_a_run_records_no_account_and_no_other_programs_settings(project, monkeypatch):
    monkeypatch.setenv("MAPGYM_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(project.folder))
    fit = "self.row = sum(int(open(name).read()) for name in ('.netrc', '.cache/hub/weights', 'row'))"
    project.write({"mine.py": agent(fit=fit), ".netrc": "0", ".cache/hub/weights": "0", "row": "0"})
    assert (project.score(), project.fits) == (project.score(), project.fits)
    (run,) = Store("out").runs()
    assert list(run.inputs) == ["~/.cache/hub/weights", "~/row"]


def test_merging_keeps_runs_of_other_weights_apart(project):
    spec, source = READS["named"]
    scores = set()
    for row in (0, 1):
        project.write({"mine.py": source, "row.txt": HELPER.format(row)})
        scores.add(project.score(spec, out=str(row)))
    for _ in range(2):
        rows = mapgym.merge(["0", "1"], "both")
        assert (len(rows), {row.score for row in rows}) == (2, scores)
    assert mapgym.verify("both").verified == 2


def test_an_edit_in_the_middle_of_a_comparison_fails_the_jobs_that_are_left(project):
    def edit(what, done, total):
        if done:
            project.write({"helper.py": HELPER.format(1)})

    project.write({"mine.py": agent("from helper import ROW"), "helper.py": HELPER.format(0)})
    (row,) = mapgym.compare("mine:Mine", "ClusterTrap-v0", seeds=2, options={"size": 8}, workers=0, progress=edit)
    assert row.reason == f"seed 1: {project.folder / 'helper.py'} was edited after the comparison began. Run it again."
