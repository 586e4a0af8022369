"""`mapgym.solve`."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from mapgym.apps.solve.incumbent import Incumbent, SolveProgress
from mapgym.apps.solve.portfolio import load_kernels, run_portfolio
from mapgym.apps.solve.results import Interrupted, NoValidAnswer, SolveResult
from mapgym.errors import UsageError, check_integer, check_number
from mapgym.formats.text import File
from mapgym.graphs.capabilities import Conditionable
from mapgym.graphs.factored.evidence import Positions
from mapgym.graphs.signed.completed import with_absent
from mapgym.graphs.walks.instance import WalkInstance


def solve(
    model: WalkInstance | File,
    seconds: float = 10,
    *,
    seed: int = 0,
    agent: object = None,
    evidence: File | Mapping[Any, Any] | None = None,
    format: str | None = None,
    progress: SolveProgress | None = None,
    **reading: Any,
) -> SolveResult:
    """The best answer that is found in the time given. It returns sooner if it proves the answer optimal.

    Args:
        model: a `SignedGraph`, a `MaxCut`, a `FactorGraph`, or a file that `read_model` reads.
        seconds: for solving. Reading the file, compiling the kernels and training an agent come on top.
        seed: for the random choices. How far the search gets still depends on the machine.
        agent: an `Agent`, a name or an agent file, whose episodes replace the default method.
        evidence: for a factor graph, a dict from variables to labels, beside its own; with a file, also a file.
        format: the file's, if its name and content do not tell.
        progress: called now and then with the seconds so far and the best objective.
        reading: the other options of `read_model`, such as `problem`. A `SignedGraph` takes `absent` too.

    Raises:
        NoValidAnswer: if every answer that was found has probability zero.
        Interrupted: a `KeyboardInterrupt` that holds the best answer so far.
    """
    seconds = check_number("seconds", seconds, 0, exclusive=True)
    rng = np.random.default_rng(check_integer("seed", seed, 0))
    if progress is not None and not callable(progress):
        raise UsageError(f"progress must be a function of the seconds and the objective, not {progress!r:.80}.")
    model = _model_of(model, evidence, {"format": format, **reading})
    incumbent = Incumbent(model, seconds, progress)
    try:
        if agent is None:
            load_kernels(type(model))
            incumbent.start_clock()
            run_portfolio(incumbent, rng)
        else:
            from mapgym.apps.solve.episodes import ready_agent, run_episodes  # the agents are slow to import

            player = ready_agent(agent, model, seed)
            incumbent.start_clock()
            run_episodes(player, incumbent, rng)
    except KeyboardInterrupt:
        raise Interrupted(incumbent.result()) from None
    result = incumbent.result()
    if result is None:
        raise _no_valid_answer(incumbent, by_agent=agent is not None)
    return result


def _model_of(source: object, evidence: File | Mapping[Any, Any] | None, reading: dict[str, Any]) -> WalkInstance:
    if isinstance(source, str | os.PathLike):
        from mapgym.formats.models import read_model  # the readers are slow to import

        return read_model(source, evidence=evidence, **reading)
    if not isinstance(source, WalkInstance):
        raise UsageError(
            f"solve takes a SignedGraph, a MaxCut, a FactorGraph or a file's name, not a {type(source).__name__}. "
            "SignedGraph.from_networkx (to cluster), MaxCut.from_networkx (to cut) and FactorGraph.from_pgmpy convert "
            "those libraries' models."
        )
    if reading.get("absent") is not None:
        source = with_absent(source, reading.pop("absent"))
    if given := [option for option, value in reading.items() if value is not None]:
        raise UsageError(f"{given[0]} is for a file, and this model is already a {type(source).__name__}.")
    if evidence is None:
        return source
    if not isinstance(source, Conditionable):
        raise UsageError(f"Evidence fixes the variables of a factor graph, but this model is a {source.STRUCTURE}.")
    if not isinstance(evidence, Mapping):
        raise UsageError(f"With a FactorGraph, evidence must be a dict from variables to labels, not {evidence!r:.80}.")
    added = source.with_evidence(evidence).evidence
    for variable, label in source.evidence.items():
        if added.get(variable, label) != label:
            raise UsageError(
                f"The model's own evidence gives variable {source.item_name(variable)} another label. To replace it, "
                "solve model.with_evidence(...)."
            )
    return source.with_evidence(Positions({**source.evidence, **added}))


def _no_valid_answer(incumbent: Incumbent, by_agent: bool) -> NoValidAnswer:
    model = incumbent.model
    which = "that agrees with the evidence " if isinstance(model, Conditionable) and model.evidence else ""
    fault = "has probability zero" if model.must_exceed == -math.inf else "is forbidden, or misses the file's bound"
    if incumbent.proven:
        return NoValidAnswer(f"No valid answer exists: every assignment {which}{fault}.", proven=True)
    advice = "Allow more seconds, or leave out the agent." if by_agent else "Allow more seconds."
    return NoValidAnswer(
        f"No valid answer was found in {incumbent.elapsed:.1f} s: every assignment that was tried {fault}. "
        f"One may still exist. {advice}"
    )
