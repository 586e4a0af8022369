"""What the kernels keep, worked out from scratch with sets and dicts."""

import math
from collections import Counter, defaultdict

import numpy as np

from mapgym.graphs.alignment import agreement
from mapgym.graphs.alignment.edges import PROFILE, edges_of, profiles
from mapgym.graphs.alignment.evidence import CLEAR_LEAD, PENDING_DEGREE
from mapgym.graphs.alignment.rivals import NO_RIVAL
from mapgym.graphs.alignment.shortlists import LISTED


def damped(value):
    return 3 * value / (value + 3)


class Plain:
    """Two graphs, the current `partner` of each entity, and the partners that the agreement was `counted` on."""

    def __init__(self, instance, assignment, counted):
        self.sources = instance.sources
        self.given = set(instance.given.ravel().tolist())
        self.partner = {}
        for source, target in instance.links(assignment).tolist():
            self.partner |= {source: target, target: source}
        self.neighbours = defaultdict(set)
        self.kind, self.fan_out, self.telling, self.profile = {}, {}, {}, {}
        sides = zip(instance.triples, (instance.sources, instance.targets), (0, instance.sources), strict=True)
        for triples, size, first in sides:
            edges = edges_of(triples, size)
            for k, ends in enumerate(zip(edges.entity + first, edges.neighbour + first, strict=True)):
                self.neighbours[ends[0]].add(ends[1])
                self.kind[ends] = (first, edges.kind[k])
                self.fan_out[ends], self.telling[ends] = edges.fan_out[k], edges.is_telling[k]
            for entity, kinds in enumerate(profiles(edges, size)):
                self.profile[first + entity] = [(first, kind) for kind in kinds[:PROFILE] if kind]
        self._count({entity: partner for entity, partner in enumerate(counted.tolist()) if partner >= 0})

    def _count(self, partner):
        self.linked, self.survived, self.together = Counter(), Counter(), Counter()
        for (one, other), kind in self.kind.items():
            if one in partner and other in partner:
                self.linked[kind] += 1
                if twin := self.kind.get((partner[one], partner[other])):
                    self.survived[kind] += 1
                    self.together[kind, twin] += 1
        self.links = len(partner) // 2
        self.having = Counter(kind for entity in partner for kind in self.profile[entity])
        self.having_both = Counter(
            (kind, twin) for one, other in partner.items() for kind in self.profile[one] for twin in self.profile[other]
        )

    def strength(self, kind, twin):
        counts = (self.linked[kind] + agreement.PRIOR) * (self.linked[twin] + agreement.PRIOR)
        return math.sqrt(self.together[kind, twin] / math.sqrt(counts) + agreement.FLOOR)

    def survival(self, kind):
        return (self.survived[kind] + agreement.PRIOR / 2) / (self.linked[kind] + agreement.PRIOR)

    def likeness(self, kind, twin):
        seen, by_chance = self.having_both[kind, twin], self.having[kind] * self.having[twin] / self.links
        return (seen - by_chance) / (seen + by_chance + 2 * agreement.PRIOR)

    def linked_neighbours(self, entity):
        return [neighbour for neighbour in self.neighbours[entity] if neighbour in self.partner]

    def agreeing(self, one, other):
        return [each for each in self.linked_neighbours(one) if self.partner[each] in self.neighbours[other]]

    def support(self, entity):
        return len(self.agreeing(entity, self.partner[entity])) if entity in self.partner else 0

    def weight(self, one, other):
        return math.sqrt((self.fan_out[one, other] ** -0.5 + self.fan_out[other, one] ** -0.5) / 2)

    def edge_strength(self, one, other, neighbour):
        return self.strength(self.kind[one, neighbour], self.kind[other, self.partner[neighbour]])

    def weighted(self, one, other, neighbour):
        weights = self.weight(one, neighbour) * self.weight(other, self.partner[neighbour])
        return weights * self.edge_strength(one, other, neighbour)

    def told(self, one, other):
        return [n for n in self.agreeing(one, other) if self.telling[n, one] and self.telling[self.partner[n], other]]

    def evidence(self, one, other):
        low, high = sorted(len(self.neighbours[end]) + 1 for end in (one, other))
        return sum(self.weighted(one, other, neighbour) for neighbour in self.told(one, other)) * math.sqrt(low / high)

    def candidates(self, entity):
        """Each with its evidence."""
        reached = {far for near in self.linked_neighbours(entity) for far in self.neighbours[self.partner[near]]}
        return {far: evidence for far in reached - self.given if (evidence := self.evidence(entity, far))}

    def trust(self, entity, leans):
        support, linked = max(self.support(entity) - leans, 0), len(self.linked_neighbours(entity)) - leans
        return 1 if entity in self.given else support / (support + 1 + (linked - support) / 4)

    def _end(self, one, other):
        """The columns that have a value for each end."""
        evidence, agreeing = self.evidence(one, other), self.agreeing(one, other)
        met = sum(self.survival(self.kind[one, neighbour]) for neighbour in agreeing)
        missed = sum(self.survival(self.kind[one, neighbour]) for neighbour in self.linked_neighbours(one)) - met
        candidates = self.candidates(one)
        rivals = {each: value for each, value in candidates.items() if each != other}
        rival = max([NO_RIVAL, *rivals.values()])
        free = max([NO_RIVAL, *(value for each, value in rivals.items() if each not in self.partner)])
        columns = {
            "agreeing": len(agreeing) / (len(self.linked_neighbours(one)) + 1),
            "met": met / (met + missed + 0.5),
            "missed": damped(missed / 2),
            "lead": (evidence - rival) / (evidence + rival),
            "mass": evidence / math.sqrt(sum(value**2 for value in candidates.values()) + NO_RIVAL**2),
            "degree": math.log1p(len(self.neighbours[one])) / 3,
        }
        still_open = {
            each: len(self.told(one, each)) for each in rivals if self.support(each) <= len(self.told(one, each))
        }
        most_shared = max(still_open.values(), default=0)
        among_listed = {
            "free_lead": (evidence - free) / (evidence + free),
            "open_mass": evidence**2 / (evidence**2 + sum(rivals[each] ** 2 for each in still_open) + NO_RIVAL**2),
            "open_lead": (len(agreeing) - most_shared) / (len(agreeing) + most_shared + 1),
            "open_rivals": 1 / (1 + len(still_open)),
        }
        # With more candidates, which of them are listed may be a tie.
        return columns | (among_listed if len(candidates) <= LISTED else dict.fromkeys(among_listed, math.nan))

    def pending(self, one, other):
        def free_neighbours(entity):
            return self.neighbours[entity] - self.partner.keys()

        return sum(
            self.weight(near, far) * self.strength(self.kind[one, near], self.kind[other, candidate])
            for near in free_neighbours(one)
            for candidate in free_neighbours(other)
            for far in set(self.agreeing(near, candidate)) - {one}
            if max(len(self.neighbours[other]), len(self.neighbours[near])) <= PENDING_DEGREE
        )

    def columns(self, source, target):
        """Those of a link, by name. NaN where the definition leaves a choice."""
        one, other = sorted((source, target), key=lambda entity: len(self.neighbours[entity]))
        evidence, agreeing = self.evidence(one, other), self.agreeing(one, other)
        strengths = [self.edge_strength(one, other, each) for each in agreeing]
        narrow = [
            strength / math.sqrt(self.fan_out[each, one] * self.fan_out[self.partner[each], other])
            for strength, each in zip(strengths, agreeing, strict=True)
        ]
        missing = set(self.linked_neighbours(one)) - set(agreeing)
        leans = self.partner.get(one) == other
        kinds, twins = self.profile[one], self.profile[other]
        unlinked = [len(self.neighbours[end]) - len(self.linked_neighbours(end)) for end in (one, other)]
        columns = {
            "links": 1,
            "evidence": damped(evidence),
            "soft_evidence": evidence / (evidence + 0.5),
            "all_evidence": damped(sum(self.weighted(one, other, each) for each in agreeing)),
            "shared": damped(len(agreeing) / 2),
            "several_shared": len(agreeing) > 1,
            "strength": sum(strength**2 for strength in strengths) / max(len(agreeing), 1),
            "narrow_evidence": damped(sum(narrow)),
            "best_narrow_evidence": max(narrow, default=0),
            "trusted_evidence": damped(sum(self.weighted(one, other, n) * self.trust(n, leans) for n in agreeing)),
            "pending_evidence": damped(self.pending(one, other)),
            "best_trust": max((self.trust(each, leans) for each in agreeing), default=0),
            "trusted_misses": damped(sum(self.survival(self.kind[one, n]) * self.trust(n, False) for n in missing)),
            "likeness": sum(self.likeness(k, twin) for k in kinds for twin in twins) / max(len(kinds) * len(twins), 1),
            "profile_match": sum(max((self.strength(kind, twin) for twin in twins), default=0) for kind in kinds)
            / max(len(kinds), len(twins), 1),
            "degree_ratio": (len(self.neighbours[one]) + 1) / (len(self.neighbours[other]) + 1),
            "open_neighbours": damped(min(unlinked) / 4),
        }
        first, second = self._end(one, other), self._end(other, one)
        for name in first:
            ends = np.array([first[name], second[name]])
            columns |= {f"{name}_low": ends.min(), f"{name}_high": ends.max()}
        return columns | {"mutual_best": columns["lead_low"] > CLEAR_LEAD}


def f1(instance, gold, assignment):
    given = set(map(tuple, instance.given.tolist()))
    wanted = set(map(tuple, gold.links.tolist())) - given
    known = {entity for link in wanted for entity in link}
    predicted = {link for link in set(map(tuple, instance.links(assignment).tolist())) - given if known & set(link)}
    return 2 * len(predicted & wanted) / (len(predicted) + len(wanted))
