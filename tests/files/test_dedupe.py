import contextlib
import csv
import datetime
import random

import openpyxl
import pytest
from sklearn.metrics import adjusted_rand_score

import mapgym
from benchmarks import dedupe as benchmark
from mapgym.apps.dedupe.evidence import agreement
from mapgym.errors import UsageError
from mapgym.formats.tables import read_table
from tests.files.test_align import write
from tests.formats.test_ontologies import mutations
from training_data.tables import generate

CLEAN = """id,name,street,city,phone
1,José Müller,"12 Lindenweg, rear",Köln,0221 555 0143
2,Mary Anne Smith,4 High Street,Leeds,0113 496 0770
3,Jose Mueller,12 Lindenweg,Köln,0221-555-0143
4,Peter Okafor,88 Marina Road,Lagos,
5,Mary A. Smith,4 High St,Leeds,01134960770
6,Lucy Chang,301 Pine Avenue,Boston,617 555 0199
7,=SUM(A1),Rue Verte 9,Lyon,+33 4 7200 1122
"""
CLUSTERS = [1, 2, 1, 3, 2, 4, 5]
ROWS = list(csv.reader(CLEAN.splitlines()))


def saved(rows, separator=","):
    return "".join(separator.join(f'"{c}"' if separator in c else c for c in row) + "\n" for row in rows)


VARIANTS = {
    "clean": CLEAN.encode(),
    **{name: saved(ROWS, each).encode() for name, each in {"semicolons": ";", "tabs": "\t", "pipes": "|"}.items()},
    **{name: CLEAN.replace("\n", "\r\n").encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "sep line": f"sep=;\n{saved(ROWS, ';')}".encode(),
    "title": f"Customers, all of them\nExported:,2024-01-02,,,\n\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n3,", "\n\n,,,,\n3,").encode() + b"\n\n",
    "empty columns": saved([["", *row[:2], "", *row[2:], ""] for row in ROWS]).encode(),
    "header case": CLEAN.replace("id,name,street", " ID ,NAME,Street").encode(),
    "placeholders": CLEAN.replace("Lagos,", "Lagos,N/A").encode(),
}


@pytest.fixture(autouse=True)
def people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "people.csv").write_text(CLEAN, "utf-8")


@pytest.mark.parametrize("name", VARIANTS)
def test_every_way_of_saving_gives_the_same_clusters_and_its_cells_back(tmp_path, name):
    (tmp_path / "in.csv").write_bytes(VARIANTS[name])
    result = mapgym.dedupe("in.csv", output="out.csv")
    assert (result.cluster_ids, result.fields) == (CLUSTERS, ["city", "name", "phone", "street"])
    before, after = read_table("in.csv"), read_table("out.csv")
    assert after.values("cluster_id") == list(map(str, CLUSTERS))
    assert [row[: len(old)] for old, row in zip(before.grid, after.grid, strict=True)] == before.grid


def test_odd_cells_come_back_and_text_is_no_formula(tmp_path):
    odd = [" padded ", "007", "1e5", 'say "hi"', "two\r\nlines", "lone\rreturn", "=1+1", "#N/A", "Ελένη 北京"]
    write(tmp_path / "in.csv", [("note", "name"), *((cell, f"n{k}x") for k, cell in enumerate(odd))])
    mapgym.dedupe("in.csv", output="out.tsv")
    assert [row[0] for row in read_table("out.tsv").grid[1:]] == odd
    mapgym.dedupe("people.csv", output="out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["B8"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")


def test_a_workbook_keeps_its_types_formats_formulas_and_sheets():
    workbook = openpyxl.Workbook()
    for row in (["Customers"], [], *ROWS):
        workbook.active.append(row)
    sheet = workbook.active
    sheet["B10"].data_type, sheet["A4"], sheet["A4"].number_format = "s", 1, "000"
    sheet["F3"], sheet["F7"], sheet["F9"] = "since", datetime.datetime(2020, 1, 2), "=1+1"
    workbook.create_sheet("Notes")["A1"] = "Keep me"
    workbook.save("in.xlsx")
    assert mapgym.dedupe("in.xlsx", output="out.xlsx").cluster_ids == CLUSTERS
    after = openpyxl.load_workbook("out.xlsx")
    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value):
        own = after.active[cell.coordinate]
        assert (own.value, own.data_type, own.number_format) == (cell.value, cell.data_type, cell.number_format)
    assert [cell.value for cell in after.active["G"][2:]] == ["cluster_id", *CLUSTERS]
    assert after["Notes"]["A1"].value == "Keep me"
    workbook.copy_worksheet(sheet).title = "Old"
    workbook.save("in.xlsx")
    with pytest.raises(UsageError, match="several sheets"):
        mapgym.dedupe("in.xlsx")
    assert mapgym.dedupe("in.xlsx", sheet="Old").cluster_ids == CLUSTERS


