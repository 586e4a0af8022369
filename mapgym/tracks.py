"""The two kinds of id. Their scores mean different things, so they are never averaged together."""

LEARNING = "learning"  # the model must be learned, and an answer is scored against gold
SEARCH = "search"  # the objective is given, and an answer is scored against the best value known
TRACKS = (LEARNING, SEARCH)

# Built-in agents have defaults for each track, and for a structure that is unlike the rest of its track.
GRAPH_ALIGNMENT = "graph alignment"
MAX_CUT = "max-cut"
TUNINGS = (*TRACKS, GRAPH_ALIGNMENT, MAX_CUT)
BUILDS_ON = {GRAPH_ALIGNMENT: LEARNING, MAX_CUT: SEARCH}  # whose defaults hold where it has none of its own
