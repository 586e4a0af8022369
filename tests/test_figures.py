"""The default agents keep the quality that the docs report: test split, mean of three seeds."""

import mapgym


def scores(env_id, agents):
    return {row.agent: row.f1 for row in mapgym.compare(agents, env_id, seeds=3)}


def test_ontology_alignment():
    f1 = scores("OntologyAlign-v0", ["q-lambda", "samplerank"])
    assert f1["q-lambda"] >= 0.65
    assert f1["samplerank"] >= 0.66


def test_only_lookahead_escapes_the_trap():
    f1 = scores("ClusterTrap-v0", ["q-lambda", "q-lambda:gamma=0"])
    assert f1["q-lambda"] >= 0.95
    assert f1["q-lambda:gamma=0"] < 0.80
