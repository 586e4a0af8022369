"""Markdown, CSV and the page, with names that try to be markup and formulas."""

import csv
import dataclasses
import html
import os
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

import mapgym
from mapgym.leaderboard.ranking.tables import ScoreTables
from mapgym.leaderboard.reports import figures, notes
from mapgym.leaderboard.reports.columns import score_cell
from mapgym.leaderboard.reports.drawing import pens_for
from mapgym.leaderboard.reports.panel import LEADING
from mapgym.leaderboard.reports.summary_panels import summary_panels
from mapgym.leaderboard.store import published
from tests.conftest import missing
from tests.leaderboard import agents

NAMES = ["=1+1", "<script>alert(1)</script>", "_a|b* $x^$ [c](d)"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    named = dict(zip(NAMES, ["greedy", "q-lambda:steps=500", "random"], strict=True)) | {"bad": agents.Raises()}
    options = {"size": 30, "num_moves": 8, "max_steps": 20}
    return folder, mapgym.compare(
        named, ["Coreference-v0", "ClusterTrap-v0"], seeds=2, out=folder, options=options, workers=0
    )


def test_the_aggregate_ranks_the_agents_that_finished_everywhere(results):
    _, rows = results
    assert {each.agent for each in rows.overall} == set(NAMES)
    for each in rows.overall:
        own = [row for row in rows if row.agent == each.agent]
        assert each.score == each.f1 == pytest.approx(sum(row.f1 for row in own) / 2)
        assert each.mean_rank == sum(row.rank for row in own) / 2
        assert each.ci_low <= each.f1 <= each.ci_high


def test_the_trap_is_no_part_of_a_mean_of_two_other_ids():
    others = ["Coreference-v0", "SRL-v0"]
    rows = ScoreTables(run for env_id in [*others, "ClusterTrap-v0"] for run in published.read("standard-v1", env_id))
    scores = [row.score for row in rows if row.agent == "q-lambda" and row.env in others]
    assert [row.score for row in rows.overall if row.agent == "q-lambda"] == [pytest.approx(sum(scores) / 2)]
    (summary,) = summary_panels(rows)
    assert summary.columns[-1].heading == "ClusterTrap-v0"
    assert any("leaves out ClusterTrap-v0" in note for note in summary.notes)


def test_names_stay_text_in_csv_and_markdown(results):
    folder, rows = results
    with open(folder / "leaderboard.csv", newline="", encoding="utf-8") as file:
        read = list(csv.DictReader(file))
    assert [each["agent"] for each in read] == [row.agent.replace("=1+1", "'=1+1") for row in rows]
    assert float(read[1]["behind"]) == pytest.approx(rows[1].behind, abs=1e-6)
    rendered = MarkdownIt().enable("table").render((folder / "leaderboard.md").read_text("utf-8"))
    assert all(rendered.count(f"<td>{html.escape(name)}</td>") == 4 for name in NAMES)


def test_the_page_stands_alone(results):
    text = (results[0] / "leaderboard.html").read_text("utf-8")
    assert (text.count("<script"), text.count("<svg")) == (1, 1 + 2 + 2)
    assert not re.search(r'(src|href)="[^#]|url\([^#]|@import|https?://', text)
    assert text.count(f">{html.escape(NAMES[2])}</text>") == 5  # in every plot
    assert text[: text.index("<table")].count("<svg") == 2  # each id's intervals lead


def test_the_page_explains_only_the_columns_that_it_has(results):
    text = (results[0] / "leaderboard.html").read_text("utf-8")
    explained = re.findall("<dt>(.*)</dt>", text)
    assert {"rank", "vs first", "supervision"} <= set(explained)
    assert set(explained) <= set(re.findall("<button>(.*?)</button>", text))


def test_each_figure_is_a_file_and_the_tables_are_latex(results):
    folder, _ = results
    files = {path.name: path.read_bytes() for path in (folder / "figures").iterdir()}
    assert len(files) == 2 * 5
    assert all(content.startswith(b"%PDF" if name.endswith(".pdf") else b"<?xml") for name, content in files.items())
    latex = (folder / "leaderboard.tex").read_text("utf-8")
    assert latex.count(r"\begin{tabular}") == latex.count(r"\end{tabular}") == 3
    assert latex.count(r"& \_a|b{*} \$x\textasciicircum{}\$ {[}c{]}(d) &") == 3


def test_no_two_curves_share_a_colour_and_the_users_agent_is_among_them():
    pens = pens_for([f"agent {number}" for number in range(17)], own=["agent 16"])
    assert len({pen.colour for pen in pens.values()}) == len(pens) == 8
    assert [agent for agent, pen in pens.items() if pen.is_own] == ["agent 16"]


def usual_max_cut_runs(*names):
    runs = [run for run in published.read("standard-v2", "MaxCut-v0") if run.agent in names]
    return [run for run in runs if run.setting.train_steps == 200_000 and run.setting.seconds_per_answer is None]


def test_published_seconds_are_in_no_plot():
    (table,) = ScoreTables(usual_max_cut_runs("climb", "rule")).tables
    assert [figure.kind for figure in figures.figures(table)] == ["intervals", "steps"]


def test_machines_of_one_name_are_told_apart_by_their_processors():
    processors = {"climb": "znver1", "rule": "znver4"}
    runs = [
        dataclasses.replace(run, published=False, versions=run.versions | {"processor": processors[run.agent]})
        for run in usual_max_cut_runs(*processors)
    ]
    (table,) = ScoreTables(runs).tables
    assert "The rows come from several machines, so the seconds do not compare." in notes.cautions(table)
    captions = {figure.kind: figure.caption for figure in figures.figures(table)}
    assert "another machine are left out" in captions["seconds"]


def test_only_a_score_that_beats_all_the_others_is_marked():
    tables = mapgym.report("published").tables
    for table in tables:
        marked = [row.agent for row in table.rows if score_cell(row).style == LEADING]
        assert marked == [row.agent for row in table.ranked if row.rank_high == 1]
    assert any(len(table.firsts) > 1 for table in tables)


def test_the_tables_sort_in_a_browser(results, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome") or missing("needs Chromium on the PATH")
    clicks = """
        const table = document.querySelectorAll("table")[3], orders = [];
        for (const column of [2, 2, 0]) {
            table.tHead.rows[0].cells[column].firstChild.click();
            orders.push([...table.tBodies[0].rows].map(row => (row.cells[0].dataset.value ?? "-")[0]).join(""));
        }
        document.title = orders.join(" ");"""
    text = (results[0] / "leaderboard.html").read_text("utf-8").replace("</body>", f"<script nonce=t>{clicks}</script>")
    (tmp_path / "page.html").write_text(text.replace("script-src", "script-src 'nonce-t'"), "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", (tmp_path / "page.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert re.search("<title>(.*?)</title>", shown)[1] == "123- 321- 123-"
