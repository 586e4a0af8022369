"""`label`, from start to end: read a file, get a model, solve each problem, and write the file back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mapgym import registry, storage
from mapgym.apps.files import check_outputs
from mapgym.apps.label.relations import RelationJob
from mapgym.apps.label.roles import RoleJob
from mapgym.envs.objectives import further_scores
from mapgym.errors import FileFormatError, UsageError, check_choice, check_flag
from mapgym.formats.text import File, decode, encode, read_bytes
from mapgym.graphs.interface import Counts
from mapgym.progress import say, track
from mapgym.tasks.labelwise import LabelFeaturizer

MODEL_KIND, MODEL_VERSION = "mapgym model file", 1
TASKS = ("roles", "relations")
_RELATIONS_FILE = re.compile(r'\s*\[?\s*\{\s*"|\d+\s+\S+\s+0\s+\S+\s+\S+\s+\S+\s+O\s+O\s+O[\r\n]')


@dataclass(frozen=True)
class Labelled:
    """`scores` compares the answer with the labels that the file had, and is empty if it had none."""

    output: Path
    sentences: int
    instances: int  # predicates; or, for relations, sentences
    scores: dict[str, float]


def label(
    file: File,
    output: File,
    *,
    task: str = "roles",
    train: File | None = None,
    model: File | None = None,
    save_model: File | None = None,
    relax: Iterable[str] | str = (),
    keep_spans: bool = False,
) -> Labelled:
    """Write `file` to `output` with new labels, and with everything else as it was.

    The model is `model`, or is trained on `train`, or else on PropBank or CoNLL04. `relax` names constraints to drop.
    With `keep_spans`, the arguments that the file marks keep their boundaries even though it has a parse.
    """
    if train is not None and model is not None:
        raise UsageError("Give a file to train on or a saved model, not both.")
    check_outputs([file, train, model], [output, save_model])
    roles = check_choice("task", task, TASKS) == "roles"
    source = decode(read_bytes(file), file)
    if roles and _RELATIONS_FILE.match(source.text):
        raise UsageError(f"{file} looks like entities and relations, not semantic roles. Add --task relations.")
    job: Any = RoleJob(file, check_flag("keep_spans", keep_spans)) if roles else RelationJob(file)
    relaxed = [
        check_choice("constraint", name, job.CONSTRAINTS) for name in ([relax] if isinstance(relax, str) else relax)
    ]
    featurizer = _load_model(model, task) if model is not None else job.trained(train)

    if strangers := sorted(job.gold_labels - set(featurizer.labels)):
        say(f"mapgym: {file} has labels that the model never gives, so they count as missed: {', '.join(strangers)}")
    problems = job.problems(featurizer)
    instances: Any = iter(featurizer.transform_all([problem for problem in problems if problem.size]))
    answers, unproven = list[list[str]](), 0
    for problem in track(problems, "Labelling"):
        answers.append([])
        if problem.size:
            instance: Any = next(instances).with_constraints(relaxed=relaxed)
            solution = instance.optimise()
            answers[-1], unproven = instance.names(solution.assignment), unproven + (not solution.proven)
    if unproven:
        say(f"mapgym: {unproven} answers are valid but not proven best: the solver reached its limit.")

    if save_model is not None:
        storage.save(save_model, MODEL_KIND, MODEL_VERSION, {"task": task, "featurizer": featurizer.to_state()})
    text, breakdowns = job.finish(problems, answers)
    storage.write_atomically(output, encode(text, source.encoding))
    return Labelled(Path(output), job.sentences, len(problems), _scores(breakdowns))


def _scores(breakdowns: Sequence[dict[str, Counts]]) -> dict[str, float]:
    return further_scores(breakdowns) if any(c.expected for each in breakdowns for c in each.values()) else {}


def _load_model(path: File, task: str) -> LabelFeaturizer:
    content = storage.load(path, MODEL_KIND, MODEL_VERSION)
    try:
        own = check_choice("task", content["task"], TASKS)
        featurizer = registry.resolve(registry.FEATURIZERS[own]).from_state(content["featurizer"])
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise FileFormatError(f"{path} does not hold a usable model ({error}).") from None
    if own != task:
        raise UsageError(f"{path} is a model of {own}, not of {task}. Add --task {own}.")
    return featurizer
