"""The one front end to PuLP and HiGHS. PuLP 3 and 4 report outcomes differently, so they are read from HiGHS.

`precision` says when the floor that it returns amounts to a proof.
"""

import atexit
import itertools
import math
import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

import highspy
import numpy as np
import pulp
from numpy.typing import ArrayLike
from scipy import sparse

from mapgym.errors import MapgymError, UsageError
from mapgym.graphs.budget import UNLIMITED, Budget

Status = highspy.HighsModelStatus
INFEASIBLE = (Status.kInfeasible, Status.kUnboundedOrInfeasible)  # no binary program is unbounded
STOPPED = (Status.kTimeLimit, Status.kSolutionLimit)  # the second is the limit on nodes
COEFFICIENT_LIMIT = 1e15  # HiGHS refuses a row that reaches it, and PuLP does not notice
COST_BITS = 20  # the largest cost is scaled to this many bits, since the tolerances of HiGHS are absolute
GRACE = 0.25  # seconds past its time limit, after which HiGHS is no longer waited for
BACKGROUND = "mapgym-highs-background"  # the name of a thread
# Given a good solution, HiGHS proves more in the same time if it does not search for others in these ways.
PROVING_OPTIONS = {"mip_heuristic_run_rins": False, "mip_heuristic_run_rens": False, "mip_pscost_minreliable": 0}


class Program(NamedTuple):
    """Minimise `costs @ x`, for x from 0 to 1, where `rows @ x` is at least `limits`, or equal to them."""

    costs: np.ndarray  # of any scale
    rows: sparse.csr_array
    limits: np.ndarray
    equal: bool | np.ndarray  # for all rows, or for each
    binaries: int  # so many of the first variables take only 0 and 1


class RowList:
    """The rows of a program, written one at a time. A row's `terms` are its coefficients, by variable."""

    def __init__(self) -> None:
        self._variables: list[int] = []
        self._coefficients: list[float] = []
        self._firsts = [0]
        self._limits: list[float] = []
        self._equal: list[bool] = []

    def at_most(self, terms: Mapping[int, float], limit: float) -> None:
        self._add({variable: -coefficient for variable, coefficient in terms.items()}, -limit, equal=False)

    def equal(self, terms: Mapping[int, float], value: float) -> None:
        self._add(terms, value, equal=True)

    def _add(self, terms: Mapping[int, float], limit: float, equal: bool) -> None:
        self._variables += terms
        self._coefficients += terms.values()
        self._firsts.append(len(self._variables))
        self._limits.append(limit)
        self._equal.append(equal)

    def binary_program(self, costs: ArrayLike) -> Program:
        costs = np.asarray(costs, np.float64)
        shape = (len(self._limits), len(costs))
        rows = sparse.csr_array((np.array(self._coefficients, np.float64), self._variables, self._firsts), shape)
        return Program(costs, rows, np.array(self._limits, np.float64), np.array(self._equal, bool), len(costs))


class Minimum(NamedTuple):
    values: np.ndarray | None  # of the best solution found
    floor: float  # no solution costs less; infinite if there is none
    finished: bool  # the solution is optimal, or there is none


NO_SOLUTION = Minimum(None, math.inf, True)


def minimise(program: Program, budget: Budget, start: np.ndarray | None = None) -> Minimum:
    """A program costs the budget its nodes, and at least one. `start` is a solution.

    The budget's time includes building the program, and Ctrl-C ends the wait at once.
    """
    _check_coefficients(program)
    if _has_broken_empty_row(program):
        return NO_SOLUTION
    simple_floor = float(program.costs[program.costs < 0].sum())
    nothing_learned = Minimum(None, simple_floor, False)
    shift = COST_BITS - math.frexp(np.abs(program.costs).max(initial=0))[1]
    built = _in_pulp(program._replace(costs=np.ldexp(program.costs, shift)), budget)
    if built is None:
        return nothing_learned
    problem, variables = built
    if not _run(problem, _StoppableHighs(budget, start if program.binaries else None), budget):
        return nothing_learned

    status, info = _charged(problem, budget)
    if status in INFEASIBLE:
        return NO_SOLUTION
    finished = status == Status.kOptimal
    values = None
    if info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
        values = np.array([variable.value() or 0.0 for variable in variables])
    floor = info.objective_function_value if finished else -math.inf
    if program.binaries:
        floor = info.mip_dual_bound
    return Minimum(values, max(math.ldexp(floor, -shift), simple_floor), finished)


def _check_coefficients(program: Program) -> None:
    largest = np.abs(program.rows.data).max(initial=0)
    if largest >= COEFFICIENT_LIMIT:
        raise UsageError(
            f"A constraint has a coefficient of {largest:g}, and HiGHS takes only those below {COEFFICIENT_LIMIT:g}."
        )


