"""Machine code on disk. Each `new_kernel()` stands for a new process."""

import errno
import os

import pytest

from mapgym.compiled import cache, probe
from mapgym.compiled.jit import kernel
from mapgym.compiled.records import Record


def triple(value):
    return 3 * value


def first_of(holder):
    return holder.first


class Outsider(Record):
    first: float


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MAPGYM_CACHE", str(tmp_path))
    return tmp_path


@pytest.fixture
def new_kernel(monkeypatch):
    def new_kernel(function=triple):
        monkeypatch.setattr(function, "__module__", "mapgym.compiled.example")
        monkeypatch.setattr(function, "__qualname__", function.__name__)
        return kernel(function)

    return new_kernel


def is_loaded(function):
    assert function(2) == 6
    return bool(function.stats.cache_hits)


def test_a_kernel_is_compiled_once_for_each_signature(new_kernel):
    assert [is_loaded(new_kernel()) for _ in range(2)] == [False, True]
    assert new_kernel()(0.5) == 1.5


DAMAGE = {
    "zeros inside": lambda content: content[:1024] + bytes(4096) + content[5120:],
    "one bit": lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
    "truncated": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_built_again(new_kernel, folder, damage):
    is_loaded(new_kernel())
    (path,) = folder.rglob("*.kernel")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [is_loaded(new_kernel()) for _ in range(2)] == [False, True]


def test_a_full_disk_is_named_and_costs_only_time(new_kernel, folder, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.warns(UserWarning, match="No space left on device.*MAPGYM_CACHE"):
        assert not is_loaded(new_kernel())
    assert not [path for path in folder.rglob("*") if path.is_file()]


def test_a_change_to_any_source_that_it_can_call_compiles_it_again(new_kernel, monkeypatch):
    is_loaded(new_kernel())
    monkeypatch.setattr(cache, "source_digest", lambda *packages: "edited")
    assert not is_loaded(new_kernel())


def test_nothing_is_cached_whose_source_lies_outside_mapgym(new_kernel, folder):
    assert kernel(triple)(2) == 6
    assert new_kernel(first_of)(Outsider(first=1.0)) == 1
    assert not list(folder.rglob("*.kernel"))
    assert new_kernel(first_of)(probe.Holder(table=probe.Vector(values=[[0.0]]), first=1.0)) == 1
    assert list(folder.rglob("*.kernel"))
