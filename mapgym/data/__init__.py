"""Downloads of public data sets, and caches of what is built from data."""
