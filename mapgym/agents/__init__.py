"""Reinforcement learners."""
