"""`mapgym align --entities`: the individuals of two RDF graphs, linked by their structure from a few known links."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import gymnasium as gym

import mapgym.apps.align.entity_confidence as entity_confidence
from mapgym.agent import Agent
from mapgym.apps.align.entity_links import Graphs, SharedLabels, StatedLinks, equal_labels, read_stated, shared_labels
from mapgym.apps.align.result import Aligned, counts_of
from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.ontologies.alignments import Link
from mapgym.formats.ontologies.knowledge_graphs import read_knowledge_graph
from mapgym.formats.text import File
from mapgym.graphs.alignment import AlignmentInstance, GraphPair
from mapgym.graphs.alignment.columns import COLUMN_NAMES
from mapgym.leaderboard.running.entrants import members
from mapgym.leaderboard.running.evaluation import env_options_of
from mapgym.pretrained import load_pretrained
from mapgym.progress import counted
from mapgym.training.loading import load_agent

ENV_ID = "GraphAlign-v0"
BEST_AGENT = "dagger"  # of those that are shipped, on the dev splits of both ids
LEAST_CONFIDENCE = 0.5  # a link needs more
LABEL = "label"  # as a relation
# One search can go astray early, so small graphs get several, of this many entities in all.
SEARCHED_ENTITIES, MOST_SEARCHES = 20_000, 8
REPORTS = 10  # of progress, in one search

Report = Callable[[str, int, int], None]  # what is being done, and the parts done and in all


def align_entities(
    paths: tuple[File, File], train: Sequence[File], reference: File | None, model: File | None, report: Report
) -> Aligned:
    """The result has no output yet."""
    agent = _agent(model)
    graphs = read_knowledge_graph(paths[0]), read_knowledge_graph(paths[1])
    stated = read_stated(train, graphs)
    gold = None if reference is None else _reference(reference, graphs, stated)
    shared = shared_labels(graphs)
    by_label = equal_labels(shared)
    given_targets = set(stated.linked.values())
    starts = {
        source: target
        for source, target in by_label.items()
        if source not in stated.linked and target not in given_targets and not stated.rules_out(source, target)
    } | stated.linked

    instance = _pair(graphs, starts, shared, train).instance
    report(f"starting from {counted(len(starts), 'link')}: {len(stated.linked):,} given, the rest by label", 0, REPORTS)
    confidences = _search(agent, instance, report)
    taken = set(starts.values())
    found = {
        (source, target): confidence
        for (source, target), confidence in confidences.items()
        if source in graphs[0].labels and target in graphs[1].labels  # and so is no blank node or label
        if source not in starts and target not in taken and not stated.rules_out(source, target)
    } | dict.fromkeys(starts.items(), 1.0)

    links = [
        Link(source, target, confidence, _label(graphs[0].labels[source]), _label(graphs[1].labels[target]))
        for (source, target), confidence in sorted(found.items())
    ]
    sizes = len(graphs[0].labels), len(graphs[1].labels)
    if gold is None:
        return Aligned(links, None, *sizes, {})
    given = set(stated.linked.items())
    counts = counts_of(_judged(set(found), gold) - given, gold - given)
    scores = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
    labels_alone = counts_of(_judged(set(by_label.items()), gold) - given, gold - given)
    return Aligned(links, None, *sizes, scores, labels_alone.f1)


def _label(labels: list[str]) -> str:
    return labels[0] if labels else ""


def _agent(model: File | None) -> Agent:
    if model is None:
        return load_pretrained(ENV_ID, BEST_AGENT)
    agent = load_agent(model)
    if any(getattr(member, "move_feature_names", None) not in (None, COLUMN_NAMES) for member in members(agent)):
        raise UsageError(f"{model} is a model for another job. --entities takes an agent trained on a GraphAlign id.")
    return agent


def _reference(path: File, graphs: Graphs, stated: StatedLinks) -> set[tuple[str, str]]:
    gold = set(read_stated([path], graphs).linked.items())
    if gold <= set(stated.linked.items()):
        raise FileFormatError(f"{path} has no link that is not also given, so there is nothing to score against.")
    return gold


def _judged(links: set[tuple[str, str]], gold: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Those with an end in the reference, which may be partial."""
    sources, targets = map(set, zip(*gold, strict=True))
    return {(source, target) for source, target in links if source in sources or target in targets}


def _pair(graphs: Graphs, starts: dict[str, str], shared: SharedLabels, train: Sequence[File]) -> GraphPair:
    """An individual that is in no triple may have a link, but nothing spreads from it."""
    sources, targets = ({node for triple in graph.triples for node in triple[::2]} for graph in graphs)
    known: dict[Hashable, Hashable] = {
        source: target for source, target in starts.items() if source in sources and target in targets
    }
    if not known:
        if starts:
            cause = "the individuals that are linked or have equal labels are in no triple with another"
        else:
            given = f"{train[0]} holds none" if train else "none is given"
            cause = f"{given}, and no label is equal and unique in both"
        raise UsageError(
            f"There is no link to start from between {graphs[0].path} and {graphs[1].path}: {cause}. Give some with "
            "--train, as a table with the columns source_id and target_id."
        )
    # A label that several individuals have is still evidence. It becomes a node that is linked from the start.
    triples: tuple[list[Any], list[Any]] = (list(graphs[0].triples), list(graphs[1].triples))
    for label, holders in shared.items():
        if len(holders[0]) + len(holders[1]) > 2:
            known[LABEL, label] = LABEL, label
            for side in range(2):
                triples[side].extend((holder, LABEL, (LABEL, label)) for holder in holders[side])
    return GraphPair(*triples, known)


class _Reporting(gym.Wrapper[Any, Any, Any, Any]):
    """Reports on a number of episodes, as the parts of one search."""

    def __init__(self, env: gym.Env, episodes: int, report: Report) -> None:
        super().__init__(env)
        self._episodes = episodes
        self._report = report
        self._steps = 0
        self._done = 0

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        search: Any = self.unwrapped
        self._steps += 1
        done = REPORTS * self._steps // (self._episodes * search.max_steps)
        if self._done < done <= REPORTS:
            self._done = done
            self._report("searching", done, REPORTS)
        return result


def _search(agent: Agent, instance: AlignmentInstance, report: Report) -> dict[tuple[Any, Any], float]:
    """The likely links of the answer that promises the most right ones over wrong ones, each with its probability."""
    searches = min(max(SEARCHED_ENTITIES // instance.size, 1), MOST_SEARCHES)
    env = _Reporting(gym.make(ENV_ID, instances=[instance], **env_options_of(agent)), searches, report)
    answers = []
    for seed in range(searches):
        answer = instance.repair(agent.solve(env, env.reset(seed=seed)[0], seed=seed))
        links, chances = entity_confidence.confidences(instance, answer)
        answers.append(
            {
                (instance.items[source], instance.items[target]): round(chance, 4)
                for (source, target), chance in zip(links.tolist(), chances.tolist(), strict=True)
                if chance > LEAST_CONFIDENCE
            }
        )
    return max(answers, key=lambda found: sum(2 * chance - 1 for chance in found.values()))
