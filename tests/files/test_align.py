import csv
import re

import pytest

import mapgym
from mapgym.formats.ontologies.alignments import read_links
from mapgym.formats.tables import read_table, table_bytes
from tests.conftest import need_data
from tests.formats.test_ontologies import PREFIXES
from training_data import equivalences


def write(path, rows):
    path.write_bytes(table_bytes(path, rows))


@pytest.fixture
def pair(tmp_path, monkeypatch):
    """Two generated ontologies, as `a.csv` and `b.csv`, and their true links."""
    monkeypatch.chdir(tmp_path)
    problem, gold = equivalences.generate(103)
    for name, taxonomy in (("a", problem.source), ("b", problem.target)):
        rows = [
            (f"{name}{k}", c.name, "" if c.parent is None else f"{name}{c.parent}")
            for k, c in enumerate(taxonomy.concepts)
        ]
        write(tmp_path / f"{name}.csv", [("id", "label", "parent"), *rows])
    links = [(f"a{s}", f"b{t - len(problem.source.items)}") for s, t in gold.links.tolist()]
    write(tmp_path / "gold.csv", [("source_id", "target_id"), *links])
    return links


def found(**options):
    return {link[:2] for link in mapgym.align("a.csv", "b.csv", **options).links}


@pytest.mark.parametrize("name", ["out.rdf", "out.sssom.tsv", "out.csv", "out.xlsx"])
def test_what_it_writes_it_reads(run, pair, name):
    status, out, _ = run("align", "a.csv", "b.csv", "-o", name, "--reference", "gold.csv")
    assert status == 0
    own, equal_names = (float(re.search(rf"{name} +(\S+)", out)[1]) for name in ("F1", "equal names alone"))
    assert own > equal_names + 0.25
    assert mapgym.align("a.csv", "b.csv", reference=name).scores["f1"] == 1
    assert found(train=name) >= found() == found(start=name) & found()


def test_links_are_one_to_one_unless_asked_otherwise(tmp_path):
    (tmp_path / "a").write_text("Farming\n  Rice growing, wet\n  Rice growing, dry\n  Dairy cattle raising\n")
    (tmp_path / "b").write_text("Agriculture\n  Growing of rice\n  Raising of cattle\n  Logging\n")
    for many, expected in ((False, (0, 1)), (True, (2,))):
        links = mapgym.align(tmp_path / "a", tmp_path / "b", many_to_one=many).links
        assert sum(link.target_label == "Growing of rice" for link in links) in expected


def test_properties_link_to_properties_and_synonyms_and_other_scripts_count(tmp_path):
    shared = ":Review a owl:Class . :Person a owl:Class . :k a owl:Class ; rdfs:label 'Статья' . :论文 a owl:Class .\n"
    (tmp_path / "a").write_text(
        f"{PREFIXES}{shared}:review a owl:ObjectProperty ; rdfs:domain :Person ; rdfs:range :Review .\n"
        ":x a owl:Class ; rdfs:label 'physician' ; skos:altLabel 'medical doctor' .",
        "utf-8",
    )
    (tmp_path / "b").write_text(
        f"{PREFIXES}{shared}:hasReview a owl:ObjectProperty ; rdfs:domain :Person ; rdfs:range :Review .\n"
        ":MedicalDoctors a owl:Class .".replace("x.org", "y.org"),
        "utf-8",
    )
    links = {(link.source_label, link.target_label) for link in mapgym.align(tmp_path / "a", tmp_path / "b").links}
    same = {(name, name) for name in ("Review", "Person", "Статья", "论文")}
    assert links == same | {("review", "hasReview"), ("physician", "MedicalDoctors")}
    assert len(mapgym.align(tmp_path / "a", tmp_path / "b", classes_only=True).links) == 5


def test_a_swapped_reference_with_strangers_is_read_and_reported(run, pair, tmp_path):
    write(tmp_path / "odd.csv", [("Source", "Target"), *((t, s) for s, t in pair), ("b0", "nobody")])
    expected = run("align", "a.csv", "b.csv", "-o", "out.csv", "--reference", "gold.csv")[1]
    _, out, err = run("align", "a.csv", "b.csv", "-o", "out.csv", "--reference", "odd.csv")
    assert out == expected.replace("gold.csv", "odd.csv")
    assert "swapped" in err
    assert "1 links name unknown concepts, such as 'nobody'" in err


