"""UAI models, their evidence, and compressed files."""

import bz2
import gzip
import io
import itertools
import lzma
import math
import tarfile
import tracemalloc
import zipfile

import numpy as np
import pytest
from xopen import xopen

from mapgym import read_model
from mapgym.errors import FileFormatError, UsageError
from mapgym.formats import compression
from mapgym.formats.models import numbers

MODEL = "MARKOV\n3\n2 2 3\n2\n1 0\n2 1 2\n\n2\n0.1 10\n\n6\n1 100 0\n1e-3 1 1000\n"
TABLES = [((0,), [-1, 1]), ((1, 2), [[0, 2, -math.inf], [-3, 0, 3]])]


def tables_of(model):
    return [(scope, table.round(12).tolist()) for scope, table in model.factors]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("model.uai"))
    return file.getvalue()


def zstd_packed(text):
    file = io.BytesIO()
    with xopen(file, "wb", format="zst", threads=0) as stream:
        stream.write(text.encode())
    return file.getvalue()


FORMS = {
    "plain.uai": MODEL,
    "m.uai.zst": zstd_packed(MODEL),
    "unnamed.txt": MODEL,
    "one-line": " ".join(MODEL.split()),
    "windows.uai": MODEL.replace("\n", "\r\n").encode("utf-16"),
    "commented": "# made by hand\r" + MODEL.lower().replace("\n", " # a note\r"),
    "bayes.uai": MODEL.replace("MARKOV", "BAYES"),
    "m.uai.gz": gzip.compress(MODEL.encode()),
    "m.uai.bz2": bz2.compress(MODEL.encode()),
    "m.xz": lzma.compress(MODEL.encode()),
    "misnamed.uai": gzip.compress(MODEL.encode()),
    "m.zip": zipped({"folder/": "", "folder/m.uai": MODEL, "__MACOSX/folder/._m.uai": "x"}),
}


@pytest.mark.parametrize("name", FORMS)
def test_tables_are_log10_of_the_potentials(saved, name):
    model = read_model(saved(FORMS[name], name))
    assert model.domains.tolist() == [2, 2, 3]
    assert tables_of(model) == TABLES


def test_it_agrees_with_pgmpy_on_asymmetric_three_way_tables(saved):
    from pgmpy.readwrite import UAIReader

    rng = np.random.default_rng(0)
    domains, scopes = [2, 3, 4, 2], [(2, 0, 1), (1, 3, 2), (3, 0)]
    lines = ["MARKOV", "4", "2 3 4 2", "3", *(" ".join(map(str, [len(scope), *scope])) for scope in scopes)]
    for scope in scopes:
        size = math.prod(domains[variable] for variable in scope)
        lines += [str(size), " ".join(f"{value:.4f}" for value in rng.uniform(0.1, 9, size))]
    path = saved("\n".join(lines))
    ours, theirs = read_model(path), UAIReader(str(path)).get_model().get_factors()
    for labels in itertools.product(*map(range, domains)):
        values = [f.values[tuple(labels[int(name.removeprefix("var_"))] for name in f.variables)] for f in theirs]
        assert ours.objective(labels) == pytest.approx(math.log10(math.prod(values)))


def test_in_a_bayesian_network_the_child_changes_fastest(saved):
    head = "BAYES\n2\n2 3\n2\n1 0\n2 0 1\n2\n0.25 0.75\n6\n"
    model = read_model(saved(head + "0.1 0.2 0.7\n0.5 0.4 0.1\n"))
    assert 10 ** model.objective([1, 0]) == pytest.approx(0.75 * 0.5)
    with pytest.raises(FileFormatError, match=r"ambiguous.*pgmpy"):
        read_model(saved(head + "0.1 0.5\n0.2 0.4\n0.7 0.1\n"))


