"""The default agents keep their quality. The limits are on dev, so that no change is chosen by a test score."""

import gymnasium as gym

import mapgym
from mapgym.experiments.conference import leave_both_out
from mapgym.graphs.interface import Counts
from tests.conftest import need_data


def scores(env_id, agents):
    return {row.agent: row.f1 for row in mapgym.compare(agents, env_id, split="dev", seeds=1, workers=0)}


def test_ontology_alignment():
    f1 = scores("OntologyAlign-v0", ["q-lambda", "samplerank"])
    assert f1["q-lambda"] >= 0.66
    assert f1["samplerank"] >= 0.67


def test_only_lookahead_escapes_the_trap():
    f1 = scores("ClusterTrap-v0", ["q-lambda", "q-lambda:gamma=0"])
    assert f1["q-lambda"] >= 0.95
    assert f1["q-lambda:gamma=0"] < 0.80


def results(env_id, *names, **options):
    need_data(mapgym.registry.ENVIRONMENTS[env_id].data)
    return [mapgym.evaluate(mapgym.make_agent(name), env_id, "dev", **options) for name in names]


def test_inference_cuts_the_error_on_propbank():
    ilp, best_match = results("SRL-PropBank-v0", "ilp", "best-match")
    assert ilp.f1 >= 0.905
    assert 1 - ilp.f1 <= 0.92 * (1 - best_match.f1)
    assert ilp.invalid == 0 < best_match.invalid


def test_candidate_spans_on_propbank():
    (ilp,) = results("SRLSpan-PropBank-v0", "ilp")
    assert ilp.f1 >= 0.88
    given = gym.make("SRL-PropBank-v0", split="dev")
    assert sum(counts.expected for counts in ilp.counts) == sum(len(gold.labels) for gold in given.golds)


def test_entities_and_relations_on_conll04():
    """On this corpus the interacting factors cost a little, so the whole model has a limit of its own."""
    (whole,) = results("EntityRelation-CoNLL04-v0", "ilp")
    local = mapgym.evaluate(mapgym.make_agent("ilp", interactions=False), "EntityRelation-CoNLL04-v0", "dev")
    assert local.extra["entity_macro_f1"] >= 0.915
    assert whole.extra["entity_macro_f1"] >= 0.905
    assert min(local.extra["relation_macro_f1"], whole.extra["relation_macro_f1"]) >= 0.70


def test_conference_by_leaving_both_ontologies_out():
    need_data("oaei-conference")
    (counts,) = leave_both_out(["greedy"], 1).values()
    total = Counts(*counts.sum(axis=(0, 1)))
    assert total.expected == 259
    assert total.f1 >= 0.715


def test_cora():
    (greedy,) = results("Coreference-Cora-v0", "greedy")
    assert greedy.f1 >= 0.83


def test_agents_transfer_between_the_ontology_ids():
    agent = mapgym.make_agent("q-lambda", steps=5000)
    need_data("oaei-conference"), need_data("webdir-lebensmittel")
    agent.fit(gym.make("OntologyAlign-Conference-v0"))
    assert mapgym.evaluate(agent, "OntologyAlign-WebDirectory-v0", "dev").f1 > 0.4
