"""Binary programs in PuLP, solved by HiGHS. PuLP 3 and 4 report outcomes differently, so they are read from HiGHS."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import highspy
import pulp

from mapgym.graphs.budget import UNLIMITED, Budget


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
    program = pulp.LpProblem("mapgym", pulp.LpMinimize)
    variables = [program.add_variable(f"x{index}", cat="Binary") for index in range(len(weights))]
    program += pulp.lpSum(-weight * variable for weight, variable in zip(weights, variables, strict=True))
    for terms, limit in (row for row in rows if row.terms):
        program += pulp.lpSum(coefficient * variables[index] for index, coefficient in terms.items()) <= limit
    seconds, nodes = max(budget.seconds_left, 1e-3), min(max(budget.nodes - budget.spent, 1), UNLIMITED)
    try:
        program.solve(pulp.HiGHS(msg=False, timeLimit=seconds, gapRel=0, gapAbs=0, threads=1, mip_max_nodes=nodes))
    except KeyError as error:  # PuLP has no name for the status of a node limit, but has read the solution by then
        if error.args != (highspy.HighsModelStatus.kSolutionLimit,):
            raise

    info = program.solverModel.getInfo()
    found = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    chosen = frozenset(index for index, variable in enumerate(variables) if found and (variable.value() or 0) > 0.5)
    status = program.solverModel.getModelStatus()
    budget.spent += max(info.mip_node_count, 1)
    budget.timed_out |= status == highspy.HighsModelStatus.kTimeLimit
    if status == highspy.HighsModelStatus.kInfeasible:
        return ProgramResult(frozenset(), -math.inf, True)
    optimal = status == highspy.HighsModelStatus.kOptimal
    bounded = optimal or status in (highspy.HighsModelStatus.kTimeLimit, highspy.HighsModelStatus.kSolutionLimit)
    return ProgramResult(chosen, -info.mip_dual_bound if bounded else math.inf, optimal)
