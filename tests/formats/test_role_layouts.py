"""The layouts in which roles sit on the head words of a dependency parse."""

import pytest

import mapgym
from mapgym.errors import FileFormatError
from mapgym.formats.conll.roles import read_conll

PLUS = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL UP:PRED UP:ARGHEADS UP:ARGSPANS\n"
ROWS = {
    "CoNLL-U": "{id} {word} {word} {tag} {tag} _ {head} {relation} _ _ {sense} {role_or_verb}",
    "CoNLL-U with a flag column": "{id} {word} {word} {tag} {tag} _ {head} {relation} {flag} {sense} {role}",
    "CoNLL-2008": "{id} {word} {word} _ {tag} {word} {word} {tag} {head} {relation} {sense} {role}",
    "CoNLL-2009": "{id} {word} {word} {word} {tag} {tag} _ _ {head} {head} {relation} {relation} {flag} {sense} {role}",
    "CoNLL-2009 with predicted heads": "{id} {word} _ {word} _ {tag} _ _ _ {head} _ {relation} {flag} {sense} {role}",
    "CoNLL-U Plus with UP:ARGHEADS": "{id} {word} {word} {tag} {tag} _ {head} {relation} {sense} {heads} {spans}",
}


def sentence(layout, subject, verb, thing, *, labelled=True):
    words = [(subject, "NNP", 2, "nsubj", "A0"), (verb, "VBD", 0, "root", "_")]
    words += [("the", "DT", 4, "det", "_"), (thing, "NN", 2, "obj", "A1")]
    lines = []
    for number, (word, tag, head, relation, role) in enumerate(words, start=1):
        cells = {"id": number, "word": word, "tag": tag, "head": head, "relation": relation, "role": role}
        cells |= {"flag": "_", "sense": "_", "heads": "_", "spans": "_", "role_or_verb": role.replace("A", "ARG")}
        if word == verb:
            cells |= {"flag": "Y", "sense": f"{verb}.01", "role_or_verb": "V"}
            cells |= {"heads": "A0:1|A1:4", "spans": "A0:1-1|A1:3-4"} if labelled else {}
        cells |= {} if labelled else {"role": "", "role_or_verb": ""}
        lines.append("\t".join(ROWS[layout].format(**cells).split()))
    return "\n".join(lines) + "\n\n"


def corpus(layout, **options):
    triples = [
        (a, b, c) for a in ("Mara", "Ivo", "Lin") for b in ("sold", "baked", "hid") for c in ("bread", "cake", "pie")
    ]
    return PLUS * ("Plus" in layout) + "".join(sentence(layout, *triple, **options) for triple in triples)


@pytest.mark.parametrize("layout", ROWS)
def test_each_layout_is_named_and_written_back_with_its_roles(saved, tmp_path, layout, capsys):
    train, bare = saved(corpus(layout), "train"), saved(corpus(layout, labelled=False), "bare")
    mapgym.label(bare, tmp_path / "out", train=train)
    assert (tmp_path / "out").read_text(encoding="utf-8") == corpus(layout)
    assert f"is read as {layout}: " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "lemma"), [("flag-column.conllu", "sell"), ("conll2009.txt", "sell"), ("conll2008.txt", "sell")]
)
def test_the_samples_have_one_predicate(samples, name, lemma):
    first, *others = read_conll(samples / "faults" / "label" / name).blocks
    assert (first.predicates, first.roles) == ([(1, lemma, "sell.01")], [[(0, 1, "A0"), (2, 3, "A1")]])
    assert first.heads == [2, 0, 2]
    assert not any(block.predicates for block in others)


def test_a_flag_without_a_sense_marks_a_predicate(saved):
    text = (
        sentence("CoNLL-2009", "Mara", "sold", "bread", labelled=False)
        .replace("\tsold.01", "")
        .replace("\t_\t_\n", "\t_\n")
    )
    assert read_conll(saved(text, "a.txt")).blocks[0].predicates == [(1, "sold", "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            sentence("CoNLL-U with a flag column", "Mara", "sold", "pie").replace("Y\tsold.01", "yes\t_"),
            "column 11 holds 'A0'",
        ),
        (sentence("CoNLL-2009", "Mara", "sold", "pie").replace("1", "#REF!", 1), "word 1 of its sentence"),
        ("# global.columns = ID UP:PRED UP:ARGHEADS UP:ARGSPANS\n1\t_\t_\t_\n", "Merge it with its Universal"),
        (
            corpus("CoNLL-U Plus with UP:ARGHEADS").replace("A1:4|", "A1:9|").replace("A1:4\t", "A1:9\t"),
            "not a list of roles",
        ),
    ],
)
def test_a_layout_is_never_guessed(saved, text, cause):
    with pytest.raises(FileFormatError, match=cause):
        read_conll(saved(text, "a.txt"))
