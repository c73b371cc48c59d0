"""The ways to expand one block, each with its predicted cost.

The constants are nanoseconds, fitted on one machine. Only their ratios decide which route is taken.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, islice
from typing import Any, NamedTuple

import numpy as np

from qfmsym.core.errors import Cost, magnitude
from qfmsym.core.integers import LongInt, printable_bits
from qfmsym.exact.expansion import adds, carries, limbs, runs, sparse, stream, support, tree
from qfmsym.exact.expansion.poly import (
    Keys,
    Poly,
    Progress,
    both_sides,
    one_sided_bits,
    symmetric,
    top,
)

_LARGE_RESULT = 80e6  # bytes; above this a route may use only a small multiple of its result
_LARGE_MULTIPLE = 2.7
_MEAN_FILL = 0.8  # the mean length of a count, over the longest


class Route(NamedTuple):
    name: str
    cost: Cost
    run: Callable[..., Any]


def integer_bytes(bits: float) -> float:
    """The mean size of the Python integers in a profile whose total has ``bits`` bits."""
    return 32 + _MEAN_FILL * bits / 7.5


def cheapest(routes: Iterator[Route], max_bytes: float) -> Route:
    """The fastest route within the limit or, when there is none, the one that is nearest to it."""
    candidates = list(routes)
    fitting = [route for route in candidates if route.cost.bytes <= max_bytes]
    return (
        min(fitting, key=lambda r: r.cost.seconds)
        if fitting
        else min(candidates, key=lambda r: r.cost.bytes)
    )


def _cost(size: float, nanoseconds: float) -> Cost:
    return Cost(size, nanoseconds * 1e-9)


def _stream_cost(polys: Sequence[Poly], length: int, bits: float) -> Cost:
    if sum(poly.terms for poly in polys if poly.weights) > 64 and length > max(
        poly.span for poly in polys
    ):
        # Far too many terms to win, so they are not worth collecting.
        lags = [(poly.terms - 1 if poly.weights else 2, poly.span) for poly in polys] * 2
    else:
        near = ([j for j, _ in base[1:] if j < length] for base in stream.bases(polys))
        lags = [(len(taps), taps[-1]) for taps in near if taps]
    taps, window = (
        sum(count for count, _ in lags),
        sum(magnitude(lag) + count for count, lag in lags),
    )
    each = 80 + 0.035 * bits + taps * (80 + 0.017 * bits)
    return _cost(
        (window + 8) * (64 + bits / 8) + 5000 * taps,
        60_000 + 25_000 * taps + magnitude(length) * each,
    )


def _tree_cost(polys: Sequence[Poly], last: float) -> Cost:
    """``last`` is the work of the last product, against that of a plain one."""
    length, bits = magnitude(top(polys) + 1), one_sided_bits(polys)
    digits = length * (bits / max(4, limbs.safe_width(top(polys) + 1)) + 0.5)
    odd = sum(poly.repeats % 2 * math.log2(poly.dimension) for poly in polys) / bits
    # A square takes two transforms, other products three; distinct factors also make every level costly.
    work = 0.3 + 0.7 * odd + last * (1.1 if odd else 0.7)
    products = math.log2(1 + bits / 100) + sum(magnitude(adds.passes(poly)) for poly in polys) / 40
    time = digits * 38 * work + 130 * length + 200_000 * (1 + products) + 800 * bits
    return _cost(digits * (22 if last == 1 else 15) + 150 * length + min(200 * digits, 1e7), time)


def _sparse_cost(polys: Sequence[Poly], two_sided: bool, bits: float) -> Cost:
    key_bits = top(polys).bit_length()
    big_keys, big_counts = key_bits > 60, bits >= 63
    each = 25 + big_keys * (200 + key_bits / 10) + big_counts * (60 + bits / 30)
    time = size = 0.0
    for poly, size in sparse.size_bounds(polys, two_sided):
        terms, steps = magnitude(poly.terms), (1 + two_sided) * magnitude(poly.repeats)
        # Of many steps only the last few are near the full size, and the first has a single key.
        time += steps * 30_000 + each * size * min(
            terms * (1 + steps / terms), steps**2 * math.log2(terms + 1)
        )
        time += each * size * steps * (poly.weights is None) * terms / 2
    entry = 56 + big_keys * (32 + key_bits / 7.5) + big_counts * integer_bytes(bits)
    return _cost(
        (2 * size + min(sparse.BATCH, size * max(magnitude(p.terms) for p in polys))) * entry, time
    )


def _dense(half: list[int]) -> tuple[Keys, list[int]]:
    """The frequencies and counts, given every coefficient up to ω = 0."""
    reach = len(half) - 1
    if all(half):
        return range(-reach, reach + 1), half
    present = np.flatnonzero(np.fromiter(map(bool, half), bool, len(half))) - reach
    return np.concatenate([present, -present[-2::-1]]), list(compress(half, half))


def _by_adds(polys: Sequence[Poly], width: int, progress: Progress) -> tuple[Keys, list[int]]:
    words = adds.half_product(polys, width, progress)
    if len(words) == 1:
        return _dense(words[0].tolist())
    return _dense(list(chain.from_iterable(limbs.Table.of_words(words, width, 16).integers())))


def _chunks(values: Iterator[Any], length: int, cost: Cost) -> Iterator[Iterator[Any]]:
    """The first ``length`` values in pieces, between which Python can notice Ctrl-C."""
    step = 1 + int(length * 0.005 / cost.seconds)
    return (islice(values, min(step, length - start)) for start in range(0, length, step))


def _by_stream(polys: Sequence[Poly], cost: Cost, progress: Progress) -> tuple[Keys, list[int]]:
    half: list[int] = []
    length = top(polys) + 1
    for chunk in _chunks(stream.coefficients(polys, length), length, cost):
        # Long counts get their final type at once, which spares a second copy.
        half += map(LongInt if half and half[-1].bit_length() > printable_bits() else int, chunk)
        progress(len(half) / length)
    return _dense(half)


def _by_tree(polys: Sequence[Poly], lean: bool, progress: Progress) -> tuple[Keys, list[int]]:
    return _dense(tree.half_profile(polys, progress, lean))


def _by_sparse(polys: Sequence[Poly], progress: Progress) -> tuple[Keys, list[int]]:
    keys, counts = sparse.profile(polys, progress)
    return keys, counts[: len(keys) // 2 + 1].tolist()


def profile_routes(polys: Sequence[Poly]) -> Iterator[Route]:
    """Each route returns all frequencies, and the counts up to ω = 0. Its cost includes that result."""
    reach, bits = top(polys), 2 * one_sided_bits(polys)
    length, size = magnitude(reach + 1), sparse.size_bound(polys)
    result = size * (16 + integer_bytes(bits) / 2)

    def route(name: str, working: Cost, run: Callable[..., Any], dense: bool = True) -> Route:
        held = result + 24 * length * dense
        return Route(name, Cost(held + working.bytes, working.seconds), run)

    if width := adds.word_width(polys):
        passes, rows = (
            sum(2 * adds.passes(poly) * magnitude(poly.repeats) for poly in polys),
            bits // width + 1,
        )
        time = passes * (1500 + 0.17 * length * (0.6 + rows / 3)) + length * (
            25 if rows == 1 else 130 + 15 * rows
        )
        yield route(
            "shifted adds",
            _cost(28 * (rows + 1) * length, time + 20_000),
            partial(_by_adds, polys, width),
        )
    working = _stream_cost(polys, reach + 1, _MEAN_FILL * bits)
    working = Cost(working.bytes, working.seconds + length * (70 + 0.06 * bits) * 1e-9)
    yield route("recurrence", working, partial(_by_stream, polys, working))
    listed = size * (8 + integer_bytes(bits))
    working = _tree_cost(polys, 1)
    if listed < _LARGE_RESULT or working.bytes + result < _LARGE_MULTIPLE * listed:
        yield route("FFT product tree", working, partial(_by_tree, polys, False))
    yield route("FFT product tree in parts", _tree_cost(polys, 1.8), partial(_by_tree, polys, True))
    yield route(
        "sparse products", _sparse_cost(polys, True, bits), partial(_by_sparse, polys), dense=False
    )


def _last_of_stream(polys: Sequence[Poly], length: int, cost: Cost) -> int:
    last: deque[int] = deque(maxlen=1)
    for chunk in _chunks(stream.coefficients(polys, length), length, cost):
        last.extend(chunk)
    return int(last[0])


def _least_step(polys: Sequence[Poly]) -> int:
    return min(side.exponents[1] for side in both_sides(polys))


def _reduced(poly: Poly) -> list[Poly]:
    step = poly.gcd
    return [poly.moved(lambda exponent: exponent // step)]


def _by_carries(coarse: Sequence[tuple[int, Route]], finest: Poly, key: int, reach: int) -> int:
    expanded = ((step, route.run(lambda _: None)) for step, route in coarse)
    tables = (([step * int(k) for k in keys], symmetric(half)) for step, (keys, half) in expanded)
    left, step = carries.remainders(tables, key, reach), finest.gcd
    return sum(
        ways
        * int(cheapest(coefficient_routes(_reduced(finest), abs(rest) // step), math.inf).run())
        for rest, ways in left.items()
        if rest % step == 0
    )


def _carry_routes(polys: Sequence[Poly], key: int, bits: float) -> Iterator[Route]:
    *coarse, finest = sorted(polys, key=lambda poly: -poly.gcd)
    products, left = carries.work(((poly.gcd, top([poly])) for poly in coarse), top(polys))
    if coarse and products < top(polys) // 100:  # or else it is not worth planning
        tables = [(poly.gcd, cheapest(profile_routes(_reduced(poly)), math.inf)) for poly in coarse]
        last = cheapest(coefficient_routes(_reduced(finest), 0), math.inf).cost
        size = (
            last.bytes
            + 3 * max(route.cost.bytes for _, route in tables)
            + products * integer_bytes(bits) / len(coarse)
        )
        seconds = (
            sum(2 * route.cost.seconds for _, route in tables)
            + left * (last.seconds + 3e-5)
            + products * (4e-7 + bits * 1e-10)
        )
        yield Route(
            "carries", Cost(size, seconds), partial(_by_carries, tables, finest, key, top(polys))
        )


def coefficient_routes(polys: Sequence[Poly], key: int) -> Iterator[Route]:
    """Each route returns the count at ``key``, which is from 0 to the top frequency."""
    length, bits = top(polys) - key + 1, 2 * one_sided_bits(polys)
    # Near the edge the counts are short, however many layers there are.
    extremes = sum(
        math.log2(p.weights[0] * p.weights[-1]) * magnitude(p.repeats) for p in polys if p.weights
    )
    growth = math.log2(sum(2 * poly.dimension * poly.repeats for poly in polys))
    own_bits = min(bits, extremes + magnitude(length // _least_step(polys) + 1) * growth)
    if len(polys) == 1 and polys[0].weights is None:
        d, repeats = polys[0].terms, polys[0].repeats
        terms = 1 if d == 2 else magnitude(length // d + 1)
        each = 20 * d * growth if d > 2 and runs.uses_ratios(d, repeats) else 2 * own_bits
        time = terms * (1500 + each * (1 + own_bits / 1e4) ** 0.25)
        yield Route(
            "finite sum", _cost(4 * own_bits, time), partial(runs.coefficient, d, repeats, key)
        )
        return
    yield from _carry_routes(polys, key, bits)
    cost = _stream_cost(polys, length, _MEAN_FILL * own_bits)
    yield Route("recurrence", cost, partial(_last_of_stream, polys, length, cost))
    cost, size = _tree_cost(polys, 0), magnitude(top(polys) + 1)
    dot = size * (400 + 0.06 * bits) + magnitude(length) * (bits / 500) ** 1.6 * 30
    cost = Cost(cost.bytes + size * integer_bytes(bits), cost.seconds + dot * 1e-9)
    yield Route("FFT product tree", cost, partial(tree.coefficient, polys, key))
    yield Route(
        "sparse products",
        _sparse_cost(polys, False, bits / 2),
        partial(sparse.coefficient, polys, key),
    )


def spectrum_routes(polys: Sequence[Poly]) -> Iterator[Route]:
    """Each route returns the frequencies."""
    length = magnitude(2 * top(polys) + 1)
    shifts = sum(2 * p.terms * min(magnitude(p.repeats), 16) if p.weights else 4 for p in polys)
    cost = _cost(2 * length + 8 * sparse.size_bound(polys), shifts * (200 + length / 100) + length)
    yield Route("bit sets", cost, partial(support.frequencies, polys))
    yield Route(
        "sparse sums",
        _sparse_cost(polys, True, 1),
        lambda: sparse.profile(polys, lambda _: None, bool)[0],
    )
