"""Caches of what is built from data."""
