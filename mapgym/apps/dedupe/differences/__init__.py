"""How two rows differ: by a slip of the pen, by their wording, or by a clear conflict."""
