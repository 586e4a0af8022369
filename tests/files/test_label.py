"""`mapgym label`, and the formats that it reads and writes."""

import json
import random
import re

import pytest

import mapgym
from mapgym.errors import FileFormatError, MapgymError
from mapgym.formats.conll.brackets import read_brackets, write_brackets
from mapgym.formats.conll.relations import read_relations
from mapgym.formats.conll.roles import read_conll
from mapgym.tasks import relations, srl
from mapgym.tasks.srl.sentences import short_label
from tests.conftest import need_data

FORMS = {"2004": 6, "2005": 6, "2012": 11, "skeleton": 8, "spans": 3}  # and the number of their fixed columns


def columns(form, seed):
    propositions = sorted(srl.generate(seed), key=lambda each: each[0].position)
    sentence = propositions[0][0].sentence
    count, lemmas = len(sentence.words), {p.position: p.lemma for p, _ in propositions}
    lemma, sense, roleset = (
        [f.format(lemmas[k]) if k in lemmas else "-" for k in range(count)] for f in ("{}", "01", "{}.01")
    )
    name = str if form in ("2012", "skeleton") else short_label
    roles = [
        write_brackets(
            [(p.position, p.position + 1, "V"), *((a, b, name(r)) for a, b, r in found)],
            count,
            named_ends=form == "2004",
        )
        for p, found in propositions
    ]
    head = [["doc"] * count, ["0"] * count, list(map(str, range(count))), sentence.words, sentence.tags, sentence.parse]
    chunk = {"DT": "B-NP", "NN": "I-NP", "IN": "B-PP", "WDT": "B-NP", ".": "O"}
    clauses = write_brackets([s for s in read_brackets(sentence.parse) if s[2] == "S"], count, named_ends=True)
    return {
        "2004": [
            sentence.words,
            sentence.tags,
            [chunk.get(t, "B-VP") for t in sentence.tags],
            clauses,
            "O" * count,
            lemma,
            *roles,
        ],
        "2005": [sentence.words, sentence.tags, sentence.parse, "*" * count, sense, lemma, *roles],
        "2012": [
            *head,
            lemma,
            sense,
            "-" * count,
            ["speaker"] * count,
            "*" * count,
            *roles,
            ["(1)"] + ["-"] * (count - 1),
        ],
        "skeleton": [*head, lemma, roleset, *roles],
        "spans": [sentence.words, sentence.tags, lemma, *roles],
    }[form]


def text(form, seeds):
    body = "".join(
        "".join(" ".join(row) + "\n" for row in zip(*columns(form, seed), strict=True)) + "\n" for seed in seeds
    )
    return f"#begin document (doc); part 000\n{body}#end document\n" if form == "2012" else body


