"""The logistic function. SciPy has one, but importing SciPy would slow every start."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sigmoid(logits: NDArray[Any] | float) -> NDArray[Any]:
    """Turns logits into chances. It is written with tanh, which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
