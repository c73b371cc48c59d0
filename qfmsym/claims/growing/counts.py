"""The values of r_ω at great depths, as balls."""

import math
from functools import lru_cache

import sympy
from flint import acb, arb

from qfmsym.asymptotics.enclosure import enclosed, keyed
from qfmsym.asymptotics.saddle import saddle_point
from qfmsym.claims.counting.notation import counts_in
from qfmsym.claims.growing.hypotheses import AsymptoticClaim, SymbolicFrequency, frequency_of
from qfmsym.core.errors import QfmsymError, TooLarge
from qfmsym.core.precision import working_precision
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.coefficient import redundancy_at
from qfmsym.exact.frequencies.packing import packed
from qfmsym.numeric.evaluation import Evaluator
from qfmsym.numeric.values import Value
from qfmsym.proof.instances import Point, values_at
from qfmsym.symbolic.indexed import Entry
from qfmsym.symbolic.normal_form import OutOfReach

_SECONDS_PER_COUNT = 0.3  # by the cost model, so that a verdict does not depend on load
_MAX_ORDER = 8
_MAX_COUNTED = 50  # layers
_OUT_OF_REACH = "no count is within reach at a great depth"
_FREQUENCY = sympy.Dummy("omega", real=True)


@lru_cache(maxsize=64)
def _sized(encoding: Encoding, depth: sympy.Symbol, size: sympy.Integer) -> Encoding:
    if depth in encoding.free_symbols:
        return encoding.subs(depth, size)
    return encoding


@lru_cache(maxsize=64)
def highest_frequency(
    encoding: Encoding, depth: sympy.Symbol, size: sympy.Integer
) -> list[sympy.Expr]:
    """Return the edge of the spectrum at one depth, for each feature."""
    encoding = _sized(encoding, depth, size)
    packing, _ = packed(encoding)
    highest = encoding.product.lattice.frequency(packing.reach)
    return [abs(part) for part in sympy.Matrix([highest])]


@lru_cache(maxsize=512)
def _enclosure(encoding: Encoding, frequency: sympy.Expr, bits: int) -> arb:
    polys, key = keyed(encoding, frequency)
    if key is None:
        return arb(0)
    return enclosed(polys, key, bits, _SECONDS_PER_COUNT)


@lru_cache(maxsize=32)
def _saddle_formula(encoding: Encoding, order: int) -> sympy.Expr:
    return saddle_point(encoding, _FREQUENCY, order, normalized=True)


@lru_cache(maxsize=512)
def _by_saddle_point(
    encoding: Encoding, depth: sympy.Symbol, size: sympy.Integer, frequency: sympy.Expr, bits: int
) -> Value:
    """Return r_ω/total for ω ≥ 0, as a ball with ample room for the next term of the series."""
    (highest,) = highest_frequency(encoding, depth, size)
    room = int(min(size, (highest - frequency) / abs(sympy.S(encoding.basis[0]))))
    if room**3 < size:  # so near the edge, the counts may still depend on a residue class
        raise OutOfReach("a count near the edge of the spectrum costs too much")
    order = min(_MAX_ORDER, math.ceil(bits / room.bit_length()) - 1)
    # Near the centre, each further cumulant loses as many digits as the depth has.
    with working_precision(bits + (2 * order + 8) * int(size).bit_length()):
        evaluate = Evaluator(values_at({depth: size, _FREQUENCY: frequency}))
        error = (arb(1000) / room) ** (order + 1)
        return evaluate(_saddle_formula(encoding, order)) * arb(1, error)


def _exact_formula(
    claim: AsymptoticClaim, size: sympy.Integer, frequency: SymbolicFrequency
) -> sympy.Expr:
    """Return r_ω for several independent frequencies, as a number or a formula in the depth."""
    if size <= _MAX_COUNTED:
        return sympy.S(redundancy_at(_sized(claim.encoding, claim.depth, size), frequency))
    formula = sympy.S(redundancy_at(claim.encoding, frequency))
    if formula.has(sympy.Integral, sympy.Sum):
        raise OutOfReach(_OUT_OF_REACH)
    return formula


def _count(claim: AsymptoticClaim, count: Entry, point: Point, bits: int, certified: bool) -> Value:
    size = point[claim.depth]
    frequency = frequency_of(count.xreplace(point))
    if not isinstance(frequency, tuple):
        frequency = abs(frequency)  # the counts are symmetric
    evaluate = Evaluator(values_at(point))
    share: Value | arb
    try:
        share = _enclosure(_sized(claim.encoding, claim.depth, size), frequency, bits)
    except (TooLarge, OverflowError) as failure:  # the latter past the range of floats
        if claim.encoding.rank > 1:
            return evaluate(_exact_formula(claim, size, frequency))
        if certified or not claim.is_gaussian or claim.encoding.features > 1:
            raise OutOfReach(_OUT_OF_REACH) from failure
        share = _by_saddle_point(claim.encoding, claim.depth, size, frequency, bits)
    return acb(share) * evaluate(sympy.S(claim.encoding.product.total))


def evaluator_at(
    claim: AsymptoticClaim, expr: sympy.Basic, point: Point, bits: int, certified: bool = False
) -> Evaluator:
    """Return an evaluator for ``expr`` at ``point``, which knows its counts to ``bits`` bits.

    A count comes from `enclose` or from an exact formula. Past their reach it comes from the saddle
    point, unless it must be ``certified``.
    """
    values = values_at(point)
    for count in counts_in(expr):
        if not count.free_symbols <= set(point):
            raise OutOfReach("a sum of counts is too long to evaluate at a great depth")
        try:
            values[count] = _count(claim, count, point, bits, certified)
        except QfmsymError:
            raise OutOfReach(_OUT_OF_REACH) from None
    return Evaluator(values)
