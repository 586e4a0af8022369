"""Pickling a user's objects for another process, and seeing which code they lean on."""

import importlib.machinery
import io
import sys
import types
from typing import Any

import cloudpickle

from mapgym.leaderboard.running.sources import INSTALLED, top_package


class RecordingPickler(cloudpickle.Pickler):
    """Notes the code that it meets. What it writes is for hashing, and has no addresses or line numbers."""

    def __init__(self, value: object) -> None:
        self.written = io.BytesIO()
        self.definitions: list[Any] = []  # classes and functions
        self.modules: set[str] = set()  # those that are themselves values, such as a function's globals
        super().__init__(self.written)
        self.dump(value)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | types.FunctionType):
            self.definitions.append(value)
        if isinstance(value, types.ModuleType):
            self.modules.add(value.__name__)
        if isinstance(value, types.CodeType):
            return tuple, ((value.co_code, value.co_consts, value.co_names),)
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            return bytes, (value.detach().cpu().numpy().tobytes(),)
        return super().reducer_override(value)

    @property
    def defining_modules(self) -> list[str]:
        return sorted({definition.__module__ or "__main__" for definition in self.definitions} - {"__main__"})


def is_importable(module_name: str) -> bool:
    """Whether another process with the same `sys.path` is sure to find it."""
    return importlib.machinery.PathFinder.find_spec(top_package(module_name)) is not None


def _users_modules(value: object) -> list[types.ModuleType]:
    """The modules that `value` leans on, and that are neither installed nor mapgym."""
    modules = []
    for name in RecordingPickler(value).defining_modules:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and not file.startswith(INSTALLED) and top_package(name) != "mapgym":
            modules.append(sys.modules[name])
    return modules


def pack(value: object, remote: bool) -> bytes:
    """The user's own code goes along wherever the other process could not import it."""
    modules = []
    for module in _users_modules(value):
        importable = not remote and is_importable(module.__name__)
        if not importable and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            modules.append(module)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
