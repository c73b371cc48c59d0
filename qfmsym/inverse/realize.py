"""`realize`: every encoding that has a given profile."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from qfmsym.core.arguments import read_count
from qfmsym.core.errors import MAX_BYTES, Cost, QfmsymError, TooLarge, magnitude, shown
from qfmsym.encoding import families
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import Lattice, span
from qfmsym.encoding.numbers.reading import NumberReader
from qfmsym.exact.expansion import engine
from qfmsym.exact.expansion.poly import Poly, key_array
from qfmsym.exact.frequencies.packing import Packing, packing_for
from qfmsym.inverse.factoring import Factoring, factoring_cost
from qfmsym.inverse.roots import one_layer, pauli_weights
from qfmsym.inverse.tables import by_key, columns, require_symmetric
from qfmsym.inverse.turnpike import Marks, OutOfSteps, by_backtracking

MAX_SECONDS = 600
_STEPS_PER_SECOND = 8e6
_SHARE = 0.1  # of the time of factoring, which backtracking gets first
_FIRST_TRY = 0.02  # seconds of it, before the quick factors are taken out for a better prediction
_MAX_SPLIT_SPAN = 100_000


def _canonical(marks: Marks) -> tuple[int, ...]:
    Cost(100 * magnitude(sum(marks.values()))).require(
        "Listing these eigenvalues", "Pass pauli=True or layers=."
    )
    listed = tuple(position for position in sorted(marks) for _ in range(marks[position]))
    return min(listed, tuple(listed[-1] - position for position in reversed(listed)))


def _searched(counts: Mapping[int, int], max_seconds: float) -> list[Marks]:
    """Nothing predicts the time of backtracking, so it runs for a share of the predicted time of factoring."""
    cost, factoring = factoring_cost(span := max(counts), counts[0]), None
    if span <= _MAX_SPLIT_SPAN:
        with suppress(OutOfSteps):
            return by_backtracking(
                counts, _STEPS_PER_SECOND * min(_SHARE * cost.seconds, _FIRST_TRY)
            )
        cost = (factoring := Factoring(counts)).cost
    if not factoring or _SHARE * cost.seconds > _FIRST_TRY:
        with suppress(OutOfSteps):
            return by_backtracking(
                counts, _STEPS_PER_SECOND * _SHARE * min(cost.seconds, max_seconds)
            )
    if not factoring or cost.seconds > max_seconds or not cost.fits(MAX_BYTES):
        raise TooLarge(
            f"This profile repeats too many distances for backtracking, and its span of {shown(span)} steps "
            "is too wide for factoring. Pass pauli=True or layers= if they apply."
        )
    return factoring.solutions(max_seconds)


def _one_layer_solutions(counts: Mapping[int, int], max_seconds: float) -> list[Marks]:
    if len(counts) == 1:
        return [{0: root}] if (root := math.isqrt(counts[0])) ** 2 == counts[0] else []
    unit = math.gcd(*counts)
    found = _searched({key // unit: count for key, count in counts.items()}, max_seconds)
    return [{unit * position: number for position, number in marks.items()} for marks in found]


def _has_profile(polys: Sequence[Poly], constant: int, counts: Mapping[int, int]) -> bool:
    total = constant * math.prod(poly.dimension ** (2 * poly.repeats) for poly in polys)
    if total != 2 * sum(counts.values()) - counts[0]:
        return False
    keys, found, _ = engine.expand(polys, [(constant, 1)], MAX_BYTES, lambda _: None)
    return dict(zip(map(int, keys[len(keys) // 2 :]), found[len(keys) // 2 :])) == counts


def solutions(
    counts: Mapping[int, int], layers: int, pauli: bool, max_seconds: float
) -> list[tuple[int, ...]]:
    """The eigenvalues or the weights of each solution, for counts at whole frequencies from 0 up."""
    if 0 not in counts:
        return []
    if pauli:
        if not (weights := pauli_weights(counts, layers)):
            return []
        polys = [
            Poly.run(weight, 2, layers * weights.count(weight)) for weight in set(weights) - {0}
        ]
        return (
            [tuple(weights)]
            if _has_profile(polys, 4 ** (layers * weights.count(0)), counts)
            else []
        )
    single = counts if layers == 1 else one_layer(counts, layers, max_seconds)
    found = _one_layer_solutions(single, max_seconds) if single else []
    if found and layers > 1:
        positions, numbers = zip(*sorted(found[0].items()))
        polys, constant = (
            ([Poly(positions, numbers, layers)], 1)
            if positions[-1]
            else ([], numbers[0] ** (2 * layers))
        )
        found = found if _has_profile(polys, constant, counts) else []
    return sorted(set(map(_canonical, found)))


def _count(value: Any, omega: Any) -> int:
    with suppress(QfmsymError):
        if isinstance(count := NumberReader().number(value, "count"), int) and count >= 0:
            return count
    raise QfmsymError(
        f"A count must be a whole number, and not negative; got {shown(value)} at {shown(omega)}. "
        "For a shape that is no profile of counts, use design."
    )


def _read(profile: Any) -> tuple[Lattice, Packing, dict[int, int]]:
    frequencies, values = columns(profile, "profile")
    points = NumberReader().points(frequencies, "frequency")
    lattice, ((_, *vectors),) = span([[(0,) * len(points[0]), *points]], len(points[0]))
    # Twice the reach, so that no difference of two frequencies is taken for a third.
    packing = packing_for([2 * max(map(abs, column)) for column in zip(*vectors)])

    def name(key: int) -> Any:
        return lattice.frequency(packing.vector(key))

    counts = [
        value if type(value) is int and value >= 0 else _count(value, omega)
        for omega, value in zip(frequencies, values)
    ]
    table = by_key(list(map(packing.key, vectors)), counts, name)
    require_symmetric(table, "profile", name)
    if not table or math.isqrt(total := sum(counts)) ** 2 != total:
        raise QfmsymError(
            f"The total of a profile counts pairs, so it is a positive square; got {shown(sum(counts))}. "
            "For the nearest encoding to a shape, use design."
        )
    return lattice, packing, {key: count for key, count in table.items() if key >= 0}


def realize(profile: Any, layers: int = 1, pauli: bool = False) -> list[Encoding]:
    """Every encoding of ``layers`` identical layers that has exactly this profile, up to shift and mirror.

    An empty list means that there is none. With ``pauli=True`` a layer is made of Pauli rotations.

    >>> from qfmsym import redundancy
    >>> realize(redundancy(Encoding([0, 1, 4, 10, 12, 17])))
    [Encoding({0, 1, 4, 10, 12, 17}), Encoding({0, 1, 8, 11, 13, 17})]
    >>> realize({-2: 1, -1: 4, 0: 6, 1: 4, 2: 1}, layers=2)
    [Encoding({0, 1} × 2 layers)]
    """
    layers = read_count(layers, "layers")
    lattice, packing, counts = _read(profile)
    if 2 * layers > (2 * sum(counts.values())).bit_length():  # too deep for any dimension but 1
        return (
            [Encoding([lattice.frequency(packing.vector(0))], layers)]
            if counts == {0: 1} and not pauli
            else []
        )

    def values(keys: Sequence[int]) -> list[Any]:
        distinct = sorted(set(keys))
        coordinates = (
            column.tolist() for column in packing.columns(key_array(distinct, distinct[-1]))
        )
        named = dict(
            zip(distinct, map(lattice.frequency, zip(*coordinates) if lattice.axes else [()]))
        )
        return [named[key] for key in keys]

    build = families.pauli if pauli else Encoding
    return [build(values(keys), layers) for keys in solutions(counts, layers, pauli, MAX_SECONDS)]
