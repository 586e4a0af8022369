"""The runs that are kept for the results page, and the tables that are drawn from them."""

import pytest

import mapgym
from findings import keeping, pages
from mapgym.experiments.findings import ExperimentRunner, Finding, SeedCounts
from marked_tables import table_text, with_table


def test_the_tables_follow_from_the_kept_runs():
    for path, text in pages.texts():
        assert path.read_text(encoding="utf-8") == text, "run `make findings`"


def test_kept_runs_give_the_scores_of_their_experiment(tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "FOLDER", tmp_path)
    runner = ExperimentRunner(tmp_path, seeds=2, workers=0)
    finding = Finding("trial", "A trial", "measure")
    finding.add("F1", "random", runner.run({"": "random"}, "ClusterTrap-v0", size=10, max_steps=3)[""], updates=7)
    cuts = [mapgym.evaluate(mapgym.make_agent("climb"), "MaxCut-v0", "dev", seed, size=12) for seed in (0, 1)]
    finding.add_gap("gap", "climb", SeedCounts.of_results(cuts))

    keeping.keep("trial", [finding])
    kept = keeping.read("trial")["trial"]
    assert kept["F1", "random"].f1 == pytest.approx(finding.lines[0].estimate.value)
    assert kept["F1", "random"].more == {"updates": 7}
    assert kept["gap", "climb"].gap == pytest.approx(1 - (cuts[0].score + cuts[1].score) / 2)
    assert kept["gap", "climb"].gap > 0


def test_a_table_replaces_only_the_one_with_its_mark():
    page = "<!-- a -->\nold\n<!-- end of the table -->\n\nProse.\n\n<!-- b -->\nold\n<!-- end of the table -->\n"
    new = table_text(["agent", "F1"], [["greedy", "0.5"]])
    assert new == "| agent | F1 |\n| --- | ---: |\n| greedy | 0.5 |"
    assert with_table(page, "a", new) == page.replace("old", new, 1)
