"""Tune q-lambda on the dev split with Optuna, which prunes poor trials through the callback. It needs `optuna`."""

import gymnasium as gym
import optuna

import mapgym
from mapgym.agent import Progress

ENV_ID = "OntologyAlign-v0"
STEPS = 3000  # these two are small, so that the example takes seconds
TRIALS = 8
SPLIT = "dev"  # of the leaderboard. Make it "test" once your tuning is over.


def objective(trial: optuna.Trial) -> float:
    agent = mapgym.make_agent(
        "q-lambda",
        steps=STEPS,
        alpha=trial.suggest_float("alpha", 0.001, 0.5, log=True),
        gamma=trial.suggest_float("gamma", 0.0, 0.95),
        epsilon=trial.suggest_float("epsilon", 0.01, 0.5, log=True),
    )
    scores = []

    def report(progress: Progress) -> None:
        scores.append(mapgym.evaluate(progress.agent, ENV_ID, split="dev").score)
        trial.report(scores[-1], progress.call)
        if not progress.done and trial.should_prune():
            raise optuna.TrialPruned

    agent.fit(gym.make(ENV_ID), seed=0, callback=report, callback_every=STEPS // 3)
    return scores[-1]


if __name__ == "__main__":
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
    )
    study.optimize(objective, n_trials=TRIALS)
    print("The best settings:", study.best_params)
    agents = {"tuned": mapgym.make_agent("q-lambda", **study.best_params), "climb": "climb"}
    print(mapgym.compare(agents, ENV_ID, split=SPLIT, seeds=1, train_steps=STEPS, workers=0))
