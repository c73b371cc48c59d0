"""Exact products of big-integer polynomials by floating-point FFT.

A polynomial is a table: row k holds digit k of every coefficient, in base 2^width. A product is then a
convolution along both axes. The digits are short enough that every sum rounds to the right integer, and each
product is verified: no sum may be far from an integer, and the coefficients must add up to the exact total.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import fft

from qfmsym.exact.expansion.circle import Circle, fast_length
from qfmsym.exact.expansion.poly import Progress, portion

_CACHED = 1 << 16  # complex numbers that are transformed at a time
_MAX_THREADS = 4


class PrecisionLost(ArithmeticError):
    """A product failed its verification, and needs narrower digits."""


def safe_width(length: int) -> int:
    """The widest digit for which a sum of ``length`` products stays clear of float64's last bits."""
    return min(16, (51 - length.bit_length()) // 2)


def _rows_for(total: int, width: int) -> int:
    # The spare bit lets the top digit take a carry when the digits are centred.
    return total.bit_length() // width + 1


def _spans(size: int, step: int) -> Iterator[slice]:
    return (slice(start, min(size, start + step)) for start in range(0, size, step))


def _column_spans(rows: int, columns: int) -> Iterator[slice]:
    # Carries go row by row, so a tall table still needs enough columns to amortise each call.
    return _spans(columns, max(2 * _CACHED // rows, min(512, 1 + columns // 32)))


def _carried(sums: np.ndarray, width: int, out: np.ndarray) -> None:
    """Write the digits of the non-negative numbers Σ sums[k]·2^(k·width) to ``out``."""
    for lower, row in pairwise(sums):
        row += lower >> width
    np.bitwise_and(sums[: len(out)], (1 << width) - 1, out=out, casting="unsafe")


class Table(NamedTuple):
    """A polynomial with non-negative coefficients that sum to ``total``."""

    digits: np.ndarray
    width: int
    total: int

    @classmethod
    def of_words(cls, words: np.ndarray, width: int, total: int) -> "Table":
        shifts = np.arange(_rows_for(total, width), dtype=np.uint64)[:, None] * np.uint64(width)
        return cls(((words >> shifts) & np.uint64((1 << width) - 1)).astype(np.uint16), width, total)

    @classmethod
    def of_digits(cls, digits: np.ndarray, width: int) -> "Table":
        total = 0
        for row_sum in digits.sum(axis=1, dtype=np.int64)[::-1].tolist():
            total = (total << width) + row_sum
        return cls(digits, width, total)

    @property
    def length(self) -> int:
        return int(self.digits.shape[1])

    def integers(self) -> Iterator[list[int]]:
        """The coefficients as Python integers, a piece at a time."""
        for span in _column_spans(*self.digits.shape):
            words = self.digits[:, span] if self.width == 16 else _repacked(self.digits[:, span], self.width)
            packed = np.ascontiguousarray(words[::-1].T, dtype=">u2").view(f"V{2 * len(words)}")
            yield list(map(int.from_bytes, packed.ravel().tolist()))

    def halves(self) -> tuple["Table", "Table", "Table", int]:
        """Tables low, high and low + high, and the shift for which this is low + (high << shift)."""
        cut = len(self.digits) // 2
        both = np.empty((len(self.digits) - cut + 1, self.length), np.uint16)
        for span in _column_spans(*both.shape):
            sums = np.zeros_like(both[:, span], dtype=np.int64)
            sums[:-1] = self.digits[cut:, span]
            sums[:cut] += self.digits[:cut, span]
            _carried(sums, self.width, both[:, span])
        low, high = (Table.of_digits(part, self.width) for part in (self.digits[:cut], self.digits[cut:]))
        return low, high, Table.of_digits(both, self.width), cut * self.width


def _repacked(digits: np.ndarray, width: int) -> np.ndarray:
    """The same numbers in base 2¹⁶."""
    words = np.zeros((len(digits) * width // 16 + 2, digits.shape[1]), np.uint16)
    for k, row in enumerate(digits):
        word, offset = divmod(k * width, 16)
        words[word] |= row << offset
        if offset + width > 16:
            words[word + 1] |= row >> (16 - offset)
    return words


def _for_each(work: Callable[[slice], None], spans: Iterable[slice], progress: Progress) -> None:
    """``work`` on every span, shared between threads when there are enough; NumPy releases the lock."""
    pending = list(spans)
    threads = min(os.cpu_count() or 1, _MAX_THREADS, len(pending) // 2)
    with ThreadPoolExecutor(max(1, threads)) as pool:
        for done, _ in enumerate((pool.map if threads > 1 else map)(work, pending), 1):
            progress(done / len(pending))


def _digit_spectrum(table: Table, size: int, columns: int, progress: Progress) -> np.ndarray:
    """The transform along the digits, in an array with room for ``columns`` coefficients."""
    rows, spare = len(table.digits), 16 - table.width
    spectrum = np.zeros((size // 2 + 1, columns), complex)

    def transform(span: slice) -> None:
        # Digits centred on 0 make the sums, and so the rounding errors, far smaller.
        centred = (table.digits[:, span] << spare).view(np.int16) >> spare
        padded = np.zeros((size, centred.shape[1]))
        padded[:rows] = centred
        padded[1 : rows + 1] += centred < 0
        spectrum[:, span] = fft.rfft(padded, axis=0)

    _for_each(transform, _column_spans(size, table.length), progress)
    return spectrum


def _rounded(spectrum: np.ndarray, size: int, width: int, total: int, progress: Progress) -> Table:
    """The inverse of `_digit_spectrum`, for coefficients up to ``total``."""
    digits = np.empty((min(size, _rows_for(total, width)), spectrum.shape[1]), np.uint16)

    def transform(span: slice) -> None:
        sums = fft.irfft(spectrum[:, span], size, axis=0)
        whole = np.rint(sums)
        sums -= whole
        if max(sums.max(), -sums.min()) > 0.2 or max(whole.max(), -whole.min()) > 2**50:
            raise PrecisionLost
        _carried(whole.astype(np.int64), width, digits[:, span])

    _for_each(transform, _column_spans(size, spectrum.shape[1]), progress)
    return Table.of_digits(digits, width)


def _transform_size(a: Table, b: Table) -> int:
    """The rows of a product. A table whose top digit is over half full gains one when it is centred."""
    rows = [len(t.digits) + int(t.digits[-1].max() >> (t.width - 1)) for t in (a, b)]
    return fast_length(max(sum(rows), 2 + max(rows)))


def _row_spans(spectrum: np.ndarray) -> Iterator[slice]:
    return _spans(len(spectrum), max(1, _CACHED // spectrum.shape[1]))


def multiply(a: Table, b: Table, progress: Progress) -> Table:
    """The product a·b."""
    size, columns = _transform_size(a, b), a.length + b.length - 1
    circle = Circle(columns)
    spectrum = _digit_spectrum(a, size, columns, portion(progress, 0, 0.1))
    other = None if a is b else _digit_spectrum(b, size, b.length, portion(progress, 0.1, 0.2))

    def convolve(span: slice) -> None:
        values = circle.values(spectrum[span, : a.length])
        values *= values if other is None else circle.values(other[span])
        spectrum[span] = circle.coefficients(values)[:, :columns]

    _for_each(convolve, _row_spans(spectrum), portion(progress, 0.2, 0.7))
    other = None
    product = _rounded(spectrum, size, a.width, a.total * b.total, portion(progress, 0.7, 1))
    if product.total != a.total * b.total:
        raise PrecisionLost
    return product


def correlate(a: Table, progress: Progress) -> Table:
    """The coefficients r[0], r[1], … of z⁰, z¹, … in a(z)·a(1/z)."""
    size = _transform_size(a, a)
    spectrum = _digit_spectrum(a, size, a.length, portion(progress, 0, 0.15))
    # Modulo z^n + i the product is r[k] + i·r[n − k], from which its symmetry gives back r.
    # That takes three transforms of length n, where a plain product takes three of length 2n.
    circle = Circle(a.length, turn=0.25)

    def convolve(span: slice) -> None:
        rows = spectrum[span]
        values = circle.values(rows)
        mirrored = circle.values(np.conjugate(rows, out=rows))
        values *= np.conjugate(mirrored, out=mirrored)
        folded = circle.coefficients(values)
        rows[:, 0] = folded[:, 0]
        np.multiply(folded[:, : -a.length : -1], -1j, out=rows[:, 1:])
        rows[:, 1:] += folded[:, 1 : a.length]
        rows[:, 1:] *= 0.5

    _for_each(convolve, _row_spans(spectrum), portion(progress, 0.15, 0.7))
    half = _rounded(spectrum, size, a.width, a.total**2, portion(progress, 0.7, 1))
    if 2 * half.total - Table.of_digits(half.digits[:, :1], a.width).total != a.total**2:
        raise PrecisionLost
    return half
