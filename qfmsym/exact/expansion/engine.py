"""The whole product: plan every block, refuse what is too large, then expand and join the blocks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gmpy2 import mpz

from qfmsym.core.errors import Cost, magnitude
from qfmsym.core.integers import LongInt, printable, printable_bits
from qfmsym.exact.expansion import routes, sparse
from qfmsym.exact.expansion.blocks import Block, nearest_divmod, split
from qfmsym.exact.expansion.poly import (
    Keys,
    Poly,
    Progress,
    key_array,
    one_sided_bits,
    portion,
    symmetric,
    top,
)

Constants = Sequence[tuple[int, int]]
"""Pairs (base, exponent) whose product multiplies every count."""

_RAISE = "or raise the limit with max_bytes=."


class Expansion(NamedTuple):
    keys: Keys
    counts: list[int]
    route: str


def _constant_bits(constants: Constants) -> float:
    return sum(math.log2(base) * magnitude(exponent) for base, exponent in constants)


def _constant(constants: Constants) -> int:
    return int(math.prod(mpz(base) ** exponent for base, exponent in constants))


def _size_bound(blocks: Sequence[Block]) -> float:
    size = 1.0
    for block in blocks:
        size = magnitude(size * sparse.size_bound(block.polys))
    return size


def size_bound(polys: Sequence[Poly]) -> float:
    """At least the number of frequencies."""
    return _size_bound(split(polys))


def _key_bytes(polys: Sequence[Poly]) -> float:
    bits = top(polys).bit_length()
    return 8 if bits < 61 else 40 + bits / 7.5


def _together(chosen: Sequence[routes.Route], joined_bytes: float) -> Cost:
    return Cost(
        sum(route.cost.bytes for route in chosen) + joined_bytes,
        sum(r.cost.seconds for r in chosen),
    )


def _joined_keys(blocks: Sequence[Block], parts: Sequence[Keys]) -> Keys:
    keys: Keys = range(1)
    for block, part in zip(blocks, parts):
        coarse = block.unfolded(part)
        reach = int(coarse[-1]) + int(keys[-1])
        if len(keys) == 1:
            keys = coarse
        elif (
            isinstance(keys, range)
            and isinstance(coarse, range)
            and coarse.step == len(keys) * keys.step
        ):
            keys = range(-reach, reach + 1, keys.step)
        else:
            keys = np.add.outer(key_array(coarse, reach), key_array(keys, reach)).ravel()
    return keys


def _joined_half(fine: list[int], coarse: list[int]) -> list[int]:
    """The outer product of two palindromes, all three given up to their middles."""
    if fine == [1]:
        return coarse
    if len(fine) == 1:
        for i, count in enumerate(coarse):  # in place, as a second list would double the memory
            coarse[i] = count * fine[0]
        return coarse
    rows = {c: symmetric(fine if c == 1 else [c * count for count in fine]) for c in set(coarse)}
    half: list[int] = []
    for count in coarse:
        half += rows[count]
    del half[1 - len(fine) :]
    return half


def expand(
    polys: Sequence[Poly], constants: Constants, max_bytes: float, progress: Progress
) -> Expansion:
    """Every frequency and its count."""
    blocks = split(polys)
    bits = 2 * one_sided_bits(polys) + _constant_bits(constants)
    chosen = [routes.cheapest(routes.profile_routes(block.polys), max_bytes) for block in blocks]
    each = 0.0
    if len(blocks) > 1 or any(block.folds for block in blocks):
        each += 3 * _key_bytes(polys)
    if len(blocks) != 1 or constants:
        each += 12 + routes.integer_bytes(bits) / 2
    cost = _together(chosen, _size_bound(blocks) * each)
    cost.require(
        "The full profile",
        f"Use redundancy_at for one count, spectrum for the frequencies, laplace for an approximation, {_RAISE}",
        max_bytes,
    )
    half, parts, done = [_constant(constants)], [], 0.0
    for route in chosen:
        share = route.cost.seconds / cost.seconds
        keys, counts = route.run(portion(progress, done, done + share))
        half, done = _joined_half(half, counts), done + share
        parts.append(keys)
    if bits > (limit := printable_bits()) - 1:
        for i in reversed(
            range(len(half))
        ):  # longest first, so each copy fits where the last original was
            if (half[i].bit_length() > limit) != isinstance(half[i], LongInt):
                half[i] = printable(half[i])
    progress(1.0)
    names = " and ".join(dict.fromkeys(route.name for route in chosen))
    return Expansion(_joined_keys(blocks, parts), symmetric(half), names or "a single frequency")


def frequencies(polys: Sequence[Poly], max_bytes: float) -> Keys:
    """Every frequency, with no counting."""
    blocks = split(polys)
    chosen = [routes.cheapest(routes.spectrum_routes(block.polys), max_bytes) for block in blocks]
    moved = len(blocks) > 1 or any(block.folds for block in blocks)
    _together(chosen, moved * _size_bound(blocks) * 3 * _key_bytes(polys)).require(
        "The spectrum", f"Use redundancy_at to test one frequency, {_RAISE}", max_bytes
    )
    return _joined_keys(blocks, [route.run() for route in chosen])


def plan_coefficient(
    polys: Sequence[Poly], key: int, max_bytes: float
) -> list[routes.Route] | None:
    """Routes whose results multiply to the count at one frequency, or ``None`` if it is plainly 0."""
    chosen = []
    for block in reversed(split(polys)):
        _, rest = nearest_divmod(key, block.scale)
        own, key = block.folded(key - rest), rest
        if own is None or abs(own) > top(block.polys):
            return None
        chosen.append(routes.cheapest(routes.coefficient_routes(block.polys, abs(own)), max_bytes))
    return None if key else chosen


def coefficient_cost(polys: Sequence[Poly], key: int, max_bytes: float) -> Cost:
    return _together(plan_coefficient(polys, key, max_bytes) or [], 0)


def coefficient(polys: Sequence[Poly], constants: Constants, key: int, max_bytes: float) -> int:
    """The count at one frequency."""
    chosen = plan_coefficient(polys, key, max_bytes)
    if chosen is None:
        return 0
    _together(chosen, _constant_bits(constants)).require(
        "This count",
        f"Use enclose for its leading digits, laplace for a formula, {_RAISE}",
        max_bytes,
    )
    return printable(math.prod((mpz(route.run()) for route in chosen), start=_constant(constants)))
