"""What a link says of the others, where each item may have only one."""

import numpy as np


def gain_of_few_rivals(sizes: np.ndarray, links: float) -> float:
    """What this many one-to-one links between two sides of these `sizes` add to the logit of a further one.

    An item that is linked is no longer a rival, so the odds grow by the inverse of each side's share of free items.
    """
    return np.log((sizes + 5) / (sizes - links + 5)).sum()
