"""CP-Lib files and tables of weighted edges."""

import gzip

import pytest

from mapgym import read_model
from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.models import edge_items, edge_rows, edges
from mapgym.formats.tables import workbooks

EDGES = [("007", "7", 1.5), ("7", "b", -2.0), ("c", "007", 1250.0)]


def edges_of(graph):
    pairs = graph.pairs.tolist()
    return [(graph.item_name(a), graph.item_name(b), w) for (a, b), w in zip(pairs, graph.weights, strict=True)]


@pytest.mark.parametrize(
    "text", ["4\r\n1 -2 0\r\n4.5 -5\r\n6\r\n", "4 1 -2 0 4.5 -5 6", "# a note\n4\n1\n-2\n0\n4.5\n-5\n6"]
)
def test_cp_lib_lists_the_upper_triangle_by_rows(saved, text):
    graph = read_model(saved(text, "small.txt"))
    assert (graph.name, graph.size, graph.names) == ("small", 4, None)
    assert edges_of(graph) == [("0", "1", 1), ("0", "2", -2), ("1", "2", 4.5), ("1", "3", -5), ("2", "3", 6)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4\n1 2 3\n4 5\n", "line 3: the file ends after 5 of the 6 weights"),
        ("3\n1 2\n3\n4\n", "line 4: the file goes on with 4"),
        ("3\n1 nan\n3\n", "line 2: a weight must be a finite number .* not nan"),
        ("3\n1 2\n1e200\n", "line 3: a weight must be a finite number"),
        ("3\n1 x\n3\n", "line 2: 'x' is not a number"),
        ("0\n", "line 1: .* at least 1, not 0"),
        ("1000000000\n1 2\n", "line 1: .* is 1000000000, and the limit is 7,071"),
        ("4\n0 1 5\n2 3 -1\n", "line 1: this is ambiguous"),
    ],
)
def test_a_bad_cp_lib_file_is_named(saved, text, cause):
    with pytest.raises(FileFormatError, match=rf"bad\.txt, {cause}"):
        read_model(saved(text, "bad.txt"))


def test_the_format_settles_what_is_ambiguous(saved):
    path = saved("4\n0 1 5\n2 3 -1\n", "either.txt")
    assert edges_of(read_model(path, format="edges")) == [("0", "1", 5), ("2", "3", -1)]
    assert read_model(path, format="cp-lib").weights.tolist() == [1, 5, 2, 3, -1]


TABLES = {
    "header.csv": "source,target,weight\n007,7,1.5\n7,b,-2\nc,007,1250\n",
    "bare.csv": "007, 7, 1.5\r\n\r\n7, b, -2\r\nc, 007, +1250\r\n",
    "own-names.tsv": "gene\tpartner\tlod\n007\t7\t1.5\n7\tb\t-2\nc\t007\t1.25e3\n",
    "german.csv": "sep=;\nVon;Nach;Gewicht\n007;7;1,5\n7;b;\N{MINUS SIGN}2\nc;007;1.250,00\n",
    "bare-german.csv": "007;7;1,5\n7;b;-2,0\nc;007;1250,0\n",
    "grouped.csv": 'from,to,score\n007,7,1.5\n7,b,-2\nc,007,"1,250"\n',
    "reordered.csv": ",Weight,note,Node 1,Node 2\n0,1.5,x,007,7\n1,-2,,7,b\n2,1250,y,c,007\n",
    "weight-first.csv": "lod,sourceId,targetId\n1.5,007,7\n-2,7,b\n1250,c,007\n",
    "two-numbers.csv": "id,source,target,score,weight\n1,007,7,9,1.5\n2,7,b,9,-2\n3,c,007,9,1250\n",
    "titled.csv": "Ratings\nMade,by us,2024\n\nfrom,to,weight\n007,7,1.5\n7,b,-2\nfrom,to,weight\nc,007,1250,,\n",
    "indented.csv": ",007,7,1.5\n,7,b,-2\n,c,007,1250\n",
    "list.txt": "% made by hand, today, for you\n# 4 3\n007  7 1.5  # close\n7\tb -2\n  c 007 1250\n",
    "list-header": "u v w\n007 7 1,5\n7 b -2\nc 007 1250\n",
    "quoted.txt": '"007" "7" 1.5\n"7" "b" -2\n"c" "007" 1250\n',
    "counted.txt": "4 3\n007 7 1.5\n7 b -2\nc 007 1250\n",
    "networkx.edgelist": "007 7 {'weight': 1.5}\n7 b {'weight': -2}\nc 007 {'weight': np.float64(1250.0)}\n",
    "packed.csv.gz": gzip.compress(b"007,7,1.5\n7,b,-2\nc,007,1250\n"),
}


