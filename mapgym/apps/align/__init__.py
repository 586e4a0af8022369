"""Aligning two ontologies, or the individuals of two graphs, from a user's files."""

from mapgym.apps.align.pipeline import align
from mapgym.apps.align.result import Aligned

__all__ = ["Aligned", "align"]
