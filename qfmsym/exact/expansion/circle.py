"""Palindromic polynomials at equally spaced points of the unit circle, and the way back."""

import math

import numpy as np
from numpy import fft

from qfmsym.exact.expansion.poly import ceiling_quotient

_DIRECT = 50_000  # a longer transform falls out of the cache, and is done as a grid of short ones
_ODD_FACTORS = [3**i * 5**j for i in range(6) for j in range(4)]


def fast_length(least: int) -> int:
    """Return the first number from ``least`` on that transforms fast: its primes are 2, 3, 5."""
    lengths = []
    for factor in _ODD_FACTORS:
        doublings = (ceiling_quotient(least, factor) - 1).bit_length()
        lengths.append(factor << doublings)
    return min(lengths)


class Circle:
    """At least ``least`` points z with z^length = −i, in an order of their own.

    A product of values is the product of the polynomials modulo that equation.
    """

    def __init__(self, least: int) -> None:
        height = 1 if least <= _DIRECT else 2 ** (least.bit_length() // 2 - 2)
        width = fast_length(ceiling_quotient(least, height))
        while height > 1 and width % 64 == 0:  # such rows compete for the same cache lines
            width = fast_length(width + 1)
        self.length = height * width
        self._height = height
        self._width = width
        # These phases apply before the transform down the grid, and between it and the one across.
        down = np.arange(height)[:, None]
        self._before = _phases(down / (4 * height))
        self._between = _phases((down + 0.25) / self.length * np.arange(width))

    def values(self, halves: np.ndarray) -> np.ndarray:
        """Evaluate palindromes, each given by a row of its coefficients up to the middle."""
        count, half = halves.shape
        grid = np.zeros((count, self._height, self._width), complex)
        flat = grid.reshape(count, -1)
        flat[:, :half] = halves
        second_halves = halves[:, :-1][:, ::-1]
        room = min(half - 1, self.length - half)
        flat[:, half : half + room] = second_halves[:, :room]
        # What does not fit wraps around, times z^length.
        flat[:, : half - 1 - room] -= 1j * second_halves[:, room:]
        if self._height > 1:
            grid *= self._before
            fft.fft(grid, axis=1, out=grid)
        grid *= self._between
        return fft.fft(grid, out=grid)

    def coefficients(self, grid: np.ndarray) -> np.ndarray:
        """Return the polynomials of degree below ``length`` with these values, overwriting them."""
        # On conjugates the inverse uses the same tables of phases.
        np.conjugate(grid, out=grid)
        fft.fft(grid, norm="forward", out=grid)
        grid *= self._between
        if self._height > 1:
            fft.fft(grid, axis=1, norm="forward", out=grid)
            grid *= self._before
        np.conjugate(grid, out=grid)
        return grid.reshape(len(grid), -1)


def _phases(turns: np.ndarray) -> np.ndarray:
    """Return exp(−2πi·turns), overwriting ``turns``."""
    phases = np.empty(turns.shape, complex)
    turns *= -2 * math.pi
    np.cos(turns, out=phases.real)
    np.sin(turns, out=phases.imag)
    return phases
