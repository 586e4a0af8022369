"""Evaluating agents, and ranking them."""
