"""The saddle-point approximation, which stays accurate into the tails."""

import math
from collections.abc import Sequence
from typing import Any

import sympy

from qfmsym.asymptotics.accuracy import require_accurate
from qfmsym.asymptotics.corrections import Scaled, corrections
from qfmsym.asymptotics.cumulants import Index
from qfmsym.asymptotics.gaussian import read_order
from qfmsym.asymptotics.saddle_functions import SaddlePoint, TiltedCumulant, flattened
from qfmsym.asymptotics.tilting import Gate, Listed, Spaced
from qfmsym.asymptotics.walk import Walk, walk_of
from qfmsym.core.errors import QfmsymError, TooLarge
from qfmsym.core.rationals import as_rational
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.product import Run
from qfmsym.exact.formulas.coordinates import where
from qfmsym.symbolic.named import held_power

_MAX_SHIFTS = 200


def _directions(walk: Walk) -> list[list[Gate]]:
    """The gates that move each coordinate."""
    found: list[list[Gate]] = [[] for _ in range(walk.rank)]
    for shape, repeats, _, _ in walk.gates:
        (axis, *others) = {i for vector in shape.generators for i, c in enumerate(vector) if c != 0}
        if others:
            raise QfmsymError(
                "The saddle point needs each gate to move one independent frequency, as Pauli rotations and "
                "separate features do; here one gate moves several. Use edgeworth, or tensor if the gate factors."
            )
        if isinstance(shape, Run):
            found[axis].append(Spaced(repeats, shape.length, shape.step[axis]))
        else:
            found[axis].append(
                Listed(repeats, [vector[axis] for vector in shape.vectors], shape.weights)
            )
    return found


def _edge(gate: Gate) -> tuple[sympy.Expr, sympy.Expr]:
    """The highest frequency that a gate adds, and the share of index pairs that reach it."""
    if isinstance(gate, Spaced):
        return gate.repeats * (gate.length - 1) * abs(sympy.S(gate.step)), 1 / held_power(
            gate.length, 2 * gate.repeats
        )
    ends = sympy.Max(*gate.values), sympy.Min(*gate.values)
    weights = [
        sum(w * sympy.KroneckerDelta(v, end) for v, w in zip(gate.values, gate.weights))
        for end in ends
    ]
    share = held_power(weights[0] * weights[1], gate.repeats) / held_power(
        sum(gate.weights), 2 * gate.repeats
    )
    return gate.repeats * (ends[0] - ends[1]), share


def _share(
    gates: Sequence[Gate], x: sympy.Expr, order: int, inside: sympy.Expr, outside: sympy.Expr
) -> sympy.Expr:
    """r/total at x steps from 0, times ``outside``, and in the interior times ``inside`` too."""
    arguments, one = flattened(gates), sympy.S.One
    t = SaddlePoint(x, *arguments)
    k = [TiltedCumulant(n, t, *arguments) for n in range(2 * order + 3)]
    # On the circle through the saddle the linear term is gone, and the rest is a Gaussian integral again.
    exponent: dict[Index, Scaled] = {
        (n,): (sympy.Rational(1, math.factorial(n)), k[n]) for n in range(3, len(k))
    }
    amplitude: list[dict[Index, Scaled]] = [{(0,): (one, one)}, *[{}] * (2 * order)]
    factor = corrections(exponent, amplitude, [[(one, 1 / k[2])]], [(sympy.S.Zero, one)], False)
    interior = inside * outside * sympy.exp(k[0] - t * x) * factor / sympy.sqrt(2 * sympy.pi * k[2])
    tops, shares = zip(*map(_edge, gates))
    top = sympy.Add(*tops)
    return sympy.Piecewise(
        (sympy.Mul(outside, *shares), sympy.Eq(abs(x), top)), (interior, abs(x) < top), (0, True)
    )


def saddle_point(
    encoding: Encoding, omega: Any, order: int = 0, normalized: bool = False, strict: bool = True
) -> sympy.Expr:
    """r_ω for many layers at a fixed ω/L: g·exp(K(t) − tω)/√(2πK″(t)), where K′(t) = ω, with its corrections.

    K(t) is the logarithm of the generating function at e^t. The relative error falls as L^−(order+1) in the
    tails too. At the highest frequency the count is exact, and beyond it 0.

    Parameters
    ----------
    encoding, omega, order, normalized, strict
        As for `laplace`.

    Examples
    --------
    >>> from qfmsym import Encoding, redundancy_at
    >>> enc = Encoding([1, 2, 5, 7], 100)
    >>> print(f"{float(saddle_point(enc, 540, order=1) / redundancy_at(enc, 540)) - 1:.1e}")
    -6.3e-07
    """
    walk = walk_of(encoding)
    order = read_order(order)
    directions = _directions(walk)
    place = walk.place(omega)
    if strict:
        require_accurate(saddle_point, walk, order)
    total = sympy.S.One if normalized else encoding.product.total
    if sum(len(coset.points) for coset, _ in place.cases) > _MAX_SHIFTS:
        raise TooLarge(
            f"The layers that stay fixed add over {_MAX_SHIFTS} frequencies, each a term here. "
            "Use enclose, with values for the sizes and the frequency."
        )
    terms = []
    for coset, condition in place.cases:
        for shift, probability in zip(coset.points, coset.probabilities):
            first, *others = zip(directions, (x - s for x, s in zip(place.position, shift)))
            value = _share(*first, order, place.factor, total * as_rational(probability))
            value *= sympy.Mul(
                *(_share(*other, order, sympy.S.One, sympy.S.One) for other in others)
            )
            terms.append(where(condition, value))
    return sympy.Add(*terms)
