"""LG, WCSP, CFN, BIF, QUBO and PACE files, and the formats that are refused by name."""

import itertools
import json
import math
import subprocess
import sys

import numpy as np
import pytest

from mapgym import read_model, solve
from mapgym.apps.solve import NoValidAnswer
from mapgym.errors import FileFormatError, UsageError

FILES = {
    "logs.LG": "MARKOV\n2\n2 2\n2\n1 0\n2 0 1\n2\n-1 0.5\n4\n3 0 -2 1\n",
    "shared.wcsp": "w 4 3 4 20\n2 3 2 3\n-2 0 1 1 2\n0 0 5\n1 2 0\n2 2 3 1 -1\n0 2 0\n"
    "4 0 1 2 3 0 2\n1 2 1 2 20\n0 1 0 1 3\n",
    "json.cfn": json.dumps(
        {
            "problem": {"name": "p", "mustbe": "<10.00"},
            "variables": {"x": ["a", "b", "c"], "y": 2, "z": 2},
            "functions": {
                "f": {"scope": ["x", "y"], "defaultcost": 0.25, "costs": ["a", 0, 5, "c", 1, -1.5]},
                "g": {"scope": ["y", "z"], "costs": "h"},
                "h": {"scope": [2, 1], "costs": [0.5, 2, 0.75, 0]},
            },
        }
    ),
    "terse.cfn": "# a note\n{{p >-5.0}\n[2 3]\n{{[0 1] [1 2 -9 0 0.5 3]} {[1] 0 [2 -4]}}}\n",
    "least.qpbo": "3 4\n1 1 -3\n2 2 -3\n1 2 2\n2 3 -0.25\n",
    "spins.qpbo": "-3 -3\n1 2 2\n2 3 -1\n1 3 0.5\n",
    "qbsolv.qubo": "c a note\np qubo 0 3 2 2\n0 0 -3\nc another\n1 1 -3\n0 1 2\n1 2 -0.5\n",
    "path.gr": "c a note\np cep 5 3\n1 2\n2 3\nc another\n1 3\n",
}
BY_TOULBAR2 = """
import json, sys, pytoulbar2
network = pytoulbar2.CFN()
network.Read(sys.argv[1])
network.Option.qpbo = False  # or else its Python interface refuses to solve
print(json.dumps(network.Solve()[0]))
"""


def objectives(model):
    return [model.objective(labels) for labels in itertools.product(*map(range, model.domains))]


@pytest.mark.parametrize("name", list(FILES)[:6])
def test_the_optimum_is_that_of_toulbar2s_own_reader(saved, name):
    pytest.importorskip("pytoulbar2")
    path = saved(FILES[name], name)
    labels = json.loads(subprocess.check_output([sys.executable, "-c", BY_TOULBAR2, path]).splitlines()[-1])
    model = read_model(path)
    assert model.objective(labels) == max(objectives(model))


@pytest.mark.parametrize(
    ("name", "labels", "objective"),
    [
        ("logs.LG", [1, 0], -1.5 / math.log(10)),
        ("shared.wcsp", [0, 0, 0, 0], -12),
        ("shared.wcsp", [0, 1, 0, 1], -7),
        ("shared.wcsp", [1, 2, 1, 2], -math.inf),
        ("json.cfn", [2, 1, 0], -1.25),
        ("json.cfn", [1, 0, 1], -3),
        ("terse.cfn", [1, 2], -1),
        ("least.qpbo", [1, 1, 1], 2.5),
        ("spins.qpbo", [1, 1, 0], 5),
        ("qbsolv.qubo", [1, 1, 1], 4.5),
        ("path.gr", [0, 0, 0, 0, 1], 0),
    ],
)
def test_an_answer_has_the_value_that_the_file_gives_it(saved, name, labels, objective):
    assert read_model(saved(FILES[name], name)).objective(labels) == pytest.approx(objective)


@pytest.mark.parametrize("name", ["shared.wcsp", "json.cfn", "terse.cfn", "qbsolv.qubo", "path.gr"])
def test_the_content_tells_the_format(saved, name):
    assert read_model(saved(FILES[name], "unnamed.txt")).digest == read_model(saved(FILES[name], name)).digest


def test_costs_that_add_up_to_the_bound_are_no_answer(saved):
    triangle = "".join(f"2 {a} {b} 0 2\n0 0 5\n1 1 5\n" for a, b in [(0, 1), (1, 2), (0, 2)]) + "1 0 0 1\n0 9\n"
    assert solve(saved(f"t 3 2 4 6\n2 2 2\n{triangle}", "t.wcsp")).objective == -5
    square = triangle.replace("1 0 0 1\n0 9\n", "") * 2
    with pytest.raises(NoValidAnswer, match=r"exists.* the file's bound"):
        solve(saved(f"t 3 2 6 10\n2 2 2\n{square}", "t.wcsp"))


