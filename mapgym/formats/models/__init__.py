"""Models to solve, and answers to them.

| modules                                      | job                                               |
| -------------------------------------------- | ------------------------------------------------- |
| `reading`, `detection`, `question`           | `read_model`: the format, and the user's options  |
| `uai`, `evidence`, `bif`                     | probabilistic models                              |
| `wcsp`, `cfn`, `costs`                       | cost function networks                            |
| `qubo`, `pace`, `cp_lib`                     | the field's lists of weights                      |
| `edge_rows`, `edge_headers`                  | a table's rows, and where its edges begin         |
| `edge_names`, `edge_columns`, `edge_items`   | its columns, and its items                        |
| `edges`, `edge_problems`                     | its weights, and the model that they are meant as |
| `numbers`                                    | a text of numbers, read a piece at a time         |
| `answers`                                    | writing an answer                                 |
"""

from mapgym.formats.models.answers import check_output, write_answer
from mapgym.formats.models.reading import read_model

__all__ = ["check_output", "read_model", "write_answer"]
