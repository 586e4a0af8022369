"""What is written from a user's file has that file's text, whatever its encoding."""

import csv
import io
import json

import openpyxl
import pytest

import mapgym
from mapgym.formats.models import write_answer

POLISH = [["Łucja Żółwińska", "Łódź"], ["Jiří Křížek", "Plzeň"], ["Anna Wilczak", "Kraków"]]
RUSSIAN = [["Мария Соколова", "Казань"], ["Пётр Щербаков", "Тверь"], ["Юлия Волкова", "Омск"]]
FRENCH = [["François Lefèvre", "Nîmes"], ["Zoë Müller", "Zürich"], ["José García", "Cádiz"]]
JAPANESE = [["山田 太郎", "東京都"], ["佐藤 さくら", "札幌市"], ["鈴木 ソウタ", "横浜市"]]
CHINESE = [["王小明", "北京市"], ["李秀英", "广州市"], ["张建国", "沈阳市"]]
SAVED = {
    "cp1250": POLISH,
    "cp1251": RUSSIAN,
    "cp1252": FRENCH,
    "shift_jis": JAPANESE,
    "gbk": CHINESE,
    "utf-8": POLISH,
    "utf-8-sig": JAPANESE,
    "utf-16": RUSSIAN,
    "utf-16-le": POLISH,
    "utf-16-be": FRENCH,
}
HEADER = ["name", "city"]
every_encoding = pytest.mark.parametrize("encoding", SAVED)


def as_csv(rows, encoding):
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode(encoding)


def rows_of(path, encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(path.read_bytes().decode(encoding))))


def numbered(rows):
    return [[*HEADER, "cluster_id"], *([*row, number] for number, row in enumerate(rows, start=1))]


@every_encoding
def test_a_table_keeps_its_cells_as_text_and_as_a_workbook(saved, tmp_path, encoding):
    table = saved(as_csv([HEADER, *SAVED[encoding]], encoding), "in.csv")
    written = "utf-8-sig" if encoding.startswith("utf-16") else encoding
    mapgym.dedupe(table, output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == as_csv(numbered(SAVED[encoding]), written)
    mapgym.dedupe(table, output=tmp_path / "out.xlsx")
    assert list(map(list, openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)) == numbered(SAVED[encoding])


def test_a_table_keeps_its_bytes_when_its_encoding_is_guessed_wrongly(saved, tmp_path):
    rows = [["Juan Muñoz", "Málaga"], ["Ann Lee", "Leeds"]]
    mapgym.dedupe(saved(as_csv([HEADER, *rows], "cp1252"), "in.csv"), output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == as_csv(numbered(rows), "cp1252")


@pytest.mark.parametrize("name", ["Álvaro", "青葉製菓", "Ελένη"])
def test_a_table_that_mixes_encodings_keeps_its_bytes(saved, tmp_path, name):
    lines = [b"name,city", f"{name},A".encode(), b"Jos\xe9,B"]
    mapgym.dedupe(saved(b"\n".join(lines), "in.csv"), output=tmp_path / "out.csv")
    assert [line.rpartition(b",")[0] for line in (tmp_path / "out.csv").read_bytes().splitlines()] == lines


@pytest.mark.parametrize(
    ("first", "second", "written"),
    [
        ("cp1250", "cp1251", "utf-8-sig"),
        ("cp1252", "cp1250", "utf-8-sig"),
        ("utf-8", "gbk", "utf-8-sig"),
        ("shift_jis", "shift_jis", "shift_jis"),
        ("ascii", "cp1250", "cp1250"),
    ],
)
def test_two_tables_share_their_encoding_or_get_utf8(saved, tmp_path, first, second, written):
    rows = [SAVED.get(each, [["Ann Lee", "Leeds"]]) for each in (first, second)]
    paths = saved(as_csv([HEADER, *rows[0]], first), "a.csv"), saved(as_csv([HEADER, *rows[1]], second), "b.csv")
    mapgym.dedupe(*paths, output=tmp_path / "out.csv")
    assert [row[:2] for row in rows_of(tmp_path / "out.csv", written)] == [HEADER, *rows[0], *rows[1]]


def test_a_file_name_outside_the_tables_encoding_makes_it_utf8(saved, tmp_path):
    paths = [saved(as_csv([HEADER, *POLISH], "cp1250"), name) for name in ("a.csv", "名簿.csv")]
    mapgym.dedupe(*paths, output=tmp_path / "out.csv")
    assert [row[:3] for row in rows_of(tmp_path / "out.csv")[4:]] == [[*row, "名簿.csv"] for row in POLISH]


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "shift_jis", "gbk"])
def test_a_review_shows_the_text_and_can_be_saved_again_in_the_tables_encoding(saved, tmp_path, encoding):
    (name, city), *others = SAVED[encoding]
    table = saved(as_csv([HEADER, [name, city], [name[:-1], city], *others], encoding), "in.csv")
    mapgym.dedupe(table, review=tmp_path / "review.csv")
    header, *doubts = rows_of(tmp_path / "review.csv")
    doubt = next(row for row in doubts if {row[-3], row[-2]} == {"2", "3"})
    assert name in doubt[2] + doubt[3]
    for decision, together in (("yes", True), ("no", False)):
        edited = saved(as_csv([header, [decision, *doubt[1:]]], encoding), "edited.csv")
        first, second, *_ = mapgym.dedupe(table, reviewed=edited).cluster_ids
        assert (first == second) == together


@every_encoding
def test_an_answer_has_the_names_of_the_items(saved, tmp_path, encoding):
    edges = [["source", "target", "weight"], *([*pair, 1] for pair in SAVED[encoding])]
    write_answer(tmp_path / "out.csv", mapgym.read_model(saved(as_csv(edges, encoding), "in.csv")), [0] * 6)
    assert {row[0] for row in rows_of(tmp_path / "out.csv")[1:]} == {name for pair in SAVED[encoding] for name in pair}


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "cp1252", "shift_jis", "gbk", "utf-16-le"])
def test_links_have_the_names_of_the_concepts(saved, tmp_path, encoding):
    names = [name for pair in SAVED[encoding] for name in pair]
    rows = [["id", "label"], *enumerate(names)]
    mapgym.align(saved(as_csv(rows, encoding), "a.csv"), saved(as_csv(rows, "utf-8"), "b.csv"), tmp_path / "out.csv")
    assert {(row[1], row[3]) for row in rows_of(tmp_path / "out.csv")[1:]} == {(name, name) for name in names}


def sentence(name, city):
    entities = [{"start": 0, "end": 1, "type": "Peop"}, {"start": 3, "end": 4, "type": "Loc"}]
    relations = [{"type": "Live_In", "head": 0, "tail": 1}]
    return {"tokens": [name, "lives", "in", city], "entities": entities, "relations": relations}


@every_encoding
def test_a_labelled_file_keeps_its_words(saved, tmp_path, encoding):
    lines = "".join(json.dumps(sentence(*row), ensure_ascii=False) + "\n" for row in SAVED[encoding])
    path = saved(lines.encode(encoding), "in.jsonl")
    mapgym.label(path, tmp_path / "out.jsonl", task="relations", train=path)
    assert (tmp_path / "out.jsonl").read_bytes() == lines.encode("utf-8" if "utf" in encoding else encoding)


def test_json_with_escapes_is_written_as_utf8(saved, tmp_path):
    path = saved(json.dumps([sentence(*row) for row in FRENCH]), "in.json")
    mapgym.label(path, tmp_path / "out.json", task="relations", train=path)
    assert json.loads((tmp_path / "out.json").read_text("utf-8")) == json.loads(path.read_bytes())