def generated(path, seed, *extra):
    problem, gold = generate(seed, 400)
    columns = [*problem.fields.values(), *(make(gold.labels.tolist()) for _, make in extra)]
    write(path, [[*problem.fields, *(name for name, _ in extra)], *zip(*columns, strict=True)])
    return gold.labels.tolist()


def test_ids_and_order_are_no_evidence(tmp_path):
    truth = generated(tmp_path / "bare.csv", 202)
    leaks = [("rec_id", lambda labels: [f"rec-{c}-dup-{k}" for k, c in enumerate(labels)]), ("label_true", list)]
    generated(tmp_path / "ids.csv", 202, *leaks, ("x", lambda labels: range(500, 500 + len(labels))))
    expected = mapgym.dedupe("bare.csv").cluster_ids
    assert mapgym.dedupe("ids.csv").cluster_ids == expected
    assert adjusted_rand_score(truth, expected) > 0.98
    header, *rows = read_table("bare.csv").grid
    order = random.Random(0).sample(range(len(rows)), len(rows))
    write(tmp_path / "shuffled.csv", [header[::-1], *(rows[k][::-1] for k in order)])
    assert adjusted_rand_score([expected[k] for k in order], mapgym.dedupe("shuffled.csv").cluster_ids) == 1


def test_labels_are_constraints(tmp_path):
    write(
        tmp_path / "in.csv",
        [[*row, tag] for row, tag in zip(ROWS, ["Known", "a", "", "b", "c", "", "c", ""], strict=True)],
    )
    assert mapgym.dedupe("in.csv", labels="known").cluster_ids == [1, 2, 3, 4, 2, 4, 5]


def test_labels_teach_a_model_that_can_be_saved(tmp_path, samples):
    header, *rows = read_table(samples / "affiliations/affiliations.csv").grid
    rows = rows[:900]
    write(tmp_path / "in.csv", [[*header, "known"], *([*row, row[1] * (k % 3 == 0)] for k, row in enumerate(rows))])
    options = [{}, {"labels": "known", "save_model": "m.agent"}, {"model": "m.agent"}]
    answers = [mapgym.dedupe("in.csv", fields="affiliation", **each).cluster_ids for each in options]
    plain, taught, reused = (benchmark.pairwise_f1([row[1] for row in rows[1::3]], each[1::3]) for each in answers)
    assert taught > plain < reused


def test_two_tables_are_linked(run, tmp_path):
    write(tmp_path / "a.csv", [ROWS[k] for k in (0, 1, 2, 5, 4)])
    write(
        tmp_path / "b.xlsx", [["Phone", "Who", "STREET", "age"], *([ROWS[k][4], *ROWS[k][1:3], 40] for k in (3, 5, 6))]
    )
    fields = ["--fields", "name=who,street", "--fields", "phone"]
    assert run("dedupe", "a.csv", "b.xlsx", "-o", "out.csv", *fields)[0] == 0
    out = read_table("out.csv")
    assert out.names == [*ROWS[0], "Who", "age", "source_table", "cluster_id"]
    assert out.grid[5][2:] == ["12 Lindenweg", "", "0221-555-0143", "Jose Mueller", "40", "b.xlsx", "1"]
    assert out.values("cluster_id") == list("1223124")
    assert mapgym.dedupe("a.csv", "b.xlsx", fields=fields[1::2], one_to_one=True).cluster_ids == [1, 2, 3, 4, 1, 3, 5]


def test_an_edited_review_is_obeyed_even_if_the_table_was_reordered(tmp_path):
    generated(tmp_path / "in.csv", 202)
    mapgym.dedupe("in.csv", review="review.csv")
    header, *rows = read_table("review.csv").grid
    chosen = [next(row for row in rows if row[1] == word) for word in ("yes", "no")]
    write(
        tmp_path / "review.csv", [header, *([word, *row[1:]] for word, row in zip(("no", "yes"), chosen, strict=True))]
    )
    top, *records = read_table("in.csv").grid
    write(tmp_path / "reversed.csv", [top, *records[::-1]])
    for name, step in (("in.csv", 1), ("reversed.csv", -1)):
        clusters = mapgym.dedupe(name, reviewed="review.csv").cluster_ids[::step]
        assert [clusters[int(row[7]) - 2] == clusters[int(row[8]) - 2] for row in chosen] == [False, True]
    with pytest.raises(UsageError, match="no such row"):
        mapgym.dedupe("people.csv", reviewed="review.csv")
    for option in ("output", "review", "save_model"):
        with pytest.raises(UsageError, match="holds decisions"):
            mapgym.dedupe("in.csv", **{option: "review.csv"})


