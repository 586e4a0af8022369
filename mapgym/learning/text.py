"""TF-IDF vectors of short texts. The weights come from the texts at hand, so they suit any domain or language."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from scipy import sparse

from mapgym.compiled.jit import kernel

STEM = 5  # letters kept of a word
_FUNCTION_WORDS = frozenset({"a", "and", "by", "for", "in", "of", "on", "or", "the", "to", "with"})

_ASCII_WORD = re.compile("[a-z0-9]+")
_SIGNS = {"+": "plus", "++": "plusplus", "#": "sharp", "-": "minus"}

Analyzer = Callable[[str], list[str]]
Changed = TypeVar("Changed")


def plain(text: str) -> str:
    """Lower case, without Latin accents or punctuation, with single spaces. C++, C# and -5 keep their signs."""
    if "+" in text or "#" in text or text.startswith("-"):
        text = re.sub(r"(?<=[^\W\d])(\+\+?|#)(?!\w)|^-(?=\d)", lambda sign: _SIGNS[sign[0]], text)
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    if text.isascii():
        return " ".join(_ASCII_WORD.findall(text.lower()))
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

    distinct, row_of_text = numbered(texts)
    if not any(map(analyzer, distinct)):
        return sparse.csr_array((len(texts), 1))
    vectors = sparse.csr_array(TfidfVectorizer(analyzer=analyzer, sublinear_tf=True).fit_transform(distinct))
    return vectors[row_of_text]


def tfidf_of_runs(texts: Sequence[str]) -> sparse.csr_array:
    """As `tfidf` of `letter_runs`. It is faster on many texts, since each distinct word is cut into runs only once."""
    from sklearn.feature_extraction.text import TfidfTransformer

    distinct, row_of_text = numbered(texts)
    words_by_row = [text.split() for text in distinct]
    vocabulary, word_numbers = numbered(list(itertools.chain.from_iterable(words_by_row)))
    if not vocabulary:
        return sparse.csr_array((len(texts), 1))
    first = np.cumsum([0, *map(len, words_by_row)])
    counts = sparse.csr_array((np.ones(len(word_numbers)), word_numbers, first)) @ _runs_by_word(vocabulary)
    counts.sort_indices()
    return sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))[row_of_text]


def _runs_by_word(vocabulary: Sequence[str]) -> sparse.csr_array:
    """How often each word has each of its `letter_runs`."""
    padded = "".join(f" {word} " for word in vocabulary)
    letters = np.unique(np.frombuffer(padded.encode("utf-32-le", "surrogatepass"), np.uint32), return_inverse=True)[1]
    word = np.repeat(np.arange(len(vocabulary)), [len(word) + 2 for word in vocabulary])
    base = letters.max() + 1
    threes = np.unique((letters[:-2] * base + letters[1:-1]) * base + letters[2:], return_inverse=True)[1]
    fours = threes[:-1] * base + letters[3:]
    is_three, is_four = word[:-2] == word[2:], word[:-3] == word[3:]  # the run lies within one word
    runs = np.unique(np.concatenate([-1 - threes[is_three], fours[is_four]]), return_inverse=True)[1]
    words = np.concatenate([word[:-2][is_three], word[:-3][is_four]])
    return sparse.csr_array((np.ones(len(runs)), (words, runs)))


def numbered(texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct texts, in the order of their first use; and each text's place among them."""
    place = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    return list(place), np.fromiter(map(place.__getitem__, texts), np.int64, len(texts))


def each_distinct(change: Callable[[str], Changed], texts: Sequence[str]) -> list[Changed]:
    """As `map`, with one call for each distinct text. Most columns of a table repeat their values."""
    changed = {text: change(text) for text in set(texts)}
    return [changed[text] for text in texts]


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
    _write_dots(
        *[*parts, np.ascontiguousarray(pairs, np.int64), np.zeros(max(left.shape[1], right.shape[1])), products]
    )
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
    dense: np.ndarray,
    products: np.ndarray,
) -> None:
    """`dense` holds the left row, for as long as the pairs have the same one."""
    for row in range(len(pairs)):
        own, other, total = pairs[row, 0], pairs[row, 1], 0.0
        if row == 0 or pairs[row - 1, 0] != own:
            for entry in range(first[own], first[own + 1]):
                dense[term[entry]] = value[entry]
        for entry in range(other_first[other], other_first[other + 1]):
            total += dense[other_term[entry]] * other_value[entry]
        products[row] = total
        if row + 1 < len(pairs) and pairs[row + 1, 0] != own:
            for entry in range(first[own], first[own + 1]):
                dense[term[entry]] = 0.0


def contains(left: Sequence[str], right: Sequence[str], pairs: np.ndarray) -> np.ndarray:
    """Whether either text of each pair is a substring of the other. An empty text is in none."""
    texts = ((left[i], right[j]) for i, j in pairs.tolist())
    return np.array([bool(a and b) and (a in b or b in a) for a, b in texts], float)
