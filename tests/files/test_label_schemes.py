"""`label` on files whose relations, tags or comments are not like those of its training."""

from pathlib import Path

import pytest

import mapgym
from mapgym.apps.label.schemes import in_scheme
from mapgym.errors import FileFormatError, UsageError
from mapgym.tasks.srl.sentences import Predicate, Sentence

INPUTS = Path(__file__).parent / "inputs" / "label"
TRAIN = INPUTS / "train_ud1.conllu"


def roles(path):
    return [line.split("\t")[-1] for line in path.read_text().splitlines() if line[:1].isdigit()]


def test_the_other_version_of_the_relations_is_understood_also_by_a_saved_model(tmp_path):
    output, model = tmp_path / "out.conllu", tmp_path / "roles.model"
    for options in ({"train": TRAIN, "save_model": model}, {"model": model}):
        mapgym.label(INPUTS / "input_ud2.conllu", output, **options)
        assert roles(output) == ["A0", "_", "A1"] * 2
        assert "\tobj\t" in output.read_text()


def test_a_verbs_nmod_is_an_oblique_in_version_2():
    tags, relations = ["VERB", "NOUN", "NOUN", "NOUN"], ["root", "dobj", "nmod", "nmod:tmod"]
    sentence = Sentence(["sold", "boats", "Pia", "today"], tags, heads=[0, 1, 2, 1], relations=relations)
    seen = {"tags": tags, "relations": ["root", "obj", "nmod", "obl"]}
    (predicate,) = in_scheme([Predicate(sentence, 0, "sell")], seen, "in.conllu")
    assert predicate.sentence.relations == ["root", "obj", "nmod", "obl"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"nsubj": "SBJ", "dobj": "OBJEKT"}, "relations .* never saw: SBJ, OBJEKT"),
        ({"NOUN": "S", "VERB": "V"}, "tags .* V, S"),
    ],
)
def test_another_scheme_stops_it(saved, tmp_path, changes, cause):
    text = TRAIN.read_text()
    for old, new in changes.items():
        text = text.replace(old, new)
    with pytest.raises(UsageError, match=cause):
        mapgym.label(saved(text * 3, "in.conllu"), tmp_path / "out.conllu", train=TRAIN)


def test_roles_in_misc_are_named_as_the_cause(tmp_path):
    with pytest.raises(FileFormatError, match="roles in the MISC column"):
        mapgym.label(INPUTS / "roles_in_misc.conllu", tmp_path / "out.conllu", train=TRAIN)


@pytest.mark.parametrize("comment", ["# sentence-text: Ann sold 3 * 4 boats", "# Ann sold 3 * 4 boats", "# (A0* *)"])
def test_a_comment_may_hold_a_star_and_the_universal_tags_stand_in(saved, tmp_path, comment):
    _, _, rest = (INPUTS / "star_in_comment.conllu").read_text().partition("\n")
    result = mapgym.label(saved(f"{comment}\n{rest}", "in.conllu"), tmp_path / "out.conllu", train=TRAIN)
    assert result.scores["official_f1"] == 1
    assert result.output.read_text().startswith(comment)
