"""`dedupe` merges nothing without evidence. The files in `inputs/` are invented."""

import random
from pathlib import Path

import numpy as np
import pytest
from faker import Faker

import mapgym
from benchmarks import tables as benchmark
from benchmarks.real_tables import Case
from mapgym.apps.dedupe.caution.separating import separated
from mapgym.apps.dedupe.differences.tokens import tokens
from mapgym.formats.tables import read_table
from tests.files.test_align import write

INPUTS = Path(__file__).parent / "inputs" / "dedupe"
WITHOUT_DUPLICATES = (
    *("catalogue", "house_numbers", "addresses_300", "units", "ledger", "years", "invoices", "twins", "relatives"),
    *("dose", "shirts", "parts", "s21", "countries"),
)


@pytest.fixture
def clusters(saved):
    """Those of a table, given as its lines."""
    return lambda *lines, **options: mapgym.dedupe(saved("\n".join(lines), "in.csv"), **options).cluster_ids


@pytest.mark.parametrize("name", WITHOUT_DUPLICATES)
def test_a_table_without_duplicates_has_a_cluster_for_each_row(name):
    result = mapgym.dedupe(INPUTS / f"{name}.csv")
    assert result.clusters == result.rows
    assert result.doubtful > 0


@pytest.mark.parametrize("one_to_one", [False, True])
def test_shops_that_share_no_product_get_no_link(one_to_one):
    assert mapgym.dedupe(INPUTS / "shop_a.csv", INPUTS / "shop_b.csv", one_to_one=one_to_one).clusters == 66


def test_doubtful_pairs_are_counted_and_head_the_review(run, tmp_path):
    review = tmp_path / "review.csv"
    _, out, err = run("dedupe", INPUTS / "dose.csv", "-o", tmp_path / "out.csv", "--review", review)
    assert "Left 2 doubtful pairs apart" in out
    assert "the column 'dose' alone keeps 2 pairs" in err
    table = read_table(review)
    first_two = [{record, match} for record, match in zip(*map(table.values, ("record_row", "match_row")), strict=True)]
    assert sorted(map(sorted, first_two[:2])) == [["2", "3"], ["4", "5"]]
    assert set(table.values("linked")) == {"no"}


def test_saying_no_fifty_times_merges_nothing():
    table = read_table(INPUTS / "addresses_300.csv")
    rows = [dict(zip(table.names, row, strict=True)) for row in table.grid[1:]]
    assert len(set(benchmark.reviewed(Case("addresses", [rows], range(300)), 1)[1])) == 300


def test_a_few_confirmed_pairs_show_that_a_column_is_noisy(tmp_path):
    rows = [(*person.values(), year) for person in people(10) for year in (2019, 2024)]
    write(tmp_path / "in.csv", [("first", "last", "address", "zip", "joined"), *rows])
    assert mapgym.dedupe(tmp_path / "in.csv", review=tmp_path / "review.csv").clusters == 20
    header, *asked = read_table(tmp_path / "review.csv").grid
    write(tmp_path / "review.csv", [header, *(["yes", *row[1:]] for row in asked[:3])])
    assert mapgym.dedupe(tmp_path / "in.csv", reviewed=tmp_path / "review.csv").clusters == 10


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("-29.00", "29.00"),
        ("(29.00)", "29.00"),
        ("$-29.00", "$29.00"),
        ("<5 mg", ">5 mg"),
        ("1.5 l", "1-5 l"),
        ("1/2 in", "12 in"),
        ("5 mg", "5 g"),
        ("$5.00", "€5.00"),
        ("1.2.13", "1.21.3"),
        ("192.168.1.11", "192.168.11.1"),
        ("London to Paris", "Paris to London"),
        ("A+", "A-"),
        ("XL", "XXL"),
        ("7 x 9", "9 x 7"),
        ("Mark II", "Mark III"),
    ],
)
def test_a_sign_a_size_or_a_number_keeps_rows_apart(clusters, first, second):
    lines = [f"Orla Venmore,Harrowick,{first}", f"Orla Venmore,Harrowick,{second}", "Tobin Ashgrove,Dunmere,8"]
    assert clusters("name,town,value", *lines) == [1, 2, 3]


