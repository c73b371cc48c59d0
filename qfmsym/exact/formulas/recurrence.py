"""The linear recurrence in ω that the redundancies obey.

F = Π b^e over small polynomials b, so B·zF' = A·F for B = Π b and A = Σ e·(z b')·B/b. Comparing the
coefficients of z^ω gives Σ_j ((ω − j)·B_j − A_j)·r(ω − j) = 0.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import Any

import flint
import sympy

from qfmsym.core.errors import Cost, QfmsymError, magnitude
from qfmsym.core.rationals import as_fmpq, as_rational
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.product import Power, Run
from qfmsym.exact.frequencies.variables import fresh_symbol, per_feature_symbols

_MAX_GCD_DEGREE = 20_000

# A monomial has an exponent for each axis, and one for each run of symbolic length.
_Base = tuple[tuple[tuple[int, ...], int], ...]


def _bases(powers: Sequence[Power], axes: int, long_runs: list[Run]) -> dict[_Base, Any]:
    found: dict[_Base, Any] = defaultdict(int)
    padding, origin = (0,) * len(long_runs), (0,) * (axes + len(long_runs))

    def add(terms: list[tuple[tuple[int, ...], int]], exponent: Any) -> None:
        lowest = [min(column) for column in zip(*(vector for vector, _ in terms))]
        found[tuple(sorted((tuple(c - m for c, m in zip(v, lowest)), w) for v, w in terms))] += (
            exponent
        )

    for shape, count, _, _ in powers:
        if not isinstance(shape, Run):
            for sign in (1, -1):
                add([(tuple(sign * c for c in v) + padding, w) for v, w in zip(*shape)], count)
        elif shape.length == 2:
            add([(origin, 1), (shape.step + padding, 1)], 2 * count)
        else:
            if shape in long_runs:
                end = origin[:axes] + tuple(int(run == shape) for run in long_runs)
            else:
                end = tuple(shape.length * c for c in shape.step) + padding
            add([(origin, 1), (end, -1)], 2 * count)
            add([(origin, 1), (shape.step + padding, -1)], -2 * count)
    return {base: exponent for base, exponent in found.items() if exponent != 0}


def _position(monomial: Sequence[Any], units: Sequence[sympy.Expr]) -> sympy.Expr:
    return sympy.Add(*(int(exponent) * unit for exponent, unit in zip(monomial, units)))


def _operators(bases: dict[_Base, Any], units: Sequence[sympy.Expr]) -> dict[Any, flint.fmpq_mpoly]:
    """B under the key ``None``, and A as a sum of polynomials with the other keys as multipliers."""
    context = flint.fmpq_mpoly_ctx.get(("x", len(units)))
    operators = {None: context.constant(1)}
    for base, exponent in bases.items():
        polynomial = context.from_dict(dict(base))
        # Each base is taken about its centre, as F itself is.
        centre = (
            _position([max(column) for column in zip(*(monomial for monomial, _ in base))], units)
            / 2
        )
        derivative: dict[Any, dict[Any, Any]] = defaultdict(dict)
        for monomial, weight in base:
            scalar = (exponent * weight * (_position(monomial, units) - centre)).expand()
            for summand in sympy.Add.make_args(scalar):
                share, multiplier = summand.as_coeff_Mul(rational=True)
                derivative[multiplier][monomial] = as_fmpq(share)
        added = {
            multiplier: context.from_dict(part) * operators[None]
            for multiplier, part in derivative.items()
        }
        operators = {
            m: operators.get(m, 0) * polynomial + added.get(m, 0) for m in operators | added
        }
    return operators


def _sparsest(operators: dict[Any, flint.fmpq_mpoly]) -> dict[Any, flint.fmpq_mpoly]:
    """The operators with their gcd cancelled, and times (1 − z)^k, wherever that leaves fewer terms."""
    candidates = [operators]
    if operators[None].total_degree() <= _MAX_GCD_DEGREE:
        common = reduce(lambda a, b: a.gcd(b), operators.values())
        candidates.append({key: polynomial / common for key, polynomial in operators.items()})
        step = 1 - operators[None].context().gen(0)
        for _ in range(3):
            candidates.append(
                {key: polynomial * step for key, polynomial in candidates[-1].items()}
            )
    return min(
        candidates,
        key=lambda found: len({m for polynomial in found.values() for m in polynomial.monoms()}),
    )


def recurrence(encoding: Encoding, omega: Any = None) -> sympy.Eq:
    """An equation between r(ω) and earlier values that holds for every ω, with r = 0 outside the spectrum.

    The number of layers, the dimension and the eigenvalues may be symbolic.

    >>> from qfmsym import hamming
    >>> recurrence(hamming(1, sympy.Symbol("L")))
    Eq((L + omega)*r(omega), (L - omega + 1)*r(omega - 1))
    """
    product = require_encoding(encoding).product
    if encoding.features > 1 or any(power.growth != 1 for power in product.merged):
        raise QfmsymError(
            "A recurrence needs one feature, and a number of layers if they grow. "
            "Take the features one at a time, or give the layers a value."
        )
    if omega is None:
        omega = fresh_symbol("omega", encoding.free_symbols)
    (omega,) = per_feature_symbols(omega, "omega", encoding)
    r, lattice = sympy.Function("r"), product.lattice
    if not product.powers:
        return sympy.Eq(omega * r(omega), 0, evaluate=False)
    long_runs = [
        p.shape
        for p in product.merged
        if isinstance(p.shape, Run) and not isinstance(p.shape.length, int)
    ]
    long_runs = list(dict.fromkeys(long_runs))
    units = [*lattice.units, *(run.length * lattice.point(run.step)[0] for run in long_runs)]
    bases = _bases(product.merged, len(lattice.axes), long_runs)
    _require_size(bases)
    operators = _sparsest(_operators(bases, units))
    multipliers: dict[Any, list[sympy.Expr]] = defaultdict(list)
    start = omega + _position(
        min(operators[None].monoms()), units
    )  # so that the first term is r(ω)
    for key, polynomial in operators.items():
        for monomial, c in polynomial.terms():
            factor = start - _position(monomial, units) if key is None else -key
            multipliers[monomial].append(as_rational(c) * factor)
    terms = [
        (sympy.Add(*multipliers[m]), r(start - _position(m, units))) for m in sorted(multipliers)
    ]
    sign = -1 if terms[0][0].coeff(omega).is_negative else 1
    right = sympy.Add(*((-sign * multiplier) * value for multiplier, value in terms[1:]))
    return sympy.Eq((sign * terms[0][0]) * terms[0][1], right, evaluate=False)


def _require_size(bases: dict[_Base, Any]) -> None:
    degrees = [
        [max(column) for column in zip(*(monomial for monomial, _ in base))] for base in bases
    ]
    box = sum(math.log2(sum(column) + 1) for column in zip(*degrees))
    bits = sum(math.log2(len(base)) for base in bases)
    terms = 2 ** min(box, bits, 200)
    Cost(magnitude(terms * (4000 + bits))).require(
        "The recurrence", "Use redundancy for the counts themselves."
    )
