"""Evaluating polynomials at equally spaced points of the unit circle, and interpolating them back."""

import math

import numpy as np
from numpy import fft

_DIRECT = 20_000  # a longer transform falls out of the cache, and is done as a grid of short ones


def fast_length(least: int) -> int:
    """The first number from ``least`` on whose prime factors are 2, 3 and 5, which transform fastest."""
    odd = (3**i * 5**j for i in range(6) for j in range(4))
    return min(factor << (-(-least // factor) - 1).bit_length() for factor in odd)


class Circle:
    """At least ``least`` points z with z^length = e^{−2πi·turn}, in an order of their own.

    A product of values is the product of the polynomials modulo that equation.
    """

    def __init__(self, least: int, turn: float = 0.0) -> None:
        height = 1 if least <= _DIRECT else 2 ** (least.bit_length() // 2 - 2)
        width = fast_length(-(-least // height))
        self.length, self._grid = height * width, (height, width)
        down = np.arange(height)[:, None]
        self._before = _phases(turn * down / height) if turn and height > 1 else None
        self._between = _phases((down + turn) / self.length * np.arange(width)) if turn or height > 1 else None

    def values(self, rows: np.ndarray) -> np.ndarray:
        """The values of each row of coefficients."""
        grid = np.zeros((len(rows), *self._grid), complex)
        grid.reshape(len(rows), -1)[:, : rows.shape[1]] = rows
        if self._before is not None:
            grid *= self._before
        if self._grid[0] > 1:
            fft.fft(grid, axis=1, out=grid)
        if self._between is not None:
            grid *= self._between
        return fft.fft(grid, out=grid)

    def coefficients(self, grid: np.ndarray) -> np.ndarray:
        """The inverse of `values`. It overwrites its argument."""
        # On conjugates the inverse uses the same tables of phases.
        fft.fft(np.conjugate(grid, out=grid), norm="forward", out=grid)
        if self._between is not None:
            grid *= self._between
        if self._grid[0] > 1:
            fft.fft(grid, axis=1, norm="forward", out=grid)
        if self._before is not None:
            grid *= self._before
        return np.asarray(np.conjugate(grid, out=grid).reshape(len(grid), -1))


def _phases(turns: np.ndarray) -> np.ndarray:
    phases = np.empty(turns.shape, complex)
    turns *= -2 * math.pi
    np.cos(turns, out=phases.real)
    np.sin(turns, out=phases.imag)
    return phases
