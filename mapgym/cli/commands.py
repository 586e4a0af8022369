"""The commands. Each imports what it needs when it runs, so that `--help` and `list` answer at once."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

import mapgym
from mapgym import registry
from mapgym.cli import display, ranking, solving, user_files
from mapgym.cli.arguments import (
    AGENT_FORMS,
    BEST_OF,
    EPISODES,
    TEST_SECONDS,
    AsJson,
    EnvironmentId,
    EnvOptionsFlag,
    Seed,
    Split,
)
from mapgym.data import downloads
from mapgym.errors import UsageError, check_choice, check_integer, check_number
from mapgym.progress import say
from mapgym.tracks import TRACKS

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
data_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Public data sets.")
app.add_typer(ranking.app)
app.add_typer(user_files.app)
app.add_typer(solving.app)
app.add_typer(data_app, name="data")


def _print_version(asked: bool) -> None:
    if asked:
        print(mapgym.__version__)
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """MAP inference in factor graphs, as Gymnasium environments."""


@app.command("list")
def list_all() -> None:
    """List the environments, agents, data sets and experiments."""
    environments: dict[str, dict[str, str]] = {track: {} for track in TRACKS}
    for name, entry in registry.ENVIRONMENTS.items():
        summary = f"{entry.summary} Needs {entry.data}." if entry.data else entry.summary
        environments[registry.track_of(name)][name] = summary
    agents = {}
    for name, entry in (registry.AGENTS | registry.plugins()).items():
        agents[name] = entry.summary
        if len(entry.tracks) == 1:
            agents[name] += f" {entry.tracks[0].capitalize()} track only."
        if entry.extra:
            agents[name] += f" Needs mapgym[{entry.extra}]."
    agents["A+B"] = "Agent B, started from agent A's answer."
    data_sets = {}
    for name, summary in registry.DATA_SETS.items():
        data_sets[name] = f"{summary} (Downloaded.)" if downloads.find(name) else summary
    for track, summaries in environments.items():
        display.print_catalogue(f"Environments of the {track} track", summaries)
    display.print_catalogue("Agents", agents)
    display.print_catalogue("Data sets", data_sets)
    display.print_catalogue("Experiments", {name: entry.summary for name, entry in registry.EXPERIMENTS.items()})


@app.command()
def train(
    env_id: EnvironmentId,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The agent file to write.")],
    agent: Annotated[str, typer.Option(metavar="NAME", help="NAME, A+B, or NAME:key=value,...")] = "q-lambda",
    seed: Seed = 0,
    option: EnvOptionsFlag = None,
) -> None:
    """Train one agent on the train split, and save it."""
    from mapgym import storage
    from mapgym.leaderboard.running import entrants, jobs
    from mapgym.leaderboard.running.environments import EnvFactory

    env_id = registry.environment_id(env_id)
    factory = EnvFactory(env_id, "train", entrants.parse_settings(option or []))
    entrant = entrants.entrant(agent)
    learner = entrant.build()
    if entrant.trained or not entrant.builtin:
        raise UsageError(f"train takes the name of a built-in agent, since only those save to a file, not {agent!r}.")
    storage.check_writable(output)
    with display.progress(f"{env_id}: training {entrant.name}"):
        seconds = jobs.fit(learner, factory.training(learner), seed)
    learner.save(output)
    say(f"Trained {entrant.name} on {env_id} in {seconds:.1f} s, and saved it to {output}")


@app.command()
def evaluate(
    env_id: EnvironmentId,
    file: Annotated[
        str | None, typer.Argument(metavar="FILE|NAME", help="An agent file, or a built-in agent. Default: q-lambda.")
    ] = None,
    option_form: Annotated[str | None, typer.Option("--agent", metavar="FILE|NAME", help="The same.")] = None,
    split: Split = "test",
    seed: Seed = 0,
    episodes: Annotated[int, EPISODES] = 1,
    best_of: Annotated[int, BEST_OF] = 1,
    test_seconds: Annotated[float | None, TEST_SECONDS] = None,
    option: EnvOptionsFlag = None,
    as_json: AsJson = False,
) -> None:
    """Score an agent on blind episodes: a saved one, a shipped one, or one that needs no training."""
    from mapgym.envs.objectives import OBJECTIVES
    from mapgym.leaderboard.ranking import statistics
    from mapgym.leaderboard.running import entrants
    from mapgym.leaderboard.store.objective_values import for_json

    env_id = registry.environment_id(env_id)
    options = entrants.parse_settings(option or [])
    if clashes := [name for name in ("split", "seed", "episodes", "best_of", "test_seconds") if name in options]:
        raise UsageError(f"Give the {clashes[0]} as --{clashes[0].replace('_', '-')}, not as an --option.")
    if file and option_form:
        raise UsageError(f"Give one agent, not both {file!r} and --agent {option_form!r}.")
    file = file or option_form or "q-lambda"
    named = file in registry.AGENTS and not Path(file).is_file()
    if not named and not Path(file).exists() and re.match(r"[\w.+-]{2,}:\w", file):
        raise UsageError(
            f"evaluate takes an agent file or a built-in agent's name. To train and score {file}, "
            f"run `mapgym leaderboard --env {env_id} --agent {file}`."
        )
    agent = _ready_agent(env_id, file) if named else mapgym.load_agent(file)
    if agent.featurizer is not None and agent.featurizer.is_raw and "features" not in options:
        say(f"mapgym: {file} was trained with features=raw, so it is scored on those.")
    with display.progress(f"{env_id}: evaluating {agent.name}"):
        result = mapgym.evaluate(
            agent, env_id, split, seed, episodes=episodes, best_of=best_of, test_seconds=test_seconds, **options
        )
    objective = OBJECTIVES[result.objective](result.metric)
    interval = None
    if result.score is not None:
        estimate = statistics.estimate(objective, [result.counts], result.groups)
        interval = estimate.interval() if estimate.has_interval else None
    if not as_json:
        print(display.summary(agent.name, result, objective, interval))
        return
    low, high = interval or (None, None)
    figures = {
        "env": result.env,
        "split": result.split,
        "metric": result.metric,
        "f1": result.f1,
        "precision": result.precision,
        "recall": result.recall,
        "agent": agent.name,
        "ci_low": low,
        "ci_high": high,
        "instances": len(result.names),
        "invalid": result.invalid,
        "test_seconds": result.seconds,
        "extra": result.extra,
        "score": result.score,
        "figures": result.figures,
        "objective": result.objective,
        "env_fingerprint": result.env_fingerprint,
        "track": registry.track_of(env_id),
        "objectives": for_json(result.objectives),
    }
    print(json.dumps(figures, indent=2))


def _ready_agent(env_id: str, name: str) -> "mapgym.Agent":
    """The shipped agent of this name; or else a new one, if it needs no training."""
    from mapgym.pretrained import is_shipped
    from mapgym.training.builtin import builtin_class

    agent_class = builtin_class(name)
    if reason := agent_class.refusal(registry.task_of(env_id).instance_class):
        raise UsageError(reason)
    if agent_class.LEARNS or is_shipped(env_id, name):
        return mapgym.load_pretrained(env_id, name)
    return mapgym.make_agent(name)


@app.command()
def watch(
    env_id: EnvironmentId,
    agent: Annotated[str, typer.Option(metavar="NAME", help=AGENT_FORMS)] = "q-lambda",
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE.gif", help="Save a GIF.")] = None,
    instance: Annotated[int, typer.Option(help="The instance's index in the split.")] = 0,
    split: Split = "test",
    seed: Seed = 0,
    fps: Annotated[float, typer.Option(help="Moves shown per second.")] = 8,
    option: EnvOptionsFlag = None,
) -> None:
    """Show one episode of an agent in the terminal, or save it as a GIF. One that is not shipped is trained first."""
    from mapgym import storage
    from mapgym.apps.watch import save_gif, scenes
    from mapgym.leaderboard.running import entrants, jobs
    from mapgym.leaderboard.running.environments import EnvFactory
    from mapgym.pretrained import is_shipped

    factory = EnvFactory(registry.environment_id(env_id), split, entrants.parse_settings(option or []))
    check_number("fps", fps, 0, exclusive=True)
    check_integer("seed", seed, 0)
    if output is not None:
        if output.suffix.lower() != ".gif":
            raise UsageError(f"watch saves a GIF, so the name must end in .gif, not {output.name!r}.")
        storage.check_writable(output)
    entrant = entrants.entrant(agent)
    with display.progress(f"{factory.env_id}: running {entrant.name}"):
        scoring_env, _ = factory.testing()
        check_integer("instance", instance, 0, len(scoring_env.instances) - 1)
        shipped = is_shipped(factory.env_id, agent) and not factory.options
        player = mapgym.load_pretrained(env_id, agent) if shipped else entrant.build()
        if not entrant.trained and not shipped:
            jobs.fit(player, factory.training(player), seed)
        episode = scenes(player, factory, instance, seed)
        if output is not None:
            save_gif(episode, output, fps)
    if output is None:
        display.play(episode, fps)
    else:
        print(f"Saved {len(episode)} frames to {output}. {display.headline(episode[-1])}")


@data_app.command()
def download(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Data sets; see `mapgym list`.")],
) -> None:
    """Fetch data sets into MAPGYM_DATA, verify them, and print their folders."""
    for name in [check_choice("data set", name, registry.DATA_SETS) for name in names]:
        print(downloads.download(name))
