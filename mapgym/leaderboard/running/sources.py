"""Finding the user's modules that some code can import, wherever its import statements stand. Nothing is imported."""

import contextlib
import dis
import functools
import hashlib
import importlib.machinery
import importlib.util
import json
import os
import site
import sys
import sysconfig
import warnings
from collections.abc import Collection, Iterable, Iterator
from importlib import metadata
from types import CodeType
from typing import NamedTuple

_ON_THE_PATH = [folder for folder in sys.path if os.path.basename(folder) in ("site-packages", "dist-packages")]
_FOLDERS = (*site.getsitepackages(), site.getusersitepackages(), *_ON_THE_PATH, sysconfig.get_path("stdlib"))
INSTALLED = tuple(os.path.join(folder, "") for folder in _FOLDERS)  # how the paths of libraries begin
_IMPORTERS = {"import_module", "__import__"}


class ModuleFile(NamedTuple):
    """A module's file, as it is on disk now."""

    path: str
    content: bytes
    package: str  # that from which its relative imports start

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:24]

    @property
    def code(self) -> CodeType | None:
        """None if it is no Python source."""
        return _compiled(self.path, self.content)


@functools.lru_cache(1024)
def _compiled(path: str, content: bytes) -> CodeType | None:
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return compile(content, path, "exec", dont_inherit=True)
    return None


def top_package(module_name: str) -> str:
    return module_name.partition(".")[0]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and that of every function and class in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def imported_by(code: CodeType, package: str) -> Iterator[str]:
    """Names that may be modules'. `from a import b` gives both `a` and `a.b`."""
    for block in nested_code(code):
        steps = [step for step in dis.get_instructions(block) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                with contextlib.suppress(ImportError):
                    module = importlib.util.resolve_name("." * level.argval + step.argval, package)
                    yield from (module, *(f"{module}.{member}" for member in members.argval or ()))
        if _IMPORTERS.intersection(block.co_names):
            yield from (text for text in block.co_consts if isinstance(text, str))


def source_of(name: str) -> ModuleFile | None:
    if module := sys.modules.get(name):
        path, is_package = getattr(module, "__file__", None), hasattr(module, "__path__")
    elif spec := _spec(name):
        path, is_package = spec.origin, spec.submodule_search_locations is not None
    else:
        return None
    if not path or not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return ModuleFile(path, file.read(), name if is_package else name.rpartition(".")[0])


def _spec(name: str) -> importlib.machinery.ModuleSpec | None:
    """`importlib.util.find_spec` would import the packages that hold a submodule."""
    parent, _, last = name.rpartition(".")
    if not last.isidentifier():
        return None
    if not parent:
        with contextlib.suppress(ImportError, ValueError):
            return importlib.util.find_spec(name)
        return None
    folders = getattr(sys.modules.get(parent), "__path__", None)
    if folders is None and (spec := _spec(parent)):
        folders = spec.submodule_search_locations
    return importlib.machinery.PathFinder.find_spec(last, list(folders)) if folders else None


def reached_from(names: Iterable[str], extensions: Collection[str] = ()) -> dict[str, ModuleFile]:
    """By name, those of these modules that are the user's, and all of the user's that they import in turn.

    An installed package is the user's if it is among `extensions`, or was installed from a folder or a repository.
    """
    own_packages = {*extensions, *_installed_from_source()}
    found = {}
    seen = {""}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name in seen or top_package(name) in ("mapgym", "__main__"):
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])  # importing it runs the packages that hold it
        source = source_of(name)
        if source and (not source.path.startswith(INSTALLED) or top_package(name) in own_packages):
            found[name] = source
            if source.code is not None:
                waiting += imported_by(source.code, source.package)
    return found


def _installed_from_source() -> Iterator[str]:
    """The top-level modules of such packages. Conda's own record the folder in which they were built."""
    for distribution in metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.keys() & {"dir_info", "vcs_info"} and "conda" not in (distribution.read_text("INSTALLER") or ""):
            yield from {file.parts[0].removesuffix(".py") for file in distribution.files or ()}
