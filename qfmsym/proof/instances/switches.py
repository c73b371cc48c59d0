"""The thresholds of a claim. A *switch* is an expression that changes sign at one.

Along one axis, the roots of a rational switch are all found. Those of any other switch are
bracketed between numbers of every size.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import cast

import sympy
from flint import acb, fmpq, fmpq_poly
from sympy.core.relational import Relational

from qfmsym.core.precision import working_precision
from qfmsym.core.rationals import as_fmpq, as_fraction, as_rational
from qfmsym.numeric.evaluation import NEGATIVE_ON_CUT, standard_name
from qfmsym.numeric.values import Imprecise, Undefined, midpoint, midpoint_floor
from qfmsym.proof.instances.axes import PointAxis
from qfmsym.proof.instances.equations import solved_along
from qfmsym.proof.instances.meter import Meter
from qfmsym.proof.instances.numbers import as_root, rounded, rungs
from qfmsym.proof.instances.point import ROOT_BITS, Point, approximate, values_at
from qfmsym.proof.instances.watching import Tally, Watchful
from qfmsym.symbolic.indexed import Collection, Entry, is_complex
from qfmsym.symbolic.normal_form import OutOfReach

_MAX_DEGREE = 30
_MAX_BRACKETS = 4
_MAX_PHASES = 4
_MAX_HALVINGS = 110
_SIGN_WORK = 1500
_LOCAL_STEPS = [Fraction(step) for step in (-10, -3, -1, 0, 1, 2, 3, 10)]
_NEAR = (1, 2, 4, 8, 30)  # a threshold is approached to this many digits
_FAILURES = (Undefined, Imprecise, OutOfReach)


class _NotRational(Exception):
    """A switch is no quotient of polynomials along an axis."""


def _limits_in(expr: sympy.Basic) -> list[sympy.Tuple]:
    """Return the (index, low, high) of each sum, product, integral and set in an expression."""
    limits = []
    for node in expr.atoms(sympy.Sum, sympy.Product, sympy.Integral):
        limits += node.limits
    for values in expr.atoms(Collection):
        limits += values.args[1]
    return sorted(limits, key=sympy.default_sort_key)


def _at_the_ends(found: Iterable[sympy.Expr], expr: sympy.Basic) -> list[sympy.Expr]:
    """Return the switches with each index at the ends of its range, and each |x| as ±x."""
    free = expr.free_symbols
    switches = list(found)
    for index, *ends in _limits_in(expr) * 2:  # an end may hold another index
        finite = [end for end in ends if not end.is_infinite]
        indexed = [switch for switch in switches if index in switch.free_symbols - free]
        for switch in indexed:
            switches.remove(switch)
            with suppress(TypeError, ValueError, ZeroDivisionError):
                switches += [switch.subs(index, end) for end in finite]
    result = []
    for switch in switches:
        moduli = switch.atoms(sympy.Abs)
        if len(moduli) == 1 and not may_be_complex(switch):
            (modulus,) = moduli
            result += [switch.xreplace({modulus: sign * modulus.args[0]}) for sign in (1, -1)]
        else:
            result.append(switch)
    known = [switch for switch in result if switch.free_symbols <= free]
    return list(dict.fromkeys(known))


def case_switches(expr: sympy.Basic) -> list[sympy.Expr]:
    """Return the switches at which ``expr`` passes from one case to another."""
    found = []
    for node in sympy.preorder_traversal(expr):
        if isinstance(node, Relational | sympy.KroneckerDelta | sympy.Min | sympy.Max):
            parts = [part for part in node.args if isinstance(part, sympy.Expr)]
            found += [a - b for a, b in itertools.combinations(parts, 2)]
        elif isinstance(node, sympy.Abs | sympy.sign | sympy.Heaviside):
            found.append(node.args[0])
    return _at_the_ends(found, expr)


def other_switches(expr: sympy.Basic) -> list[sympy.Expr]:
    """Return the switches of the powers, factors and functions in ``expr``."""
    found = []
    for node in sympy.preorder_traversal(expr):
        if isinstance(node, sympy.binomial):
            found += [node.args[0], node.args[0] - node.args[1]]
        elif isinstance(node, sympy.Pow | sympy.Mul | sympy.Function) and not isinstance(
            node, Entry
        ):
            found += [part for part in node.args if part.is_Add]
    return _at_the_ends(found, expr)


def cut_arguments(expr: sympy.Basic) -> list[sympy.Expr]:
    """Return complex quantities that are negative on the branch cut of a function in ``expr``."""
    found = []
    for node in sympy.preorder_traversal(expr):
        name = standard_name(node)
        if name == "arg" or (node.is_Pow and not node.exp.is_integer):
            found.append(node.args[0])
        elif name in NEGATIVE_ON_CUT and name != "conjugate":
            found.append(NEGATIVE_ON_CUT[name](node.args[0]))
    moving = [part for part in _at_the_ends(found, expr) if part.atoms(sympy.Symbol)]
    return [part for part in moving if may_be_complex(part)]


def may_be_complex(expr: sympy.Basic) -> bool:
    """Tell whether an expression holds the imaginary unit or a complex symbol."""
    return expr.has(sympy.I) or any(map(is_complex, expr.atoms(sympy.Symbol)))


def periodic_switches(expr: sympy.Basic, point: Point, meter: Meter) -> list[sympy.Expr]:
    """Return those switches of floors, remainders and waves that are next to a point."""
    phases = []
    for node in sympy.preorder_traversal(expr):
        if isinstance(node, sympy.floor | sympy.ceiling):
            phases.append(node.args[0])
        elif isinstance(node, sympy.Mod):
            phases.append(node.args[0] / node.args[1])
        elif isinstance(node, sympy.sin | sympy.cos | sympy.tan):
            phases.append(2 * node.args[0] / sympy.pi)
    found = []
    for phase in _at_the_ends(phases, expr)[:_MAX_PHASES]:
        with working_precision(256), suppress(*_FAILURES):
            turns = midpoint_floor(acb(Watchful(values_at(point), Tally(meter))(phase)))
            found += [
                phase - whole
                for whole in dict.fromkeys((turns, turns + 1, turns + 2, turns - 1, 0))
            ]
    return found


def _quotient(expr: sympy.Basic, axis: PointAxis, at: Watchful) -> tuple[fmpq_poly, fmpq_poly]:
    """Return the numerator and the denominator of ``expr`` along the axis."""
    one = fmpq_poly([1])
    is_entry = isinstance(expr, Entry) and expr.label == axis.symbol
    if expr == axis.symbol or (is_entry and tuple(map(at, expr.args[1:])) == axis.indices):
        return fmpq_poly([0, 1]), one
    if is_entry or not expr.has(axis.symbol):
        value = at(expr)
        if isinstance(value, fmpq):
            return fmpq_poly([value]), one
        if value.imag != 0 and not value.imag.contains(0):
            raise _NotRational
        return fmpq_poly([as_fmpq(midpoint(value.real))]), one
    if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) <= _MAX_DEGREE:
        top, bottom = _quotient(expr.base, axis, at)
        if expr.exp < 0:
            top, bottom = bottom, top
        top = top ** abs(int(expr.exp))
        bottom = bottom ** abs(int(expr.exp))
    elif expr.is_Add or expr.is_Mul:
        top, bottom = _quotient(expr.args[0], axis, at)
        for part in expr.args[1:]:
            above, below = _quotient(part, axis, at)
            top = top * below + above * bottom if expr.is_Add else top * above
            bottom *= below
    else:
        raise _NotRational
    if max(top.degree(), bottom.degree()) > _MAX_DEGREE:
        raise _NotRational
    return top, bottom


def _real_roots(polynomial: fmpq_poly, meter: Meter) -> Iterator[sympy.Expr]:
    if polynomial.degree() < 1:
        return
    length = polynomial.numer().height_bits()
    meter.charge(polynomial.degree() ** 2 * (10 + length // 20))
    if polynomial.degree() == 1 and length < ROOT_BITS:
        yield as_rational(-polynomial[0] / polynomial[1])
        return
    # The type of this method is declared without the multiplicities.
    for root, _ in cast(list[tuple[acb, int]], polynomial.complex_roots()):
        if abs(root.imag) <= 1e-60 * abs(root):  # rounded coefficients split a double root
            yield as_root(root.real)


def rational_roots(
    switch: sympy.Expr, point: Point, axis: PointAxis, meter: Meter
) -> list[sympy.Expr] | None:
    """Return all roots and poles of a switch along an axis, or ``None`` if it is not rational."""
    if is_complex(axis.symbol):
        return None
    with working_precision(ROOT_BITS + 200):
        try:
            meter.charge(_SIGN_WORK / 100)
            top, bottom = _quotient(switch, axis, Watchful(values_at(point), Tally(meter)))
            return [*_real_roots(top, meter), *_real_roots(bottom, meter)]
        except (_NotRational, *_FAILURES):
            return None


def _sign(
    switch: sympy.Expr, values: Point, axis: PointAxis, position: Fraction, meter: Meter
) -> int:
    """Return the sign of a switch at a position, or 0 if it is not known."""
    with working_precision(256), meter.budget(_SIGN_WORK), suppress(*_FAILURES):
        meter.charge(4)
        value = acb(Watchful(axis.placed(values, as_fmpq(position)), Tally(meter))(switch))
        if value.imag.contains(0) and not value.real.contains(0):
            return 1 if value.real > 0 else -1
    return 0


def _middle(low: Fraction, high: Fraction, is_whole: bool) -> Fraction:
    """Return a number halfway between two: in its exponent, if they differ widely."""
    middle = (low + high) / 2
    if low * high > 0 and not Fraction(1, 16) < low / high < 16:
        exponents = [
            end.numerator.bit_length() - end.denominator.bit_length() for end in (low, high)
        ]
        middle = Fraction(2) ** (sum(exponents) // 2) * (1 if low > 0 else -1)
    return Fraction(math.floor(middle)) if is_whole else middle


def _bracketed_roots(
    switch: sympy.Expr, point: Point, axis: PointAxis, meter: Meter
) -> Iterator[sympy.Expr]:
    with working_precision(256):
        values = values_at(point)
    here = approximate(axis.position(point))
    candidates = set(map(as_fraction, rungs(axis.is_whole)))
    if abs(here) > 3:  # the rungs lie far apart there
        candidates.update(math.floor(here) + step for step in _LOCAL_STEPS)
    signs = {}
    for rung in sorted(candidates):
        if sign := _sign(switch, values, axis, rung, meter):
            signs[rung] = sign
    brackets = [(low, high) for low, high in itertools.pairwise(signs) if signs[low] != signs[high]]
    brackets.sort(key=lambda ends: abs(ends[0] - here) + abs(ends[1] - here))
    for low, high in brackets[:_MAX_BRACKETS]:
        sign_below = signs[low]
        for _ in range(_MAX_HALVINGS):
            middle = _middle(low, high, axis.is_whole)
            sign = _sign(switch, values, axis, middle, meter)
            is_narrow = not axis.is_whole and (high - low) * 10**9 < abs(middle)
            if sign == 0 or middle == low or is_narrow:
                break
            if sign == sign_below:
                low = middle
            else:
                high = middle
        near = axis.moved(point, as_rational(middle))
        if near is not None and sign != 0 and not axis.is_whole:
            near = solved_along([sympy.Eq(switch, 0, evaluate=False)], near, [axis], meter)
        yield as_rational(middle) if near is None else axis.position(near)


def roots(
    switches: Iterable[sympy.Expr], point: Point, axis: PointAxis, meter: Meter
) -> list[sympy.Expr]:
    """Return the positions on an axis at which some switch changes sign, in rising order."""
    found = set()
    others = []
    for switch in switches:
        if not switch.has(axis.symbol):
            continue
        exact = rational_roots(switch, point, axis, meter)
        if exact is None:
            others.append(switch)
        else:
            found.update(exact)
    for switch in others:
        if not meter.is_spent:
            found.update(_bracketed_roots(switch, point, axis, meter))
    return sorted(found, key=approximate)


def _as_near_fraction(number: sympy.Expr) -> Fraction:
    """Return a rational or a float exactly, and any other number approximately."""
    if number.is_Number:
        return as_fraction(sympy.Rational(number))
    return approximate(number)


def between(low: sympy.Expr, high: sympy.Expr) -> sympy.Rational:
    """Return a short number near the middle of two."""
    start = _as_near_fraction(low)
    stop = _as_near_fraction(high)
    middle = (start + stop) / 2
    for digits in (1, 2, 3, 5, 9, 17, 33, 65):
        short = rounded(middle, digits)[0]
        if 4 * abs(short - middle) <= stop - start:
            return as_rational(short)
    return as_rational(middle)


def stops(found: list[sympy.Expr], is_whole: bool) -> list[sympy.Expr]:
    """Return positions at, between and on both sides of rising roots, the most telling first."""
    middles = list(itertools.starmap(between, itertools.pairwise(found)))
    values = list(map(_as_near_fraction, found))
    near: list[Fraction] = []
    for step in (0, 1, -1, 2):
        near += [Fraction(math.floor(value) + step) for value in values]
    near += [rounded(2 * value, 2)[0] for value in values]
    if is_whole:
        whole = [sympy.Integer(math.floor(value)) for value in (*near, *map(as_fraction, middles))]
        return list(dict.fromkeys(whole))
    for digits, value in itertools.product(_NEAR, values):
        distance = Fraction(1, 10**digits)
        if 0 < abs(value) < 1:
            distance *= abs(rounded(value, 1)[0])
        below = math.floor(value / distance) * distance
        near += [below + distance, below - distance]
    return list(dict.fromkeys([*middles, *found, *map(as_rational, near)]))