def test_potentials_beyond_a_float_keep_their_logarithms(saved):
    model = read_model(saved("MARKOV 1 5 2 1 0 0 5 1e-400 1e999 0.0e-500 -0 2e-320 1 100"))
    assert model.factors[0][1].tolist() == pytest.approx([-400, 999, -math.inf, -math.inf, math.log10(2) - 320])
    assert model.objective([0]) == -398


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "is empty"),
        ("# nothing\n", "is empty but for comments"),
        ("\nMRF\n3", "line 2: a UAI model begins with MARKOV or BAYES, not 'MRF'"),
        ("MARKOV\n", "line 1: the file ends before the number of variables"),
        ("MARKOV\n0\n", "line 2: the number of variables must be a whole number of at least 1, not 0"),
        ("MARKOV\n3\n2 2", "line 3: the file ends before the number of labels of variable 2"),
        (MODEL.replace("2 2 3", "2 0 3"), "line 3: the number of labels of variable 1 must be"),
        (MODEL.replace("2 2 3", "2 2.5 3"), "line 3: .* whole number .* not 2.5"),
        (MODEL.replace("2 1 2", "2 1 3"), "line 6: a variable of factor 1 must be a whole number from 0 to 2, not 3"),
        (MODEL.replace("2 1 2", "2 -1 2"), "line 6: a variable of factor 1 .* not -1"),
        (MODEL.replace("2 1 2", "2 1 1"), "line 6: factor 1 names variable 1 twice"),
        (MODEL.replace("\n6\n", "\n5\n"), "line 11: the table of factor 1 must begin .* make 6, not with 5"),
        (
            MODEL.replace("0.1 10", "0.1"),
            "line 12: the table of factor 1 .* the table before it is too long or too short",
        ),
        (MODEL.removesuffix(" 1000\n"), "line 13: the file ends after 5 of the 6 entries of factor 1"),
        (MODEL[: MODEL.index("\n6")], "line 9: the file ends after 0 of the 6 entries of factor 1"),
        (MODEL + "\n7\n", "line 15: the file goes on with 7"),
        (MODEL + "END\n", "line 14: 'END' is not a number"),
        (MODEL.replace("0.1", "0,1"), "line 9: '0,1' is not a number. Use a decimal point"),
        (MODEL.replace("100 0", "100 -2"), "line 12: the table of factor 1 has the potential -2.* --format lg"),
        (MODEL.replace("0.1", "NaN"), "line 9: the table of factor 0 has the potential NaN"),
        (MODEL.replace("0.1", "inf"), "line 9: the table of factor 0 has the potential inf"),
        (MODEL.replace("0.1", "-1e-400"), "line 9: the table of factor 0 has the potential -1e-400"),
    ],
)
def test_an_error_gives_the_file_the_line_and_the_cause(saved, monkeypatch, text, cause):
    for piece, newline in [(numbers.PIECE, "\n"), (3, "\r\n"), (7, "\r")]:
        monkeypatch.setattr(numbers, "PIECE", piece)
        with pytest.raises(FileFormatError, match=rf"model\.uai.* {cause}"):
            read_model(saved(text.replace("\n", newline)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("MARKOV\n99999999999999999999999\n", "line 2: .* is 99999999999999999999999, and the limit is 1,000,000"),
        ("MARKOV\n1\n30000000\n", "line 3: .* the limit is 20,000,000"),
        ("MARKOV\n2\n15000000 15000000\n", "line 3: .* more labels in all than the limit"),
        ("MARKOV\n1\n2\n6000000\n", "line 4: the number of factors .* the limit is 5,000,000"),
        ("MARKOV\n1\n2\n1\n65 0", "line 5: .* the limit is 64"),
        (f"MARKOV\n64\n{'9 ' * 64}\n1\n64 {' '.join(map(str, range(64)))}", "line 5: .* more entries in all than"),
        ("MARKOV\n2\n10000 10000\n1\n2 0 1\n100000000\n1 1", "line 7: the file ends after 2 of the 100,000,000"),
    ],
    ids=range(7),
)
def test_a_declared_size_allocates_nothing(saved, text, cause):
    path = saved(text)
    read_model(saved(MODEL, "first.uai"))
    tracemalloc.start()
    try:
        with pytest.raises(FileFormatError, match=cause):
            read_model(path)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *[(FORMS[name][:-9], "truncated or damaged archive") for name in ("m.uai.gz", "m.uai.bz2", "m.xz", "m.zip")],
        (FORMS["m.uai.zst"][:-9], "truncated or damaged archive"),
        (FORMS["m.uai.gz"][:12] + b"x" * 30, "truncated or damaged archive"),
        *[(module.compress(b" " * 5000), "unpacks to more than") for module in (gzip, bz2, lzma)],
        (zipped({"a.uai": " " * 5000}), "unpacks to more than"),
        (zipped({"a.uai": MODEL, "b.uai": MODEL}), "holds 2 files"),
        (zipped({}), "holds 0 files"),
        (zipped({"a.uai": MODEL}, zipfile.ZIP_BZIP2), "another method"),
        (gzip.compress(b""), "is empty"),
    ],
    ids=range(14),
)
def test_a_bad_archive_is_named(saved, monkeypatch, content, cause):
    monkeypatch.setattr(compression, "LARGEST_FILE", 4096)
    monkeypatch.setattr(compression, "BLOCK", 1000)
    with pytest.raises(FileFormatError, match=cause):
        read_model(saved(content))


