import datetime
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapgym
from mapgym.formats.tables import table_bytes
from mapgym.formats.tables.dates import uniform

STYLES = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y", "%Y-%m-%d 00:00:00"]


@given(st.lists(st.tuples(st.dates(datetime.date(1900, 1, 1)), st.sampled_from(STYLES)), min_size=1))
def test_every_style_gives_the_iso_date(dates):
    assert uniform([date.strftime(style) for date, style in dates]) == [date.isoformat() for date, _ in dates]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01/05/2020", "25/12/2020"], ["2020-05-01", "2020-12-25"]),
        (["01/05/2020", "12/25/2020"], ["2020-01-05", "2020-12-25"]),
        (["1/5/31", "1931-01-05", "2/3/04"], ["1931-01-05", "1931-01-05", "2004-02-03"]),
        (["1st May 2020", "", "31.2.2020", "soon"], ["2020-05-01", "", "2020-02-31", "soon"]),
    ],
)
def test_the_column_settles_what_a_cell_leaves_open(cells, expected):
    assert uniform(cells) == expected


@pytest.mark.parametrize(
    "cells", [["1.2.10", "3.11.14"], ["555-123-4567", "020 7946 0018"], ["12 High 40"], ["1 May 2020", "a", "b"], [""]]
)
def test_other_columns_stay_as_they_are(cells):
    assert uniform(cells) == cells


def test_a_guess_at_the_order_is_told(capsys):
    uniform(["01/05/2020", "12/25/2020", "3.3.2020"])
    assert not capsys.readouterr().err
    uniform(["01/05/2020", "2020-12-25"])
    assert "01/05/2020 is compared as 2020-01-05" in capsys.readouterr().err


def test_no_cell_breaks_it():
    rng, parts = random.Random(0), ["1", "12", "2020", "007", "may", "xyz", "²", "٣", "th", "-", "/", ".", " ", ", "]
    cells = ["".join(rng.choices(parts, k=rng.randint(3, 6))) for _ in range(20_000)]
    read = [uniform([cell]) != [cell] for cell in cells]
    assert 0 < sum(read) < len(cells) / 10


def test_dedupe_compares_dates_and_gives_them_back_as_written(tmp_path):
    born = ["1 May 1980", "1980-05-01", "1962-11-23", "23 Nov 1962", "1991-07-30"]
    (tmp_path / "in.csv").write_bytes(table_bytes("in.csv", [["born"], *([cell] for cell in born)]))
    assert mapgym.dedupe(tmp_path / "in.csv", output=tmp_path / "out.csv").cluster_ids == [1, 1, 2, 2, 3]
    assert [line.split(",")[0] for line in (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1:]] == born
