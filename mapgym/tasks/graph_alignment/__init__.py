"""Aligning two knowledge graphs from their structure and a few given links."""

from mapgym.graphs.alignment import AlignmentInstance
from mapgym.tasks.graph_alignment import dbp15k, generator
from mapgym.tasks.task import Task

_DEFAULTS = {"metric": "matching", "start": "given", "patience": None}

GENERATED = Task(
    generator.load, None, _DEFAULTS, {"known": 0.05, "size": 1000, "noise": 0.5}, structure=AlignmentInstance
)
DBP15K = Task(dbp15k.load, None, _DEFAULTS, {"known": 0.02}, structure=AlignmentInstance)

__all__ = ["DBP15K", "GENERATED"]
