"""The files that a release writes, and what is done with them. The recorder and the tests both use this."""

import csv
import json
import shutil

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

import mapgym
from mapgym.formats.conll.brackets import write_brackets
from mapgym.tasks import srl

from .recordings import HERE, digest, numbers

INPUTS = HERE / "inputs"  # invented
ONTOLOGIES = (INPUTS / "ours.txt", INPUTS / "theirs.csv")
AGENT_FILES = {
    "q-lambda.agent": ("q-lambda", "OntologyAlign-v0", {}),
    "chain.agent": ("greedy+samplerank", "SRL-v0", {"features": "minimal"}),
}
STORED_AGENTS = ["q-lambda", "greedy+samplerank:sweeps=1", "ilp"]


def write_files(folder):
    folder.mkdir(parents=True)
    for file, (name, env_id, options) in AGENT_FILES.items():
        agent = mapgym.make_agent(name, steps=3000)
        agent.fit(gym.make(env_id, **options), seed=0)
        agent.save(folder / file)

    mapgym.align(*ONTOLOGIES, train=INPUTS / "known-links.csv", save_model=folder / "align.model")
    mapgym.dedupe(INPUTS / "people.csv", labels="known", save_model=folder / "dedupe.model")
    for task, text in (("roles", roles_text), ("relations", relations_text)):
        train, scratch = folder / "train.tmp", folder / "output.tmp"
        train.write_text(text(range(6)), encoding="utf-8")
        (folder / f"{task}.txt").write_text(text(range(3, 9)), encoding="utf-8")
        mapgym.label(train, scratch, task=task, train=train, save_model=folder / f"{task}.model")
        train.unlink()
        scratch.unlink()

    for env_id, options in (("OntologyAlign-v0", {}), ("SRL-v0", {"features": "minimal", "min_arguments": 6})):
        settings = {"seeds": 1, "split": "dev", "train_steps": 3000, "workers": 0}
        mapgym.compare(STORED_AGENTS, env_id, options=options, out=folder / "store", **settings)

    env = gym.make("Coreference-v0", split="dev", proposer="single", num_moves=8, patience=None, max_steps=6)
    (folder / "env-spec.json").write_text(env.spec.to_json(), encoding="utf-8")
    envs = gym.make_vec("SRL-v0", 3, split="dev", max_steps=4, autoreset_mode="SameStep")
    (folder / "vector-spec.json").write_text(envs.spec.to_json(), encoding="utf-8")


def roles_text(seeds):
    """Generated sentences in the columns of CoNLL-2005."""
    blocks = []
    for seed in seeds:
        propositions = sorted(srl.generate(seed), key=lambda proposition: proposition[0].position)
        sentence = propositions[0][0].sentence
        count = len(sentence.words)
        senses, lemmas, roles = ["-"] * count, ["-"] * count, []
        for predicate, arguments in propositions:
            senses[predicate.position] = "01"
            lemmas[predicate.position] = predicate.lemma
            roles.append(write_brackets([(predicate.position, predicate.position + 1, "V"), *arguments], count))
        columns = [sentence.words, sentence.tags, sentence.parse, ["*"] * count, senses, lemmas, *roles]
        blocks.append("".join(" ".join(row) + "\n" for row in zip(*columns, strict=True)))
    return "\n".join(blocks)


def relations_text(indices):
    """Generated sentences as JSON Lines."""
    env = gym.make("EntityRelation-v0").unwrapped
    lines = []
    for index in indices:
        problem = env.instances[index].problem
        types, relations = problem.read(env.golds[index].labels)
        mentions = zip(problem.spans, types, strict=True)
        sentence = {
            "tokens": list(problem.words),
            "entities": [{"start": start, "end": end, "type": kind} for (start, end), kind in mentions],
            "relations": [{"head": head, "tail": tail, "type": kind} for head, tail, kind in relations],
        }
        lines.append(json.dumps(sentence) + "\n")
    return "".join(lines)


def use_agents(folder, scratch):
    found = {}
    for file, (_, env_id, options) in AGENT_FILES.items():
        env = gym.make(env_id, split="dev", **options).unwrapped
        examples = [(env.instances[index].problem, env.golds[index]) for index in range(5)]
        result = mapgym.evaluate(mapgym.load_agent(folder / file), env_id, instances=examples)
        found[file] = {"answers": digest(list(result.answers)), "f1": numbers(result.f1)}
    return found


def use_align_model(folder, scratch):
    links = mapgym.align(*ONTOLOGIES, model=folder / "align.model").links
    return {f"{link.source} = {link.target}": link.confidence for link in links}


def use_dedupe_model(folder, scratch):
    review = scratch / "review.csv"
    result = mapgym.dedupe(
        INPUTS / "people.csv", fields="name,street,city,phone", model=folder / "dedupe.model", review=review
    )
    with open(review, encoding="utf-8-sig", newline="") as file:
        confidences = sorted(float(row["confidence"]) for row in csv.DictReader(file))
    return {"clusters": result.cluster_ids, "confidences": confidences}


def use_label_models(folder, scratch):
    found = {}
    for task in ("roles", "relations"):
        result = mapgym.label(folder / f"{task}.txt", scratch / task, task=task, model=folder / f"{task}.model")
        found[task] = {"output": digest(result.output.read_text(encoding="utf-8")), "scores": result.scores}
    return found


def use_store(folder, scratch):
    rows = mapgym.report(shutil.copytree(folder / "store", scratch / "store"))
    return {f"{row.env} {row.agent}": [row.rank, row.f1, row.ci_low, row.ci_high, row.proposals] for row in rows}


def use_specs(folder, scratch):
    single, vector = (
        EnvSpec.from_json((folder / file).read_text(encoding="utf-8")) for file in ("env-spec.json", "vector-spec.json")
    )
    env = gym.make(single)
    env.reset(seed=0)
    return {
        "single": [env.step(2)[1:4] for _ in range(6)],
        "vector from single": _vector_steps(gym.make_vec(single, 2)),
        "vector": _vector_steps(gym.make_vec(vector)),
    }


def _vector_steps(envs):
    envs.reset(seed=0)
    return [envs.step([2] * envs.num_envs)[1:4] for _ in range(8)]


USES = {
    "agents": use_agents,
    "align": use_align_model,
    "dedupe": use_dedupe_model,
    "label": use_label_models,
    "store": use_store,
    "specs": use_specs,
}
