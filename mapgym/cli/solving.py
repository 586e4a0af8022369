"""The command that solves a user's own model."""

import atexit
import contextlib
import json
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mapgym.cli import display
from mapgym.cli.arguments import AGENT_FORMS, Seed
from mapgym.errors import UsageError, check_integer, check_number
from mapgym.graphs.interface import printable
from mapgym.progress import say

if TYPE_CHECKING:
    from mapgym.apps.solve import SolveResult

app = typer.Typer()
FORMATS = "If FILE is unclear: uai, pgmpy-uai, lg, wcsp, cfn, bif, qubo, qpbo, pace, cp-lib or edges."
INTERRUPTED = 130  # the exit status after Ctrl-C, as in a shell


@app.command()
def solve(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A factor graph, a QUBO, or a table of edges.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help=".csv, .tsv, .xlsx, or .mpe for a UAI result.")
    ] = None,
    problem: Annotated[
        str | None, typer.Option(metavar="KIND", help="What a list of edges is for: cluster, max-cut or qubo.")
    ] = None,
    absent: Annotated[
        float | None, typer.Option(metavar="WEIGHT", help="To cluster: the weight of the pairs that are not listed.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="KIND", help="To cluster: whether the numbers are a similarity or a distance.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="To cluster: the number at which two items neither attract nor repel.")
    ] = None,
    evidence: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Fixes variables. By default, the .evid file beside a UAI model."),
    ] = None,
    no_evidence: Annotated[bool, typer.Option("--no-evidence", help="Ignore the .evid file beside the model.")] = False,
    seconds: Annotated[float, typer.Option(help="The time for solving. A proof ends it sooner.")] = 10,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help=f"Run an agent's episodes: {AGENT_FORMS}")] = None,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    format: Annotated[
        str | None,
        typer.Option(metavar="KIND", help=FORMATS),
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read of a workbook.")] = None,
    header: Annotated[bool | None, typer.Option(help="Whether a table's first row names its columns.")] = None,
) -> None:
    """Find the best labels of a factor graph, or clusters or cut of a graph. Ctrl-C keeps the best answer so far."""
    from mapgym.apps import solve as solving
    from mapgym.apps.files import check_outputs
    from mapgym.formats import models
    from mapgym.formats.models.evidence import evidence_beside

    check_number("seconds", seconds, 0, exclusive=True)
    check_integer("seed", seed, 0)
    if no_evidence and evidence is not None:
        raise UsageError("Give --evidence or --no-evidence, not both.")
    check_outputs([file, evidence, evidence_beside(file), agent], [output])
    model = models.read_model(
        file,
        evidence={} if no_evidence else evidence,
        format=format,
        sheet=sheet,
        problem=problem,
        absent=absent,
        weights=weights,
        threshold=threshold,
        header=header,
    )
    if output is not None:
        models.check_output(output, model)

    interrupted = False
    try:
        with display.progress(f"solving {printable(str(file))}: a {model.STRUCTURE} of {model.size:,} items") as update:
            result = solving.solve(model, seconds, seed=seed, agent=agent, progress=_every_second(update, seconds))
    except solving.Interrupted as interruption:
        atexit.register(_leave_highs_behind)
        if interruption.result is None:
            say("Interrupted before any valid answer was found.")
            raise typer.Exit(INTERRUPTED) from None
        result = interruption.result
        interrupted = True

    if output is not None:
        with _uninterrupted():
            models.write_answer(output, model, result.assignment)
    _print_result(result, output, as_json, interrupted)
    if interrupted:
        raise typer.Exit(INTERRUPTED)


def _leave_highs_behind() -> None:
    """By now all is written and flushed, so there is no reason to wait until HiGHS has stopped."""
    from mapgym.graphs.solver import background_solves

    if background_solves():
        os._exit(INTERRUPTED)


def _every_second(update: Callable[[str, int, int], None], seconds: float) -> Callable[[float, float], None]:
    shown = -1

    def show(elapsed: float, objective: float) -> None:
        nonlocal shown
        if int(elapsed) > shown:
            shown = int(elapsed)
            text = f"best objective {objective:.10g}" if objective > -math.inf else "no valid answer yet"
            update(text, shown, math.ceil(seconds))

    return show


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """A second Ctrl-C must not lose the answer that the first one asked for."""
    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _print_result(result: "SolveResult", output: Path | None, as_json: bool, interrupted: bool) -> None:
    """Where standard output holds the answer, the summary goes to standard error."""
    summary = _summary(result, interrupted) + (f" Wrote {output}" if output else "")
    if as_json:
        figures = {"objective": result.objective, "assignment": result.assignment.tolist(), "proven": result.proven}
        print(json.dumps(figures | {"bound": result.bound, "seconds": result.seconds, "interrupted": interrupted}))
    elif output is None:
        print("\n".join(f"{printable(str(item), sys.maxsize)}\t{value}" for item, value in result.named.items()))
    if output is None or as_json:
        say(summary)
    else:
        print(summary)


def _summary(result: "SolveResult", interrupted: bool) -> str:
    scale = f" ({result.model.objective_meaning})" if result.model.objective_meaning else ""
    verdict = "proven optimal" if result.proven else "not proven optimal"
    if not result.proven and result.bound is not None:
        verdict += f" (no answer exceeds {result.bound:.10g})"
    ending = "interrupted after" if interrupted else "in"
    return f"Objective {result.objective:.10g}{scale}, {verdict}, {ending} {result.seconds:.1f} s."