def test_an_output_with_a_column_of_the_users_own_decisions_can_be_written_again(tmp_path):
    write(tmp_path / "in.csv", [[*row, "yes" if k else "decision"] for k, row in enumerate(ROWS)])
    for _ in range(2):
        assert mapgym.dedupe("in.csv", output="out.csv", fields=ROWS[0][1:]).cluster_ids == CLUSTERS


@pytest.mark.parametrize(
    ("text", "clusters"),
    [
        ("name\nAnn\n", [1]),
        ("name\nSmith, John\nLee, Ann\nsmith, john\n", [1, 2, 1]),
        ("name\nC\nC++\nC#\nc++\n", [1, 2, 3, 2]),
        (
            "name,team,city\nAnn Lee,Sales,Leeds\nBob Ray,Sales,Leeds\nCarl Fox,Sales,Leeds\nDi Wu,Legal,York\n",
            [1, 2, 3, 4],
        ),
        ("name\nAnn\nann\n", [1, 1]),
        ("id,name\n1,\n2,\n3,Bo\n", [1, 2, 3]),
        ("name\n!\n?!\n", [1, 2]),
    ],
)
def test_the_smallest_tables(tmp_path, text, clusters):
    (tmp_path / "in.csv").write_text(text)
    assert mapgym.dedupe("in.csv", review="review.csv").cluster_ids == clusters


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        (CLEAN, "-o in.csv", "nothing is lost"),
        (CLEAN, "-o out.csv --fields nmae", "Did you mean 'name'"),
        ("id,row_id\n1,7\n2,9\n", "-o out.csv", "no column to compare"),
        (CLEAN, "-o out.csv --labels truth", "Unknown column"),
        (CLEAN, "-o out.csv --one-to-one", "two tables"),
        (CLEAN, "-o out.json", "must end in .csv"),
        (CLEAN.partition("\n")[2], "-o out.csv", "--no-header"),
        (CLEAN.replace('rear"', "rear"), "-o out.csv", "in.csv:2: a quoted cell"),
        (CLEAN.replace('"', ""), "-o out.csv", "row 2 has 6 cells"),
        ("Acme Ltd\nGlobex\nAcme Ltd.\n", "-o out.csv", "--no-header"),
        ("name,city\n", "-o out.csv", "no row below"),
        ("\n", "-o out.csv", "is empty"),
        ("<html><body>Sign in</body></html>", "-o out.csv", "web page"),
        ("name\nbell\a\n", "-o out.xlsx", "control character"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_exits_with_status_2_and_its_cause(run, tmp_path, text, arguments, cause):
    (tmp_path / "in.csv").write_text(text, "utf-8")
    status, _, err = run("dedupe", "in.csv", *arguments.split())
    assert (status, cause in err, list(tmp_path.glob("out.*"))) == (2, True, [])


def test_a_damaged_table_is_read_or_refused_but_never_crashes(tmp_path):
    survived = 0
    for number, data in enumerate(mutations(VARIANTS["title"], 1000)):
        (tmp_path / "in.csv").write_bytes(data)
        with contextlib.suppress(UsageError):
            survived += bool(read_table("in.csv") if number % 20 else mapgym.dedupe("in.csv", output="out.csv"))
    assert 100 < survived < 1000


def test_an_unanswered_review_is_reported(run):
    assert run("dedupe", "people.csv", "-o", "out.csv", "--review", "review.csv")[0] == 0
    assert "nothing to learn" in run("dedupe", "people.csv", "-o", "out.csv", "--reviewed", "review.csv")[2]


def test_a_table_teaches_which_columns_tell_relatives_apart(tmp_path, monkeypatch):
    people = benchmark.people(1500)
    write(tmp_path / "in.csv", [benchmark.COLUMNS, *([row[c] for c in benchmark.COLUMNS] for _, row in people)])

    def score():
        return adjusted_rand_score([label for label, _ in people], mapgym.dedupe("in.csv").cluster_ids)

    taught = score()
    monkeypatch.setattr(agreement, "self_taught", lambda size, levels, logit: logit)
    assert 1 - taught < (1 - score()) / 2
