"""`dedupe` on real tables: what it finds, and what it leaves alone where there is nothing to find."""

import functools
import re

import pytest

from benchmarks import real_tables
from benchmarks import tables as benchmark
from tests.conftest import need_data

SLOW = ("imdb-tmdb", "walmart-amazon", "music-20", "cddb")
LEAST_F1 = {"geo-settlements": 0.94, "cora": 0.892, "affiliations": 0.705, "childcare-sites": 0.91, "music-20": 0.96}


def marked(names):
    return [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in names]


@pytest.fixture
def load(samples):
    return functools.cache(lambda name: real_tables.loaders(need_data("cora").parent, samples)[name]())


def f1(case):
    return benchmark.f1_of_clusters(case, benchmark.deduplicated(case))


@pytest.mark.parametrize("name", marked(LEAST_F1))
def test_it_finds_a_tables_duplicates(load, name):
    assert f1(load(name)) >= LEAST_F1[name]


@pytest.mark.parametrize("name", marked([*LEAST_F1, "abt-buy", "imdb-tmdb", "walmart-amazon", "cddb"]))
def test_it_merges_next_to_nothing_where_there_are_none(load, name):
    most = 0.05 if name == "cora" else 0.01  # Cora's gold keeps a few equal citations apart
    assert benchmark.merged(benchmark.deduplicated(real_tables.without_duplicates(load(name)))) <= most


@pytest.mark.parametrize("name", marked(["abt-buy", "imdb-tmdb", "walmart-amazon"]))
def test_one_to_one_it_beats_tf_idf_and_links_next_to_nothing_by_chance(load, name):
    case = load(name)._replace(one_to_one=True)
    assert f1(case) > benchmark.tfidf_scores(case)[benchmark.USUAL]
    most = 0.02 if name == "imdb-tmdb" else 0.01  # it merges 1.1% there
    assert benchmark.merged(benchmark.deduplicated(real_tables.sharing_nothing(case))) <= most


def test_products_without_model_numbers_are_linked(load):
    case = load("abt-buy")
    code = re.compile(r"\b(?=\S*\d)(?=\S*[A-Z])\S{5,}")
    tables = [[{name: code.sub("", cell) for name, cell in row.items()} for row in rows] for rows in case.tables]
    case = case._replace(tables=tables, one_to_one=True)
    assert f1(case) > benchmark.tfidf_scores(case)[benchmark.USUAL]


def test_correct_answers_to_reviews_improve_the_clusters(load):
    case = load("affiliations")
    first, *_, last = (benchmark.f1_of_clusters(case, answer) for answer in benchmark.reviewed(case, 4))
    assert last > max(first + 0.05, 0.76)
