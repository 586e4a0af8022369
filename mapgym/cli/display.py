"""Tables on standard output, and progress on standard error."""

import contextlib
import itertools
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from mapgym.graphs.interface import printable
from mapgym.progress import counted, say

if TYPE_CHECKING:
    from mapgym.envs.objectives import Objective
    from mapgym.envs.pictures import Scene
    from mapgym.leaderboard.running.evaluation import Result

PIPE_WIDTH = 240
SPARKLINE_WIDTH = 60
BARS = " \u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588"

NO_INTERVAL = "too few instances for an interval"


def console(*, stderr: bool = False) -> Console:
    """Names come from users, so nothing in them is markup. A pipe gets long lines, unless `COLUMNS` is set."""
    has_width = (sys.stderr if stderr else sys.stdout).isatty() or os.environ.get("COLUMNS", "").isdigit()
    width = None if has_width else PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


@contextlib.contextmanager
def progress(first: str) -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and otherwise a line for each update."""
    screen = console(stderr=True)
    if not screen.is_terminal:
        say(first)
        with contextlib.redirect_stdout(sys.stderr):  # what a user's agent prints must not spoil the JSON
            yield lambda what, done, total: say(f"[{done}/{total}] {printable(what, 200)}")
        return
    columns = (TimeElapsedColumn(), BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=screen, transient=True) as bar:
        task = bar.add_task(first, total=None)
        yield lambda what, done, total: bar.update(task, description=printable(what), completed=done, total=total)


def print_catalogue(title: str, entries: Mapping[str, str]) -> None:
    print(title)
    for name, text in entries.items():
        print(f"  {name:<31}{text}")
    print()


def summary(agent: str, result: "Result", objective: "Objective", interval: tuple[float, float] | None) -> str:
    if result.score is None or objective.IS_GIVEN:
        return _search_summary(agent, result, interval)
    covered = NO_INTERVAL if interval is None else "95% interval over instances: {:.4f} to {:.4f}".format(*interval)
    figures = [f"{name} {value:.4f}" for name, value in result.figures.items() if name != objective.LABEL.lower()]
    lines = [
        f"{agent} on {result.env}, {result.split} split, {len(result.names)} instances",
        f"{objective.describe(result.score)} ({covered})",
        ", ".join([*figures, f"{result.invalid} answers break a constraint"]),
    ]
    lines += [f"{name} {value:.4g}" for name, value in result.extra.items()]
    return "\n".join(lines)


def _search_summary(agent: str, result: "Result", interval: tuple[float, float] | None) -> str:
    from mapgym.envs.objectives import percent

    lines = [f"{agent} on {result.env}, {result.split} split, {len(result.names)} instances, {result.seconds:.3g} s"]
    if result.score is None:
        lines.append("These instances have no reference values, so there is no gap. The objectives are:")
        objectives = zip(result.names, result.objectives, strict=True)
        lines += [f"  {printable(name)}: {objective:.10g}" for name, objective in objectives]
    else:
        covered = NO_INTERVAL
        if interval is not None:
            covered = f"95% interval over instances: {percent(1 - interval[1])} to {percent(1 - interval[0])}"
        lines.append(f"gap {percent(1 - result.score)} ({covered}), score {result.score:.4f}")
    if result.invalid:
        lines.append(f"{counted(result.invalid, 'invalid answer')}, with a forbidden combination")
    for name, value in result.extra.items():
        is_gap = name.endswith("_gap")
        lines.append(f"{name.removesuffix('_gap')} gap {percent(value)}" if is_gap else f"{name} {value:.6g}")
    return "\n".join(lines)


def print_scores(heading: str, scores: Mapping[str, float]) -> None:
    if scores:
        print(heading)
    for name, value in scores.items():
        print(f"  {name.replace('_', ' ').replace('f1', 'F1'):<24}{value:.4f}")


def print_review(path: object) -> None:
    if path is not None:
        print(
            f"To review: write yes, no or runner-up in the first column of {path}, and run again with --reviewed {path}"
        )


def headline(scene: "Scene") -> str:
    if scene.trajectory is not None:
        return f"Step {scene.trajectory.steps}: {scene.trajectory.summary()}"
    scores = scene.scores
    downhill = sum(after < before - 1e-12 for before, after in itertools.pairwise(scores))
    return f"Step {len(scores) - 1}: {scene.metric} {scene.label} {scores[-1]:.4f}, downhill moves: {downhill}"


def _sparkline(scores: Sequence[float]) -> str:
    """Scores from 0 to 1 as bars."""
    shown = [scores[place * len(scores) // SPARKLINE_WIDTH] for place in range(SPARKLINE_WIDTH)]
    return "".join(BARS[round(score * (len(BARS) - 1))] for score in shown)


def play(episode: Sequence["Scene"], fps: float) -> None:
    """On a terminal the state is redrawn in place. A pipe gets a line for each move. Both end with the answer."""
    screen = console()
    instance = episode[0].instance
    print(printable(instance.name))
    if screen.is_terminal:
        with Live(console=screen, auto_refresh=False, transient=True) as live:
            for scene in episode:
                chart = _sparkline(scene.scores) if scene.trajectory is None else scene.trajectory.chart()
                lines = [headline(scene), *chart.splitlines(), *instance.describe(scene.assignment).splitlines()]
                text = Text("\n".join(lines[: screen.height - 2]), no_wrap=True, overflow="ellipsis")
                live.update(text, refresh=True)
                time.sleep(1 / fps)
    else:
        print("\n".join(map(headline, episode[:-1])))
    last = episode[-1]
    if last.trajectory is None:
        print(instance.describe(last.assignment), headline(last), sep="\n")
    else:
        print(last.trajectory.chart(), instance.describe(last.trajectory.answer), headline(last), sep="\n")
