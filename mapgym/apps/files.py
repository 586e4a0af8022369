"""What the commands on users' files share: no output may replace an input or a review, and models are agent files."""

import os
from collections.abc import Sequence
from pathlib import Path

from mapgym import storage
from mapgym.agent import Agent
from mapgym.errors import UsageError
from mapgym.formats.tables import reviews
from mapgym.formats.text import File
from mapgym.learning.embeddings import encoder_name
from mapgym.pretrained import WEIGHTS
from mapgym.tasks.pairwise import PairFeaturizer
from mapgym.training.loading import load_agent


def check_outputs(inputs: Sequence[File | None], outputs: Sequence[File | None]) -> None:
    taken = [path for path in inputs if path is not None]
    for path in outputs:
        if path is None:
            continue
        storage.check_writable(path)
        if any(_is_same_file(path, other) for other in taken):
            raise UsageError(f"{path} is already an input or an output here. Choose another name, so nothing is lost.")
        reviews.check_unedited(path)
        taken.append(path)


def _is_same_file(first: File, second: File) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:  # one is not there yet, or cannot be read, which its reader will say
        return os.path.realpath(first) == os.path.realpath(second)


def several(paths: File | Sequence[File] | None) -> list[File]:
    if paths is None:
        return []
    if isinstance(paths, str | os.PathLike):
        return [paths]
    return list(paths)


def weights_path(name: str, embeddings: bool) -> Path:
    return WEIGHTS / (f"{name}-embeddings.agent" if embeddings else f"{name}.agent")


def load_model(path: File | None, shipped: str, problem: type, embeddings: bool | str) -> tuple[Agent, PairFeaturizer]:
    """The user's model, or else the shipped one of this name; and its featurizer, with the encoder asked for."""
    encoder = encoder_name(embeddings)
    agent = load_agent(weights_path(shipped, bool(encoder)) if path is None else path)
    featurizer = agent.featurizer
    if not isinstance(featurizer, PairFeaturizer) or featurizer.PROBLEM is not problem:
        raise UsageError(f"{path} is a model for another job. Use one that this command saved with --save-model.")
    if encoder and not featurizer.knowledge.embeddings:
        raise UsageError(f"{path} was trained without embeddings. Drop --embeddings, or train it again with them.")
    if encoder and (path is None or embeddings is not True):
        featurizer = featurizer.changed(embeddings=encoder)
    return agent, featurizer


def use_featurizer(agent: Agent, featurizer: PairFeaturizer) -> None:
    agent.featurizer = featurizer
    for member in getattr(agent, "agents", ()):  # of a chain
        member.featurizer = featurizer
