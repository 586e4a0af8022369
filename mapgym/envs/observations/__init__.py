"""What an agent sees."""

import numpy as np

Observation = dict[str, np.ndarray]
