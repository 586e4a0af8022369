"""What an agent sees. An *observer* is the part of an environment that declares and allocates it."""

from mapgym.envs.observations.graph import GraphObserver
from mapgym.envs.observations.rows import Observation, RowObserver

__all__ = ["GraphObserver", "Observation", "RowObserver"]
