"""Exact products of palindromic big-integer polynomials by floating-point FFT.

A polynomial is a table: row k holds digit k of every coefficient, in base 2^width. A product is then a
convolution along both axes. The digits are short enough that every sum rounds to the right integer, and each
product is verified: no sum may be far from an integer, and the coefficients must add up to the exact total.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import fft

from qfmsym.core.threads import shared
from qfmsym.exact.expansion.circle import Circle, fast_length
from qfmsym.exact.expansion.poly import Progress, portion

_CACHED = 1 << 16  # complex numbers that are transformed at a time


class PrecisionLost(ArithmeticError):
    """A product failed its verification, and needs narrower digits."""


def safe_width(length: int) -> int:
    """The widest digit for which a sum of ``length`` products stays clear of float64's last bits."""
    return min(16, (51 - length.bit_length()) // 2)


def _spans(size: int, step: int) -> Iterator[slice]:
    return (slice(start, min(size, start + step)) for start in range(0, size, step))


def _column_spans(rows: int, columns: int) -> Iterator[slice]:
    # Carries go row by row, so a tall table still needs enough columns to amortise each call.
    # An odd number keeps the rows from competing for the same cache lines.
    return _spans(columns, max(2 * _CACHED // rows, min(400, columns // 32)) | 1)


def _carried(sums: np.ndarray, width: int, out: np.ndarray) -> None:
    """Write the digits of the non-negative numbers Σ sums[k]·2^(k·width) to ``out``."""
    for lower, row in pairwise(sums):
        row += lower >> width
    np.bitwise_and(sums[: len(out)], (1 << width) - 1, out=out, casting="unsafe")


class Table(NamedTuple):
    """A palindrome of odd length, up to its middle. The whole has non-negative coefficients that sum to ``total``."""

    digits: np.ndarray
    width: int
    total: int

    @classmethod
    def of_words(cls, words: np.ndarray, word_width: int, width: int) -> "Table":
        """From rows of words of weight 2^(k·word_width), which may still have to carry."""
        words = np.pad(words, ((0, 62 // word_width), (0, 0)))
        _carried(words, word_width, words)
        return cls.of_digits(_regrouped(words, word_width, width), width)

    @classmethod
    def of_digits(cls, digits: np.ndarray, width: int) -> "Table":
        row_sums = (2 * digits.sum(axis=1, dtype=np.int64) - digits[:, -1]).tolist()
        while len(row_sums) > 1 and not row_sums[-1]:
            row_sums.pop()
        total = 0
        for row_sum in reversed(row_sums):
            total = (total << width) + row_sum
        return cls(digits[: len(row_sums)], width, total)

    @property
    def length(self) -> int:
        return int(self.digits.shape[1])

    @property
    def centred_rows(self) -> int:
        """A top digit that is over half full spills into another row when the digits are centred."""
        return len(self.digits) + int(self.digits[-1].max() >> (self.width - 1))

    def integers(self) -> Iterator[list[int]]:
        """The coefficients as Python integers, a piece at a time."""
        for span in _column_spans(*self.digits.shape):
            if len(self.digits) * self.width <= 64:
                shifts = np.arange(len(self.digits), dtype=np.uint64)[:, None] * np.uint64(
                    self.width
                )
                yield (self.digits[:, span] << shifts).sum(axis=0).tolist()
                continue
            words = (
                self.digits[:, span]
                if self.width == 16
                else _regrouped(self.digits[:, span], self.width, 16)
            )
            packed = np.ascontiguousarray(words[::-1].T, dtype=">u2").view(f"V{2 * len(words)}")
            yield list(map(int.from_bytes, packed.ravel().tolist()))

    def parts(self, cut: int) -> Iterator["Table"]:
        """The digits below row ``cut``, those from it on, and the sum of both."""
        low, high = self.digits[:cut], self.digits[cut:]
        yield Table.of_digits(low, self.width)
        yield Table.of_digits(high, self.width)
        both = np.empty((max(cut, len(high)) + 1, self.length), np.uint16)
        for span in _column_spans(*both.shape):
            sums = np.zeros_like(both[:, span], dtype=np.int64)
            sums[: len(high)] = high[:, span]
            sums[:cut] += low[:, span]
            _carried(sums, self.width, both[:, span])
        yield Table.of_digits(both, self.width)


def _regrouped(digits: np.ndarray, old: int, new: int) -> np.ndarray:
    """Numbers with digits of ``old`` bits, as digits of ``new`` bits, which is at most 16."""
    result = np.zeros((-(-len(digits) * old // new), digits.shape[1]), np.uint16)
    for k, row in enumerate(result):
        for j in range(k * new // old, min(len(digits), ((k + 1) * new - 1) // old + 1)):
            shift = j * old - k * new
            row |= (digits[j] << shift if shift > 0 else digits[j] >> -shift).astype(np.uint16)
    result &= (1 << new) - 1
    return result


def _for_each(work: Callable[[slice], None], spans: Iterable[slice], progress: Progress) -> None:
    pending = list(spans)
    with closing(shared(work, pending)) as results:
        for done, _ in enumerate(results, 1):
            progress(done / len(pending))


def _transform_digits(table: Table, size: int, out: np.ndarray, progress: Progress) -> None:
    """Write the transform along the digits, of length ``size``, to ``out``."""
    rows, spare = len(table.digits), 16 - table.width

    def transform(span: slice) -> None:
        # Digits centred on 0 make the sums, and so the rounding errors, far smaller.
        centred = (table.digits[:, span] << spare).view(np.int16) >> spare
        padded = np.zeros((size, centred.shape[1]))
        padded[:rows] = centred
        padded[1 : rows + 1] += centred < 0
        fft.rfft(padded, axis=0, out=out[:, span])

    _for_each(transform, _column_spans(size, table.length), progress)


def rounded(sums: np.ndarray) -> np.ndarray:
    """``sums`` as integers, if all are close to one. It overwrites them."""
    whole = np.rint(sums)
    sums -= whole
    if max(sums.max(), -sums.min()) > 0.2 or max(whole.max(), -whole.min()) > 2**50:
        raise PrecisionLost
    return whole.astype(np.int64)


def _restore_digits(
    spectrum: np.ndarray, size: int, width: int, rows: int, progress: Progress
) -> Table:
    digits = np.empty((rows, spectrum.shape[1]), np.uint16)

    def transform(span: slice) -> None:
        sums = rounded(fft.irfft(spectrum[:, span], size, axis=0))
        if rows > size:  # the last carries need room
            sums = np.pad(sums, ((0, rows - size), (0, 0)))
        _carried(sums, width, digits[:, span])

    _for_each(transform, _column_spans(size, spectrum.shape[1]), progress)
    return Table.of_digits(digits, width)


def multiply(a: Table, b: Table, progress: Progress) -> Table:
    """The product a·b."""
    size = fast_length(
        max(a.centred_rows + b.centred_rows - 1, len(a.digits) + 1, len(b.digits) + 1)
    )
    middle = a.length + b.length - 2
    # The factors share one array, and the product replaces them row by row.
    spectrum = np.empty((size // 2 + 1, middle + 2 | 1), complex)[:, : middle + 2]
    _transform_digits(a, size, spectrum[:, : a.length], portion(progress, 0, 0.1))
    if b is not a:
        _transform_digits(b, size, spectrum[:, a.length :], portion(progress, 0.1, 0.2))
    # Modulo z^n + i the product c is c[k] − i·c[n + k], and c[n + k] = c[overlap − k] by symmetry.
    # So transforms half as long as the product determine it.
    circle = Circle(middle + 1)
    overlap = max(-1, 2 * middle - circle.length)

    def convolve(span: slice) -> None:
        rows = spectrum[span]
        values = circle.values(rows[:, : a.length])
        values *= values if b is a else circle.values(rows[:, a.length :])
        folded = circle.coefficients(values)
        rows[:, overlap + 1 : middle + 1] = folded[:, overlap + 1 : middle + 1]
        mixed, folded = rows[:, : overlap + 1], folded[:, : overlap + 1]
        np.multiply(folded[:, ::-1], 1j, out=mixed)
        mixed += folded
        mixed *= 0.5

    _for_each(
        convolve,
        _spans(len(spectrum), max(1, _CACHED // circle.length)),
        portion(progress, 0.2, 0.7),
    )
    total = a.total * b.total
    rows = total.bit_length() // a.width + 1
    product = _restore_digits(spectrum[:, :-1], size, a.width, rows, portion(progress, 0.7, 1))
    if product.total != total:
        raise PrecisionLost
    return product