def rows(path):
    return [line.split() for line in path.read_text().strip().splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A training file, an input, a saved model and its output, in CoNLL-2005 columns."""
    folder = tmp_path_factory.mktemp("label")
    (folder / "train").write_text(text("2005", range(200)))
    (folder / "in").write_text(text("2005", range(1000, 1020)))
    mapgym.label(folder / "in", folder / "out", train=folder / "train", save_model=folder / "model")
    return folder


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_learned_labelled_and_kept(form, tmp_path):
    (tmp_path / "train").write_text(text(form, range(200)))
    (tmp_path / "in").write_text(text(form, range(1000, 1030)))
    result = mapgym.label(tmp_path / "in", tmp_path / "out", train=tmp_path / "train", save_model=tmp_path / "model")
    assert 0.5 < result.scores["official_f1"] <= result.scores["piece_f1"] < 1
    for before, after in zip(rows(tmp_path / "in"), rows(tmp_path / "out"), strict=True):
        assert (len(before), before[: FORMS[form]]) == (len(after), after[: FORMS[form]])
        assert form != "2012" or before[-1:] == after[-1:]
    written = (tmp_path / "out").read_text()
    assert ("(ARG1" in written, "*A1)" in written) == (form in ("2012", "skeleton"), form == "2004")
    again = mapgym.label(tmp_path / "out", tmp_path / "again", model=tmp_path / "model")
    assert again.scores == {"official_f1": 1, "piece_f1": 1}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: text.replace(" ", "    ").replace("\n", " \n").encode(),
        lambda text: ("\n\n" + text.replace("\n\n", "\n\n\n").strip()).encode(),
        lambda text: "\n".join(" ".join(line.split()[:6]) for line in text.split("\n")).encode(),  # no role columns
    ],
)
def test_however_it_was_saved_the_answer_is_the_same(folder, tmp_path, save):
    (tmp_path / "in").write_bytes(save((folder / "in").read_text()))
    mapgym.label(tmp_path / "in", tmp_path / "out", model=folder / "model")
    assert list(filter(None, rows(tmp_path / "out"))) == list(filter(None, rows(folder / "out")))


def test_a_sentence_without_a_predicate_and_a_word_that_is_a_hash_pass_through(folder, tmp_path):
    extra = "# # (TOP(NP* * - -\n1 CD *)) * - -\n\n"
    (tmp_path / "in").write_text(extra + (folder / "in").read_text())
    assert mapgym.label(tmp_path / "in", tmp_path / "out", model=folder / "model").sentences == 21
    assert (tmp_path / "out").read_text() == extra + (folder / "out").read_text()


def test_placeholders_mark_the_spans_to_label(folder, tmp_path):
    (tmp_path / "in").write_text(re.sub(r"\(([RC]-)?A[\w-]+\*", "(?*", (folder / "in").read_text()))
    assert mapgym.label(tmp_path / "in", tmp_path / "out", train=folder / "train").scores == {}
    mapgym.label(folder / "in", tmp_path / "kept", train=folder / "train", keep_spans=True)
    assert rows(tmp_path / "out") == rows(tmp_path / "kept")
    spans = [
        [[s[:2] for s in c] for b in read_conll(tmp_path / name).blocks for c in b.roles] for name in ("in", "out")
    ]
    assert spans[0] == spans[1]


def test_relaxing_a_constraint_lets_the_answer_break_it(folder, tmp_path):
    def repeats(**options):
        mapgym.label(folder / "train", tmp_path / "out", model=folder / "model", **options)
        cores = (
            [r for _, _, r in c if re.fullmatch(r"A\d", r)]
            for b in read_conll(tmp_path / "out").blocks
            for c in b.roles
        )
        return sum(len(each) - len(set(each)) for each in cores)

    assert repeats() == 0 < repeats(relax="unique-core")


@pytest.mark.parametrize(
    ("line", "old", "new", "cause"),
    [
        (1, "(V*)", "(V*", "in:1: the bracket .V is never closed"),
        (2, "(A1*)", "*)", "in:2: .* never opened"),
        (2, "(A1*)", "(A1*A0)", "in:2: .* closes A0"),
        (2, "(A1*)", "(A1)", "in:2: .* not a bracket cell"),
        (2, "(NP*)", "(NP*", "in:1: the bracket .S is never closed"),
        (2, " (A1*)", "", "in:2: this row has 4 columns, not 5"),
        (2, " - ", " see ", "in:1: .* 2 predicates, but has 1 role columns"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(tmp_path, line, old, new, cause):
    lines = ["See VB (S(VP* see (V*)", "it PRP (NP*) - (A1*)", "now RB (ADVP*)) - *", ". . *) - *"]
    lines[line - 1] = lines[line - 1].replace(old, new)
    (tmp_path / "in").write_text("\n".join(lines))
    with pytest.raises(FileFormatError, match=cause):
        read_conll(tmp_path / "in")


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (
            "The cat sat on the mat.\nIt slept.\n",
            "",
            "marks the predicates, and either their arguments' spans or a parse",
        ),
        ("The cat sat on the mat.\n", "--task relations", "mentions must be marked"),
        ("cats NNS -\nsleep VBP sleep\n", "", "neither a parse nor argument spans"),
        ("1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n", "", "marks no predicate"),
        ("1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\tgo.01\tV\n", "", "--train"),
        (
            "1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\tgo.01\tV\n2\tin\tin\tADV\tRB\t_\t1\tadvmod\t_\t_\t_\t_\n",
            "--model {}/model",
            "trained with a phrase-structure parse",
        ),
        ("", "", "is empty"),
        ("<!DOCTYPE html>", "", "web page"),
        ('[{"tokens": ["a"]', "--task relations", "in:1: this is not valid JSON"),
        ('[{"tokens": ["a"], "entities": [{"start": 0, "end": 2}]}]', "--task relations", "sentence 1: the mention"),
        ('[{"tokens": ["a"], "tags": ["U-X"]}]', "--task relations --model {}/model", "--task roles"),
        (None, "--relax unique", "Did you mean 'unique-core'"),
        (None, "--model {}/train", "not a mapgym model file"),
        (None, "--model {}/model --train {}/train", "not both"),
        (None, "--model {}/model --save-model in", "nothing is lost"),
        (None, "--model {}/model -o in", "nothing is lost"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, folder, tmp_path, content, arguments, cause):
    content = (folder / "in").read_text() if content is None else content
    (tmp_path / "in").write_text(content)
    status, _, err = run("label", "in", "-o", "out", *arguments.replace("{}", str(folder)).split())
    assert status == 2
    assert cause in err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("in", content)]


def test_the_propbank_model_labels_english(run, tmp_path):
    need_data("propbank-ewt")
    lines = [
        "She PRP (S1(S(NP*) -",
        "gave VBD (VP* give",
        "him PRP (NP*) -",
        "a DT (NP* -",
        "book NN *) -",
        "yesterday NN (NP*)) -",
        ". . *)) -",
    ]
    (tmp_path / "in").write_text("\n".join(lines))
    assert run("label", "in", "-o", "out")[0] == 0
    assert [row[-1] for row in rows(tmp_path / "out")] == ["(A0*)", "(V*)", "(A2*)", "(A1*", "*)", "(AM-TMP*)", "*"]


def test_conllu_roles_on_head_words(samples, run, tmp_path):
    sentences = (samples / "universal-propbank/en_ewt-up-dev.conllu").read_text(encoding="utf-8").split("\n\n")
    for name, part in (("train", sentences[300:]), ("in", sentences[:300])):
        (tmp_path / name).write_text("\n\n".join(part), encoding="utf-8")
    status, out, _ = run("label", "in", "-o", "out", "--train", "train", "--relax", "unique-core")
    assert status == 0
    assert float(re.search(r"piece F1 +(\S+)", out)[1]) > 0.7
    before, after = (
        [line.split("\t")[:10] for line in (tmp_path / n).read_text("utf-8").strip().split("\n")] for n in ("in", "out")
    )
    assert before == after
    assert [len(b.roles) for b in read_conll(tmp_path / "out").blocks] == [
        len(b.predicates) for b in read_conll(tmp_path / "in").blocks
    ]


def relation_text(form, seeds):
    blocks, objects = [], []
    for seed in seeds:
        problem, gold = relations.generate(seed)
        (types, links), words = problem.read(gold.labels), problem.words
        starts = {start: (end, kind) for (start, end), kind in zip(problem.spans, types, strict=True)}
        tags, table, row_of, word = [], [], [], 0
        while word < len(words):
            end, kind = starts.get(word, (word + 1, "O"))
            row_of += [len(table)] * (kind != "O")
            cell = "/".join(words[word:end]).replace(",", "COMMA")
            table.append(f"{seed}\t{kind}\t{len(table)}\tO\t{'/'.join(['NN'] * (end - word))}\t{cell}\tO\tO\tO\n")
            tags += ["O"] if kind == "O" else [f"B-{kind}"] + [f"I-{kind}"] * (end - word - 1)
            word = end
        blocks.append("".join([*table, "\n", *(f"{row_of[h]}\t{row_of[t]}\t{r}\n" for h, t, r in links), "\n"]))
        mentions = (
            {"tags": tags}
            if form == "tags"
            else {"entities": [{"type": k, "start": s, "end": e} for s, (e, k) in starts.items()]}
        )
        objects.append(
            {
                "tokens": words,
                **mentions,
                "relations": [{"type": r, "head": h, "tail": t} for h, t, r in links],
                "orig_id": seed,
            }
        )
    return (
        "".join(blocks)
        if form == "corpus"
        else "\n".join(map(json.dumps, objects))
        if form == "lines"
        else json.dumps(objects)
    )


@pytest.mark.parametrize("form", ["corpus", "entities", "tags", "lines"])
def test_each_relation_form_is_learned_labelled_and_kept(form, tmp_path):
    (tmp_path / "train").write_text(relation_text(form, range(300)))
    (tmp_path / "in").write_text(relation_text(form, range(1000, 1040)))
    file = read_relations(tmp_path / "in")
    assert [each.words for each in file.records] == [
        relations.generate(seed).problem.words for seed in range(1000, 1040)
    ]
    same = file.written([(each.types, each.relations) for each in file.records])
    assert (
        same.split()
        == (tmp_path / "in").read_text().replace('[{"tokens', '[ {"tokens').replace("39}]", "39} ]").split()
    )

    scores = mapgym.label(
        tmp_path / "in", tmp_path / "out", task="relations", train=tmp_path / "train", save_model=tmp_path / "m"
    ).scores
    assert 0.7 < scores["entity_f1"] < 1
    assert 0.4 < scores["relation_f1"] < 1
    assert set(
        mapgym.label(tmp_path / "out", tmp_path / "again", task="relations", model=tmp_path / "m").scores.values()
    ) == {1}


def test_the_real_corpus_is_read_whole_and_written_back_as_it_was():
    path = need_data("conll04") / "conll04.corp"
    file = read_relations(path)
    assert sum(len(each.relations) for each in file.records) == 2048
    assert file.written([(each.types, each.relations) for each in file.records]).split() == path.read_text().split()


@pytest.mark.parametrize("form", [*FORMS, "corpus", "tags"])
def test_damaged_files_are_read_or_refused_but_never_crash(form, tmp_path):
    task = "roles" if form in FORMS else "relations"
    make = text if form in FORMS else relation_text
    (tmp_path / "train").write_text(make(form, range(30)))
    (tmp_path / "in").write_text(make(form, range(2)))
    mapgym.label(tmp_path / "in", tmp_path / "out", task=task, train=tmp_path / "train", save_model=tmp_path / "model")
    rng, refused = random.Random(0), 0
    for _ in range(120):
        pieces = re.split(r"([\s(),*])", make(form, range(2)))
        for _ in range(rng.randint(1, 3)):
            pieces[rng.randrange(len(pieces))] = rng.choice(
                ["", "\n", "\n\n", " ", "\t", "(", ")", "*", "-", "#", "7", "O"]
            )
        (tmp_path / "in").write_text("".join(pieces))
        try:
            mapgym.label(tmp_path / "in", tmp_path / "out", task=task, model=tmp_path / "model")
        except MapgymError:
            refused += 1
    assert 0 < refused < 120


@pytest.mark.parametrize(("encoding", "word"), [("cp1250", "Łódź"), ("cp1251", "Казань"), ("shift_jis", "東京都")])
def test_words_keep_their_bytes(folder, tmp_path, encoding, word):
    extra = f"{word} NNP (TOP(NP*)) * - -\n\n".encode(encoding)
    (tmp_path / "in").write_bytes(extra + (folder / "in").read_bytes())
    mapgym.label(tmp_path / "in", tmp_path / "out", model=folder / "model")
    assert (tmp_path / "out").read_bytes() == extra + (folder / "out").read_bytes()
