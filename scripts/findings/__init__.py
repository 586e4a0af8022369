"""The runs behind the scores in docs/leaderboard/results.md, and the tables that are drawn from them."""
