"""Labelling a user's file: semantic roles, or entities and relations."""

from mapgym.apps.label.pipeline import Labelled, label

__all__ = ["Labelled", "label"]
