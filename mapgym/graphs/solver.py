"""Binary programs in PuLP, solved by HiGHS. PuLP 3 and 4 report outcomes differently, so they are read from HiGHS."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import highspy
import pulp

from mapgym.errors import MapgymError, UsageError
from mapgym.graphs.budget import UNLIMITED, Budget

Status = highspy.HighsModelStatus
INFEASIBLE = (Status.kInfeasible, Status.kUnboundedOrInfeasible)  # no binary program is unbounded
STOPPED = (Status.kTimeLimit, Status.kSolutionLimit)  # the second is the limit on nodes
COEFFICIENT_LIMIT = 1e15  # HiGHS refuses a row that reaches it, and PuLP does not notice


class AtMost(NamedTuple):
    """The sum of coefficient times variable, over `terms`, is at most `limit`."""

    terms: Mapping[int, float]
    limit: float


class ProgramResult(NamedTuple):
    chosen: frozenset[int]  # the variables at 1 in the best solution found; empty if none was
    bound: float  # no solution has a higher objective
    finished: bool  # the solution is optimal, or there is none


def maximise(weights: Sequence[float], rows: Sequence[AtMost], budget: Budget) -> ProgramResult:
    """A program costs the budget its nodes, and at least one."""
    if any(not terms and limit < 0 for terms, limit in rows):
        return ProgramResult(frozenset(), -math.inf, True)
    largest = max((abs(coefficient) for row in rows for coefficient in row.terms.values()), default=0)
    if largest >= COEFFICIENT_LIMIT:
        raise UsageError(
            f"A constraint has a coefficient of {largest:g}, and HiGHS takes only those below {COEFFICIENT_LIMIT:g}."
        )
    program = pulp.LpProblem("mapgym", pulp.LpMinimize)
    variables = [program.add_variable(f"x{index}", cat="Binary") for index in range(len(weights))]
    program += pulp.lpSum(-weight * variable for weight, variable in zip(weights, variables, strict=True))
    for terms, limit in (row for row in rows if row.terms):
        program += pulp.lpSum(coefficient * variables[index] for index, coefficient in terms.items()) <= limit

    # HiGHS ties a pool of workers to the thread that calls it, and then refuses any other value of `threads` there.
    # On a thread of their own, our solves and the user's cannot get in each other's way.
    with ThreadPoolExecutor(1, "mapgym-highs") as thread:
        thread.submit(_run_highs, program, budget).result()

    status = program.solverModel.getModelStatus()
    if status not in (Status.kOptimal, *INFEASIBLE, *STOPPED):
        raise MapgymError(f"The solver HiGHS failed, with the status {status.name}.")
    info = program.solverModel.getInfo()
    budget.spent += max(info.mip_node_count, 1)
    budget.timed_out |= status == Status.kTimeLimit
    if status in INFEASIBLE:
        return ProgramResult(frozenset(), -math.inf, True)
    found = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    chosen = frozenset(index for index, variable in enumerate(variables) if found and (variable.value() or 0) > 0.5)
    return ProgramResult(chosen, -info.mip_dual_bound, status == Status.kOptimal)


def _run_highs(program: pulp.LpProblem, budget: Budget) -> None:
    seconds = max(budget.seconds_left, 1e-3)
    nodes = min(max(budget.nodes - budget.spent, 1), UNLIMITED)
    try:
        program.solve(pulp.HiGHS(msg=False, timeLimit=seconds, gapRel=0, gapAbs=0, threads=1, mip_max_nodes=nodes))
    except KeyError as error:  # PuLP has no name for some statuses, but has read the solution by then
        if not isinstance(error.args[0], Status):
            raise
    finally:
        highspy.Highs.resetGlobalScheduler(True)  # despite its name, only this thread's
