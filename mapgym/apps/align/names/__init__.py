"""What the names of two concepts say about a link, to a reader: how they are spelled, and how they differ."""
