"""Max-cut: put each vertex of a weighted graph on one of two sides, so that the weight between them is highest."""

from mapgym.graphs.cut.instance import MaxCut

__all__ = ["MaxCut"]
