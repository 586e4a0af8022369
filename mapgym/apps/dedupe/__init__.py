"""Finding the duplicates in a user's table, or linking two tables."""

from mapgym.apps.dedupe.pipeline import Deduplicated, dedupe

__all__ = ["Deduplicated", "dedupe"]
