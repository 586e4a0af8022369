"""The best answer to a user's own model, in the time given.

| module      | job                                                            |
| ----------- | -------------------------------------------------------------- |
| `entry`     | the function `solve`, and the checks of its arguments          |
| `results`   | what it returns and raises                                     |
| `incumbent` | the best answer and bound so far, and the clock                |
| `portfolio` | the default method: which search has each core                 |
| `leader`    | the best answer of the pruned model, which the searches share  |
| `restarts`  | the local search: annealing runs of growing length, recombined |
| `annealing` | one run, which keeps to a deadline                             |
| `branching` | the turns of toulbar2                                          |
| `episodes`  | an agent in place of the default method                        |
"""

from mapgym.apps.solve.entry import solve
from mapgym.apps.solve.results import Interrupted, NoValidAnswer, SolveResult

__all__ = ["Interrupted", "NoValidAnswer", "SolveResult", "solve"]
