"""Bringing the result files of earlier formats to today's form as they are read. They stay as they are on disk.

Version 1 knew F1 alone. Version 2 added objectives and the fingerprint of the dynamics, 3 the search track, 4 flags,
ceilings and test options, and 5 the files that a job read, repeated and timed tests, and computed references.
No other module knows of these differences.
"""

from typing import Any

import numpy as np

RunState = dict[str, Any]  # the content of a result file

_FIRST_OBJECTIVE = "gold-f1"

# The dynamics under which all runs of version 1 were made. They must never be edited.
FIRST_FINGERPRINTS = {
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


def upgraded(state: RunState) -> RunState:
    """Each step leaves what is there already, so a file of any version goes through all of them."""
    for step in (_to_version_2, _to_version_3, _to_version_4, _to_version_5):
        state = step(state)
    return state


def additions_to_key(env: str, fingerprint: str, objective: str, test_options: dict[str, Any]) -> list[object]:
    """What a setting's key has beyond that of version 1. Files are named after keys, so a key never changes."""
    additions: list[object] = []
    if (fingerprint, objective) != (FIRST_FINGERPRINTS.get(env), _FIRST_OBJECTIVE):
        additions += [fingerprint, objective]
    if test_options:
        additions.append(sorted(test_options.items()))
    return additions


def _to_version_2(state: RunState) -> RunState:
    setting = state["setting"]
    if "env_fingerprint" in setting:
        return state
    return state | {
        "setting": setting | {"env_fingerprint": FIRST_FINGERPRINTS[setting["env"]], "objective": _FIRST_OBJECTIVE},
        "trace": state["trace"] or None,
        "measured": _measurements_of_version_2(state["measured"]) if state["measured"] else None,
    }


def _measurements_of_version_2(measured: dict[str, Any]) -> dict[str, Any]:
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
        "gap": _gap_of_version_2(measured["gap"]) if measured["gap"] else None,
    }


def _gap_of_version_2(gap: dict[str, float]) -> dict[str, float]:
    return {
        "mean": gap["gap"],
        "optimal": gap["optimal"],
        "proven": gap["proven"],
        "timed_out": gap["timed_out"],
        "optimum_score": gap["optimum_f1"],
    }


def _to_version_3(state: RunState) -> RunState:
    added = {"curve_seconds": np.empty(0), "bounds": None, "training_values": np.empty((0, 4))}
    return added | state | {"measured": state["measured"] and {"values": None} | state["measured"]}


def _to_version_4(state: RunState) -> RunState:
    added: RunState = {"flags": [], "ceiling": False, "published": False}
    state = added | state | {"setting": {"test_options": {}} | state["setting"]}
    if trace := state["trace"]:
        state["trace"] = trace | {"openings": [list(map(_with_reseeds, setups)) for setups in trace["openings"]]}
    return state


def _with_reseeds(setup: list[Any]) -> list[Any]:
    """They are the seventh field of an `EpisodeSetup`."""
    return [*setup, []] if len(setup) == 6 else setup


def _to_version_5(state: RunState) -> RunState:
    added: RunState = {"inputs": {}, "gap_may_be_partial": _had_a_weaker_solver(state)}
    added |= {"read_model": False, "computed_references": None}
    return added | state | {"setting": {"episodes": 1, "best_of": 1, "seconds_per_answer": None} | state["setting"]}


def _had_a_weaker_solver(state: RunState) -> bool:
    """Until version 5, the optimum of a labeling with interacting factors was proven on fewer instances."""
    return state["model"] is not None and state["model"]["weights"] is not None
