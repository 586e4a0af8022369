"""`solve` answers the question that a file asks, or stops and names the option that decides."""

import gzip
import json
from pathlib import Path

import pytest

import mapgym
from mapgym import FactorGraph, MaxCut, read_model
from mapgym.errors import FileFormatError

INPUTS = Path(__file__).parent / "inputs" / "solve"


@pytest.mark.parametrize(
    ("name", "options", "objective", "assignment"),
    [
        ("percent_names.csv", [], 6, [0, 0, 0, 1, 1]),
        ("signcol.csv", [], 2, [0, 0, 1, 2]),
        ("distances.csv", ["--weights", "distance", "--threshold", 1], 1.8, [0, 0, 1, 1]),
        ("declared.txt", [], 3, [0, 0, 1, 2, 3]),
        ("float_names.csv", [], 5, [0, 0, 0]),
        ("pandas_header.csv", [], 4.5, [0, 0, 1, 2, 0]),
        ("beside.uai", [], -0.49485, [1, 1]),
        ("beside.uai", ["--no-evidence"], -0.26761, [0, 0]),
        ("positive_logs.LG", [], 3.90865, [0, 0]),
        ("pgmpy_rounded.uai", ["--format", "pgmpy-uai"], -0.52724, [0, 1]),
        ("tiny.qpbo", [], 6, [1, 1, 0]),
        ("maxcut_pm.txt", ["--problem", "max-cut"], 2, None),
        ("parallel.txt", [], 2.5, [0, 0, 1]),
        ("snap_sign.txt", [], 2, None),
        ("snap_bitcoin.csv", [], 8, [0, 0, 1]),
        ("editing.gr", [], 3, [0, 0, 0, 1]),
        ("tiny.wcsp", [], 0, None),
        ("tiny.cfn", [], -1, [1]),
    ],
)
def test_the_right_result(run, name, options, objective, assignment):
    found = json.loads(run("solve", INPUTS / name, "--json", *options)[1])
    assert (found["objective"], found["proven"]) == (pytest.approx(objective, abs=1e-5), True)
    assert assignment in (None, found["assignment"])


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("distances.csv", "--weights"),
        ("pgmpy_rounded.uai", "--format"),
        ("maxcut_pm.txt", "--problem"),
        ("tiny.erg", "Ergo"),
    ],
)
def test_the_command_stops(run, name, option):
    status, printed, said = run("solve", INPUTS / name)
    assert (status, printed) == (2, "")
    assert option in said


def test_only_the_word_ising_in_a_name_suggests_another_problem(saved):
    edges = "3 2\n1 2 1.5\n2 3 -1\n"
    assert mapgym.read_model(saved(edges, "advertising.txt")).objective([0, 0, 1]) == 1.5
    with pytest.raises(mapgym.MapgymError, match="--problem"):
        mapgym.read_model(saved(edges, "2d_ising.txt"))


def ring(size, weight):
    return f"{size} {size}\n" + "".join(f"{k + 1} {(k + 1) % size + 1} {weight(k)}\n" for k in range(size))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("# source target dist\n1 2 0.5\n2 3 4\n", {}, "--weights"),
        ("from,to,travel cost\na,b,-1\nb,c,2\n", {}, "--weights"),
        ("from,to,distance\na,b,1\n", {"weights": "distance"}, "--threshold"),
        ("from,to,probability\na,b,0.9\nb,c,0.1\n", {}, "--threshold"),
        ("id,source,target\n1,a,b\n2,b,c\n", {}, "these have none"),
        ("a,b,euclidean\nx,y,1\ny,z,9\n", {"threshold": 5}, "--weights"),
        ("0,1\n0,2\n", {"absent": -1}, "--header"),
        ("0,1,2\n1,7,9\n2,7,8\n3,8,9\n4,1,9\n", {"absent": -1, "header": False}, "numbers the rows"),
        ("1 -2 3\n0 -1 2\n0 0 -4\n", {"problem": "qubo"}, "matrix"),
        ("3 4\n1 2\n2 3\n", {"problem": "max-cut"}, "truncated"),
        ("0 1 {'distance': 2}\n", {}, "which of the attributes"),
        ("from,to,weight\n% fat,b,NaN\nb,c,-1\n", {}, "'NaN' is not a number"),
        ("a,b,match\nx,y,True\ny,z,False\n", {}, "'True' is not a number"),
        ("from,to,kind,weight\na,b,friend,1\nb,c,enemy,2\n", {}, "no negative weight"),
        (ring(3, lambda k: 1), {}, "--problem max-cut"),
        (ring(60, lambda k: (-1) ** k), {}, "--problem max-cut"),
        ("2 3\n1 1 -5\n2 2 -5\n1 2 2\n", {}, "--problem qubo"),
        ("0 0 -5\n1 1 3\n0 1 -2\n", {}, "--problem qubo"),
        ("1 2\n2 3\n", {}, "--absent"),
        ("gene,partner\na,b\nb,c\n", {"absent": -1}, "--header"),
        ("from,to,weight\na,b,1\n# a,c,-1\n", {}, "may be a name, or begin a comment"),
        ("% fat,b,1\nb,c,-1\n", {}, "may be a name, or begin a comment"),
        ("2,2.1,1\n2.0,2.1,-1\n", {}, "may be one item or two"),
        ("5 2\na b 1\nb c -1\n", {}, "declares 5 items"),
        ("from,to,sign,weight\na,b,1,-2\nb,c,-1,3\n", {}, "signs of their own"),
        ("MULTICUT\n0 1 2\nLIFTED\n0 2 -1\n", {}, "lifted"),
    ],
)
def test_a_file_that_can_mean_two_things_is_refused(saved, text, options, cause):
    with pytest.raises(FileFormatError, match=cause):
        read_model(saved(text, "edges.txt"), **options)