@pytest.mark.parametrize("name", [*TABLES, "book.xlsx"])
def test_a_table_as_people_save_it(saved, name):
    rows = [["Ratings"], [], ["a", "b", "weight"], ["007", 7, 1.5], [7, "b", "-2,0"], ["c", "007", 1250]]
    graph = read_model(saved(TABLES.get(name) or workbooks.new(rows, name), name))
    assert graph.names == ("007", "7", "b", "c")
    assert edges_of(graph) == EDGES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10,2,1\n2,0,-1\n", [("10", "2", 1), ("2", "0", -1)]),
        ("1 2 3", [("1", "2", 3)]),
        ("Bayes Markov 1\nMarkov NA -1", [("Bayes", "Markov", 1), ("Markov", "NA", -1)]),
        ('"Lee, Ann",=1+1,1\n#tag,%d,2\n', [("Lee, Ann", "=1+1", 1), ("#tag", "%d", 2)]),
        ("#a #b 1\n#b c 2\n", [("#a", "#b", 1), ("#b", "c", 2)]),
        ("New York\tLos Angeles\t-1\n", [("New York", "Los Angeles", -1)]),
        ("a 1.5 b\nb -2 c\n", [("a", "b", 1.5), ("b", "c", -2)]),
        ("a,b,1.234\n", [("a", "b", 1.234)]),
        ("a;b;1,234\nb;c;0,125\n", [("a", "b", 1.234), ("b", "c", 0.125)]),
        ("source,target,weight\nsource,target,1\n", [("source", "target", 1)]),
    ],
)
def test_names_are_kept_exactly(saved, text, expected):
    assert edges_of(read_model(saved(text, "edges.txt"))) == expected


@pytest.mark.parametrize(
    ("text", "size", "weights", "note"),
    [
        ("a,b,1\nb,c,-2\nb,a,1\nc,b,-2\n", 3, [1, -2], "It counts once"),
        ("a,b,1\nc,c,5\n", 3, [1], "left out 1 edge from an item to itself, as in line 2"),
        ("a,a,5\n", 1, [], "left out 1 edge"),
        ("a,b,1\nb,c,-1\nb,a,2\n", 3, [3, -1], "add up"),
        ("a,b,1\na,b,1\n", 2, [2], "add up"),
        ("a,b,1\nb,a,1\nb,c,-1\n", 3, [2, -1], "add up"),
        ("0,1,2\na,b,1.5\n", 2, [1.5], "0, 1, 2 is taken to name the columns"),
        ("0,1,2\n1,2,2.0\n1,3,-4.0\n", 3, [2, -4], "0, 1, 2 is taken to name the columns"),
    ],
)
def test_a_choice_that_was_made_is_mentioned(saved, capsys, text, size, weights, note):
    graph = read_model(saved(text, "edges.txt"))
    assert (graph.size, graph.weights.tolist()) == (size, weights)
    assert note in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "empty but for comments"),
        ("source,target,weight\n", "line 1: there is a header, but no edge"),
        ("a\nb\n", "line 1: an edge needs two items and a weight"),
        ("a,b\nb,c\n", "line 1: an edge needs two items and a weight"),
        ("a,b,1\nb,c,2\nc,d", "line 3: this edge has no weight"),
        ("a,b,\nc,d,2\n", "line 1: this edge has no weight"),
        ("a,b,NaN\nc,d,2\n", "line 1: the weight 'NaN' is not a number"),
        ("a,b,high\nb,c,2\n", "line 1: the weight 'high' is not a number"),
        ("gene,partner,lod\na,b,n/a\nc,d,2\n", "line 2: the weight 'n/a' is not a number"),
        ('a,"b\nb",1\nc,d,x\n', "line 3: the weight 'x' is not a number"),
        ("a,b,1e999\n", "line 1: a weight's size must be at most"),
        ("source,target,weight\na,,1\n", "line 2: .* column 2 is empty"),
        ("source,target,weight\na,b,1,5\n", "line 2: there are 4 cells, but the header has 3"),
        ("a;b;1,250\nb;c;3\n", "line 1: the weight '1,250' is ambiguous: it may mean 1250 or 1.250"),
        ("a;b;1.250\nb;c;3\n", "line 1: the weight '1.250' is ambiguous"),
        ("a;b;1,5\nb;c;2.5\n", "line 2: the weight '2.5' has another decimal mark than '1,5'"),
        ("1,2,3,4\n2,3,4,5\n", "line 1: it is ambiguous which of"),
        ("source,target,x,y\na,b,1,2\n", "line 1: it is ambiguous which of 'source', 'target', 'x', 'y'"),
        ("source,target,weight,weight\na,b,1,2\n", "line 1: it is ambiguous which of"),
        ("0.5,1,2\n-1.5,2,3\n", "line 1: it is ambiguous which columns"),
        ("0,1,2\n1,2,-1.5\n", "line 1: it is ambiguous whether 0, 1, 2 is an edge.* --header"),
        ("a b 1\n#b c 2\n", "line 2: this is ambiguous: '#b' may be a name"),
        ("3 3\n1 2 1\n2 3 1\n", "line 1: .* declares 3 edges, but the file has 2"),
    ],
)
def test_a_bad_or_ambiguous_table_is_named(saved, text, cause):
    with pytest.raises(FileFormatError, match=rf"bad\.txt.* {cause}"):
        read_model(saved(text, "bad.txt"))


