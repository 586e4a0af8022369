"""The experiments of Punyakanok, Roth, Yih and Zimak. Their learners are deterministic, so they take no seeds."""

import itertools
from typing import Any

import gymnasium as gym

from mapgym.experiments.findings import Finding, Lab, Measure
from mapgym.leaderboard.evaluation import evaluate
from mapgym.learning.classifiers import LEARNERS, PARADIGMS
from mapgym.training.making import make_agent

WITHOUT, WITH = "without inference", "with inference"


def _both_ways(lab: Lab, learner: str, paradigm: str, **options: Any) -> tuple[dict[str, Measure], int]:
    """One classifier's scores without inference and with it, and its number of updates."""
    env_id = "SRL-v0" if lab.quick else "SRL-PropBank-v0"
    agent: Any = make_agent("ilp", learner=learner, paradigm=paradigm)
    agent.fit(gym.make(env_id, **options))
    measures = {}
    for name in (WITHOUT, WITH):
        agent.inference = name == WITH
        measures[name] = Measure.of([evaluate(agent, env_id, **options)])
    return measures, agent.featurizer.updates


def inference(lab: Lab) -> list[Finding]:
    """The paper's learner is Winnow, one versus all. Each subset is trained on itself."""
    finding = Finding("inference", "Table 1: the gain from inference", "learner, predicates", against=WITHOUT)
    cases = list(
        itertools.product([("winnow", "one-vs-all"), ("perceptron", "constraint")], (5,) if lab.quick else (0, 5))
    )
    for done, ((learner, paradigm), least) in enumerate(cases):
        setting = f"{learner}, {f'{least} or more arguments' if least else 'all'}"
        lab.say(f"inference: {setting}", done, len(cases))
        measures, _ = _both_ways(lab, learner, paradigm, min_arguments=least)
        for name, measure in measures.items():
            gain = 1 - (1 - measure.pooled.f1) / (1 - measures[WITHOUT].pooled.f1)
            finding.add_scores(setting, name, measure, **({"relative gain": gain} if name == WITH else {}))
    return [finding]


def feedback(lab: Lab) -> list[Finding]:
    """On predicates with five or more arguments, as in the paper. Fewer features make the problem harder."""
    findings, sets = [], ("rich",) if lab.quick else ("minimal", "unlexical", "rich")
    for learner in LEARNERS:
        name, title = f"feedback-{learner}", f"Figure 2: {learner}"
        finding = Finding(name, title, "features", against="constraint", ordered=True, series="paradigm")
        for done, (features, paradigm) in enumerate(itertools.product(sets, PARADIGMS)):
            lab.say(f"feedback: {learner}, {features}, {paradigm}", done, len(sets) * len(PARADIGMS))
            measures, updates = _both_ways(lab, learner, paradigm, min_arguments=5, features=features)
            more = {f"F1 {WITHOUT}": measures[WITHOUT].pooled.f1, "updates": updates}
            finding.add(features, paradigm, measures[WITH], **more)
        findings.append(finding)
    return findings
