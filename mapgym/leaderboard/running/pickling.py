"""Sending a user's objects to another process, and telling whether they are the same as in an earlier run."""

import hashlib
import importlib.machinery
import io
import re
import site
import sys
import sysconfig
import types
from pathlib import Path
from typing import Any

import cloudpickle

_INSTALLED = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
_CLASS_ID = re.compile(rb"\x8c [0-9a-f]{32}")  # cloudpickle draws one for each class that it sends whole


class _RecordingPickler(cloudpickle.Pickler):
    """Notes the modules of the classes and functions that it meets, and leaves tensors' addresses out."""

    def __init__(self) -> None:
        self.written = io.BytesIO()
        self.modules: set[str] = set()
        super().__init__(self.written)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | types.FunctionType):
            self.modules.add(value.__module__)
        if isinstance(value, types.CodeType):  # where it was written makes no difference
            return tuple, ((value.co_code, value.co_consts, value.co_names),)
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            return bytes, (value.detach().cpu().numpy().tobytes(),)
        return super().reducer_override(value)

    @property
    def importable_modules(self) -> list[str]:
        return sorted(name for name in self.modules if name and name != "__main__")


def _users_modules(value: object) -> list[types.ModuleType]:
    """The modules that `value` leans on, and that are neither installed nor mapgym."""
    pickler = _RecordingPickler()
    pickler.dump(value)
    modules = []
    for name in pickler.importable_modules:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and not file.startswith(_INSTALLED) and _package(name) != "mapgym":
            modules.append(sys.modules[name])
    return modules


def _package(module_name: str) -> str:
    return module_name.partition(".")[0]


def pack(value: object, remote: bool) -> bytes:
    """The user's own code goes along wherever the other process could not import it."""
    modules = []
    for module in _users_modules(value):
        importable = not remote and importlib.machinery.PathFinder.find_spec(_package(module.__name__)) is not None
        if not importable and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            modules.append(module)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def fingerprint(value: object) -> str | None:
    """A hash of an object's state and of the code that defines it; None if it cannot be pickled."""
    pickler = _RecordingPickler()
    try:
        pickler.dump(value)
    except Exception:
        return None
    hashed = hashlib.sha256(_CLASS_ID.sub(b"", pickler.written.getvalue()))
    for name in pickler.importable_modules:
        path = Path(getattr(sys.modules.get(name), "__file__", None) or "")
        if path.suffix == ".py" and path.is_file() and _package(name) not in sys.stdlib_module_names:
            hashed.update(path.read_bytes())
    return hashed.hexdigest()[:24]
