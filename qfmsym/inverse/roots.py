"""What one layer must be, read from the outer end of a profile. The caller checks the rest.

Seen from that end, the profile is a power series with no negative coefficient. So the exponents of
any factor are among its own.
"""

from collections.abc import Mapping

import gmpy2

from qfmsym.core.errors import MAX_SECONDS, Cost


def _outer(counts: Mapping[int, int], degree: int) -> dict[int, int]:
    """Return that series up to z^degree, in ascending order."""
    top = max(counts)
    return {top - key: counts[key] for key in sorted(counts, reverse=True) if top - key <= degree}


def one_layer(
    counts: Mapping[int, int], layers: int, max_seconds: float = MAX_SECONDS
) -> dict[int, int] | None:
    """Return the counts whose ``layers``-th power starts as these do, if there are any.

    They follow from Miller's recurrence for a power of a series.
    """
    span, remainder = divmod(max(counts), layers)
    series = _outer(counts, span)
    first, is_exact = gmpy2.iroot(series[0], layers)
    if remainder or not is_exact:
        return None
    total_of_layer, _ = gmpy2.iroot(2 * sum(counts.values()), layers)
    most_terms = min(len(series), int(total_of_layer))
    cost = Cost(0, len(series) * most_terms * 1e-7)
    cost.require("Taking this root", "Pass one layer's profile.", max_seconds=max_seconds)

    root = {0: int(first)}
    for k in list(series)[1:]:
        known = sum((k - j - layers * j) * series.get(k - j, 0) * term for j, term in root.items())
        value, remainder = divmod(known, layers * k * series[0])
        if remainder or value < 0:
            return None
        if value:
            root[k] = value
    if span not in root:
        return None
    return {span - k: value for k, value in root.items()}


def pauli_weights(counts: Mapping[int, int], layers: int) -> list[int] | None:
    """Return the weights w for which a constant times Π (1 + z^w)^(2·layers) starts as the counts.

    The constant comes from idle qubits, which get the weight 0.
    """
    series = _outer(counts, max(counts) // layers)
    idle = (series[0].bit_length() - 1) // (2 * layers)
    if series[0] != 4 ** (layers * idle):
        return None
    weights = [0] * idle
    while len(series) > 1:
        weight = min(k for k in series if k > 0)
        weights.append(weight)
        for _ in range(2 * layers):  # each pass divides by 1 + z^weight
            for k in series:
                series[k] -= series.get(k - weight, 0)
        if min(series.values()) < 0:
            return None
        series = {k: value for k, value in series.items() if value}
    return weights
