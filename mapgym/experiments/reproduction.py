"""Running experiments by name."""

from collections.abc import Iterable
from pathlib import Path

from mapgym import registry
from mapgym.errors import FileFormatError, check_choice, check_flag, check_integer
from mapgym.experiments.findings import ExperimentRunner, Finding
from mapgym.experiments.writing import write
from mapgym.leaderboard.plans import SEEDS
from mapgym.leaderboard.running.jobs import ProgressCallback
from mapgym.leaderboard.store.folder import Folder


def reproduce(
    names: str | Iterable[str] | None = None,
    *,
    out: Folder = "reproduced",
    seeds: int = SEEDS,
    quick: bool = False,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> list[Finding]:
    """By default all of them. Each finding goes to `out` as Markdown, CSV and PNG, as soon as it is there."""
    chosen = [names] if isinstance(names, str) else names or registry.EXPERIMENTS
    targets = [registry.EXPERIMENTS[check_choice("experiment", name, registry.EXPERIMENTS)].target for name in chosen]
    runner = ExperimentRunner(
        Path(out), check_integer("seeds", seeds, 1), check_flag("quick", quick), workers, progress
    )
    try:
        runner.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileFormatError(f"Cannot make the folder {out}: {error.strerror}.") from None
    findings = []
    for target in targets:
        for finding in registry.resolve(target)(runner):
            finding.quick = quick
            write(finding, runner.out)
            findings.append(finding)
    return findings
