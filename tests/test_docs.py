import re

import gymnasium as gym
import pytest

from mapgym import registry
from tests.release import programs
from tests.release.programs import ROOT


@pytest.mark.parametrize("program", programs.distinct_page_programs(), ids=lambda program: program.name)
def test_the_examples_run(program, tmp_path, monkeypatch, capsys):
    """Those of today's pages, and those of every release's."""
    monkeypatch.chdir(tmp_path)
    exec(program.code, {"__name__": "example"})
    printed = capsys.readouterr().out
    assert printed
    for shown in program.shown:
        assert shown in printed


def test_every_id_has_a_page_with_a_picture_and_its_true_shape(env_id):
    pages = [page.read_text(encoding="utf-8") for page in ROOT.glob("docs/environments/*.md")]
    (page,) = [page for page in pages if f"\n| `{env_id}` |" in page]
    assert page.splitlines()[2].startswith("![")
    for heading in ("Observation", "Actions", "Reward", "Episode end", "Data"):
        assert f"\n## {heading}\n" in page
    shape = gym.make(env_id).observation_space["moves"].shape
    assert "{:,} rows of {} columns".format(*shape) in page.replace("\n", " ")


def test_the_gallery_has_every_id_and_the_examples_page_every_example():
    gallery = (ROOT / "docs" / "environments" / "gallery.md").read_text(encoding="utf-8")
    marks = {env_id: bool(mark) for env_id, mark in re.findall(r"`(\S+-v\d)`( ↓)?", gallery)}
    assert marks == {env_id: entry.data is not None for env_id, entry in registry.ENVIRONMENTS.items()}
    listed = re.findall(r"\((\w+\.py)\)", (ROOT / "examples" / "README.md").read_text(encoding="utf-8"))
    assert sorted(listed) == sorted(path.name for path in ROOT.glob("examples/*.py"))


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in programs.pages(ROOT)]
    assert [path for path in paths if f"]({path})" not in readme] == ["README.md"]


@pytest.mark.parametrize("page", programs.pages(ROOT), ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        if not anchor:
            assert (page.parent / path).exists(), path
            continue
        headings = re.findall(r"^#+ (.*)", (page.parent / path if path else page).read_text(encoding="utf-8"), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
