"""Writing the answer to a model."""

import numpy as np
import pytest

from mapgym import FactorGraph, SignedGraph
from mapgym.errors import UsageError
from mapgym.formats.models import check_output, write_answer

GRAPH = SignedGraph(4, [], [], names=["007", "=1+1", "Lee, Zoë", ("a", 1)])
NAMED = FactorGraph([2, 3], [], names=["rain", "@wind"], label_names=[["no", "yes"], [0, 5, 10**18]])
PLAIN = FactorGraph([2, 3, 2], [], evidence={0: 1})


@pytest.mark.parametrize(
    ("name", "model", "answer", "text"),
    [
        ("a.csv", GRAPH, [0, 0, 2, 3], '\ufeffitem,cluster\n007,0\n\'=1+1,0\n"Lee, Zoë",2\n"(\'a\', 1)",3\n'),
        ("a.TSV", NAMED, [1, 1], "variable\tlabel\nrain\tyes\n'@wind\t5\n"),
        ("a.csv", PLAIN, [1, 2, 0], "variable,label\n0,1\n1,2\n2,0\n"),
        *[(name, PLAIN, np.array([1, 2, 0]), "MPE\n3 1 2 0\n") for name in ("a.uai.MPE", "a.sol", "a.txt", "a")],
    ],
)
def test_the_name_picks_the_format(tmp_path, name, model, answer, text):
    write_answer(tmp_path / name, model, answer)
    assert (tmp_path / name).read_bytes().decode() == text
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_text_stays_text_in_a_workbook(tmp_path):
    import openpyxl

    def second_rows(model, answer):
        write_answer(tmp_path / "a.xlsx", model, answer)
        rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active)[1:3]
        return [(cell.value, cell.data_type) for row in rows for cell in row]

    assert second_rows(GRAPH, [0, 1, 2, 3]) == [("007", "s"), (0, "n"), ("=1+1", "s"), (1, "n")]
    assert second_rows(NAMED, [0, 2])[2:] == [("@wind", "s"), (str(10**18), "s")]


@pytest.mark.parametrize(
    ("name", "model", "cause"),
    [
        ("a.mpe", GRAPH, r"must end in \.csv"),
        ("a.xls", PLAIN, r"writes no \.xls"),
        ("absent/a.csv", GRAPH, "no folder"),
        ("", PLAIN, "it is a folder"),
        ("a.xlsx", SignedGraph(1, [], [], names=["\x07"]), "control character"),
        ("a.xlsx", FactorGraph([2], [], label_names=[["a", "\x07"]]), "control character"),
        ("a.csv", "model.uai", "must be a SignedGraph, a MaxCut or a FactorGraph"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_beforehand(tmp_path, name, model, cause):
    with pytest.raises(UsageError, match=cause):
        check_output(tmp_path / name, model)
    assert not list(tmp_path.iterdir())


def test_a_bad_answer_leaves_the_old_file(saved):
    path = saved("old", "a.mpe")
    for answer in ([0, 1], [0, 3, 0]):
        with pytest.raises(UsageError, match="An assignment"):
            write_answer(path, PLAIN, answer)
    assert path.read_text() == "old"
