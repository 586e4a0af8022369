"""Aligning two ontologies from a user's files."""

from mapgym.apps.align.pipeline import Aligned, align

__all__ = ["Aligned", "align"]
