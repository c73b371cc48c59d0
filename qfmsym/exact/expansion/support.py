"""Which exponents appear in a dense product, as the bits of one integer."""

from collections.abc import Sequence

import numpy as np
from gmpy2 import f_mod_2exp, mpz

from qfmsym.exact.expansion.poly import Keys, Poly, both_sides, top

_MAX_DISTANCE = 10**9


def _smeared(bits: mpz, step: int, length: int) -> mpz:
    """Return the union of ``length`` copies of a set, ``step`` apart, by doubling."""
    done = 1
    while done < length:
        more = min(done, length - done)
        bits |= bits << (more * step)
        done += more
    return bits


def _plus(bits: mpz, poly: Poly) -> mpz:
    """Return all sums of a member of the set and an exponent of the power ``poly``."""
    if poly.weights is None:
        return _smeared(bits, poly.exponents[1], (poly.terms - 1) * poly.repeats + 1)
    for done in range(1, poly.repeats + 1):
        ends = bits | (bits << poly.span)
        summed = ends
        for exponent in poly.exponents[1:-1]:
            summed |= bits << exponent
        bits = summed
        if summed == ends:  # once the inner exponents add nothing, they never do again
            return _smeared(bits, poly.span, poly.repeats - done + 1)
    return bits


def frequencies(polys: Sequence[Poly]) -> Keys:
    """Return the frequencies of the product."""
    reach = top(polys)
    bits = mpz(1)
    for poly in sorted(both_sides(polys), key=lambda poly: poly.span):
        bits = _plus(bits, poly)
    if bits.bit_count() == 2 * reach + 1:
        return range(-reach, reach + 1)
    data = bits.to_bytes(reach // 4 + 1, "little")
    flags = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    keys = np.flatnonzero(flags)
    keys -= reach
    return keys


def is_sum_of_steps(polys: Sequence[Poly], distance: int) -> bool:
    """Tell whether the frequency ``distance`` below the top may appear at some depth."""
    found: set[int] = set()
    for side in both_sides(polys):
        if side.weights:
            found.update(side.exponents[1:])
        else:
            found.add(side.exponents[1])
    steps = sorted(found)
    # Past the least step times the greatest, every multiple of their gcd is a sum of them.
    if distance > min(steps[0] * steps[-1], _MAX_DISTANCE):
        return True
    bits = mpz(1)
    for step in steps:
        if step <= distance and not bits.bit_test(step):
            bits = f_mod_2exp(_smeared(bits, step, distance // step + 1), distance + 1)
    return bool(bits.bit_test(distance))
