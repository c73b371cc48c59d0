"""Which exponents appear in a dense product, as the bits of one integer."""

from collections.abc import Sequence

import numpy as np
from gmpy2 import mpz

from qfmsym.exact.expansion.poly import Keys, Poly, both_sides, top


def _smeared(bits: mpz, step: int, length: int) -> mpz:
    """The union of ``length`` copies of a set, ``step`` apart, by doubling."""
    done = 1
    while done < length:
        more = min(done, length - done)
        bits |= bits << (more * step)
        done += more
    return bits


def _plus(bits: mpz, poly: Poly) -> mpz:
    if poly.weights is None:
        return _smeared(bits, poly.exponents[1], (poly.terms - 1) * poly.repeats + 1)
    for done in range(1, poly.repeats + 1):
        ends = bits | bits << poly.span
        summed = ends
        for exponent in poly.exponents[1:-1]:
            summed |= bits << exponent
        bits = summed
        if summed == ends:  # once the inner exponents add nothing, they never do again
            return _smeared(bits, poly.span, poly.repeats - done + 1)
    return bits


def frequencies(polys: Sequence[Poly]) -> Keys:
    reach = top(polys)
    bits = mpz(1)
    for poly in sorted(both_sides(polys), key=lambda poly: poly.span):
        bits = _plus(bits, poly)
    if bits.bit_count() == 2 * reach + 1:
        return range(-reach, reach + 1)
    flags = np.unpackbits(np.frombuffer(bits.to_bytes(reach // 4 + 1, "little"), np.uint8), bitorder="little")
    keys = np.flatnonzero(flags)
    keys -= reach
    return keys
