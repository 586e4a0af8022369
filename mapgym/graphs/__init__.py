"""Factor graphs: states, moves, features, metrics and exact inference. Nothing here knows Gymnasium or a domain."""
