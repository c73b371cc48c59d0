"""One coefficient of a power of a run, from the finite sum for arithmetic spectra."""

import math

from gmpy2 import comb, divexact, mpz


def _falling(start: int, count: int) -> mpz:
    return (
        comb(start, count) * math.factorial(count) if count > 64 else mpz(math.perm(start, count))
    )


def uses_ratios(length: int, repeats: int) -> bool:
    """Whether a term is cheaper as a multiple of the term before than on its own."""
    return 64 * length < repeats


def coefficient(length: int, repeats: int, key: int) -> int:
    """Σ_k (−1)^k C(n, k) C(m − k·d + n − 1, n − 1), for d = length, n = 2·repeats and m = top − |ω|."""
    n, m = 2 * repeats, repeats * (length - 1) - key
    if length == 2:
        return int(comb(n, m))
    terms = m // length + 1
    if not uses_ratios(length, repeats):
        return int(
            sum((-1) ** k * comb(n, k) * comb(m - k * length + n - 1, n - 1) for k in range(terms))
        )

    def split(low: int, high: int) -> tuple[mpz, mpz, mpz]:
        """P, Q, T: term ``high`` is P/Q of term ``low``, and the terms after ``low`` sum to T/Q of it."""
        if high - low == 1:
            rest = m - low * length
            p = (low - n) * _falling(rest, length)
            return p, (low + 1) * _falling(rest + n - 1, length), p
        middle = (low + high) // 2
        (p, q, t), (next_p, next_q, next_t) = split(low, middle), split(middle, high)
        return p * next_p, q * next_q, t * next_q + p * next_t

    term = total = comb(m + n - 1, m)
    # Stretches whose ratios are about as long as a term keep every product balanced.
    stretch = 1 + term.bit_length() // (length * (m + n).bit_length())
    for low in range(0, terms - 1, stretch):
        p, q, t = split(low, min(low + stretch, terms - 1))
        total += divexact(term * t, q)
        term = divexact(term * p, q)
    return int(total)
