"""Alignments of two knowledge graphs: one-to-one links between their entities, found from the structure alone."""

from mapgym.graphs.alignment.gold import AlignmentGold
from mapgym.graphs.alignment.instance import AlignmentInstance
from mapgym.graphs.alignment.pair import GraphPair

__all__ = ["AlignmentGold", "AlignmentInstance", "GraphPair"]
