"""Checking published runs, which have scores but no actions to replay."""

from collections.abc import Iterator, Sequence

import numpy as np

from mapgym import storage
from mapgym.leaderboard import protocols
from mapgym.leaderboard.protocols import Protocol
from mapgym.leaderboard.running.environments import EnvFactory
from mapgym.leaderboard.running.replaying import TOLERANCE
from mapgym.leaderboard.store import published
from mapgym.leaderboard.store.runs import Run, by_row


def shipped_digests(env_id: str) -> set[str]:
    """Of the id's published runs, under any protocol."""
    names = [name for name, protocol in protocols.PROTOCOLS.items() if env_id in protocol.ids]
    return {digest_of(run) for name in names for run in published.read(name, env_id)}


def digest_of(run: Run) -> str:
    return storage.digest(run.to_state())


def faults_of_rows(protocol: Protocol, runs: Sequence[Run]) -> Iterator[str]:
    """Each row must follow the protocol, and each score must follow from the scores of the instances."""
    for row in by_row(runs):
        title = f"{row[0].setting.title}: {row[0].agent}"
        if departure := protocol.departure(row[0].setting):
            yield f"{title} is not under {protocol.name}: {departure}."
        if sorted(run.seed for run in row) != list(range(protocol.seeds)):
            yield f"{title} does not have the {protocol.seeds} seeds of {protocol.name}."
    for run in runs:
        measured = run.measurements
        pooled = float(run.objective.pool(measured.tallies.sum(axis=0)))
        if measured.score is None or abs(pooled - measured.score) > TOLERANCE:
            yield f"{run.title}: its score does not follow from those of its instances."
        if measured.values is not None and measured.values.references is not None:
            scores = measured.values.scores(measured.values.references)[-1]
            if not np.allclose(scores, measured.tallies[:, 0], rtol=0, atol=TOLERANCE):
                yield f"{run.title}: its instances' scores do not follow from their objectives."


def faults_of_data(protocol: Protocol, env_id: str, runs: Sequence[Run]) -> Iterator[str]:
    """This machine must have the data, the dynamics and the reference values with which the runs were made."""
    terms = protocol.ids[env_id]
    factory = EnvFactory(env_id, protocol.split, terms.options)
    setting = factory.setting(terms.train_steps).repeated(terms.tables[0].repeats)
    if departure := protocol.departure(setting):
        yield f"{env_id} is not under {protocol.name} here: {departure}."
    elif setting.objective_is_given:
        references = [getattr(gold, "value", None) for gold in factory.testing()[0].scoring_golds or ()]
        for run in runs:
            if run.values.references is None or run.values.references.tolist() != references:
                yield f"{run.title}: its reference values are not those of the data."
