"""TF-IDF vectors of short texts. The weights come from the texts at hand, so they suit any domain or language."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from mapgym.compiled.jit import kernel

STEM = 5  # letters kept of a word
_FUNCTION_WORDS = frozenset({"a", "and", "by", "for", "in", "of", "on", "or", "the", "to", "with"})

_SIGNS = {"+": "plus", "++": "plusplus", "#": "sharp", "-": "minus"}

Analyzer = Callable[[str], list[str]]


def plain(text: str) -> str:
    """Lower case, without Latin accents or punctuation, with single spaces. C++, C# and -5 keep their signs."""
    if "+" in text or "#" in text or text.startswith("-"):
        text = re.sub(r"(?<=[^\W\d])(\+\+?|#)(?!\w)|^-(?=\d)", lambda sign: _SIGNS[sign[0]], text)
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    if text.isascii():
        return " ".join(re.findall("[a-z0-9]+", text.lower()))
    return " ".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text.casefold()).split())


def words(text: str) -> list[str]:
    """This and the analyzers below take `plain` text."""
    return [word for word in text.split() if word not in _FUNCTION_WORDS]


def stems(text: str) -> list[str]:
    return [word[:STEM] for word in words(text)]


def stem_pairs(text: str) -> list[str]:
    found = stems(text)
    return [f"{a} {b}" for a, b in itertools.pairwise(found)] or found


def letter_runs(text: str) -> list[str]:
    """Runs of three and four characters within words."""
    padded = [f" {word} " for word in text.split()]
    return [word[k : k + length] for word in padded for length in (3, 4) for k in range(len(word) - length + 1)]


def tfidf(texts: Sequence[str], analyzer: Analyzer) -> sparse.csr_array:
    """A unit row for each text, or a zero one where it has no terms. Repeated texts count once."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import, and a warm start does without

    distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    if not any(map(analyzer, distinct)):
        return sparse.csr_array((len(texts), 1))
    vectors = sparse.csr_array(TfidfVectorizer(analyzer=analyzer, sublinear_tf=True).fit_transform(distinct))
    return vectors[[distinct[text] for text in texts]]


def unit(vectors: sparse.csr_array) -> sparse.csr_array:
    from sklearn.preprocessing import normalize

    return sparse.csr_array(normalize(vectors)) if vectors.shape[0] else vectors


def dots(left: sparse.csr_array, right: sparse.csr_array, pairs: np.ndarray) -> np.ndarray:
    """The dot product of `left[i]` and `right[j]` for each pair (i, j)."""
    parts: list[np.ndarray] = []
    for matrix in (left.tocsr(), right.tocsr()):
        matrix.sum_duplicates()  # which sorts each row
        parts += [
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(float, copy=False),
        ]
    products = np.empty(len(pairs))
    _write_dots(*[*parts, np.ascontiguousarray(pairs, np.int64), products])
    return products


@kernel
def _write_dots(
    first: np.ndarray,
    term: np.ndarray,
    value: np.ndarray,
    other_first: np.ndarray,
    other_term: np.ndarray,
    other_value: np.ndarray,
    pairs: np.ndarray,
    products: np.ndarray,
) -> None:
    for row in range(len(pairs)):
        a, b, total = first[pairs[row, 0]], other_first[pairs[row, 1]], 0.0
        end, other_end = first[pairs[row, 0] + 1], other_first[pairs[row, 1] + 1]
        while a < end and b < other_end:
            if term[a] == other_term[b]:
                total += value[a] * other_value[b]
            a, b = a + (term[a] <= other_term[b]), b + (term[a] >= other_term[b])
        products[row] = total


def contains(left: Sequence[str], right: Sequence[str], pairs: np.ndarray) -> np.ndarray:
    """Whether either text of each pair is a substring of the other. An empty text is in none."""
    texts = ((left[i], right[j]) for i, j in pairs.tolist())
    return np.array([bool(a and b) and (a in b or b in a) for a, b in texts], float)
