"""Deduplicating any table: cluster the rows that describe the same thing, whatever the columns are."""

from mapgym.tasks.tables.featurizer import RecordFeaturizer
from mapgym.tasks.tables.records import Records
from mapgym.tasks.tables.second_version import RecordFeaturizerV2

__all__ = ["RecordFeaturizer", "RecordFeaturizerV2", "Records"]