@pytest.mark.parametrize(
    ("first", "second"),
    [("007", "7"), ("1,200.50", "1200.5"), ("CB-T192B", "cbt192b"), ("(0113) 496-0770", "01134960770"), ("II", "2")],
)
def test_how_a_number_is_written_does_not_count(first, second):
    assert tokens(first) == tokens(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Mario Rossi,9 Oak Way,Hull", "Maria Rossi,9 Oak Way,Hull"),
        ("Daniel Okafor,5 Elm Road,Bath", "Daniela Okafor,5 Elm Road,Bath"),
        ("Sodium nitrate 1 g,powder,Merck", "Sodium nitrite 1 g,powder,Merck"),
        ("Dunmere Rovers,Pellham Town,league", "Pellham Town,Dunmere Rovers,league"),
        ("Bob Stone,,London", ",zoe@example.org,London"),
    ],
)
def test_a_pair_that_little_speaks_for_stays_apart(clusters, first, second):
    assert clusters("a,b,c", first, second, "Ann Lee,ann@example.org,Oslo") == [1, 2, 3]


def test_one_other_letter_is_a_slip_in_a_table_that_has_slips(clusters):
    rows = ("Ann Smith,9 Oak Way", "Ann Smyth,9 Oak Way", "Jon Okafor,5 Elm Road", "John Okafor,5 Elm Rd")
    assert clusters("name,street", *rows) == [1, 1, 2, 2]


def test_two_months_invoices_to_the_same_firms_are_not_linked():
    firms = ("Taylor Bakery", "Boone Dental", "Scott Motors", "Gallagher Foods", "Hines Print", "Okafor Glass")
    months = [
        [{"customer": firm + form, "date": date, "amount": f"10{k}.50"} for k, firm in enumerate(firms)]
        for form, date in (("", "2024-01-01"), (" Ltd", "2024-02-01"))
    ]
    assert benchmark.merged(benchmark.deduplicated(Case("invoices", months, [], one_to_one=True))) == 0


def test_a_placeholder_is_no_identifier(saved):
    first = saved("firm,tax_id\nOlson Inc,pending\nIBM,13-0871985\n3M,41-0417775", "a.csv")
    second = saved("firm,tax_id\nKing Motors,pending\nBig Blue,13-0871985\nAcme,77-1234560", "b.csv")
    assert mapgym.dedupe(first, second).cluster_ids == [1, 2, 3, 4, 2, 5]


def test_marks_that_are_letters_in_other_scripts_count():
    assert tokens("किरण") != tokens("करण")
    assert len(tokens("किरण शर्मा")) == 2


def people(count):
    fake = Faker("en_US")
    fake.seed_instance(0)
    makers = {"first_name": fake.first_name, "last_name": fake.last_name, "address": fake.street_address}
    return [{name: make() for name, make in makers.items()} | {"zip": fake.zipcode()} for _ in range(count)]


def mistyped(row):
    number, word, *rest = row["address"].split()
    return row | {"address": " ".join([number, word + word[-1], *rest]).upper()}


@pytest.mark.parametrize("copies", [0, 100])
def test_twins_stay_apart_among_true_duplicates(copies):
    rows = people(400)
    twins = [row | {"first_name": "Wilhelmina"} for row in rows[:20]]
    case = Case(
        "twins", [[*rows, *twins, *map(mistyped, rows[10 : 10 + copies])]], [*range(420), *range(10, 10 + copies)]
    )
    assert benchmark.merged(answer := benchmark.deduplicated(case)) == pytest.approx(copies / (420 + copies))
    assert len(set(answer[:420])) == 420


def test_sure_duplicates_overrule_a_column_that_differs_between_them_all():
    rng, rows = random.Random(0), people(200)
    rows = [
        row | {"added": f"20{rng.randint(10, 25)}-03-{rng.randint(10, 28)}"}
        for row in [*rows, *map(mistyped, rows[:20])]
    ]
    assert benchmark.deduplicated(Case("customers", [rows], []))[200:] == list(range(1, 21))


