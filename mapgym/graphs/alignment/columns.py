"""The columns of a row."""

LINK_NAMES = (
    "links",
    "evidence",
    "soft_evidence",
    "all_evidence",
    "shared",
    "several_shared",
    "strength",
    "narrow_evidence",
    "best_narrow_evidence",
    "trusted_evidence",
    "agreeing_low",
    "agreeing_high",
    "met_low",
    "met_high",
    "missed_low",
    "missed_high",
    "lead_low",
    "lead_high",
    "free_lead_low",
    "free_lead_high",
    "mass_low",
    "mass_high",
    "mutual_best",
    "likeness",
    "profile_match",
    "degree_low",
    "degree_high",
    "degree_ratio",
    "open_neighbours",
)
MOVE_NAMES = ("keep", "link", "relink", "unlink", "block", "recency", "log_ratio")
TIMED_NAMES = ("early_links", "early_evidence", "early_lead")
COLUMN_NAMES = LINK_NAMES + MOVE_NAMES + TIMED_NAMES
STATE_NAMES = ("linked", "shared_edges", "agreeing_edges")

(
    LINKS,
    EVIDENCE,
    SOFT_EVIDENCE,
    ALL_EVIDENCE,
    SHARED,
    SEVERAL_SHARED,
    STRENGTH,
    NARROW_EVIDENCE,
    BEST_NARROW_EVIDENCE,
    TRUSTED_EVIDENCE,
    AGREEING,
    _,
    MET,
    _,
    MISSED,
    _,
    LEAD,
    _,
    FREE_LEAD,
    _,
    MASS,
    _,
    MUTUAL_BEST,
    LIKENESS,
    PROFILE_MATCH,
    DEGREE,
    _,
    DEGREE_RATIO,
    OPEN_NEIGHBOURS,
) = range(len(LINK_NAMES))
LINK_COLUMNS = len(LINK_NAMES)
KEEP, LINK, RELINK, UNLINK, BLOCK, RECENCY, LOG_RATIO, EARLY_LINKS, EARLY_EVIDENCE, EARLY_LEAD = range(
    LINK_COLUMNS, len(COLUMN_NAMES)
)
