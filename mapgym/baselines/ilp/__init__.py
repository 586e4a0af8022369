"""The agent that solves its model exactly."""

from mapgym.baselines.ilp.agent import Ilp

__all__ = ["Ilp"]
