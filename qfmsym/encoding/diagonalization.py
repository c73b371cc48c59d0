"""The eigenvalues of a Hermitian matrix to any precision, which no library here finds quickly.

Householder reflections make the matrix tridiagonal, and QR steps then make it diagonal. Both are
stable: each eigenvalue is off by a small multiple of the working precision times the norm.
"""

from collections.abc import Mapping
from fractions import Fraction

import gmpy2
import numpy as np

_GUARD_BITS = 48


def precise_eigenvalues(
    entries: Mapping[tuple[int, int], tuple[Fraction, Fraction]], size: int, bits: int
) -> tuple[list[Fraction], Fraction]:
    """Return the ascending eigenvalues, and an error that is about 2^−bits of the largest.

    ``entries`` holds the real and imaginary parts of the entries that are not 0.
    """
    with gmpy2.context(precision=bits + _GUARD_BITS):
        matrix = np.full((size, size), gmpy2.mpfr(0), dtype=object)
        for index, (real, imaginary) in entries.items():
            entry = gmpy2.mpfr(gmpy2.mpq(real))
            if imaginary:
                entry = gmpy2.mpc(entry, gmpy2.mpfr(gmpy2.mpq(imaginary)))
            matrix[index] = entry
        norm = abs(matrix).sum(axis=1).max()
        negligible = norm / 2 ** (bits + _GUARD_BITS // 2)
        is_complex = any(imaginary for _, imaginary in entries.values())
        diagonal, beside = _tridiagonal(matrix, negligible, is_complex)
        _diagonalize(diagonal, beside, negligible)
    return sorted(map(_as_fraction, diagonal)), _as_fraction(norm) / 2**bits


def _as_fraction(value: gmpy2.mpfr) -> Fraction:
    return Fraction(*map(int, value.as_integer_ratio()))


def _tridiagonal(
    matrix: np.ndarray, negligible: gmpy2.mpfr, is_complex: bool
) -> tuple[list[gmpy2.mpfr], list[gmpy2.mpfr]]:
    """Reduce a matrix to a real tridiagonal one with the same eigenvalues.

    The results are its diagonal, and the entries beside that.
    """
    diagonal = []
    beside = []
    while len(matrix) > 1:
        diagonal.append(matrix[0, 0].real)
        normal = matrix[1:, 0].copy()
        matrix = matrix[1:, 1:]
        length = gmpy2.sqrt(sum(abs(normal) ** 2))
        beside.append(length)
        if length <= negligible:
            continue
        # Reflecting in the plane with this normal turns the column onto its first axis.
        first = abs(normal[0])
        phase = normal[0] / first if first else 1
        normal[0] += length * phase
        normal /= gmpy2.sqrt(length * (length + first))
        _reflect(matrix, normal, is_complex)
    diagonal.append(matrix[0, 0].real)
    return diagonal, beside


def _reflect(matrix: np.ndarray, normal: np.ndarray, is_complex: bool) -> None:
    """Replace A by PAP, where P = 1 − v·v† and the ``normal`` v has the length √2."""

    def conjugate(vector: np.ndarray) -> np.ndarray:
        if not is_complex:
            return vector
        return np.array([gmpy2.mpc(entry).conjugate() for entry in vector], dtype=object)

    image = matrix @ normal
    normal_row = conjugate(normal)
    image -= normal * (normal_row @ image).real / 2
    image_row = conjugate(image)
    for i in range(len(matrix)):  # half of the entries give the rest
        row = matrix[i, i:] - image_row[i:] * normal[i] - normal_row[i:] * image[i]
        matrix[i:, i] = conjugate(row)
        matrix[i, i:] = row


def _diagonalize(
    diagonal: list[gmpy2.mpfr], beside: list[gmpy2.mpfr], negligible: gmpy2.mpfr
) -> None:
    """Turn ``diagonal`` into the eigenvalues, from the last one up."""
    for last in range(len(diagonal) - 1, 0, -1):
        while abs(beside[last - 1]) > negligible:
            first = last - 1
            while first > 0 and abs(beside[first - 1]) > negligible:
                first -= 1
            _qr_step(diagonal, beside, first, last)


def _qr_step(diagonal: list[gmpy2.mpfr], beside: list[gmpy2.mpfr], first: int, last: int) -> None:
    """Take one implicit QR step with Wilkinson's shift on the rows ``first`` to ``last``."""
    half_gap = (diagonal[last - 1] - diagonal[last]) / 2
    root = gmpy2.copy_sign(gmpy2.hypot(half_gap, beside[last - 1]), half_gap)
    shift = diagonal[last] - beside[last - 1] ** 2 / (half_gap + root)
    pivot = diagonal[first] - shift
    bulge = beside[first]
    for k in range(first, last):
        # Each rotation removes the entry that the one before it put outside the three diagonals.
        length = gmpy2.sqrt(pivot * pivot + bulge * bulge)
        cos = pivot / length
        sin = bulge / length
        if k > first:
            beside[k - 1] = length
        mixed = sin * (diagonal[k + 1] - diagonal[k]) + 2 * cos * beside[k]
        moved = sin * mixed
        diagonal[k] += moved
        diagonal[k + 1] -= moved
        beside[k] = cos * mixed - beside[k]
        if k + 1 < last:
            pivot = beside[k]
            bulge = sin * beside[k + 1]
            beside[k + 1] *= cos
