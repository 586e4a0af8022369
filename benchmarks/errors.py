"""Where an agent's errors on the dev split of `OntologyAlign-v0` come from: proposals, search or model.

    python benchmarks/errors.py [AGENT ...]

Each gold link that the answer lacks is one of three. It is no candidate, so it is hardly ever proposed. Or, from the
answer, the agent would take it if it were offered, so the search stopped too soon. Or the agent would refuse it.
"""

import sys
from collections import Counter

import gymnasium as gym

import mapgym

ID = "OntologyAlign-v0"


class Offer:
    move = None

    def propose(self, instance, assignment, rng, k):
        return [self.move]


def main() -> None:
    offer = Offer()
    env = gym.make(ID, split="dev", proposer=offer, num_moves=2).unwrapped
    for name in sys.argv[1:] or ["q-lambda", "q-margin", "samplerank"]:
        agent, causes = mapgym.make_agent(name), Counter()
        agent.fit(gym.make(ID))
        result = mapgym.evaluate(agent, ID, "dev")
        for index, (instance, gold, answer) in enumerate(zip(env.instances, env.golds, result.answers, strict=True)):
            candidates = set(map(tuple, instance.pairs.tolist()))
            for source, target in (link for link in gold.links.tolist() if answer[link[0]] != answer[link[1]]):
                offer.move = mapgym.Move([source], [answer[target]])
                taken = agent.act(env.reset(options={"instance": index, "start": answer})[0])
                causes["proposals" if (source, target) not in candidates else "search" if taken else "model"] += 1
        shares = ", ".join(
            f"{cause} {causes[cause] / causes.total():.0%}" for cause in ("proposals", "search", "model")
        )
        print(f"{name:<12}F1 {result.f1:.3f}, {causes.total()} links missed: {shares}")


if __name__ == "__main__":
    main()
