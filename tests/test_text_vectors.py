"""The fast text vectors, products and neighbours agree with their plain definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mapgym.learning import logistic, text
from mapgym.learning.neighbours import distinct_pairs, nearest

TEXTS = st.lists(st.text("ab c青\U00020000", max_size=12), min_size=1, max_size=8)


@given(TEXTS)
def test_the_runs_of_words_are_those_of_whole_texts(texts):
    fast, plain = text.tfidf_of_runs(texts), text.tfidf(texts, text.letter_runs)
    assert fast.shape == plain.shape
    np.testing.assert_allclose((fast @ fast.T).toarray(), (plain @ plain.T).toarray())


def small_whole_numbers(rng, rows):
    return rng.integers(0, 3, (rows, 9)) * (rng.random((rows, 9)) < 0.4) * 1.0


@pytest.mark.parametrize("is_sorted", [False, True])
def test_dots(is_sorted):
    rng = np.random.default_rng(0)
    left, right = small_whole_numbers(rng, 12), small_whole_numbers(rng, 12)
    pairs = rng.integers(12, size=(80, 2))
    pairs = distinct_pairs(pairs) if is_sorted else pairs
    found = text.dots(sparse.csr_array(left), sparse.csr_array(right), pairs)
    assert found.tolist() == [left[i] @ right[j] for i, j in pairs]


@pytest.mark.parametrize("skip_own", [False, True])
@pytest.mark.parametrize(("least", "most"), [(np.inf, 0), (4.0, 8), (4.0, 2)])
def test_the_nearest_rows_and_ties_go_to_the_first(skip_own, least, most):
    rows = small_whole_numbers(np.random.default_rng(1), 40)
    expected = []
    for own, products in enumerate(rows @ rows.T):
        others = [other for other in np.flatnonzero(products) if not (skip_own and other == own)]
        count = max(3, min(sum(products[others] >= least), most))
        best = sorted(others, key=(-products).__getitem__)[:count]
        expected += [[own, other] for other in sorted(best)]
    vectors = sparse.csr_array(rows)
    assert nearest(vectors, vectors, 3, skip_own=skip_own, close=(least, most)).tolist() == expected


def test_several_networks_give_the_mean_of_their_logits():
    rng = np.random.default_rng(0)
    rows, counts = rng.normal(size=(400, 3)).astype(np.float32), np.ones(400)
    labels = rows[:, 0] * rows[:, 1] > 0
    alone = []
    for seed in range(3):
        wide = logistic.widened(rows.T, logistic.fit_layer(rows, labels, counts, 4, seed))
        alone.append(logistic.logits(logistic.fit_logistic(wide, labels, 1.0, counts), wide))
    layer, weights = logistic.fit_networks(rows, labels, counts, 1.0, 4, 3)
    assert not np.allclose(alone[0], alone[1], atol=0.1)
    np.testing.assert_allclose(
        logistic.logits(weights, logistic.widened(rows.T, layer)), np.mean(alone, axis=0), atol=1e-4
    )
