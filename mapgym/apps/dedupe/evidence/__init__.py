"""Comparing the rows of a table: which pairs are worth it, and the classifier's inputs for each."""
