import re

import gymnasium as gym
import pytest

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


def test_every_id_has_an_entry_with_its_true_shape(env_id):
    entries = (ROOT / "docs" / "ids.md").read_text(encoding="utf-8").split("\n## ")
    (entry,) = [entry for entry in entries if entry.startswith(f"`{env_id}`")]
    assert all(f"| {heading} |" in entry for heading in ("actions", "observation", "reward", "end"))
    assert "{:,} rows of {} columns".format(*gym.make(env_id).observation_space["moves"].shape) in entry


@pytest.mark.parametrize("page", programs.pages(ROOT), ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        if not anchor:
            assert (page.parent / path).exists()
            continue
        headings = re.findall(r"^#+ (.*)", (page.parent / path if path else page).read_text(encoding="utf-8"), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
