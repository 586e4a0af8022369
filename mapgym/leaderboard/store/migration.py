"""Results of format version 1, which mapgym 0.1.0 wrote. They are upgraded as they are read, and stay so on disk.

Version 1 knew F1 alone, and recorded no fingerprint. All of its runs were made under the dynamics of that release.
"""

from typing import Any

RELEASE = "0.1.0"
OBJECTIVE = "gold-f1"

# The fingerprints of the ids' specs at that release. They are history, so they must never be edited.
FINGERPRINTS = {
    "OntologyAlign-v0": "d6759014664e",
    "OntologyAlign-Conference-v0": "ae5582981e7d",
    "OntologyAlign-Anatomy-v0": "9a05e66d4f14",
    "OntologyAlign-WebDirectory-v0": "b1fa59a59682",
    "Coreference-v0": "93e119ea3413",
    "Coreference-Cora-v0": "a61e183973b6",
    "ClusterTrap-v0": "c49c2396515d",
    "SRL-v0": "2475cccb7d19",
    "SRLSpan-v0": "86ec09480fde",
    "EntityRelation-v0": "f5ea41230857",
    "SRL-PropBank-v0": "7460564a3f66",
    "SRLSpan-PropBank-v0": "81fe18370ede",
    "EntityRelation-CoNLL04-v0": "2b35397a591e",
}


def is_version_1(state: dict[str, Any]) -> bool:
    return "env_fingerprint" not in state["setting"]


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """The content of a result file of version 1, as version 2 would hold it."""
    setting = state["setting"]
    upgrade: dict[str, Any] = {
        "setting": setting | {"env_fingerprint": FINGERPRINTS[setting["env"]], "objective": OBJECTIVE},
        "trace": state["trace"] or None,
        "measured": _upgraded_measurements(state["measured"]) if state["measured"] else None,
    }
    return state | upgrade


def _upgraded_measurements(measured: dict[str, Any]) -> dict[str, Any]:
    return {
        "metric": measured["metric"],
        "score": measured["f1"],
        "figures": {"f1": measured["f1"], "precision": measured["precision"], "recall": measured["recall"]},
        "breakdown": measured["scores"],
        "invalid": measured["invalid"],
        "stepped": measured["stepped"],
        "names": measured["names"],
        "groups": measured["groups"],
        "tallies": measured["counts"],
        "checksums": measured["checksums"],
        "curve_proposals": measured["curve_proposals"],
        "curve_scores": measured["curve_f1"],
        "gap": _upgraded_gap(measured["gap"]) if measured["gap"] else None,
    }


def _upgraded_gap(gap: dict[str, float]) -> dict[str, float]:
    return {
        "mean": gap["gap"],
        "optimal": gap["optimal"],
        "proven": gap["proven"],
        "timed_out": gap["timed_out"],
        "optimum_score": gap["optimum_f1"],
    }