def test_a_table_past_a_limit_is_refused(saved, monkeypatch):
    path = saved("".join(f"{k},{k + 1},1\n" for k in range(300)), "long.csv")
    for module, name, limit, cause in [
        (edge_items, "MOST_ITEMS", 9, "line 9: there are more items than the limit of 9"),
        (edges, "MOST_PAIRS", 9, "line 10: there are more edges than the limit of 9"),
        (edge_rows, "MOST_PAIRS", 9, "more lines than the limit of 9"),
    ]:
        monkeypatch.setattr(module, name, limit)
        with pytest.raises(FileFormatError, match=cause):
            read_model(path)


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for sheet, weight in [(book.active, 1), (book.create_sheet("Other"), "x")]:
        sheet.append(["source", "target", "weight"])
        sheet.append(["a", "b", weight])
    book.save(tmp_path / "two.xlsx")
    assert edges_of(read_model(tmp_path / "two.xlsx", sheet="Sheet")) == [("a", "b", 1)]
    with pytest.raises(UsageError, match="several sheets"):
        read_model(tmp_path / "two.xlsx")
    with pytest.raises(FileFormatError, match="row 2: the weight 'x'"):
        read_model(tmp_path / "two.xlsx", sheet="Other")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("source,target,lod\na,b,1\nb,c,-2\n", "'lod' is taken for it"),
        ("source,target,weight\na,b,0.2\nb,c,0.9\n", "no negative weight"),
    ],
)
def test_a_guess_is_told(saved, text, note, capsys):
    read_model(saved(text, "edges.csv"))
    assert note in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target,corr,n\na,b,0.5,30\nb,c,-0.7,40\nc,d,,3\n", "ambiguous which of"),
        ("source,target,corr,n\na,b,0.5,30\nb,c,NA,40\n", "ambiguous which of"),
        (",a,b,c\na,0,2,-4\nb,2,0,1\nc,-4,1,0\n", "this is a matrix"),
        ("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 -1\n", "Matrix Market"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(saved, text, cause):
    with pytest.raises(FileFormatError, match=cause):
        read_model(saved(text, "edges.csv"))


def test_the_row_numbers_of_r_are_skipped(saved):
    graph = read_model(saved('"from" "to" "weight"\n"1" "a" "b" 2\n"2" "b" "c" -1\n', "edges.txt"))
    assert edges_of(graph) == [("a", "b", 2), ("b", "c", -1)]