def _has_broken_empty_row(program: Program) -> bool:
    """PuLP cannot write a row that has no terms."""
    is_empty = np.diff(program.rows.indptr) == 0
    return bool((is_empty & np.where(program.equal, program.limits != 0, program.limits > 0)).any())


def _run(problem: pulp.LpProblem, highs: "_StoppableHighs", budget: Budget) -> bool:
    """False if HiGHS has overrun its time, and is no longer waited for."""
    try:
        run = _in_background(problem, highs)
        while not wait([run], GRACE / 5).done:  # in short waits, since Windows cannot interrupt one
            if budget.seconds_left < -GRACE:
                budget.timed_out = True
                return False
        run.result()
    finally:
        highs.abandoned.set()
    return True


def _charged(problem: pulp.LpProblem, budget: Budget) -> tuple[Status, highspy.HighsInfo]:
    """How a solve has ended. Its nodes are taken from the budget."""
    status = problem.solverModel.getModelStatus()
    if status not in (Status.kOptimal, *INFEASIBLE, *STOPPED):
        raise MapgymError(f"The solver HiGHS failed, with the status {status.name}.")
    info = problem.solverModel.getInfo()
    budget.spent += max(info.mip_node_count, 1)
    budget.timed_out |= status == Status.kTimeLimit
    return status, info


def _solve_with(problem: pulp.LpProblem, highs: pulp.HiGHS) -> None:
    try:
        problem.solve(highs)
    except KeyError as error:  # PuLP has no name for some statuses, but has read the solution by then
        if not isinstance(error.args[0], Status):
            raise
    finally:
        highspy.Highs.resetGlobalScheduler(True)  # despite its name, only this thread's


def _in_background(problem: pulp.LpProblem, highs: pulp.HiGHS) -> Future[None]:
    """On a daemon thread, so that a command may choose to end without waiting for it.

    HiGHS ties a pool of workers to the thread that calls it, and then refuses any other value of `threads` there. On a
    thread of their own, our solves and the user's cannot get in each other's way.
    """
    future: Future[None] = Future()

    def run() -> None:
        try:
            _solve_with(problem, highs)
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name=BACKGROUND, daemon=True).start()
    return future


def background_solves() -> list[threading.Thread]:
    """One that has been abandoned runs on until HiGHS next looks up, which may be seconds later."""
    return [thread for thread in threading.enumerate() if thread.name == BACKGROUND]


@atexit.register
def _wait_for_highs() -> None:
    """It would crash if the interpreter shut down around it."""
    for thread in background_solves():
        thread.join()


def _in_pulp(program: Program, budget: Budget) -> tuple[pulp.LpProblem, list[pulp.LpVariable]] | None:
    """None if the time runs out first."""
    problem = pulp.LpProblem("mapgym", pulp.LpMinimize)
    variables = []
    for index in range(len(program.costs)):
        if not budget.has_time():
            return None
        kind = "Integer" if index < program.binaries else "Continuous"
        variables.append(problem.add_variable(f"x{index:09}", 0, 1, kind))  # PuLP orders the columns by name
    problem += pulp.LpAffineExpression(list(zip(variables, program.costs.tolist(), strict=True)))
    rows = program.rows
    terms = list(zip([variables[column] for column in rows.indices.tolist()], rows.data.tolist(), strict=True))
    is_equal = np.broadcast_to(program.equal, len(program.limits)).tolist()
    for row, (first, end) in enumerate(itertools.pairwise(rows.indptr.tolist())):
        if not budget.has_time():
            return None
        if first < end:
            total, limit = pulp.LpAffineExpression(terms[first:end]), float(program.limits[row])
            problem += total == limit if is_equal[row] else total >= limit
    return problem, variables


class _StoppableHighs(pulp.HiGHS):
    """It gets the time that is left once the program has been handed over, and stops when nobody waits for it."""

    def __init__(self, budget: Budget, start: np.ndarray | None) -> None:
        nodes = min(max(budget.nodes - budget.spent, 1), UNLIMITED)
        options: dict[str, Any] = {} if start is None else PROVING_OPTIONS
        super().__init__(msg=False, gapRel=0, gapAbs=0, threads=1, mip_max_nodes=nodes, **options)
        self.abandoned = threading.Event()
        self._budget = budget
        self._start = start

    def callSolver(self, lp: pulp.LpProblem) -> None:
        highs = lp.solverModel
        abandoned = self.abandoned

        def stop_if_abandoned(event: Any) -> None:
            if abandoned.is_set():
                event.interrupt()

        highs.cbMipInterrupt.subscribe(stop_if_abandoned)
        highs.cbSimplexInterrupt.subscribe(stop_if_abandoned)
        highs.setOptionValue("time_limit", max(self._budget.seconds_left, 1e-3))
        if self._start is not None:
            highs.setSolution(len(self._start), np.arange(len(self._start), dtype=np.int32), self._start.astype(float))
        if not abandoned.is_set():
            highs.run()
