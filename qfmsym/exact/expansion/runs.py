"""One coefficient of a power of a run, from the finite sum for arithmetic spectra.

For d eigenvalues in L layers, put n = 2L and m = top − |ω|. Then

    r_ω = Σ_k (−1)^k C(n, k) C(m − k·d + n − 1, n − 1).
"""

import math

from gmpy2 import comb, divexact, mpz


def _falling(start: int, count: int) -> mpz:
    """Return start·(start − 1)·…, with ``count`` factors."""
    if count > 64:
        return comb(start, count) * math.factorial(count)
    return mpz(math.perm(start, count))


def uses_ratios(length: int, repeats: int) -> bool:
    """Tell whether a term is cheaper as a multiple of the term before than on its own."""
    return 64 * length < repeats


def _by_ratios(d: int, n: int, m: int) -> int:
    """Return the sum by binary splitting, from the ratios of neighbouring terms."""

    def split(low: int, high: int) -> tuple[mpz, mpz, mpz]:
        """Return P, Q and T: term ``high`` is P/Q of term ``low``.

        The terms after ``low``, up to ``high``, sum to T/Q of it.
        """
        if high - low == 1:
            rest = m - low * d
            p = (low - n) * _falling(rest, d)
            q = (low + 1) * _falling(rest + n - 1, d)
            return p, q, p
        middle = (low + high) // 2
        p, q, t = split(low, middle)
        next_p, next_q, next_t = split(middle, high)
        return p * next_p, q * next_q, t * next_q + p * next_t

    last = m // d
    term = total = comb(m + n - 1, m)
    # Stretches whose ratios are about as long as a term keep every product balanced.
    stretch = 1 + term.bit_length() // (d * (m + n).bit_length())
    for low in range(0, last, stretch):
        p, q, t = split(low, min(low + stretch, last))
        total += divexact(term * t, q)
        term = divexact(term * p, q)
    return int(total)


def coefficient(d: int, repeats: int, key: int) -> int:
    """Return r_ω at ω = ``key`` ≥ 0, for ``repeats`` layers of d equally spaced eigenvalues."""
    n = 2 * repeats
    m = repeats * (d - 1) - key
    if d == 2:
        return int(comb(n, m))
    if uses_ratios(d, repeats):
        return _by_ratios(d, n, m)
    terms = ((-1) ** k * comb(n, k) * comb(m - k * d + n - 1, n - 1) for k in range(m // d + 1))
    return int(sum(terms))