def test_a_source_is_overruled_and_a_size_is_not():
    rows = [row | {"kind": "north"} for row in people(200)]
    for change, merged in ((mistyped, 20), (dict, 0)):
        others = [change(row) | {"kind": "west"} for row in rows[:20]]
        assert len(set(benchmark.deduplicated(Case("kinds", [rows + others], [])))) == 220 - merged


def test_a_ledger_in_several_spellings_has_no_duplicates():
    rng, payees = random.Random(0), people(20)
    rows = [
        {"date": f"2025-{month:02}-04", "payee": rng.choice([str, str.upper])(payee["last_name"]), "amount": f"{k}9.50"}
        for k, payee in enumerate(payees)
        for month in range(1, 13)
    ]
    assert benchmark.merged(benchmark.deduplicated(Case("ledger", [rows], []))) == 0


def test_a_row_that_fits_two_conflicting_ones_joins_neither():
    links, conflicts = np.array([(0, 2), (1, 2), (3, 4)]), np.array([(0, 1)])
    cluster = separated(np.array([0, 0, 0, 1, 1]), links, np.array([5.0, 4.8, 5.0]), conflicts)
    assert (len(set(cluster[:4])), cluster[3]) == (4, cluster[4])
    cluster = separated(np.array([0, 0, 0, 1, 1]), links, np.array([9.0, 1.0, 5.0]), conflicts)
    assert cluster[0] == cluster[2] != cluster[1]


def test_serial_numbers_and_tax_ids_are_compared():
    assert mapgym.dedupe(INPUTS / "serial.csv").cluster_ids == [1, 2, 1, 3]
    for options in ({"fields": "name,tax_id"}, {"one_to_one": True}):
        assert mapgym.dedupe(INPUTS / "tax_a.csv", INPUTS / "tax_b.csv", **options).cluster_ids == [1, 2, 3, 1, 4, 3]


def test_a_named_column_is_always_compared(clusters):
    lines = ("id,name", "1,Orla Venmore", "2,Orla Venmore", "3,Tobin Ashgrove")
    assert (clusters(*lines), clusters(*lines, fields="id,name")) == ([1, 1, 2], [1, 2, 3])


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("invoice_no", (5001, 5002, 5003, 5004), [1, 2, 3, 4]),
        ("order_id", ("K-731", "K-118", "K-950", "K-402"), [1, 2, 3, 4]),
        ("position", (1, 2, 3, 4), [1, 1, 2, 3]),
        ("row_id", (17, 90, 23, 51), [1, 1, 2, 3]),
    ],
)
def test_only_a_row_number_is_dropped_where_it_tells_equal_rows_apart(clusters, name, values, expected):
    rows = ("Blake Joinery,49.00", "Blake Joinery,49.00", "Fenwick Gym,249.00", "Oakhand Ltd,99.00")
    assert clusters(f"{name},customer,amount", *map("{},{}".format, values, rows)) == expected


def test_the_houses_of_one_street_are_no_row_numbers(clusters):
    assert clusters("no,street", *(f"{number},Quince Lane" for number in range(1, 9))) == list(range(1, 9))


def test_customers_numbers_give_way_to_mistyped_duplicates(clusters):
    rows = ("Orla Venmore,12 Quince Lane", "Orla Venmoor,12 Quince Ln", *["Tobin Ashgrove,7 Ferry Road"] * 2)
    assert clusters("customer_id,name,street", *(f"{k},{row}" for k, row in enumerate(rows, 1001))) == [1, 1, 2, 2]


def test_two_price_lists_are_linked_although_every_price_differs():
    rng, names = random.Random(0), [f"{row['last_name']} {row['address'].split()[1]} Deluxe" for row in people(40)]
    lists = [[{"name": name, "price": f"{rng.uniform(100, 130):.2f}"} for name in names] for _ in range(2)]
    assert benchmark.deduplicated(Case("prices", lists, [], one_to_one=True)) == [*range(1, 41)] * 2
