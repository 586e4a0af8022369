"""How often, and for how long, an agent is tested on each instance."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeVar

from mapgym.errors import UsageError, check_integer, check_number

MOST_REPEATS = 10_000  # for one instance
SECONDS_RANGE = (0.001, 86_400)
Tried = TypeVar("Tried")


class Repeats(NamedTuple):
    """A run goes through the split `episodes * best_of` times, and lists its attempts in that order."""

    episodes: int = 1  # answers for each instance, whose scores are averaged
    best_of: int = 1  # attempts, of which the best gives one such answer
    seconds: float | None = None  # of the processor, for one answer. Only the best attempt in that time is listed

    @classmethod
    def checked(cls, episodes: int, best_of: int, seconds: float | None, objective_is_given: bool) -> Self:
        if seconds is not None:
            seconds = float(check_number("test_seconds", seconds, *SECONDS_RANGE))
        repeats = cls(check_integer("episodes", episodes, 1), check_integer("best_of", best_of, 1), seconds)
        check_integer("episodes times best_of", repeats.passes, 1, MOST_REPEATS)
        if best_of > 1 and seconds is not None:
            raise UsageError("Give best_of or test_seconds, not both: the latter takes the best of all that fit.")
        if (best_of > 1 or seconds is not None) and not objective_is_given:
            raise UsageError(
                f"{'best_of' if seconds is None else 'test_seconds'} is for the search track. On the learning track "
                "only the gold could tell which episode is best. For a mean over several, use episodes."
            )
        return repeats

    @property
    def passes(self) -> int:
        return self.episodes * self.best_of

    @property
    def words(self) -> list[str]:
        """For a title."""
        if self.seconds is not None:
            words = [f"{self.seconds:g} s an answer"]
            return [*words, f"mean of {self.episodes} answers"] if self.episodes > 1 else words
        words = [f"best of {self.best_of}"] if self.best_of > 1 else []
        return [*words, f"mean of {self.episodes} episodes"] if self.episodes > 1 else words

    def rivals(self, attempts: Sequence[Tried]) -> list[Sequence[Tried]]:
        """For each episode, and within it for each instance: the attempts of which the best counts."""
        instances = len(attempts) // self.passes
        block = instances * self.best_of
        firsts = range(0, len(attempts), block)
        return [attempts[first + index : first + block : instances] for first in firsts for index in range(instances)]
