"""Two ontologies as `align` compares them: respelled, so that signs and numerals count, and with their namesakes."""

import dataclasses
from typing import NamedTuple

import numpy as np

from mapgym.apps.align.names import namesakes, spelling
from mapgym.tasks.ontology.taxonomy import TaxonomyPair
from mapgym.tasks.pairwise import Knowledge


class Respelled(NamedTuple):
    problem: TaxonomyPair  # its hints include the namesakes, so that they are always compared
    namesakes: np.ndarray  # pairs of a source's and a target's place among their side's items
    speller: spelling.Speller

    def knowledge(self, written: Knowledge) -> Knowledge:
        """With its glossary spelled as the problem now is."""
        rewritten = self.speller.rewritten
        return written._replace(glossary=tuple((rewritten(a), rewritten(b)) for a, b in written.glossary))


def respelled(problem: TaxonomyPair) -> Respelled:
    speller = spelling.Speller.of(problem)
    rewritten = spelling.rewritten(problem, speller)
    equal = namesakes.namesakes(problem, rewritten)
    return Respelled(dataclasses.replace(rewritten, hints=[*problem.hints, *equal.tolist()]), equal, speller)
