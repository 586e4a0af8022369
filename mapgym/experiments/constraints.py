"""The experiments of Punyakanok, Roth, Yih and Zimak. Their learners are deterministic, so they take no seeds."""

import itertools
from typing import Any, NamedTuple

import gymnasium as gym

from mapgym.experiments.findings import ExperimentRunner, Finding, SeedCounts
from mapgym.leaderboard.running.evaluation import evaluate
from mapgym.learning.classifiers import LEARNERS, PARADIGMS
from mapgym.training.making import make_agent

WITHOUT = "without inference"
WITH = "with inference"
MANY_ARGUMENTS = 5  # the paper's subset of hard predicates has at least this many


class _ClassifierChoice(NamedTuple):
    without_inference: SeedCounts
    with_inference: SeedCounts
    updates: int


def _train_and_test(runner: ExperimentRunner, learner: str, paradigm: str, **options: Any) -> _ClassifierChoice:
    env_id = "SRL-v0" if runner.quick else "SRL-PropBank-v0"
    # The paper's inference has the classifier's scores and the constraints, and no interacting factors.
    agent: Any = make_agent("ilp", learner=learner, paradigm=paradigm, interactions=False)
    agent.fit(gym.make(env_id, **options))

    def test(inference: bool) -> SeedCounts:
        agent.inference = inference
        return SeedCounts.of_results([evaluate(agent, env_id, **options)])

    return _ClassifierChoice(test(inference=False), test(inference=True), agent.featurizer.updates)


def inference(runner: ExperimentRunner) -> list[Finding]:
    """The paper's learner is Winnow, one versus all. Each subset is trained on itself."""
    finding = Finding("inference", "Table 1: the gain from inference", "learner, predicates", against=WITHOUT)
    learners = [("winnow", "one-vs-all"), ("perceptron", "constraint")]
    subsets = [MANY_ARGUMENTS] if runner.quick else [0, MANY_ARGUMENTS]
    cases = list(itertools.product(learners, subsets))
    for done, ((learner, paradigm), min_arguments) in enumerate(cases):
        setting = f"{learner}, {min_arguments} or more arguments" if min_arguments else f"{learner}, all"
        runner.say(f"inference: {setting}", done, len(cases))
        classifier = _train_and_test(runner, learner, paradigm, min_arguments=min_arguments)
        error_without = 1 - classifier.without_inference.pooled.f1
        error_with = 1 - classifier.with_inference.pooled.f1
        gain = {"relative gain": 1 - error_with / error_without}
        finding.add_scores(setting, WITHOUT, classifier.without_inference)
        finding.add_scores(setting, WITH, classifier.with_inference, **gain)
    return [finding]


def feedback(runner: ExperimentRunner) -> list[Finding]:
    """On predicates with five or more arguments, as in the paper. Fewer features make the problem harder."""
    feature_sets = ["rich"] if runner.quick else ["minimal", "unlexical", "rich"]
    cases = list(itertools.product(feature_sets, PARADIGMS))
    findings = []
    for learner in LEARNERS:
        title = f"Figure 2: {learner}"
        finding = Finding(
            f"feedback-{learner}", title, "features", against="constraint", ordered=True, series="paradigm"
        )
        for done, (features, paradigm) in enumerate(cases):
            runner.say(f"feedback: {learner}, {features}, {paradigm}", done, len(cases))
            classifier = _train_and_test(runner, learner, paradigm, min_arguments=MANY_ARGUMENTS, features=features)
            more = {f"F1 {WITHOUT}": classifier.without_inference.pooled.f1, "updates": classifier.updates}
            finding.add(features, paradigm, classifier.with_inference, **more)
        findings.append(finding)
    return findings
