"""The two ways to debug a kernel: without the compiler, and with its bounds checked."""

import json
import os
import subprocess
import sys

import pytest

from . import episodes


def run(*arguments, **variables):
    return subprocess.run([sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.parametrize("variable", ["NUMBA_DISABLE_JIT", "NUMBA_BOUNDSCHECK"])
def test_every_kernel_runs_and_means_the_same(variable):
    process = run(episodes.__file__, **{variable: "1"})
    assert process.returncode == 0, process.stderr
    found, expected = json.loads(process.stdout), episodes.summarise()
    assert found.keys() == expected.keys()
    for name, numbers in expected.items():
        assert found[name] == pytest.approx(numbers, rel=1e-5, abs=1e-5), name


OUT_OF_BOUNDS = """
import numpy as np
from mapgym.compiled.jit import kernel
from mapgym.compiled.lanes import load, store
from mapgym.compiled.records import LaneTable, Record

class Holder(Record):
    table: LaneTable

holder = Holder(table=np.zeros((2, 16)))
read = kernel(lambda holder, row: holder.table[row, 0])
move = kernel(lambda holder, row: store(holder.table, 0, 0, load(holder.table, row, 0)))
for function in (read, move):
    for row in (-1, 1, 2):
        try:
            function(holder, row)
            print("ok")
        except IndexError:
            print("refused")
"""


def test_the_bounds_check_covers_records_and_lanes():
    assert run("-c", OUT_OF_BOUNDS, NUMBA_BOUNDSCHECK="1").stdout.split() == ["refused", "ok", "refused"] * 2
