"""A graph with a weight on each edge: the data of clique partitioning and of max-cut."""
