"""What a user says that a file's numbers mean, where the file does not say so itself."""

import math
from dataclasses import dataclass, fields

from mapgym.errors import UsageError, check_choice, check_flag, check_number
from mapgym.formats.text import File

CLUSTER, MAX_CUT, QUBO = PROBLEMS = ("cluster", "max-cut", "qubo")
WEIGHT_KINDS = ("similarity", "distance")


@dataclass(frozen=True)
class Question:
    """Each field is an option of `read_model`, and None if it is not given."""

    problem: str | None = None
    absent: float | None = None
    weights: str | None = None
    threshold: float | None = None
    header: bool | None = None

    def __post_init__(self) -> None:
        if self.problem is not None:
            check_choice("problem", self.problem, PROBLEMS)
        if self.weights is not None:
            check_choice("weights", self.weights, WEIGHT_KINDS)
        if self.header is not None:
            check_flag("header", self.header)
        for name in ("absent", "threshold"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), -math.inf)
        if self.problem in (MAX_CUT, QUBO) and self.implies_clustering:
            raise UsageError(f"--absent, --weights and --threshold are for clustering, not for {self.problem}.")

    @property
    def implies_clustering(self) -> bool:
        return (self.absent, self.weights, self.threshold) != (None, None, None)

    @property
    def has_distances(self) -> bool:
        return self.weights == "distance"

    def allow_only(self, path: File, kind: str, *options: str, problem: str | None = None) -> None:
        """For a kind of file that takes only these options, and perhaps the name of its own problem."""
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None and field.name not in options and (field.name, value) != ("problem", problem):
                raise UsageError(f"{path} is {kind}, to which --{field.name} {value} does not apply.")