def test_pgmpys_files_give_the_networks_own_answer(saved, tmp_path):
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.readwrite import BIFWriter, UAIWriter

    network = DiscreteBayesianNetwork([("a", "c"), ("b", "c")])
    network.get_random_cpds({"a": 2, "b": 3, "c": 4}, inplace=True, seed=0)
    expected = objectives(read_model(saved(str(BIFWriter(network)).strip().replace("\n", " \r\n"), "n.bif")))
    joint = math.prod(cpd.to_factor() for cpd in network.cpds)
    values = joint.values.transpose([joint.variables.index(name) for name in "abc"])
    assert expected == pytest.approx(np.log10(values).ravel())
    assert objectives(read_model(saved(str(UAIWriter(network))), format="pgmpy-uai")) == pytest.approx(expected)
    with pytest.raises(FileFormatError, match="--format pgmpy-uai"):
        read_model(saved(str(UAIWriter(network, round_values=2))))
    assert read_model(tmp_path / "n.bif", evidence=saved("c = 3\n", "seen.txt")).evidence == {2: 3}
    with pytest.raises(FileFormatError, match="BIF network"):
        read_model(saved(str(BIFWriter(network))[:-30], "cut.bif"))


def test_bif_needs_pgmpy(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pgmpy.readwrite", None)
    with pytest.raises(FileFormatError, match="pip install pgmpy"):
        read_model(saved("network n {\n}\n", "n.bif"))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.wcsp", "w 2 2 1 9\n2 2\n2 0 1 -1 salldiff var 1\n", "line 3: 'salldiff' is an arithmetic or global"),
        ("a.wcsp", "w 2 2 1 9\n2 2\n2 0 1 0 2\n0 0 3\n", "ends after 1 of the 2 tuples"),
        ("a.wcsp", "w 2 2 1 9\n2 2\n2 0 1 0 1\n0 2 3\n", "line 4: .* 2 in place of a whole number from 0 to 1"),
        ("a.wcsp", "w 2 99999 1 9\n99999 99999\n2 0 1 0 0\n", "more entries in all than the limit"),
        ("a.cfn", FILES["json.cfn"][:-9], "truncated"),
        ("a.cfn", "{{p <9} [2 2] {f {scope [0 1] type >= params [1 3]}}}", "has the type '>='"),
        ("a.cfn", "{{p <9} [2 2] {f {[0 1] [1 2 3]}}}", "has 3 costs, but its variables make 4"),
        ("a.qpbo", "2 2\n1 1 1\n", "ends after 1 of the 2"),
        ("a.gr", "p cep 2 1\n1 3\n", "line 2: .* 3 in place of a whole number from 1 to 2"),
        ("a.gr", "p cep 9999999 1\n1 3\n", "the limit is 1,000,000"),
        ("a.gr", "p tw 2 1\n1 2\n", "another problem than cluster editing"),
        ("a.txt", "c sat\np cnf 2 1\n1 -2 0\n", "CNF .* not read. These are: UAI"),
        ("a.wcnf", "h 1 0\n3 2 0\n", "WCNF"),
        ("a.col", "p edge 2 1\ne 1 2\n", "DIMACS graph"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 1\n", "Pajek"),
        ("a.graph", "3 2\n2\n1 3\n2\n", "METIS"),
        ("a.xml", '<?xml version="1.0"?>\n<graphml>', "GraphML"),
        ("a.bif", '<?xml version="1.0"?>\n<BIF VERSION="0.3">', "XMLBIF"),
        ("a.h5", b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        ("bqp50.txt", "10\n50 3\n1 2 5\n1 3 -7\n4 4 1\n", "OR-Library"),
    ],
)
def test_a_file_that_is_not_read_is_named_with_the_cause(saved, name, text, cause):
    with pytest.raises(FileFormatError, match=rf"{name}.*{cause}"):
        read_model(saved(text, name))


def test_an_option_that_does_not_apply_is_refused(saved):
    for name, options in [
        ("logs.LG", {"absent": -1}),
        ("least.qpbo", {"problem": "cluster"}),
        ("path.gr", {"threshold": 1}),
    ]:
        with pytest.raises(UsageError, match="does not apply"):
            read_model(saved(FILES[name], name), **options)
