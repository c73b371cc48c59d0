"""What one layer must be, read from the outer end of a profile. The caller checks it against the rest.

Seen from that end, the profile is a power series with no negative coefficient. So a factor's terms are among its own.
"""

from collections.abc import Mapping

import gmpy2

from qfmsym.core.errors import MAX_SECONDS, Cost


def _outer(counts: Mapping[int, int], depth: int) -> dict[int, int]:
    """The series up to z^depth, in ascending order."""
    top = max(counts)
    return {top - key: counts[key] for key in sorted(counts, reverse=True) if top - key <= depth}


def one_layer(
    counts: Mapping[int, int], layers: int, max_seconds: float = MAX_SECONDS
) -> dict[int, int] | None:
    """The counts whose ``layers``-th power starts as these do, by Miller's recurrence for a power of a series."""
    span, rest = divmod(max(counts), layers)
    series = _outer(counts, span)
    first, is_exact = gmpy2.iroot(series[0], layers)
    if rest or not is_exact:
        return None
    most = min(len(series), gmpy2.iroot(2 * sum(counts.values()), layers)[0])
    Cost(0, len(series) * int(most) * 1e-7).require(
        "Taking this root", "Pass one layer's profile.", max_seconds=max_seconds
    )
    root = {0: int(first)}
    for k in list(series)[1:]:
        known = sum(
            (k - j - layers * j) * series.get(k - j, 0) * value for j, value in root.items()
        )
        value, rest = divmod(known, layers * k * series[0])
        if rest or value < 0:
            return None
        if value:
            root[k] = value
    return {span - k: value for k, value in root.items()} if span in root else None


def pauli_weights(counts: Mapping[int, int], layers: int) -> list[int] | None:
    """The weights w for which a constant times Π (1 + z^w)^(2·layers) starts as the counts do.

    Each idle qubit is a 0.
    """
    series = _outer(counts, max(counts) // layers)
    idle = (series[0].bit_length() - 1) // (2 * layers)
    if series[0] != 4 ** (layers * idle):
        return None
    weights = [0] * idle
    while len(series) > 1:
        weights.append(weight := min(filter(None, series)))
        for _ in range(2 * layers):
            for k in series:
                series[k] -= series.get(k - weight, 0)
        if min(series.values()) < 0:
            return None
        series = {k: value for k, value in series.items() if value}
    return weights
