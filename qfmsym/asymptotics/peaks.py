"""A lower bound on r₀/total that sees the other peaks of the generating function.

Give every eigenvalue a whole number as its label, and let Y add up the labels along a random
multi-index. The frequency is one such sum. If several sums together fix the frequency, then
r₀/total is at least the chance that two multi-indices agree in all of them. That chance is at least
exp(−entropy), and the entropy of an integer with the variance v is at most ½·log(2πe(v + 1/12)). So

    r₀/total ≥ Π (2πe(v_i + 1/12))^(−1/2),

where v_i is the variance that Y_i keeps after regression on the sums before it. This holds for any
labels. It is sharp for labels that are nearly proportional to the eigenvalues, and each such choice
is a high peak on the unit circle. Lattice reduction (LLL) finds them.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from flint import arb, fmpz, fmpz_mat

from qfmsym.exact.expansion.poly import Poly

_MAX_LABELS = 24  # beyond which lattice reduction is slow


def _free_exponents(poly: Poly) -> Sequence[int]:
    """Return the exponents whose labels can be chosen. In a run, one label fixes the others."""
    return poly.exponents[1:2] if poly.weights is None else poly.exponents[1:]


def _deviations(poly: Poly, scale: int) -> list[list[int]]:
    """Return a row for each free label.

    The dot products of the rows are scale² times the covariances, rounded up.
    """
    if poly.weights is None:
        return [[math.isqrt(scale**2 * poly.repeats * (poly.terms**2 - 1) // 12) + 1]]
    dimension = poly.dimension
    roots = [
        math.isqrt(scale**2 * poly.repeats * weight // dimension**3) + 1 for weight in poly.weights
    ]
    rows = []
    for i in range(1, poly.terms):
        centred = [-poly.weights[i]] * poly.terms
        centred[i] += dimension
        rows.append([root * entry for root, entry in zip(roots, centred)])
    return rows


def _block_diagonal(blocks: Sequence[list[list[int]]]) -> fmpz_mat:
    width = sum(len(block[0]) for block in blocks)
    rows = []
    start = 0
    for block in blocks:
        stop = start + len(block[0])
        rows += [[0] * start + row + [0] * (width - stop) for row in block]
        start = stop
    return fmpz_mat(rows)


def _log_variances(rows: fmpz_mat, scale: int) -> list[float]:
    """Return the log of the variance that each row keeps after regression on those before it."""
    # The pivots of fraction-free elimination are the leading minors.
    eliminated = (rows * rows.transpose()).fflu()[3]
    minors = [1, *(int(eliminated[i, i]) for i in range(rows.nrows()))]
    return [math.log(after) - math.log(before * scale**2) for before, after in pairwise(minors)]


def _peak_labels(frequency: list[int], deviations: fmpz_mat, scale: int) -> fmpz_mat:
    """Return the frequency itself, and then the labellings most nearly proportional to it."""
    along = fmpz_mat([frequency]) * deviations
    length = (along * along.transpose())[0, 0]
    across = deviations * length - deviations * along.transpose() * along
    size = len(frequency)
    # The unit vectors record each labelling, and keep the rows independent.
    units = np.eye(size, dtype=int).tolist()
    rows = [row + unit for row, unit in zip((across * 2**size).tolist(), units)]
    reduced = [row[-size:] for row in fmpz_mat(rows).lll().tolist()]
    # The shortest row is the frequency, up to its sign.
    labels: list[Sequence[int | fmpz]] = [frequency, *reduced[1:]]
    variances = _log_variances(fmpz_mat(labels) * deviations, scale)
    high = [i for i, variance in enumerate(variances) if variance < -math.log(2 * math.pi * math.e)]
    return fmpz_mat(labels[: max(high, default=0) + 1])


def _log_mean_share(polys: Sequence[Poly]) -> float:
    """Return log(1/n), where one multi-index has at most n different sums.

    Two multi-indices agree in their sums with at least the chance 1/n.
    """
    log_sums = 0.0
    for poly in polys:
        # A sum is fixed by how often each term is chosen: C(repeats + terms − 1, terms − 1) ways.
        fewer, more = sorted([poly.repeats, poly.terms - 1])
        log_sums += float(fewer * arb(more + fewer).log() - arb(fewer + 1).lgamma())
    return -log_sums


def log_lower_bound(polys: Sequence[Poly]) -> float:
    """Return a lower bound on log(r₀/total). The exponents must have no common divisor."""
    frequency = [exponent for poly in polys for exponent in _free_exponents(poly)]
    if len(frequency) > _MAX_LABELS:
        return _log_mean_share(polys)
    scale = 2**10 * max(poly.dimension for poly in polys) ** 2
    deviations = _block_diagonal([_deviations(poly, scale) for poly in polys])
    sums = (_peak_labels(frequency, deviations, scale) * deviations).lll()
    entropy = 0.0
    for variance in _log_variances(sums, scale):
        widened = np.logaddexp(variance, -math.log(12))
        entropy += (math.log(2 * math.pi * math.e) + float(widened)) / 2
    return -entropy