def test_a_tar_archive_is_named(saved):
    with pytest.raises(FileFormatError, match="tar archive"):
        read_model(saved(tarred(), "models.tgz"))


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("0", {}),
        ("1\n0\n", {}),
        ("1 2 1", {2: 1}),
        ("1\n1 0\n", {1: 0}),
        ("1\n1 1 0\n", {1: 0}),
        ("1 1 2 1", {2: 1}),
        ("2 0 1 2 2", {0: 1, 2: 2}),
        ("2\n1 0\n2 0\n", {1: 0, 2: 0}),
        ("1\r\n2\r\n0 1\r\n2 2\r\n", {0: 1, 2: 2}),
        ("2 0 1 0 1", {0: 1}),
    ],
)
def test_both_forms_of_evidence(saved, text, evidence):
    assert read_model(saved(MODEL), evidence=saved(text, "e.evid")).evidence == evidence


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("# none", "written as 0"),
        ("2\n1 0 1\n1 2 2\n", "line 1: the file holds 2 samples"),
        ("2\n1 0 1\n0\n", "line 1: this is ambiguous"),
        ("2\n0 1\n", "line 2: the file ends before observed variable number 2 of 2"),
        ("2\n0 1\n2", "line 3: the file ends before the label of variable 2"),
        ("1\n2 0 1 2\n", "line 2: the file ends before the label of variable 2"),
        ("1 0 1 2", "line 1: the file goes on with 2"),
        ("1\n3 0", "line 2: observed variable number 1 of 1 must be a whole number from 0 to 2, not 3"),
        ("1\n0 2", "line 2: the label of variable 0 must be a whole number from 0 to 1, not 2"),
        ("2\n0 0\n0 1", "line 3: variable 0 is observed with both the labels 0 and 1"),
        ("1 rain yes", "line 1: 'rain' is not a number"),
    ],
)
def test_bad_evidence_is_named(saved, text, cause):
    with pytest.raises(FileFormatError, match=rf"e\.evid.*{cause}"):
        read_model(saved(MODEL), evidence=saved(text, "e.evid"))


def test_the_arguments(saved):
    model = saved(MODEL)
    assert read_model(str(model), evidence={2: 1}).evidence == {2: 1}
    assert read_model(saved(FORMS["m.uai.gz"], "grid.f2.uai.gz")).name == "grid.f2"
    for path, keywords, cause in [
        (model, {"format": "UAI2"}, "Unknown format"),
        (model, {"format": "cp-lib"}, "'MARKOV' is not a number"),
        (model, {"evidence": [1, 2]}, "unless it is a dict"),
        (model, {"sheet": "one"}, "no sheet 'one'"),
        (saved("a b 1", "edges.txt"), {"evidence": {}}, "holds a signed graph"),
        (saved("0", "m.evid"), {}, "evidence file"),
        (model.with_name("absent.uai"), {}, "Cannot read"),
        (None, {}, "name of a file"),
    ]:
        with pytest.raises(UsageError, match=cause):
            read_model(path, **keywords)