def test_known_links_are_kept_and_teach_and_the_rest_are_no_negatives(pair, tmp_path):
    plain, odd = found(), (pair[0][0], pair[1][1])
    write(tmp_path / "known.csv", [("source_id", "target_id"), odd, *pair[2::2]])
    taught = found(train="known.csv", save_model="m.agent")
    assert {odd, *pair[2::2]} <= taught
    assert not {pair[0], pair[1]} & taught
    held_out = set(pair[3::2])
    assert len(taught & held_out) >= len(plain & held_out)
    assert len(found(model="m.agent") & set(pair)) > len(plain & set(pair))


def test_another_matchers_answer_is_improved(pair, tmp_path):
    junk = [(s, t) for (s, _), (_, t) in zip(pair[:20], pair[20:40], strict=True)]
    write(tmp_path / "theirs.csv", [("source_id", "target_id"), *junk, *pair[40:]])
    own, improved = (mapgym.align("a.csv", "b.csv", reference="gold.csv", start=s) for s in (None, "theirs.csv"))
    assert improved.scores["f1"] > max(own.scores["f1"], 2 * len(pair[40:]) / (2 * len(pair) - 20))


def test_an_edited_review_is_obeyed_and_never_overwritten(run, pair, tmp_path):
    assert run("align", "a.csv", "b.csv", "-o", "out.csv", "--review", "review.csv", "--review-size", "30")[0] == 0
    with open("review.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 30
    assert all(
        ((r["source_id"], r["target_id"]) in read_links("out.csv").linked) == (r["linked"] == "yes") for r in rows
    )
    wrong, missed = (next(row for row in rows if row["linked"] == word) for word in ("yes", "no"))
    second = next(row for row in rows if row["runner_up_id"] and row not in (wrong, missed))
    wrong["decision"], missed["decision"], second["decision"] = "No", "y", "runner-up"
    write(tmp_path / "review.csv", [list(rows[0]), *(list(row.values()) for row in rows)])
    links = found(reviewed="review.csv", review="next.xlsx")
    assert {(missed["source_id"], missed["target_id"]), (second["source_id"], second["runner_up_id"])} <= links
    assert (wrong["source_id"], wrong["target_id"]) not in links
    assert missed["source_id"] not in read_table("next.xlsx").values("source_id")
    assert "holds decisions" in run("align", "a.csv", "b.csv", "-o", "out.csv", "--review", "review.csv")[2]
    assert "holds decisions" in run("align", "a.csv", "b.csv", "-o", "review.csv")[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.csv b.csv -o a.csv", "nothing is lost"),
        ("a.csv b.csv -o gold.csv --reference gold.csv", "nothing is lost"),
        ("a.csv b.csv -o out.json", "must end in .rdf"),
        ("a.csv nothing.owl -o out.csv", "Cannot read nothing.owl"),
        ("a.csv b.csv -o out.csv --reference a.csv", "not an alignment"),
        ("a.csv a.csv -o out.csv --reference gold.csv", "No link in gold.csv"),
        ("a.csv b.csv -o out.csv --model gold.csv", "not a mapgym agent file"),
        ("a.csv b.csv -o out.csv --encoder ./nowhere", "no folder"),
    ],
)
def test_a_mistake_exits_with_status_2_and_writes_nothing(run, pair, tmp_path, arguments, cause):
    status, _, err = run("align", *arguments.split())
    assert (status, cause in err, (tmp_path / "out.csv").exists()) == (2, True, False)


def test_anatomy_with_no_labels():
    folder = need_data("oaei-anatomy")
    result = mapgym.align(folder / "mouse.owl", folder / "human.owl", reference=folder / "reference.rdf")
    assert result.scores["f1"] >= 0.9
    assert result.equal_names_f1 == pytest.approx(0.768, abs=1e-3)


def test_a_crosswalk_between_web_directories_with_no_labels():
    folder = need_data("webdir-lebensmittel")
    directories = (folder / f"{name}.Lebensmittel.v2.owl" for name in ("Google", "web"))
    result = mapgym.align(*directories, many_to_one=True, reference=folder / "Google_Lebensmittel-web_Lebensmittel.rdf")
    assert result.scores["f1"] >= 0.78
