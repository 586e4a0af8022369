"""Field-by-field comparisons of citations that share rare terms."""

import numpy as np
from scipy import sparse

from mapgym.learning import embeddings, text
from mapgym.learning.neighbours import distinct_pairs, nearest
from mapgym.tasks.coreference.citations import Bibliography, Citation
from mapgym.tasks.pairwise import Evidence, Knowledge

SHORTLIST = 30  # neighbours per citation that the classifier looks at
CLOSE = (0.2, 100)  # and more that are this alike, so that a much-cited paper's pairs are all there
TEXT_FIELDS, NUMBER_FIELDS = ("title", "authors", "venue"), ("year", "volume", "pages")


def evidence(problem: Bibliography, knowledge: Knowledge) -> Evidence:
    fields = {name: [text.plain(getattr(each, name)) for each in problem.citations] for name in Citation._fields}
    whole = [" ".join(values) for values in zip(*fields.values(), strict=True)]
    terms = text.unit(sparse.hstack([text.tfidf(whole, text.stems), text.tfidf(whole, text.stem_pairs)], format="csr"))
    pairs = nearest(terms, terms, SHORTLIST, skip_own=True, close=CLOSE)
    if knowledge.embeddings:
        meanings = embeddings.embed(knowledge.embeddings, whole)
        pairs = np.concatenate([pairs, embeddings.closest(meanings, meanings, SHORTLIST // 4)])
    pairs = distinct_pairs(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1))
    i, j = pairs.T

    columns = {
        "whole": text.dots(terms, terms, pairs),
        "substring": text.contains(fields["title"], fields["title"], pairs),
    }
    if knowledge.embeddings:
        columns["embedding"] = embeddings.cosines(meanings, meanings, pairs)
    given = {name: np.array([bool(value) for value in values], bool) for name, values in fields.items()}
    for name in TEXT_FIELDS:
        for kind, analyzer in (("runs", text.letter_runs), ("stems", text.stems)):
            vectors = text.tfidf(fields[name], analyzer)
            columns[f"{name}.{kind}"] = text.dots(vectors, vectors, pairs)
        present = (vectors > 0).astype(float)
        covered = (text.dots(vectors.power(2), present, each) for each in (pairs, pairs[:, ::-1]))
        columns[f"{name}.covered"] = np.maximum(*covered)
    for name in NUMBER_FIELDS:
        values = np.array(fields[name], object)
        columns[f"{name}.equal"] = 1.0 * (given[name][i] & (values[i] == values[j]))
    first_page = np.array([pages.partition(" ")[0] for pages in fields["pages"]], object)
    columns["first_page.equal"] = 1.0 * (given["pages"][i] & (first_page[i] == first_page[j]))
    columns |= {f"{name}.given": 1.0 * (given[name][i] & given[name][j]) for name in fields}
    return Evidence(pairs, columns, given)
