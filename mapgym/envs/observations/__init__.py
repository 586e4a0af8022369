"""What an agent sees. An *observer* is the part of an environment that declares and allocates it."""

from mapgym.envs.observations.rows import Observation, RowObserver

__all__ = ["Observation", "RowObserver"]
