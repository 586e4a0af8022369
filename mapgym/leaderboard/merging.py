"""Copying the runs of several stores into one."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from mapgym.envs.spec import spec_of
from mapgym.errors import FileFormatError, MapgymError, NewerFormatError
from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.leaderboard.store.folder import FeaturizerState, Store
from mapgym.leaderboard.store.runs import Run, Setting, as_another_version, by_row, inputs_of
from mapgym.progress import say
from mapgym.training.featurizers import featurizer_state


def merge_stores(sources: Sequence[Store], target: Store) -> None:
    """Where two stores finished the same job, the first run stays, and a message says if their scores differ.

    A result that is damaged in one store, the target included, is taken from any other that has it whole.
    """
    held = list(target.read_all()[0].values())
    incoming: list[tuple[Store, Run]] = []
    errors: dict[Path, FileFormatError] = {}
    for source in sources:
        runs, unreadable = source.read_all()
        errors |= unreadable
        earlier = [*held, *(run for _, run in incoming)]
        incoming += [(source, run) for run in _told_apart(runs.values(), earlier)]
    every_run = [*held, *(run for _, run in incoming)]
    _say_what_is_unreadable(errors, {run.key for run in every_run if not run.failure})
    gather_featurizers(every_run, sources, target)
    for source, run in incoming:
        kept = target.finished(run.key)
        if kept is None:
            target.add(run)
        elif not run.failure:
            label, ours = _outcome(kept)
            _, theirs = _outcome(run)
            if ours != theirs:
                say(f"mapgym: {run.title}: kept {label} {ours:.4f}, and {source.folder} has {theirs:.4f}.")


def _say_what_is_unreadable(errors: Mapping[Path, FileFormatError], whole: Container[str]) -> None:
    """A file is named after its run's key. One of a later format is not damaged, so it must not be lost."""
    for path, error in errors.items():
        if path.stem in whole:
            say(f"mapgym: {error} Another folder has that run whole.")
        elif isinstance(error, NewerFormatError):
            raise error
        else:
            say(f"mapgym: left out: {error} No other folder has that run whole, so run its job again.")


def _told_apart(runs: Iterable[Run], earlier: Sequence[Run]) -> Iterator[Run]:
    """A row that read other content from a file than an earlier store's did is of another version of its agent."""
    read_earlier = {row[0].row_key: dict(inputs_of(row)) for row in by_row(earlier)}
    for row in by_row(runs):
        theirs = read_earlier.get(row[0].row_key, {})
        differs = any(theirs.get(path, digest) != digest for path, digest in inputs_of(row))
        yield from as_another_version(row) if differs else row


def _outcome(run: Run) -> tuple[str, float]:
    """One figure that sums the run up, and its name."""
    if run.measurements.score is None:
        return "mean objective", float(run.values.objectives.mean())
    return run.objective.LABEL, run.measurements.score


def gather_featurizers(runs: Sequence[Run], sources: Sequence[Store], target: Store) -> None:
    """Give the target a sound copy of each featurizer: from any source that has one, or else made afresh."""
    users = {run.featurizer: run for run in runs if run.featurizer is not None}
    for digest, run in users.items():
        if target.has_featurizer(digest):
            continue
        state = _copied(digest, sources) or _rebuilt(digest, run.setting)
        if state is None:
            say(
                f"mapgym: featurizers/{digest}.zip is damaged or missing in every folder, and cannot be rebuilt "
                f"without its agent. The runs that used it, such as {run.title}, are kept but cannot be verified. "
                f"Run them again with `mapgym leaderboard --out {target.folder}`."
            )
        else:
            target.add_featurizer(digest, state)


def _copied(digest: str, sources: Sequence[Store]) -> FeaturizerState | None:
    for source in sources:
        try:
            return source.featurizer(digest)
        except FileFormatError:
            continue
    return None


def _rebuilt(digest: str, setting: Setting) -> FeaturizerState | None:
    """The id's own featurizer, if that is the one wanted."""
    try:
        if spec_of(setting.env).fingerprint != setting.env_fingerprint:
            return None
        scoring_env, _ = EnvFactory.of(setting).testing()
    except MapgymError as error:
        say(f"mapgym: cannot fit the featurizer of {setting.title} again: {error}")
        return None
    featurizer = scoring_env.featurizer
    return featurizer_state(featurizer) if featurizer is not None and featurizer.digest == digest else None
