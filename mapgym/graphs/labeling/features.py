"""The columns of a labeling's rows: the factors, and then those that describe the move itself."""

FACTOR_NAMES = ("local", "probability", "label_pairs", "label_sequence", "labelled")
FACTORS = len(FACTOR_NAMES)
LOCAL, PROBABILITY, LABEL_PAIRS, LABEL_SEQUENCE, LABELLED = range(FACTORS)

MOVE_NAMES = (
    "keep",
    "relabel",
    "swap",
    "merge",
    "other",
    "recency",
    "affinity_left",
    "affinity_joined",
    "preference",
    "log_ratio",
)
COLUMNS = FACTORS + len(MOVE_NAMES)
KEEP, RELABEL, SWAP, MERGE, OTHER = range(FACTORS, FACTORS + MOVE_NAMES.index("recency"))
RECENCY, AFFINITY_LEFT, AFFINITY_JOINED, PREFERENCE, LOG_RATIO = range(OTHER + 1, COLUMNS)
