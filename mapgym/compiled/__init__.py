"""What the kernels are written with. No other package imports Numba or LLVM.

| module             | job                                                                |
| ------------------ | ------------------------------------------------------------------ |
| `jit`              | the decorators                                                     |
| `records`          | named arrays and numbers that Python and the kernels share         |
| `generic`          | a function with one compiled definition for each class of record   |
| `memory_snapshots` | a record's content as bytes                                        |
| `lanes`            | sixteen numbers as one machine vector                              |
| `exact_sums`       | sums of floats that are rounded only once                          |
| `rings`            | linked lists                                                       |
| `rng`              | random numbers                                                     |
| `atomic`           | counters that threads share                                        |
| `waiting`          | giving way to another thread                                       |
| `addresses`        | an array for a kernel that is already running                      |
| `cache`            | machine code on disk                                               |
| `clock`            | seconds, without those spent on compiling                          |
| `processor`        | which kind of processor this is                                    |
| `support`          | which versions of Numba work, and the list of its internals in use |

`record_types` and `lane_types` teach Numba the two new kinds of value. With `NUMBA_DISABLE_JIT=1` everything here has
a plain Python meaning, so that a debugger can step through a kernel.
"""

from mapgym.compiled import support

with support.checked_numba() as is_tested:
    from mapgym.compiled import generic, jit, lanes, records  # noqa: F401

    if not is_tested:
        from mapgym.compiled import probe

        probe.run()