@pytest.mark.parametrize(
    ("text", "options", "names", "weights"),
    [
        ("from,to,score,sign\na,b,2,+\nb,c,3,negative\n", {}, "abc", [2, -3]),
        ("from,to,sign\na,b,+\nb,c,-\n", {}, "abc", [1, -1]),
        ("from,to,rating,time\na,b,2,1400000000\nb,c,-3,1400000001\n", {}, "abc", [2, -3]),
        ("from,to,similarity\na,b,0.75\nb,c,0.25\n", {"threshold": 0.5}, "abc", [0.25, -0.25]),
        ("from,to,cost\na,b,-1\nb,c,2\n", {"weights": "distance"}, "abc", [1, -2]),
        ("a,b,1\n# a,c,-1\nb,c,-1\n", {}, "abc", [1, -1]),
        (",0,1,2\n0,a,b,1\n1,b,c,-1\n", {}, "abc", [1, -1]),
        ("0,1,2\n1,2,-1\n", {"header": False}, "012", [2, -1]),
        ("0,1,2\n1,2,-1\n", {"header": True}, "12", [-1]),
        ("0 1 2\n1 2 -1\n", {}, "012", [2, -1]),
        ("4 1\n2 0 -1\n", {}, "0123", [-1]),
        ("caf\xe9,b,1\ncafe\u0301,c,-1\n", {}, ["caf\xe9", "b", "c"], [1, -1]),
        ("source,target\na,b\nb,c\n", {"absent": -2}, "abc", [1, -2, 1]),
        ("# FromNodeId\tToNodeId\n0\t1\n1\t0\n1\t2\n2\t1\n", {"absent": -1}, "012", [1, -1, 1]),
        ("from,to,score,distance\na,b,.1,9\nb,c,.9,1\n", {"weights": "distance", "threshold": 5}, "abc", [-4, 4]),
        ("a,b,0.5\nb,a,0.5000000000000001\n", {"absent": -1}, "ab", [0.5]),
        ("Source,Target,Type,Id\na,b,Undirected,0\nb,c,Undirected,1\n", {"absent": -1}, "abc", [1, -1, 1]),
        ("1 2 1082040961\n2 3 1082155839\n", {"absent": -1}, "123", [1, -1, 1]),
        (",source,target\n0,7,8\n1,8,9\n", {"absent": -1}, "789", [1, -1, 1]),
        ("0,1\n7,8\n8,9\n", {"absent": -1}, "789", [1, -1, 1]),
        ("level_0,level_1,0\na,b,0.5\nb,c,-1\n", {}, "abc", [0.5, -1]),
        ("1e+00,2,1\n1,3,-2\n", {}, "123", [1, -2]),
        ("2 1 {}\n1 0 {}\n", {"problem": "max-cut"}, "012", [1, 1]),
        ("0 1 {'a': 1, 'weight': 3, 'c': 'red'}\n1 2 {'sign': -1}\n", {}, "012", [3, -1]),
        ("4 4 3\n1 2 1\n2 3 -2\n1 3 1\n", {}, "1234", [1, -2, 1]),
        ("4 2\n1 2\n2 3\n", {"problem": "max-cut"}, "1234", [1, 1]),
        (ring(3, lambda k: 1), {"problem": "cluster"}, "123", [1, 1, 1]),
    ],
)
def test_what_was_meant_is_read(saved, text, options, names, weights):
    graph = read_model(saved(text, "edges.txt"), **options)
    assert (list(graph.names), graph.weights.tolist()) == (list(names), weights)


def test_gset_and_qubo_files_show_their_problem(saved):
    graph = read_model(saved(ring(800, lambda k: 1).replace("\n", " J\n", 1), "G1.txt"))
    assert (type(graph), graph.size) == (MaxCut, 800)
    assert isinstance(read_model(saved(ring(3, lambda k: 2), "small.mc")), MaxCut)
    assert read_model(saved("0 0 -5\n0 1 2\n1 0 1\n", "q.txt"), problem="qubo").objective([1, 1]) == 2
    assert read_model(saved("# vartype=SPIN\n0 0 -5\n0 1 2\n", "q.coo")).objective([0, 1]) == -3


def test_the_evidence_beside_a_model_is_an_input(run, saved):
    model = saved(gzip.compress((INPUTS / "beside.uai").read_bytes()), "m.uai.gz")
    evidence = saved("1 1 1", "m.uai.evid")
    assert read_model(model).evidence == {1: 1}
    assert read_model(model, evidence={0: 0}).evidence == {0: 0}
    assert run("solve", model, "-o", evidence)[0] == 2
    assert evidence.read_text() == "1 1 1"


def test_evidence_goes_by_names_before_positions():
    model = FactorGraph([2, 2], [((0, 1), [1, 5, 4, 1])], names=[1, 2], label_names=[[1, 2]] * 2)
    assert mapgym.solve(model, evidence={1: 1}).named == {1: 1, 2: 2}
    from_file = FactorGraph([2], [], label_names=[["1", "0"]])
    assert mapgym.solve(from_file, evidence={0: 1}).named == {0: "1"}
    fixed = model.with_evidence({2: 2})
    assert fixed.evidence == model.with_evidence(fixed.evidence).evidence == {1: 1}
    assert mapgym.solve(fixed, evidence={1: 2}).named == {1: 2, 2: 2}
