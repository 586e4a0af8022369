"""A leaderboard as a terminal table, JSON, Markdown, CSV and one HTML page."""
