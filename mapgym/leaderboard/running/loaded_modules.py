"""Telling whether a module in memory is still what its file says. After an edit it is not, until it is reloaded."""

import ast
import contextlib
import importlib.util
import inspect
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType

from mapgym.leaderboard.running.sources import ModuleFile, nested_code

_MISSING = object()
_first_seen: dict[str, tuple[object, str]] = {}  # by module: its spec, which a reload replaces, and its file's digest


def differences(sources: Mapping[str, ModuleFile]) -> list[object]:
    """Whatever the loaded modules hold that their files would not give."""
    on_disk = {source.path: set(nested_code(source.code)) for source in sources.values() if source.code}
    found: list[object] = []
    for name, source in sorted(sources.items()):
        module = sys.modules.get(name)
        if module is None or source.code is None:
            continue
        found += _earlier_file(module, source)
        for code in _functions(module):
            if code.co_filename in on_disk and code not in on_disk[code.co_filename]:
                found.append(code)
        found += _other_constants(module, source)
    return found


def _earlier_file(module: ModuleType, source: ModuleFile) -> list[str]:
    """The digest that its file had when the module was first seen here, if that differs."""
    spec, digest = _first_seen.get(module.__name__, (_MISSING, ""))
    if spec is not module.__spec__:
        _first_seen[module.__name__] = (module.__spec__, source.digest)
        return []
    return [] if digest == source.digest else [digest]


def _functions(module: ModuleType) -> Iterator[CodeType]:
    """Those that it has imported too, since reloading their own module does not replace them here."""
    for value in list(vars(module).values()):
        for member in list(vars(value).values()) if isinstance(value, type) else [value]:
            function = inspect.getattr_static(member, "__wrapped__", member)
            if isinstance(member, staticmethod | classmethod):
                function = member.__func__
            if isinstance(function, FunctionType):
                yield function.__code__


def _other_constants(module: ModuleType, source: ModuleFile) -> Iterator[str]:
    """Of the names that the file binds just once, to a number or a word of its own or of another module."""
    tree = ast.parse(source.content)
    stored = [node for node in ast.walk(tree) if isinstance(getattr(node, "ctx", None), ast.Store)]
    bindings = Counter(getattr(node, "id", None) or getattr(node, "attr", None) for node in stored)
    for holder, name, expected in _bound(module, tree.body, source.package):
        value = vars(holder).get(name, expected)
        are_plain = all(isinstance(each, int | float | str) for each in (value, expected))
        if bindings[name] <= 1 and are_plain and repr(value) != repr(expected):
            yield f"{name}={value!r}"


def _bound(holder: object, body: list[ast.stmt], package: str) -> Iterator[tuple[object, str, object]]:
    """The module or class, the name, and the value that these statements would give it now."""
    for statement in body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                with contextlib.suppress(ValueError, TypeError):
                    yield holder, name, ast.literal_eval(value)
            case ast.ClassDef(name) if isinstance(vars(holder).get(name), type):
                yield from _bound(vars(holder)[name], statement.body, package)
            case ast.ImportFrom(origin, aliases, level) if package or not level:
                with contextlib.suppress(ImportError, KeyError):
                    values = vars(sys.modules[importlib.util.resolve_name("." * level + (origin or ""), package)])
                    yield from ((holder, alias.asname or alias.name, values.get(alias.name)) for alias in aliases)
