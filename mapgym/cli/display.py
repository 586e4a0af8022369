"""Tables on standard output, and progress on standard error."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from mapgym.progress import say

if TYPE_CHECKING:
    from mapgym.apps.label import Labelled
    from mapgym.leaderboard.comparison import Row


def _console(*, stderr: bool = False) -> Console:
    """Names come from users, so nothing in them is markup. A pipe gets lines of any length."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 200
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


@contextlib.contextmanager
def progress(first: str) -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and otherwise a line for each update."""
    console = _console(stderr=True)
    if not console.is_terminal:
        say(first)
        with contextlib.redirect_stdout(sys.stderr):  # what a user's agent prints must not spoil the JSON
            yield lambda what, done, total: say(f"[{done}/{total}] {what}")
        return
    columns = (TimeElapsedColumn(), BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(first, total=None)
        yield lambda what, done, total: bar.update(task, description=what, completed=done, total=total)


def print_catalogue(title: str, entries: Mapping[str, str]) -> None:
    print(title)
    for name, text in entries.items():
        print(f"  {name:<27}{text}")
    print()


def summary(figures: Mapping[str, Any]) -> str:
    lines = [
        "{agent} on {env}, {split} split, {instances} instances",
        "{metric} F1 {f1:.4f} (95% interval over instances: {ci_low:.4f} to {ci_high:.4f})",
        "precision {precision:.4f}, recall {recall:.4f}, {invalid} answers break a constraint",
    ]
    extra = [f"{name} {value:.4g}" for name, value in figures["extra"].items()]
    return "\n".join([*(line.format(**figures) for line in lines), *extra])


def print_labelled(result: "Labelled", predicates: bool) -> None:
    what = f"{result.instances} predicates in " * predicates
    print(f"Labelled {what}{result.sentences} sentences, and wrote {result.output}")
    if result.scores:
        print("Against the labels that the file had:")
    for name, value in result.scores.items():
        print(f"  {name.replace('_', ' ').replace('f1', 'F1'):<20}{value:.4f}")


def print_leaderboard(rows: Sequence["Row"]) -> None:
    console = _console()
    for env, group in itertools.groupby(rows, key=lambda row: row.env):
        ranked = list(group)
        first, seeds = ranked[0], len(ranked[0].f1_by_seed)
        sample = f"{first.instances} instances, {seeds} seed{'s' * (seeds > 1)}"
        console.print(f"{env}: {first.metric} F1, {first.split} split, {sample}", style="bold")
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        table.add_column("#", justify="right", no_wrap=True)
        table.add_column("agent", overflow="fold")
        for heading in ("F1", "95% interval", "precision", "recall", "train s", "test s"):
            table.add_column(heading, justify="right", no_wrap=True)
        for row in ranked:
            scores = [
                f"{row.f1:.3f}",
                f"{row.ci_low:.3f}-{row.ci_high:.3f}",
                f"{row.precision:.3f}",
                f"{row.recall:.3f}",
            ]
            table.add_row(str(row.rank), row.agent, *scores, f"{row.train_seconds:.1f}", f"{row.test_seconds:.1f}")
        console.print(table)
        for row in ranked:
            if scores := [
                f"{name.replace('_', ' ')[:-3]} {v:.3f}" for name, v in row.extra.items() if name.endswith("_f1")
            ]:
                console.print(f"{row.agent}: F1 {', '.join(scores)}")
        for row in ranked:
            if row.invalid:
                console.print(f"{row.agent}: {row.invalid:.3g} answers per run break a constraint.")
            if "proven" in row.extra:
                console.print(
                    f"{row.agent}: {row.extra['proven']:.0%} of answers are proven optimal for its objective."
                )
        console.print()
