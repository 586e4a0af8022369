"""Local search on a model whose objective is given. Signed graphs, cuts and factor graphs share all of it.

| module      | job                                                            |
| ----------- | -------------------------------------------------------------- |
| `instance`  | the base class of both structures, and their reference values  |
| `position`  | the current answer, and the functions that a structure defines |
| `best`      | the best answer visited                                        |
| `ranking`   | the items in order of their best move's gain                   |
| `memory`    | when and how often each item has moved                         |
| `proposer`  | which moves fill the rows                                      |
| `columns`   | how a row describes its move; `neighbour_columns` adds more    |
| `kernels`   | one step of an episode                                         |
| `search`    | an episode, as Python sees it                                  |
| `sweeps`    | annealing and descent, which need no rows                      |
| `cooling`   | the state of one annealing run of `solve`                      |
"""
