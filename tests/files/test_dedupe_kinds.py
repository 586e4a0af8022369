"""`dedupe` on quantities, codes, unspaced scripts and long texts; and what it keeps of a workbook."""

import math
import random

import numpy as np
import openpyxl
import pytest
from openpyxl.worksheet.table import Table

import mapgym
from benchmarks import tables as benchmark
from benchmarks.dedupe import people as generated_people
from mapgym.apps.dedupe import one_to_one
from mapgym.apps.dedupe.columns import codes, measures
from mapgym.apps.dedupe.items import distinct_items
from mapgym.apps.dedupe.joining import joined
from mapgym.apps.dedupe.records import Records
from mapgym.formats.tables import read_table


@pytest.fixture
def faults(samples):
    return samples / "faults" / "dedupe"


def is_same_partition(first, second):
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


@pytest.mark.parametrize("names", [["places"], ["products-a", "products-b"], ["unspaced-names"]])
def test_the_samples_give_their_true_clusters(faults, names):
    paths = [faults / f"{name}.csv" for name in names]
    truth = [label for path in paths for label in read_table(path).values("true_label")]
    assert is_same_partition(mapgym.dedupe(*paths).cluster_ids, truth)


@pytest.mark.parametrize("form", ["{name};{north};{east}", "{name};({north}, {east})"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_distances_are_on_the_columns_own_scale(faults, saved, form, scale):
    table = read_table(faults / "places.csv")
    rows = zip(*map(table.values, ("name", "latitude", "longitude")), strict=True)
    lines = [
        form.format(name=name, north=f"{float(a) * scale:.4f}", east=f"{float(b) * scale:.4f}") for name, a, b in rows
    ]
    header = "name;position" if "(" in form else "name;north;east"
    answer = mapgym.dedupe(saved("\n".join([header, *lines]), "places.csv")).cluster_ids
    assert is_same_partition(answer, table.values("true_label"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,50", "12,25", "-3,5"], [1234.5, 12.25, -3.5]),
        (["$1,234.50", "$12.25", "-$3.50"], [1234.5, 12.25, -3.5]),
        (["9", "12 kg", "25", "8", "30"], [9, 12, 25, 8, 30]),
        (["(1.5)", "2.25-", "3.5° S", "4.5°N", "5e-05", "\uff16.5"], [-1.5, -2.25, -3.5, 4.5, 0.00005, 6.5]),
        (["10115", "80331", "50667"], None),
        (["1999", "2004", "2020"], None),
        (["0221 555 0143", "0113 496 0770"], None),
        (["2020-05-01", "2021-06-02"], None),
    ],
)
def test_which_columns_are_quantities(cells, values):
    measure = measures.measure_of(cells)
    assert (measure and measure.values.tolist()) == values


def test_codes_lose_their_punctuation_and_nothing_else_does():
    assert codes.without_punctuation("Norvex CB-T192B, 5-1/2 in, a-1@b.org") == "Norvex CB-T192B, 5-1/2 in, a-1@b.org"
    assert codes.without_punctuation("Norvex CB-T192B, 5-1/2 in, well-made") == "Norvex CBT192B, 5-1/2 in, well-made"
    assert codes.of_cell("CBT192B 500GB 21st") == ["cbt192b"]


def test_a_long_description_does_not_drown_the_name(faults, saved):
    rng, paths, truth = random.Random(0), [], []
    for side in "ab":
        table = read_table(faults / f"products-{side}.csv")
        blurb = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(60)]  # each shop says much the same of everything
        lines = [f"{name},{' '.join(rng.sample(blurb, 50))}" for name in table.values("name")]
        paths.append(saved("\n".join(["name,description", *lines]), f"{side}.csv"))
        truth += table.values("true_label")
    assert is_same_partition(mapgym.dedupe(*paths).cluster_ids, truth)


def test_many_careless_copies_are_one_cluster(faults):
    assert mapgym.dedupe(faults / "sixty-copies.csv").clusters == 1


def test_a_part_joins_one_larger_cluster_and_bridges_none():
    cluster = np.array([0, 0, 0, 1, 1, 1, 2])
    pairs = np.array([(item, 6) for item in range(6)])
    assert is_same_partition(joined(cluster, pairs, np.array([0.99] * 3 + [0.8] * 3)), [0, 0, 0, 1, 1, 1, 0])
    assert is_same_partition(joined(cluster, pairs, np.array([0.99] * 3 + [0.95] * 3)), [0, 0, 0, 1, 1, 1, 0])


def test_a_row_of_totals_changes_nothing(faults, tmp_path, capsys):
    plain = mapgym.dedupe(faults / "people.csv").cluster_ids
    assert plain == [1, 1, 2, 2, 3, 4, 5, 5, 6, 7]
    assert mapgym.dedupe(faults / "people-total.csv", output=tmp_path / "out.csv").cluster_ids == plain
    assert "a row of totals is no record" in capsys.readouterr().err
    assert read_table(tmp_path / "out.csv").grid[-1] == ["Total", "", "", "", "11233.85", ""]
    mapgym.dedupe(faults / "people-total.csv", faults / "people.csv", output=tmp_path / "both.csv")
    assert read_table(tmp_path / "both.csv").values("cluster_id") == [*map(str, plain), "", *map(str, plain)]


def test_a_firm_named_total_is_a_record(saved):
    assert (
        mapgym.dedupe(saved("name,city,staff\nTotal,Paris,9\nShell,London,8\nTotal,,\nEni,Rome,7\n", "a.csv")).rows == 4
    )


def test_a_table_and_a_filter_take_in_the_new_column(faults, tmp_path, capsys):
    mapgym.dedupe(faults / "excel-table.xlsx", output=tmp_path / "table.xlsx", sheet="People")
    (table,) = openpyxl.load_workbook(tmp_path / "table.xlsx")["People"].tables.values()
    assert (table.ref, table.autoFilter.ref, table.column_names[-1]) == ("A1:D5", "A1:D5", "cluster_id")
    message = capsys.readouterr().err
    assert all(lost in message for lost in ("text boxes", "sparklines", "conditional formatting"))

    mapgym.dedupe(faults / "filter.xlsx", output=tmp_path / "filter.xlsx")
    assert openpyxl.load_workbook(tmp_path / "filter.xlsx").active.auto_filter.ref == "A1:D5"
    assert "cannot keep" not in capsys.readouterr().err


def test_a_table_that_cannot_take_in_the_column_is_named(tmp_path, capsys):
    workbook = openpyxl.Workbook()
    for row in (["name", "city", None, "note"], ["Ann Lee", "Oslo", None, "x"], ["Bo Kim", "Lyon", None, "y"]):
        workbook.active.append(row)
    workbook.active.add_table(Table(displayName="People", ref="A1:B3"))
    workbook.save(tmp_path / "in.xlsx")
    mapgym.dedupe(tmp_path / "in.xlsx", output=tmp_path / "out.xlsx")
    assert "not next to the table People" in capsys.readouterr().err


def test_a_workbooks_text_stays_text_in_a_csv(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["name", "amount"], ["=1+1", -5], ["12 Oak St_x000D_\nBoston", 7]):
        workbook.active.append(row)
    workbook.active["A2"].data_type = "s"
    workbook.save(tmp_path / "in.xlsx")
    mapgym.dedupe(tmp_path / "in.xlsx", output=tmp_path / "out.csv")
    assert read_table(tmp_path / "out.csv").grid[1:] == [["'=1+1", "-5", "1"], ["12 Oak St\r\nBoston", "7", "2"]]


@pytest.mark.parametrize("has_price", [False, True])
def test_a_products_generations_and_sizes_stay_apart(saved, has_price):
    products = [(f"Zelda Phone {age} {size}GB", 300 + 90 * age + size) for age in range(4, 8) for size in (128, 256)]
    lines = [
        f"{form(name)},{price + change}" for name, price in products for form, change in ((str, 0), (str.upper, 1))
    ]
    answer = mapgym.dedupe(saved("\n".join(["name,price", *lines]), "a.csv"), fields=() if has_price else "name")
    assert answer.cluster_ids == [number // 2 + 1 for number in range(16)]


def test_relatives_with_much_alike_addresses_stay_apart():
    truth, rows = zip(*generated_people(1500), strict=True)
    rows += (
        dict(zip(rows[0], ("Jacob", "Quarrie", "Wilsonmouth", "1980-05-15", "quarrie52@gmail.com"), strict=True)),
        dict(zip(rows[0], ("Juan", "Quarrie", "Wilsonmouth", "1993-08-23", "quarrie27@gmail.com"), strict=True)),
    )
    case = benchmark.Case("people", [list(rows)], [*truth, -1, -2])
    answer = benchmark.deduplicated(case, None)
    assert answer[-1] != answer[-2]
    assert benchmark.f1_of_clusters(case, answer) > 0.985


@pytest.mark.parametrize(("linked", "gain"), [(0, 0.0), (50, 3 * math.log(105 / 55)), (99, one_to_one.MOST_GAIN)])
def test_one_to_one_a_link_is_likelier_the_fewer_rows_are_free(linked, gain):
    logit = np.where(np.arange(100) < linked, 30.0, -30.0)
    assert one_to_one.gain_of_linking(np.array([100, 100]), logit) == pytest.approx(gain, abs=1e-6)


def test_a_unit_may_stand_apart_and_a_dialling_code_may_come_and_go(saved):
    products = "title\nOrion Tab S24 128GB\nOrion Tab S24 128 GB\nOrion Tab S24 256 GB\nBolt Drill\n"
    assert mapgym.dedupe(saved(products, "a.csv")).cluster_ids == [1, 1, 2, 3]
    numbers = ["0113 496 0770", "+44 113 496 0770", "0044 (0)113 496 0770", "+44 161 496 0001", "12"]
    assert codes.without_country_codes(numbers) == [numbers[0]] * 3 + numbers[3:]


def test_words_that_only_end_alike_stay_apart(saved):
    names = ["Finland", "Poland", "Ireland", "Portugal", "Portugla", "France", "Spain", "Japan"]
    assert mapgym.dedupe(saved("\n".join(["country", *names]), "a.csv")).cluster_ids == [1, 2, 3, 4, 4, 5, 6, 7]


def test_a_plus_after_a_number_is_no_punctuation():
    records = Records({"name": ["Orion Tab S21", "Orion Tab S21+", "ORION TAB S21+"]})
    assert distinct_items(records, [""] * 3, ()).of_row.tolist() == [0, 1, 1]


def test_a_chains_branches_stay_apart_and_so_do_neighbours(saved):
    rows = ["Bean Bar,40.7580,-73.9855", "Bean Bar,40.7581,-73.9856", "Bean Bar,34.0522,-118.2437"]
    rows += ["Olive Florist,34.0845,-118.1682", "Corner Books,47.6062,-122.3321"]
    assert mapgym.dedupe(saved("\n".join(["name,lat,lon", *rows]), "a.csv")).cluster_ids == [1, 1, 2, 3, 4]
