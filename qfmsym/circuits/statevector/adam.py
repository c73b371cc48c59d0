"""The optimiser that trains a circuit's weights."""

import numpy as np


class Adam:
    """The optimiser of Kingma and Ba, with its usual constants."""

    def __init__(self, weights: np.ndarray, rate: float) -> None:
        self.weights = weights
        self._rate = rate
        self._steps = 0
        self._mean = np.zeros(len(weights))
        self._square = np.zeros(len(weights))

    def step(self, gradient: np.ndarray) -> None:
        """Move ``weights`` one step against the running mean of the gradients."""
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient**2 - self._square)
        # Both averages began at 0, and are corrected for that.
        mean = self._mean / (1 - 0.9**self._steps)
        square = self._square / (1 - 0.999**self._steps)
        self.weights = self.weights - self._rate * mean / (np.sqrt(square) + 1e-8)
