"""Exact products of palindromic big-integer polynomials by floating-point FFT.

A polynomial is a table: row k holds digit k of every coefficient, in base 2^width. A product is
then a convolution along both axes. The digits are short enough that every sum rounds to the right
integer, and each product is verified: no sum may be far from an integer, and the coefficients must
add up to the exact total.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy import fft

from qfmsym.core.threads import shared
from qfmsym.exact.expansion.circle import Circle, fast_length
from qfmsym.exact.expansion.poly import Progress, ceiling_quotient, portion

_CACHED = 1 << 16  # complex numbers that are transformed at a time


class PrecisionLost(ArithmeticError):
    """A product failed its verification, and needs narrower digits."""


def safe_width(length: int) -> int:
    """Return the widest digit for which a sum of ``length`` products is safe in a float64."""
    return min(16, (51 - length.bit_length()) // 2)


def _spans(size: int, step: int) -> Iterator[slice]:
    return (slice(start, min(size, start + step)) for start in range(0, size, step))


def _column_spans(rows: int, columns: int) -> Iterator[slice]:
    """Cut the columns of a table into pieces that fit the cache."""
    # Carries go row by row, so a tall table still needs enough columns to amortise each call.
    step = max(2 * _CACHED // rows, min(400, columns // 32))
    # An odd number keeps the rows from competing for the same cache lines.
    return _spans(columns, step | 1)


def _carried(sums: np.ndarray, width: int, out: np.ndarray) -> None:
    """Write the digits of the non-negative numbers Σ sums[k]·2^(k·width) to ``out``."""
    for lower, row in pairwise(sums):
        row += lower >> width
    np.bitwise_and(sums[: len(out)], (1 << width) - 1, out=out, casting="unsafe")


class DigitTable(NamedTuple):
    """A palindrome of odd length, up to its middle, with a column for each coefficient.

    The coefficients are not negative, and those of the whole palindrome sum to ``total``.
    """

    digits: np.ndarray
    width: int
    total: int

    @classmethod
    def of_words(cls, words: np.ndarray, word_width: int, width: int) -> "DigitTable":
        """Make a table from rows of words of weight 2^(k·word_width), which may have to carry."""
        words = np.pad(words, ((0, 62 // word_width), (0, 0)))
        _carried(words, word_width, words)
        return cls.of_digits(_regrouped(words, word_width, width), width)

    @classmethod
    def of_digits(cls, digits: np.ndarray, width: int) -> "DigitTable":
        """Make a table from rows of digits, and drop the top rows that are 0."""
        row_sums = (2 * digits.sum(axis=1, dtype=np.int64) - digits[:, -1]).tolist()
        while len(row_sums) > 1 and not row_sums[-1]:
            row_sums.pop()
        total = 0
        for row_sum in reversed(row_sums):
            total = (total << width) + row_sum
        return cls(digits[: len(row_sums)], width, total)

    @property
    def rows(self) -> int:
        return len(self.digits)

    @property
    def length(self) -> int:
        return int(self.digits.shape[1])

    @property
    def centred_rows(self) -> int:
        """The number of rows once digits are centred on 0, when a large top digit spills over."""
        return self.rows + int(self.digits[-1].max() >> (self.width - 1))

    def integers(self) -> Iterator[int]:
        """Yield the coefficients as Python integers, which are made a piece at a time."""
        spans = _column_spans(self.rows, self.length)
        return chain.from_iterable(_integers(self.digits[:, span], self.width) for span in spans)

    def parts(self, cut: int) -> Iterator["DigitTable"]:
        """Yield the digits below row ``cut``, those from it on, and the sum of both."""
        low, high = self.digits[:cut], self.digits[cut:]
        yield DigitTable.of_digits(low, self.width)
        yield DigitTable.of_digits(high, self.width)
        both = np.empty((max(cut, len(high)) + 1, self.length), np.uint16)
        for span in _column_spans(*both.shape):
            sums = np.zeros_like(both[:, span], dtype=np.int64)
            sums[: len(high)] = high[:, span]
            sums[:cut] += low[:, span]
            _carried(sums, self.width, both[:, span])
        yield DigitTable.of_digits(both, self.width)


def _integers(digits: np.ndarray, width: int) -> list[int]:
    """Return the number that each column of digits spells."""
    if len(digits) * width <= 64:
        shifts = np.arange(len(digits), dtype=np.uint64) * np.uint64(width)
        return (digits << shifts[:, None]).sum(axis=0).tolist()
    if width != 16:
        digits = _regrouped(digits, width, 16)
    big_endian = np.ascontiguousarray(digits[::-1].T, dtype=">u2")
    byte_strings = big_endian.view(f"V{2 * len(digits)}").ravel().tolist()
    return list(map(int.from_bytes, byte_strings))


def _regrouped(digits: np.ndarray, old: int, new: int) -> np.ndarray:
    """Rewrite digits of ``old`` bits as digits of ``new`` bits, which is at most 16."""
    rows = ceiling_quotient(len(digits) * old, new)
    result = np.zeros((rows, digits.shape[1]), np.uint16)
    for k, row in enumerate(result):
        first_source = k * new // old
        source_stop = min(len(digits), ceiling_quotient((k + 1) * new, old))
        for j in range(first_source, source_stop):
            shift = j * old - k * new
            aligned = digits[j] << shift if shift > 0 else digits[j] >> -shift
            row |= aligned.astype(np.uint16)
    result &= (1 << new) - 1
    return result


def _for_each(work: Callable[[slice], None], spans: Iterable[slice], progress: Progress) -> None:
    """Do the work for each span, on several threads."""
    pending = list(spans)
    with closing(shared(work, pending)) as results:
        for done, _ in enumerate(results, 1):
            progress(done / len(pending))


def _transform_digits(table: DigitTable, size: int, out: np.ndarray, progress: Progress) -> None:
    """Write the transform along the digits, of length ``size``, to ``out``."""
    spare_bits = 16 - table.width

    def transform(span: slice) -> None:
        # Digits centred on 0 make the sums, and so the rounding errors, far smaller.
        centred = (table.digits[:, span] << spare_bits).view(np.int16) >> spare_bits
        padded = np.zeros((size, centred.shape[1]))
        padded[: table.rows] = centred
        padded[1 : table.rows + 1] += centred < 0
        fft.rfft(padded, axis=0, out=out[:, span])

    _for_each(transform, _column_spans(size, table.length), progress)


def rounded(sums: np.ndarray) -> np.ndarray:
    """Return ``sums`` as integers, if all are close to one. They are overwritten."""
    whole = np.rint(sums)
    sums -= whole
    error = max(sums.max(), -sums.min())
    largest = max(whole.max(), -whole.min())
    if error > 0.2 or largest > 2**50:
        raise PrecisionLost
    return whole.astype(np.int64)


def _restore_digits(
    spectrum: np.ndarray, size: int, width: int, rows: int, progress: Progress
) -> DigitTable:
    """Undo the transform along the digits, round, and carry."""
    digits = np.empty((rows, spectrum.shape[1]), np.uint16)

    def transform(span: slice) -> None:
        sums = rounded(fft.irfft(spectrum[:, span], size, axis=0))
        if rows > size:  # the last carries need room
            sums = np.pad(sums, ((0, rows - size), (0, 0)))
        _carried(sums, width, digits[:, span])

    _for_each(transform, _column_spans(size, spectrum.shape[1]), progress)
    return DigitTable.of_digits(digits, width)


def _convolve_rows(spectrum: np.ndarray, cut: int, is_square: bool, progress: Progress) -> None:
    """Replace each row by the product of its two palindromes, which meet at column ``cut``.

    Modulo z^n + i the product c is c[k] − i·c[n + k], and c[n + k] = c[overlap − k] by symmetry.
    So transforms half as long as the product determine it.
    """
    middle = spectrum.shape[1] - 2
    circle = Circle(middle + 1)
    overlap = max(-1, 2 * middle - circle.length)

    def convolve(span: slice) -> None:
        rows = spectrum[span]
        values = circle.values(rows[:, :cut])
        values *= values if is_square else circle.values(rows[:, cut:])
        folded = circle.coefficients(values)
        rows[:, overlap + 1 : middle + 1] = folded[:, overlap + 1 : middle + 1]
        mixed = folded[:, : overlap + 1]
        separated = rows[:, : overlap + 1]
        np.multiply(mixed[:, ::-1], 1j, out=separated)
        separated += mixed
        separated *= 0.5

    rows_at_a_time = max(1, _CACHED // circle.length)
    _for_each(convolve, _spans(len(spectrum), rows_at_a_time), progress)


def multiply(a: DigitTable, b: DigitTable, progress: Progress) -> DigitTable:
    """Return the product a·b."""
    size = fast_length(max(a.centred_rows + b.centred_rows - 1, a.rows + 1, b.rows + 1))
    columns = a.length + b.length
    # The factors share one array, whose rows are an odd number apart for the sake of the cache.
    spectrum = np.empty((size // 2 + 1, columns | 1), complex)[:, :columns]
    _transform_digits(a, size, spectrum[:, : a.length], portion(progress, 0, 0.1))
    if b is not a:
        _transform_digits(b, size, spectrum[:, a.length :], portion(progress, 0.1, 0.2))
    _convolve_rows(spectrum, a.length, b is a, portion(progress, 0.2, 0.7))
    total = a.total * b.total
    rows = total.bit_length() // a.width + 1
    product = _restore_digits(spectrum[:, :-1], size, a.width, rows, portion(progress, 0.7, 1))
    if product.total != total:
        raise PrecisionLost
    return product
