"""Train, evaluate and rank several agents on several environments."""

import dataclasses
import json
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import gymnasium as gym

from mapgym import registry, storage
from mapgym.agent import Agent, core
from mapgym.builtin import BuiltinAgent
from mapgym.envs.rewards import ends_at_gold
from mapgym.errors import FileFormatError, UsageError, check_choice, check_integer
from mapgym.leaderboard.entrants import Entrant, entrant
from mapgym.leaderboard.evaluation import Result, evaluate
from mapgym.leaderboard.statistics import bootstrap_interval
from mapgym.tasks.task import SPLITS

SEEDS = 3
TABLE_FILE = "leaderboard.json"

Progress = Callable[[str, int, int], None]  # what is about to run, the runs done, and the runs in all


@dataclass(frozen=True)
class Row:
    """One agent on one environment. Scores and times are means over the seeds."""

    env: str
    agent: str
    rank: int
    f1: float
    precision: float
    recall: float
    ci_low: float
    ci_high: float
    train_seconds: float
    test_seconds: float
    metric: str
    split: str
    instances: int
    f1_by_seed: list[float]
    invalid: float  # answers per run that break a constraint
    extra: dict[str, float]


def to_json(rows: Iterable[Row]) -> str:
    return json.dumps([dataclasses.asdict(row) for row in rows], indent=2)


def check_options(options: Mapping[str, Any]) -> None:
    advice = {
        "split": "training is on the train split, and --split (or `split=`) picks the one to score",
        "blind": "training needs the gold, and testing is blind",
        "instances": "pass instances={'train': ..., 'test': ...} to mapgym.compare",
    }
    for name in advice.keys() & options.keys():
        raise UsageError(f"{name!r} cannot be an option here: {advice[name]}.")


def compare(
    agents: Iterable[Any] | Mapping[str, Any] | None = None,
    envs: Iterable[str] | str | None = None,
    *,
    seeds: int = SEEDS,
    split: str = "test",
    out: str | os.PathLike[str] | None = None,
    options: Mapping[str, Any] | None = None,
    instances: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> list[Row]:
    """Fit each agent on each environment's train split with seeds 0, 1, ..., and rank them by F1 on `split`.

    `agents` holds anything that `mapgym leaderboard --agent` takes, or objects, or is a dict of them by name. The
    defaults are every built-in agent and every offline id. `options` go to `gym.make`. `out` is a folder in which
    `leaderboard.json` is written, and rewritten as each row is finished. `instances` holds the user's, by split.
    """
    check_integer("seeds", seeds, 1)
    check_choice("split", split, SPLITS)
    options = dict(options or {})
    check_options(options)
    if instances is not None and not (isinstance(instances, Mapping) and {"train", split} <= instances.keys()):
        raise UsageError(f"instances must be a dict with a list of examples for 'train' and one for {split!r}.")
    training, testing = (options | ({"instances": instances[s]} if instances else {}) for s in ("train", split))
    if ends_at_gold(options.get("reward")):  # those are for training only
        del testing["reward"]
    entrants, ids = _entrants(agents), _ids(envs)
    table = None if out is None else _table_path(out)
    total = len(ids) * len(entrants) * seeds
    report = progress or (lambda *_: None)
    for env_id in ids:  # so that a mistake shows before anything is trained
        report(f"{env_id}: preparing", 0, total)
        _check_pairing(env_id, entrants, training)

    rows: list[Row] = []
    for env_id in ids:
        for each in entrants:
            runs = []
            for seed in range(seeds):
                report(f"{env_id}: {each.name}, seed {seed}", len(rows) * seeds + seed, total)
                runs.append(_run(each, env_id, split, seed, training, testing))
            rows = _ranked([*rows, _row(each.name, runs)], ids)
            if table is not None:
                storage.write_atomically(table, to_json(rows).encode())
    report("done", total, total)
    return rows


def _entrants(agents: Any) -> list[Entrant]:
    if isinstance(agents, Mapping):
        entrants = [entrant(agent, name) for name, agent in agents.items()]
    else:
        agents = registry.AGENTS if agents is None else agents
        entrants = [
            entrant(a) for a in (agents if isinstance(agents, Iterable) and not isinstance(agents, str) else [agents])
        ]
    names = [each.name for each in entrants]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two agents are named {repeated[0]!r}. Give each once, or pass a dict of them by name.")
    if not entrants:
        raise UsageError("There is no agent to compare.")
    return entrants


def _ids(envs: Iterable[str] | str | None) -> list[str]:
    names = registry.offline_ids() if envs is None else [envs] if isinstance(envs, str) else envs
    if ids := list(dict.fromkeys(map(registry.environment_id, names))):
        return ids
    raise UsageError("There is no environment to compare on.")


def _table_path(out: str | os.PathLike[str]) -> Path:
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileFormatError(f"Cannot make the folder {out}: {error.strerror}.") from None
    storage.check_writable(Path(out) / TABLE_FILE)
    return Path(out) / TABLE_FILE


def _check_pairing(env_id: str, entrants: Sequence[Entrant], options: Mapping[str, Any]) -> None:
    env = gym.make(env_id, **options)
    env.reset(seed=0)
    for agent in (each.build() for each in entrants if each.trained):
        for part in getattr(agent, "agents", [agent]):
            if isinstance(part, BuiltinAgent):
                part.check_names(core(env))


def train(agent: Agent, env_id: str, seed: int, options: Mapping[str, Any]) -> float:
    """Fit on the train split, and return the seconds that it took."""
    env = gym.make(env_id, **options, split="train")
    started = time.perf_counter()
    agent.fit(env, seed=seed)
    env.close()
    return time.perf_counter() - started


def _run(
    each: Entrant, env_id: str, split: str, seed: int, training: dict[str, Any], testing: dict[str, Any]
) -> tuple[float, Result]:
    agent = each.build()
    seconds = 0.0 if each.trained else train(agent, env_id, seed, training)
    return seconds, evaluate(agent, env_id, split, seed, **testing)


def _row(name: str, runs: Sequence[tuple[float, Result]]) -> Row:
    results = [result for _, result in runs]
    low, high = bootstrap_interval([result.counts for result in results])
    return Row(
        env=results[0].env,
        agent=name,
        rank=0,
        f1=fmean(result.f1 for result in results),
        precision=fmean(result.precision for result in results),
        recall=fmean(result.recall for result in results),
        ci_low=low,
        ci_high=high,
        train_seconds=fmean(seconds for seconds, _ in runs),
        test_seconds=fmean(result.seconds for result in results),
        metric=results[0].metric,
        split=results[0].split,
        instances=len(results[0].names),
        f1_by_seed=[result.f1 for result in results],
        invalid=fmean(result.invalid for result in results),
        extra={key: fmean(r.extra[key] for r in results if key in r.extra) for key in results[0].extra},
    )


def _ranked(rows: Sequence[Row], ids: Sequence[str]) -> list[Row]:
    """By environment, then best first. Equal scores share a rank."""

    def rank(row: Row) -> int:
        return 1 + sum(other.env == row.env and other.f1 > row.f1 + 1e-12 for other in rows)

    ranked = [dataclasses.replace(row, rank=rank(row)) for row in rows]
    return sorted(ranked, key=lambda row: (ids.index(row.env), row.rank))
