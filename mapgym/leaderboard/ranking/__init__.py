"""From runs to tables of scores, with intervals and ranks."""
