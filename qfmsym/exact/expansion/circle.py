"""Evaluating palindromic polynomials at equally spaced points of the unit circle, and interpolating them back."""

import math

import numpy as np
from numpy import fft

_DIRECT = 50_000  # a longer transform falls out of the cache, and is done as a grid of short ones


def fast_length(least: int) -> int:
    """The first number from ``least`` on whose prime factors are 2, 3 and 5, which transform fastest."""
    odd = (3**i * 5**j for i in range(6) for j in range(4))
    return min(factor << (-(-least // factor) - 1).bit_length() for factor in odd)


class Circle:
    """At least ``least`` points z with z^length = −i, in an order of their own.

    A product of values is the product of the polynomials modulo that equation.
    """

    def __init__(self, least: int) -> None:
        height = 1 if least <= _DIRECT else 2 ** (least.bit_length() // 2 - 2)
        width = fast_length(-(-least // height))
        while height > 1 and width % 64 == 0:  # such rows compete for the same cache lines
            width = fast_length(width + 1)
        self.length, self._grid = height * width, (height, width)
        down = np.arange(height)[:, None]
        self._before = _phases(down / (4 * height))
        self._between = _phases((down + 0.25) / self.length * np.arange(width))

    def values(self, halves: np.ndarray) -> np.ndarray:
        """The values of palindromes, each given by a row of its coefficients up to the middle."""
        grid = np.zeros((len(halves), *self._grid), complex)
        flat, half = grid.reshape(len(halves), -1), halves.shape[1]
        flat[:, :half] = halves
        rest = halves[:, -2::-1] if half > 1 else halves[:, :0]
        room = min(half - 1, self.length - half)
        flat[:, half : half + room] = rest[:, :room]
        flat[:, : half - 1 - room] -= 1j * rest[:, room:]
        if self._grid[0] > 1:
            grid *= self._before
            fft.fft(grid, axis=1, out=grid)
        grid *= self._between
        return fft.fft(grid, out=grid)

    def coefficients(self, grid: np.ndarray) -> np.ndarray:
        """The polynomials of degree below ``length`` with these values, which it overwrites."""
        # On conjugates the inverse uses the same tables of phases.
        fft.fft(np.conjugate(grid, out=grid), norm="forward", out=grid)
        grid *= self._between
        if self._grid[0] > 1:
            fft.fft(grid, axis=1, norm="forward", out=grid)
            grid *= self._before
        return np.asarray(np.conjugate(grid, out=grid).reshape(len(grid), -1))


def _phases(turns: np.ndarray) -> np.ndarray:
    phases = np.empty(turns.shape, complex)
    turns *= -2 * math.pi
    np.cos(turns, out=phases.real)
    np.sin(turns, out=phases.imag)
    return phases
