"""What corrects the classifier's logits for the table at hand, without labels."""

import numpy as np

from mapgym.apps.dedupe.evidence import agreement, by_type
from mapgym.apps.dedupe.records import Records
from mapgym.apps.matching.one_to_one import gain_of_few_rivals
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import is_mutual_best
from mapgym.tasks.pairwise import Scored

FAR_APART = -1.0  # the most logit of two places that are, whatever their names
MOST_GAIN = 4.0


def learn_from_the_table(problem: Records, scored: Scored) -> Scored:
    """The table's likely duplicates show which of its columns to trust."""
    return scored._replace(unadapted=agreement.self_taught(problem.size, scored.evidence.extra, scored.unadapted))


def favour_one_to_one_links(problem: Records, scored: Scored) -> Scored:
    """Between two tables that are linked one to one, a link is the likelier the fewer rows are left free."""
    if problem.sides is None:
        return scored
    gain = _gain_of_linking(np.asarray(problem.sides), scored.evidence.pairs, scored.unadapted)
    return scored._replace(unadapted=scored.unadapted + gain)


def doubt_distant_places(problem: Records, scored: Scored) -> Scored:
    """Two places whose coordinates are far apart are unlikely to be one."""
    is_far, logit = scored.evidence.local[by_type.FAR_APART], scored.unadapted
    return scored._replace(unadapted=np.where(is_far, np.minimum(logit, FAR_APART), logit))


def _gain_of_linking(sides: np.ndarray, pairs: np.ndarray, logit: np.ndarray) -> float:
    """What linking two tables one to one adds to each logit. The gain makes more links, which raise it in turn."""
    by_side = np.where(sides[pairs[:, :1]] == 0, pairs, pairs[:, ::-1])
    leading = logit[is_mutual_best(by_side, logit)]
    sizes = np.bincount(sides, minlength=2)
    gain = 0.0
    for _ in range(10):
        linked = sigmoid(leading + gain).sum()
        gain = min(gain_of_few_rivals(sizes, linked), MOST_GAIN)
    return gain
