"""How a pair featurizer's parts work together, and how files that hold its earlier names are opened."""

import dataclasses

import numpy as np
import pytest

import mapgym
from mapgym import registry, storage
from mapgym.agent import FILE_KIND
from mapgym.apps.align import rules
from mapgym.errors import FileFormatError
from mapgym.leaderboard.store.folder import FEATURIZER_KIND, Store
from mapgym.pretrained import WEIGHTS
from mapgym.tasks import coreference, ontology
from mapgym.tasks.coreference import CitationFeaturizer
from mapgym.tasks.pairwise import PairClassifier
from mapgym.training.featurizers import featurizer_state
from tests.release.recordings import HERE


@pytest.mark.parametrize("name", registry.FEATURIZERS)
def test_a_featurizer_is_registered_under_its_own_name(name):
    assert name == registry.resolve(registry.FEATURIZERS[name]).NAME


def test_the_parts_run_in_their_order():
    def doubled(problem, scored):
        return scored._replace(unadapted=2 * scored.unadapted)

    def capped(problem, scored):
        return scored._replace(unadapted=np.minimum(scored.unadapted, 1))

    class WithoutRules(CitationFeaturizer):
        _classifier = PairClassifier(context=lambda problem, evidence, logit: [logit, logit > 0])

        @staticmethod
        def _rewriting(problem):
            citations = [citation._replace(year="2000") for citation in problem.citations]
            return coreference.Bibliography(citations)

    class WithRules(WithoutRules):
        _rules = (doubled, capped)

    problem, _ = coreference.generate(9, size=30)
    featurizer = WithoutRules.fit([coreference.generate(seed, size=30) for seed in range(2)])
    scored = featurizer.scored(problem)
    assert scored.evidence.columns["year.equal"].all()
    assert scored.rows.shape[1] == len(scored.evidence.columns) + 2
    assert scored.logit.max() > 1
    assert featurizer.transform(problem).problem is problem
    ruled = WithRules.from_state(featurizer.to_state()).scored(problem)
    assert ruled.logit.tolist() == np.minimum(2 * scored.logit, 1).tolist()


def test_a_crosswalks_labels_are_checked_for_a_conflict_once(monkeypatch):
    asked = []
    monkeypatch.setattr(rules.opposites, "are_opposites", lambda *labels: asked.append(labels))
    source, target = (ontology.Taxonomy([ontology.Concept(name)]) for name in ("Green tea", "Tea"))
    featurizer = mapgym.load_agent(WEIGHTS / "many-to-one.agent").featurizer
    assert featurizer.scored(ontology.TaxonomyPair(source, target)).logit[0] >= rules.LIKELY
    assert asked == [("Green tea", "Tea")]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("0.1.0/files/align.model", "equivalence"),
        ("0.1.0/files/dedupe.model", "text-columns"),
        ("0.2.0/files/align.model", "equivalence-with-rules"),
        ("0.2.0/files/dedupe.model", "typed-columns"),
    ],
)
def test_an_old_model_is_saved_again_whole_and_in_the_next_version(path, name, tmp_path):
    agent = mapgym.load_agent(HERE / path)
    assert name == agent.featurizer.NAME
    agent.save(tmp_path / "again")
    assert storage.digest(mapgym.load_agent(tmp_path / "again").to_state()) == storage.digest(agent.to_state())
    with pytest.raises(FileFormatError, match="Upgrade mapgym"):
        storage.load(tmp_path / "again", FILE_KIND, 1)


def test_a_store_that_knows_a_featurizer_by_an_earlier_name_verifies(tmp_path):
    model = WEIGHTS / "many-to-one.agent"
    instances = {"train": [ontology.generate(0, size=20)], "test": [ontology.generate(1, size=20)]}
    mapgym.compare([model], "OntologyAlign-v0", instances=instances, seeds=1, workers=0, out=tmp_path, reports=False)
    store = Store(tmp_path)
    old = featurizer_state(mapgym.load_agent(model).featurizer) | {"name": "ontology-2"}
    digest = storage.digest([old["name"], old["state"]])
    store.keep_featurizers(())
    storage.save(tmp_path / "featurizers" / f"{digest}.zip", FEATURIZER_KIND, 1, old)
    (run,) = store.runs()
    store.add(dataclasses.replace(run, featurizer=digest))
    verdict = mapgym.verify(tmp_path, instances=instances)
    assert (verdict.verified, verdict.problems) == (1, [])
