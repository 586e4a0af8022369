"""Models to solve (UAI, CP-Lib and tables of edges), and answers to them."""

from mapgym.formats.models.answers import check_output, write_answer
from mapgym.formats.models.reading import read_model

__all__ = ["check_output", "read_model", "write_answer"]
