"""What a run records, and the folders that keep runs."""
