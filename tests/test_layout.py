"""Rules of the source that no linter checks."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import mapgym

PACKAGE = Path(mapgym.__file__).parent
SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}


def test_each_type_name_is_defined_once():
    """Classes, aliases and type variables, with or without a leading underscore."""
    homes = defaultdict(list)
    for path, source in SOURCES.items():
        for node in ast.parse(source).body:
            targets = [target.id for target in getattr(node, "targets", ()) if isinstance(target, ast.Name)]
            for name in [node.name] if isinstance(node, ast.ClassDef) else targets:
                if re.fullmatch(r"_?[A-Z]\w*[a-z]\w*", name):
                    homes[name.lstrip("_")].append(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_callers_ask_for_a_capability_and_not_for_a_structure():
    """A structure's own folder knows it, and so does a file format for it."""
    structures = "SignedGraph|MaxCut|FactorGraph|LabelingInstance|ClusteringInstance"
    test_of_structure = re.compile(rf"is(instance|subclass)\(.*\b({structures})\b|(STRUCTURE|\.structure) [!=]= ")
    callers = {path: source for path, source in SOURCES.items() if not re.match(r"graphs/\w+/|formats/", path)}
    assert [path for path, source in callers.items() if test_of_structure.search(source)] == []
