"""The ways in which a variable can approach its limit, and direct evaluation along them.

A real variable comes from the left or from the right. A whole one runs through each residue class
by itself, so that (−1)^n, ⌊n/2⌋ and a condition such as n ∈ 2ℤ become plain.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy
from flint import acb
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from qfmsym.numeric.evaluation import accurate
from qfmsym.numeric.values import Undefined
from qfmsym.proof.growth.coefficients import divisors
from qfmsym.proof.growth.expansion import Expander, Result, with_enough_terms
from qfmsym.proof.growth.series import FAR_REAL, FAR_WHOLE, Expansion, TooShort
from qfmsym.proof.instances import holding, values_at
from qfmsym.proof.model.domains import SymbolShift, residue_classes, shift_of, without
from qfmsym.proof.model.limit import Limit
from qfmsym.symbolic.indexed import BigO, is_complex, labels
from qfmsym.symbolic.normal_form import OutOfReach
from qfmsym.symbolic.sums import whole_counts, with_own_variables

_MAX_PERIOD = 60
# Powers of 210, so that simple fractions and roots of them are whole. The last is about 1e223.
FAR = (210**24, 210**48, 210**96)
_NEAR = (6, 210, 210**2, 210**6)
_RAYS = (1, -1, sympy.I, -sympy.I, 1 + sympy.I, 2 * sympy.I - 1, -3 - sympy.I)
_FRACTIONS = (sympy.Rational(1, 2), sympy.Rational(3, 7))


@dataclass(frozen=True)
class LimitPath:
    """The variable of ``limit`` takes ``value`` as ``far`` tends to infinity.

    ``domain`` holds the conditions on that variable, which may leave gaps in the path.
    ``fixed`` holds those on the other symbols.
    """

    limit: Limit
    value: sympy.Expr
    far: sympy.Symbol
    domain: sympy.Basic
    fixed: sympy.Basic
    description: str = ""
    has_opposite: bool = False  # the other side of a finite point is a path too

    @property
    def variable(self) -> sympy.Symbol:
        return self.limit.variable

    @property
    def distance(self) -> sympy.Expr:
        """What ``far`` is in terms of the variable."""
        if is_complex(self.variable):
            point = self.limit.point
            if point.is_infinite:
                return abs(self.variable)
            return 1 / abs(self.variable - point)
        linear, degree = self.value.as_base_exp()
        start, step = linear.as_independent(self.far, as_Add=True)
        slope, power = step.as_coeff_exponent(self.far)
        return ((self.variable ** (1 / degree) - start) / slope) ** power

    @cached_property
    def _shift(self) -> SymbolShift:
        return shift_of(self.fixed)

    def along(self, expr: sympy.Basic) -> sympy.Basic:
        """Return ``expr`` in terms of ``far``, with bounds on other symbols as assumptions."""
        if any(term.args[1:3] != self.limit for term in expr.atoms(BigO)):
            raise OutOfReach("an O-term belongs to another limit")
        sizes_only = expr.replace(BigO, lambda size, *where: BigO(size, *where[2:]))
        moved = (
            with_own_variables(sizes_only)
            .subs(self.variable, self.value)
            .xreplace(self._shift.forth)
        )
        # SymPy simplifies (−1)^(2N + 1) or ⌊(2N + 1)/2⌋ only once it is multiplied out.
        return moved.replace(
            _is_periodic, lambda node: node.func(*map(sympy.expand_mul, node.args))
        )

    def back(self, coefficient: sympy.Expr) -> sympy.Expr:
        """Return a coefficient in the symbols of the claim."""
        return coefficient.xreplace(self._shift.back)

    def with_series(self, work: Callable[[Expander], Result], claim: sympy.Basic) -> Result:
        """Do ``work`` with long enough series, given that ``claim`` is defined."""
        unequal = [part for part in sympy.And.make_args(self.fixed) if isinstance(part, sympy.Ne)]
        quotients = sympy.Tuple(claim, *(1 / (part.lhs - part.rhs) for part in unequal))
        return with_enough_terms(
            work, divisors(quotients.xreplace(self._shift.forth), self.variable)
        )

    def has_parameters(self, claim: sympy.Basic) -> bool:
        """Tell whether a claim along this path depends on more than the variable."""
        everything = sympy.Tuple(claim, self.domain, self.limit.point)
        return bool((everything.free_symbols | labels(everything)) - {self.variable})

    @property
    def may_be_taken(self) -> bool:
        """Whether the path is admissible, or else depends on symbols that have no value yet."""
        return self.has_parameters(sympy.S.Zero) or self.is_admissible

    @cached_property
    def stays_in_domain(self) -> bool | None:
        """Whether the conditions hold in the end. It is ``None`` if that is not known."""
        variable = self.variable
        signs = [self.value >= 0] if variable.is_nonnegative else []
        signs += [self.value <= 0] if variable.is_nonpositive else []
        try:
            condition = sympy.And(self.along(self.domain), *signs)
            holds = with_enough_terms(lambda expand: expand.holds(condition))
        except (OutOfReach, TypeError):  # the latter is SymPy's, when it orders complex numbers
            return None
        is_thin = variable.is_prime or variable.is_composite or variable.is_irrational
        return None if holds and is_thin else holds

    def samples(self, distance: int) -> Iterator[sympy.Expr]:
        """Yield values of ``far`` from ``distance`` on, at which the hypotheses hold."""
        offsets = [*range(6), distance * 7 // 10 + 1]  # the last is far from a perfect power
        if self.far is FAR_REAL:
            offsets += _FRACTIONS
        for offset in offsets:
            place = sympy.S(distance + offset)
            value = self.value.subs(self.far, place)
            facts = self.variable.assumptions0.items()
            if any(getattr(value, f"is_{fact}", None) is (not truth) for fact, truth in facts):
                continue
            with suppress(OutOfReach):
                if self.stays_in_domain or list(holding([{self.variable: value}], self.domain)):
                    yield place

    @cached_property
    def is_admissible(self) -> bool:
        """Whether the hypotheses hold at points ever nearer to the limit."""
        if self.stays_in_domain is not None:
            return self.stays_in_domain
        return all(any(self.samples(distance)) for distance in FAR)

    def far_values(self, oscillation: sympy.Expr) -> list[acb]:
        """Return values that a coefficient takes far out, at points where the hypotheses hold."""
        places = [place for distance in FAR for place in self.samples(distance)]
        plain = oscillation.replace(sympy.frac, lambda y: y - sympy.floor(y, evaluate=False))
        try:
            return [acb(accurate(plain, values_at({self.far: place}), 60)) for place in places]
        except Undefined:
            raise OutOfReach("an oscillation cannot be evaluated") from None

    def may_be_unmeant(self, expr: sympy.Basic) -> bool:
        """Tell whether a root or logarithm in a real claim is not real on this side only.

        In real analysis the limit of x^(1/x) at 0 is taken from the right, so the left cannot
        refute it.
        """
        if not self.has_opposite or expr.has(sympy.I):
            return False
        arguments = [power.base for power in expr.atoms(sympy.Pow) if not power.exp.is_integer]
        arguments += [logarithm.args[0] for logarithm in expr.atoms(sympy.log)]
        arguments += [
            1 - node.args[0] ** 2 for node in expr.atoms(sympy.asin, sympy.acos, sympy.atanh)
        ]
        for argument in arguments:
            with suppress(OutOfReach):
                if self._is_negative(argument) and not self._opposite._is_negative(argument):
                    return True
        return False

    @property
    def _opposite(self) -> "LimitPath":
        return replace(self, value=2 * self.limit.point - self.value)

    def _is_negative(self, expr: sympy.Expr) -> bool:
        return with_enough_terms(lambda expand: expand.sign(self.along(expr))) < 0

    def require_meant(self, expr: sympy.Basic) -> None:
        """Raise `OutOfReach` if a failure along this path may lie outside the claim."""
        if self.may_be_unmeant(expr):
            raise OutOfReach(
                f"it fails{self.description}, where it is not real; say from which side it is meant"
            )

    def bears_out(self, expr: sympy.Expr) -> bool:
        """Tell whether direct evaluation at admissible points confirms the series."""

        def first_terms(expand: Expander) -> Expansion:
            series = expand(self.along(expr))
            if not series.terms:
                raise TooShort
            return series

        if not self.is_admissible:
            return False
        expr = expr.xreplace(dict.fromkeys(expr.atoms(BigO), sympy.S.Zero))
        estimate = with_enough_terms(first_terms).at(self.far)
        estimate = estimate.replace(sympy.frac, lambda y: y - sympy.floor(y, evaluate=False))
        for distance in (*_NEAR, *FAR, 210**2000):
            for place in self.samples(distance):
                with suppress(Undefined, OutOfReach):
                    if self._agree(expr, estimate, place):
                        return True
                    if not estimate.has(sympy.I, sympy.floor):
                        break
        return False

    def _agree(self, expr: sympy.Expr, estimate: sympy.Expr, place: sympy.Expr) -> bool:
        at_place = values_at({self.far: place})
        value = self.value.subs(self.far, place)
        if value.is_Rational:
            direct = accurate(expr, values_at({self.variable: value}), 20)
        else:  # a ball for the variable would be too wide
            direct = accurate(expr.subs(self.variable, self.value), at_place, 20)
        expected = acb(accurate(estimate, at_place, 20))
        return bool(abs(acb(direct) - expected) < abs(expected) / 4)


def _is_periodic(node: sympy.Basic) -> bool:
    if node.is_Pow:
        return bool(node.base.is_number and not node.base.is_positive)
    return isinstance(
        node, sympy.floor | sympy.ceiling | sympy.Mod | sympy.exp | TrigonometricFunction
    )


def _turns(node: sympy.Expr) -> sympy.Expr:
    """Return a quantity in which a periodic function has the period 1."""
    if node.is_Pow:
        return node.exp * sympy.arg(node.base) / (2 * sympy.pi)
    if isinstance(node, sympy.Mod):
        return node.args[0] / node.args[1]
    if isinstance(node, sympy.exp):
        return node.args[0] / (2 * sympy.pi * sympy.I)
    return (
        node.args[0] / (2 * sympy.pi) if isinstance(node, TrigonometricFunction) else node.args[0]
    )


def _period(expr: sympy.Basic, n: sympy.Symbol) -> int:
    """Return a common period of the parts of ``expr`` that are periodic in the whole number n."""
    period = 1
    for node in sorted(expr.find(_is_periodic), key=sympy.default_sort_key):
        for term in sympy.Add.make_args(sympy.expand_mul(_turns(node))):
            share, rest = term.as_coeff_Mul(rational=True)
            if rest.has(n) and rest.is_integer and math.lcm(period, share.q) <= _MAX_PERIOD:
                period = math.lcm(period, share.q)
    return period


def _root_that_is_whole(n: sympy.Symbol, domain: sympy.Basic) -> int:
    """Return q if the domain says that the whole number n is a q-th power, and otherwise 1."""
    for part in sympy.And.make_args(domain):
        if not (isinstance(part, sympy.Eq) and isinstance(part.lhs, sympy.Mod)):
            continue
        dividend, modulus = part.lhs.args
        multiple, power = dividend.as_coeff_Mul()
        base, exponent = power.as_base_exp()
        if base == n and all(
            number.is_Rational for number in (exponent, multiple, modulus, part.rhs)
        ):
            return int(exponent.q)
    return 1


def _sequence(limit: Limit, expr: sympy.Basic, domain: sympy.Basic) -> sympy.Expr | None:
    """Return the far values of a discrete variable, as a formula in `FAR_WHOLE`."""
    n, point = limit
    is_whole = n.is_integer or n in whole_counts(expr)
    lattice = residue_classes(domain).get(n)
    if not (is_whole or lattice is not None):
        return None
    if not point.is_infinite:
        raise OutOfReach(f"{n.name} takes whole steps, and so cannot tend to {point}")
    index = sympy.sign(point) * FAR_WHOLE
    if is_whole and point is sympy.oo and (degree := _root_that_is_whole(n, domain)) > 1:
        return index**degree
    if lattice is not None and (lattice.is_integer or not is_whole):
        return lattice.xreplace(dict.fromkeys(lattice.free_symbols, index))
    return index


def _residue_paths(
    sequence: sympy.Expr, n: sympy.Symbol, expr: sympy.Basic
) -> dict[sympy.Expr, str]:
    period = _period(expr.subs(n, sequence), FAR_WHOLE)
    if n.is_even is not None:
        period = math.lcm(period, 2)
    paths = {}
    for residue in range(period):
        value = sequence.subs(FAR_WHOLE, period * FAR_WHOLE + residue)
        if n.is_even is None or value.subs(FAR_WHOLE, 0).is_even == n.is_even:
            shown = value.subs(FAR_WHOLE, sympy.Symbol("j"))
            paths[value] = f" along {n.name} = {shown}" if period > 1 else ""
    return paths


def _directions(limit: Limit, sides: str) -> dict[sympy.Expr, str]:
    """Return the directions in which a variable can come, each with its words for a verdict."""
    x, point = limit
    if is_complex(x) and (sides == "+-" or point.is_infinite):
        return {step: f" in the direction {step}" for step in _RAYS}
    if point.is_infinite:
        return {sympy.sign(point): ""}
    named = {"+": (1, " from the right"), "-": (-1, " from the left")}
    return dict(named[side] for side in sides)


def _continuous_paths(limit: Limit, sides: str) -> dict[sympy.Expr, str]:
    """Return the paths of a variable that takes no whole steps, each with its words for a verdict.

    A path is the variable's value in terms of `FAR_REAL`, which tends to infinity.
    """
    point = limit.point
    directions = _directions(limit, sides)
    if point.is_infinite:
        return {step * FAR_REAL: description for step, description in directions.items()}
    paths = {point + step / FAR_REAL: description for step, description in directions.items()}
    is_in_the_plane = len(directions) > 2
    if is_in_the_plane:  # a limit may exist along every ray, and still not along a curve
        paths[point + 1 / FAR_REAL + sympy.I / FAR_REAL**2] = " along a parabola"
        paths[point + sympy.I / FAR_REAL + 1 / FAR_REAL**2] = " along a parabola"
    return paths


def paths_to(
    limit: Limit, expr: sympy.Basic, domain: sympy.Basic, sides: str = "+-"
) -> list[LimitPath]:
    """Return paths that cover all approaches to the limit within ``domain``.

    ``sides`` is "+" or "-" for an approach to a finite point from one side only.
    """
    variable, point = limit
    is_finite = not point.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan)
    if point.has(variable) or not (is_finite or point in (sympy.oo, -sympy.oo)):
        raise OutOfReach(f"{point} is no point that {variable.name} can tend to")
    own = sympy.And(*(part for part in sympy.And.make_args(domain) if part.has(variable)))
    sequence = _sequence(limit, expr, own)
    if sequence is not None:
        far = FAR_WHOLE
        values = _residue_paths(sequence, variable, sympy.Tuple(expr, own))
    else:
        far = FAR_REAL
        values = _continuous_paths(limit, sides)
    fixed = without(domain, variable)
    paths = [
        LimitPath(limit, value, far, own, fixed, description)
        for value, description in values.items()
    ]
    paths = [path for path in paths if path.stays_in_domain is not False]
    if far is FAR_REAL and len(paths) == 2 and not is_complex(variable):
        return [replace(path, has_opposite=True) for path in paths]
    return paths
