"""The columns of a row. docs/environments/graph-alignment.md says what each means."""

# Each of these has a value for either end of a link, and so two columns: the lower value, and the higher.
_BY_END = ("agreeing", "met", "missed", "lead", "free_lead", "mass", "open_mass", "open_lead", "open_rivals", "degree")
LINK_NAMES = (
    "links",
    "evidence",
    "soft_evidence",
    "all_evidence",
    "narrow_evidence",
    "best_narrow_evidence",
    "trusted_evidence",
    "pending_evidence",
    "shared",
    "several_shared",
    "strength",
    "best_trust",
    "trusted_misses",
    "mutual_best",
    "likeness",
    "profile_match",
    "degree_ratio",
    "open_neighbours",
    *(f"{name}_{end}" for name in _BY_END for end in ("low", "high")),
)
MOVE_NAMES = ("keep", "link", "relink", "unlink", "block", "recency", "log_ratio")
TIMED_NAMES = ("early_links", "early_evidence", "early_lead")
COLUMN_NAMES = LINK_NAMES + MOVE_NAMES + TIMED_NAMES
STATE_NAMES = ("linked", "shared_edges", "agreeing_edges")

LINK_COLUMNS = len(LINK_NAMES)
_FIRST_BY_END = LINK_COLUMNS - 2 * len(_BY_END)
(
    LINKS,
    EVIDENCE,
    SOFT_EVIDENCE,
    ALL_EVIDENCE,
    NARROW_EVIDENCE,
    BEST_NARROW_EVIDENCE,
    TRUSTED_EVIDENCE,
    PENDING_EVIDENCE,
    SHARED,
    SEVERAL_SHARED,
    STRENGTH,
    BEST_TRUST,
    TRUSTED_MISSES,
    MUTUAL_BEST,
    LIKENESS,
    PROFILE_MATCH,
    DEGREE_RATIO,
    OPEN_NEIGHBOURS,
) = range(_FIRST_BY_END)
AGREEING, MET, MISSED, LEAD, FREE_LEAD, MASS, OPEN_MASS, OPEN_LEAD, OPEN_RIVALS, DEGREE = range(
    _FIRST_BY_END, LINK_COLUMNS, 2
)
KEEP, LINK, RELINK, UNLINK, BLOCK, RECENCY, LOG_RATIO, EARLY_LINKS, EARLY_EVIDENCE, EARLY_LEAD = range(
    LINK_COLUMNS, len(COLUMN_NAMES)
)
