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


class _Surveyor(cloudpickle.Pickler):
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


def _own_modules(value: Any) -> list[types.ModuleType]:
    """The user's modules that `value` leans on: those that are neither installed nor mapgym."""
    surveyor = _Surveyor()
    surveyor.dump(value)
    modules = (sys.modules.get(name) for name in sorted(filter(None, surveyor.modules - {"__main__"})))
    return [
        module
        for module in modules
        if module and not (getattr(module, "__file__", None) or _INSTALLED[0]).startswith(_INSTALLED)
        if module.__name__.partition(".")[0] != "mapgym"
    ]


def pack(value: Any, remote: bool) -> bytes:
    """The user's own code goes along wherever the other process could not import it."""
    find = importlib.machinery.PathFinder.find_spec
    modules = [each for each in _own_modules(value) if remote or not find(each.__name__.partition(".")[0])]
    modules = [each for each in modules if each.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def fingerprint(value: Any) -> str | None:
    """A hash of an object's state and of the code that defines it; None if it cannot be pickled."""
    surveyor = _Surveyor()
    try:
        surveyor.dump(value)
    except Exception:
        return None
    hashed = hashlib.sha256(_CLASS_ID.sub(b"", surveyor.written.getvalue()))
    for name in sorted(filter(None, surveyor.modules - {"__main__"})):
        path = Path(getattr(sys.modules.get(name), "__file__", None) or "")
        if path.suffix == ".py" and path.is_file() and name.partition(".")[0] not in sys.stdlib_module_names:
            hashed.update(path.read_bytes())
    return hashed.hexdigest()[:24]
