"""Evaluating a SymPy expression with no error: in exact rationals while possible, and then in balls.

A named object takes part through a method ``ball_value(*arguments)`` or ``value_in(evaluator)``,
or through its `Unfolds` form.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import sympy
from flint import acb, arb, ctx, fmpq

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.precision import refined
from qfmsym.core.rationals import as_fmpq
from qfmsym.numeric.values import (
    Imprecise,
    Undefined,
    Value,
    as_sympy,
    binomial_of,
    factorial_of,
    is_whole,
    midpoint,
    midpoint_floor,
    power_of,
    real_ball,
)
from qfmsym.symbolic.evaluable import Evaluable
from qfmsym.symbolic.indexed import Entry, Listed
from qfmsym.symbolic.integrals import Diverges, closed_form
from qfmsym.symbolic.named import FiniteSum, Gcd, Mod, lattice_margin
from qfmsym.symbolic.normal_form import NOT_FINITE, OutOfReach
from qfmsym.symbolic.sums import written_out

MAX_TERMS = 200_000
_MAX_QUADRATURE = 60_000  # values of an integrand
_EXTRA_BITS = [4**k for k in range(3, 11)]  # from 64 to a million
_DECISIVE_BITS = 16_000
MEROMORPHIC = {"exp", "sin", "cos", "tan", "cot", "sec", "csc", "sinc", "erf", "erfc", "gamma"}
MEROMORPHIC |= {"sinh", "cosh", "tanh", "coth", "sech", "csch"}
NEGATIVE_ON_CUT: dict[str, Callable[[Any], Any]] = {"log": lambda x: x, "acosh": lambda x: x - 1}
NEGATIVE_ON_CUT |= dict.fromkeys(("asin", "acos", "atanh"), lambda x: 1 - x * x)
NEGATIVE_ON_CUT |= dict.fromkeys(("atan", "asinh"), lambda x: 1 + x * x)
NEGATIVE_ON_CUT["loggamma"] = lambda x: x
NEGATIVE_ON_CUT |= dict.fromkeys(("conjugate", "arg"), lambda x: None)
_FLINT_NAMES = {"Si": "si", "loggamma": "lgamma"}
_CONSTANTS = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.Catalan: arb.const_catalan,
    sympy.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
    sympy.I: lambda: acb(0, 1),
}
_SPECIAL: dict[str, Callable[[acb], acb]] = {
    "zeta": acb.zeta,
    "harmonic": lambda x: (x + 1).digamma() + arb.const_euler(),
    "LambertW": acb.lambertw,
}
_NUMBER_SETS = (sympy.S.Rationals, sympy.S.Integers, sympy.S.Naturals, sympy.S.Naturals0)
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
}
_COMPARISONS[">="] = operator.ge


def standard_name(expr: sympy.Basic) -> str:
    """The name of the SymPy class of ``expr``. A user's own function has none, whatever it is called."""
    return type(expr).__name__ if (type(expr).__module__ or "").startswith("sympy.") else ""


class Evaluator:
    """The values of expressions at one point, at FLINT's working precision.

    Two numbers that agree to half of that precision count as equal in a condition or a floor. For a point
    given in floats, ``slack`` is the relative distance at which they do. With ``analytic``, as inside an
    integral, a function that may have a cut or a kink gives no finite value.
    """

    def __init__(
        self, values: Mapping[sympy.Basic, Value], slack: float = 0, analytic: bool = False
    ) -> None:
        self._point, self._known = values, dict(values)
        self._slack, self._analytic = slack, analytic

    def __call__(self, expr: sympy.Basic) -> Any:
        if (value := self._known.get(expr)) is None:
            try:
                value = self._known[expr] = self._computed(expr)
            except ZeroDivisionError:
                raise Undefined from None
        return value

    def at(self, values: Mapping[sympy.Basic, Any], analytic: bool = False) -> "Evaluator":
        """With further values."""
        return Evaluator({**self._point, **values}, self._slack, analytic or self._analytic)

    def _computed(self, expr: sympy.Basic) -> Any:
        if expr.is_Add or expr.is_Mul:
            return reduce(operator.add if expr.is_Add else operator.mul, map(self, expr.args))
        if expr.is_Rational or expr.is_Float:
            return as_fmpq(sympy.Rational(expr))
        if expr.is_Pow:
            base, exponent = map(self, expr.args)
            return (
                power_of(base, exponent)
                if is_whole(exponent)
                else self._branched(power_of(base, exponent), base)
            )
        if expr in _CONSTANTS:
            return acb(_CONSTANTS[expr]())
        if isinstance(expr, Evaluable):
            return expr.value_in(self)
        if expr in NOT_FINITE:
            raise Undefined
        name = standard_name(expr)
        if isinstance(expr, sympy.Integral):
            return self._integral(expr)
        method = _FLINT_NAMES.get(name, name)
        if name in MEROMORPHIC or name == "Si":
            return getattr(acb(self(expr.args[0])), method)()
        if name in NEGATIVE_ON_CUT:
            argument = self(expr.args[0])
            if name == "log" and argument == 0:
                raise Undefined
            value = acb(getattr(acb(argument), method)())
            return self._branched(value, NEGATIVE_ON_CUT[name](argument))
        if name in ("binomial", "factorial"):
            return (binomial_of if name == "binomial" else factorial_of)(*map(self, expr.args))
        if isinstance(expr, sympy.Sum | sympy.Product):
            return self._folded(expr, expr.limits)
        return self._by_cases(expr, name)

    def _branched(self, value: Value, argument: "Value | None") -> Value:
        """``value``, unless it must be analytic and ``argument`` may touch the negative axis."""
        if not self._analytic or isinstance(argument, fmpq):
            return value
        return (
            value
            if argument is not None and (argument.real > 0 or not argument.imag.contains(0))
            else acb("nan")
        )

    def _by_cases(self, expr: sympy.Basic, name: str) -> Any:
        if name == "Piecewise":
            for value, condition in expr.args:
                if self(condition):
                    return self(value)
            raise Undefined
        if name in ("BooleanTrue", "BooleanFalse"):
            return bool(expr)
        if name in ("And", "Or"):
            return self._linked(expr.args, decisive=name == "Or")
        if name == "Not":
            return not self(expr.args[0])
        if name in ("Implies", "Equivalent", "Xor", "ITE"):
            return self(expr.to_nnf(simplify=False))
        if name == "Contains":
            return self.is_member(self(expr.args[0]), expr.args[1])
        if expr.is_Relational:
            return _COMPARISONS[expr.rel_op](
                self._sign(self(expr.lhs), self(expr.rhs), expr.rel_op in ("==", "!=")), 0
            )
        if (
            name == "floor" and self._slack
        ):  # the terms of its argument may cancel, and their errors do not
            error = (
                sum((abs(acb(self(term))) for term in sympy.Add.make_args(expr.args[0])), arb(0))
                * self._slack
            )
            value, exactly = self(expr.args[0]), Evaluator({})
            return exactly.floor(
                value + acb(error.mid()) if error < 1e-6 and not is_whole(value) else value
            )
        if isinstance(expr, Mod):
            return self._lattice_remainder(*map(self, expr.args))
        if isinstance(expr, Listed | Gcd):
            known = expr.func(
                *(
                    part if isinstance(part, sympy.Tuple) else as_sympy(self(part))
                    for part in expr.args
                )
            )
            return self(sympy.nan if isinstance(known, Listed | Gcd) else known)
        if name in _BY_CASES:
            return _BY_CASES[name](self, *map(self, expr.args))
        if name in _SPECIAL and len(expr.args) == 1:
            return self._special(expr, _SPECIAL[name])
        return self._from_sympy(expr)

    def _special(self, expr: sympy.Expr, in_balls: Callable[[acb], acb]) -> Value:
        """Return a special function: exactly at a small whole number, and otherwise as a ball."""
        argument = self(expr.args[0])
        if is_whole(argument):
            with suppress(OutOfReach):
                return self._from_sympy(expr)
        value = in_balls(acb(argument))
        return self._branched(value, argument)

    def _from_sympy(self, expr: sympy.Basic) -> Value:
        name = standard_name(expr)
        # SymPy knows many functions, such as harmonic numbers, exactly at small rational arguments.
        arguments = (
            list(map(self, expr.args)) if name and isinstance(expr, sympy.Function) else [None]
        )
        is_small = all(isinstance(value, fmpq) and abs(value) < 2000 for value in arguments)
        if is_small and not (special := expr.func(*map(as_sympy, arguments))).has(expr.func):
            return self(special)
        raise OutOfReach(f"{type(expr).__name__} cannot be evaluated")

    def _linked(self, conditions: Sequence[sympy.Basic], decisive: bool) -> bool:
        """Return the truth of "or" or "and". A ``decisive`` part outweighs undefined ones."""
        is_undefined = False
        for condition in conditions:
            try:
                if self(condition) == decisive:
                    return decisive
            except Undefined:
                is_undefined = True
        if is_undefined:
            raise Undefined
        return not decisive

    def is_member(self, value: Value, values: sympy.Set) -> bool:
        """Say whether a number lies in an interval, a list or one of the sets of numbers."""
        if values is sympy.S.Complexes:
            return True
        if isinstance(values, sympy.FiniteSet):
            return any(self.are_equal(value, self(member)) for member in values.args)
        if not isinstance(values, sympy.Interval) and values not in _NUMBER_SETS:
            raise OutOfReach("the members of a set can be neither listed nor tested")
        if not acb(value).imag.contains(0):
            return False
        if isinstance(values, sympy.Interval):
            above = 1 if values.start.is_infinite else self._sign(value, self(values.start))
            below = 1 if values.end.is_infinite else self._sign(self(values.end), value)
            return above >= int(bool(values.left_open)) and below >= int(bool(values.right_open))
        if values is sympy.S.Rationals:
            if isinstance(value, fmpq):
                return True
            short = midpoint(value.real).limit_denominator(2 ** (ctx.prec // 4))
            return self.are_equal(value, as_fmpq(short))
        whole = self.floor(value)
        return self.are_equal(value, whole) and (
            values is sympy.S.Integers or whole >= int(values.inf)
        )

    def is_tie(self, gap: acb, size: arb) -> bool:
        """Say whether two numbers count as equal, given their difference and their size."""
        return gap.contains(0) and gap.rad() < (size + 1) * arb(2) ** (-ctx.prec // 2)

    def are_equal(self, a: Value, b: Value) -> bool:
        return self._sign(a, b, any_sign=True) == 0

    def _sign(self, a: Value, b: Value, any_sign: bool = False) -> int:
        """The sign of a − b. With ``any_sign`` it matters only whether they differ."""
        if (
            isinstance(a, fmpq)
            and isinstance(b, fmpq)
            and (not self._slack or (a.q == 1 and b.q == 1))
        ):
            return (a > b) - (a < b)
        gap, size = acb(a - b), abs(acb(a)) + abs(acb(b))
        if abs(gap) <= self._slack * size or self.is_tie(gap, size):
            return 0
        if gap.contains(0) or (self._analytic and gap.real.contains(0)):
            raise Imprecise
        if any_sign:
            return 1
        return 1 if (gap.real if self._analytic else real_ball(gap)) > 0 else -1

    def floor(self, value: Value) -> fmpq:
        if is_whole(value):
            return value
        half_up = value + fmpq(1, 2)
        nearest = fmpq(half_up.floor() if isinstance(value, fmpq) else midpoint_floor(half_up))
        if not isinstance(value, fmpq) and not value.rad() < 0.25:
            raise Imprecise
        return nearest - (self._sign(value, nearest) < 0)

    def whole(self, value: Value) -> int:
        """Return a value that must be whole, as a bound or an index must. It may be a ball."""
        if is_whole(value):
            return int(value.p)
        floor = self.floor(value)
        if not self.are_equal(value, floor):
            raise Undefined
        return int(floor.p)

    def modulo(self, a: Value, b: Value) -> Value:
        multiple = self.floor(a / b)
        return a - b * multiple if self._sign(a / b, multiple) else fmpq(0)

    def _lattice_remainder(self, a: Value, b: Value) -> Value:
        if self._slack and not (is_whole(a) and is_whole(b)):
            steps = acb(a / b)
            if abs(steps - midpoint_floor(steps + 0.5)) < min(
                0.1, lattice_margin(self._slack, float(abs(steps)))
            ):
                return fmpq(0)
        return self.modulo(a, b)

    def absolute(self, value: Value) -> Value:
        if isinstance(value, fmpq):
            return abs(value)
        return value.real_abs(analytic=True) if self._analytic else acb(abs(value))

    def expect(self, steps: int) -> None:
        """Refuse a sum or product with this many terms if they are too many."""
        if steps > MAX_TERMS:
            raise OutOfReach(f"a sum or product has over {MAX_TERMS} terms")

    def _long(
        self, node: sympy.Expr, limits: tuple[Any, ...], low: int, high: int
    ) -> "Value | None":
        """Return a sum that is not to be added term by term. A subclass may estimate one."""
        return None

    def _infinite(self, node: sympy.Expr, limits: tuple[Any, ...]) -> Value:
        raise OutOfReach("a sum or product is infinite")

    def _folded(self, node: sympy.Expr, limits: tuple[Any, ...]) -> Value:
        """Return a sum or product over ``limits``, of which the last is the outermost."""
        if not limits:
            return self(node.function)
        index, *ends = limits[-1]
        if any(end.is_infinite for end in ends):
            return self._infinite(node, limits)
        low, high = (self.whole(self(end)) for end in ends)
        if (estimate := self._long(node, limits, low, high)) is not None:
            return estimate
        # SymPy's convention: a range that runs backwards inverts the range between its ends.
        is_forwards = high >= low or isinstance(node, FiniteSum)
        steps = range(low, high + 1) if is_forwards else range(high + 1, low)
        self.expect(steps.stop - steps.start)
        values = (self.at({index: fmpq(k)})._folded(node, limits[:-1]) for k in steps)
        if isinstance(node, sympy.Sum):
            total = sum(values, fmpq(0))
            return total if is_forwards else -total
        product = math.prod(values, start=fmpq(1))
        return product if is_forwards else 1 / product

    def _integral(self, integral: sympy.Integral) -> Value:
        if any(len(limit) != 3 for limit in integral.limits):
            raise OutOfReach("an integral has no limits")
        rationals = {
            symbol: as_sympy(value)
            for symbol, value in self._point.items()
            if isinstance(value, fmpq)
        }
        special = integral.xreplace(
            {s: value for s, value in rationals.items() if s in integral.free_symbols}
        )
        if special.has(Entry):
            special = written_out(special)
            entries = {
                entry: self(entry) for entry in special.atoms(Entry) if not entry.free_symbols
            }
            special = special.xreplace(
                {e: as_sympy(value) for e, value in entries.items() if isinstance(value, fmpq)}
            )
        if not isinstance(special, sympy.Integral):
            return self(special)
        try:
            return self(closed_form(special))
        except Diverges:
            raise Undefined from None
        except OutOfReach:
            if len(special.limits) > 1:
                raise
            (x, low, high), integrand = special.limits[0], special.function
            if low.is_infinite or high.is_infinite:
                if not integrand.is_rational_function(x):
                    raise
                # x = t/(1 − t²) maps the line to (−1, 1), and a convergent quotient stays finite there.
                t = x / (1 - x**2)
                integrand = sympy.cancel(integrand.subs(x, t) * t.diff(x))
                low, high = (
                    sympy.sign(e) if e.is_infinite else 2 * e / (1 + sympy.sqrt(1 + 4 * e**2))
                    for e in (low, high)
                )
        # A quotient of sines then has no 0/0 at x = 0.
        sines = (sine for sine in integrand.atoms(sympy.sin) if not (sine.args[0] / x).has(x))
        integrand = integrand.xreplace(
            {sine: sine.args[0] * sympy.sinc(sine.args[0]) for sine in sines}
        )
        return self._quadrature(integrand, x, self(low), self(high))

    def _quadrature(self, integrand: sympy.Expr, x: sympy.Symbol, low: Value, high: Value) -> acb:
        failures = []

        def value_at(point: acb, analytic: bool) -> acb:
            try:
                return acb(self.at({x: point}, analytic)(integrand))
            except (Undefined, Imprecise):
                return acb("nan")
            except OutOfReach as failure:  # an exception cannot pass through FLINT
                failures.append(failure)
                return acb(0)

        value = acb.integral(
            value_at, acb(low), acb(high), eval_limit=_MAX_QUADRATURE, depth_limit=4 * ctx.prec
        )
        if (
            failures
            or not value.is_finite()
            or value.rad() > (1 + abs(value)) * arb(2) ** (-ctx.prec // 2)
        ):
            raise (
                failures[0]
                if failures
                else OutOfReach("quadrature does not converge, as near a singularity")
            )
        return value


def _extreme(sign: int) -> Callable[..., Value]:
    return lambda at, *values: reduce(lambda a, b: a if at._sign(a, b) * sign >= 0 else b, values)


_BY_CASES: dict[str, Callable[..., Any]] = {
    "Abs": Evaluator.absolute,
    "floor": Evaluator.floor,
    "ceiling": lambda at, x: -at.floor(-x),
    "Mod": Evaluator.modulo,
    "sign": lambda at, x: fmpq(at._sign(x, fmpq(0))),
    "KroneckerDelta": lambda at, a, b: fmpq(at.are_equal(a, b)),
    "Max": _extreme(1),
    "Min": _extreme(-1),
    "re": lambda at, x: at._branched(acb(acb(x).real), None),
    "im": lambda at, x: at._branched(acb(acb(x).imag), None),
}


def enclosed(number: sympy.Expr) -> acb:
    """A ball at the working precision. For a special function that SymPy evaluates, the radius rests on its word."""
    try:
        return acb(Evaluator({})(number))
    except (OutOfReach, Undefined):
        digits = ctx.prec // 3 + 10
        # mpmath gives up on a hypergeometric function that is exactly 0, unless it is written out.
        try:
            parts = number.evalf(digits).as_real_imag()
        except ValueError:
            parts = sympy.hyperexpand(number).evalf(digits).as_real_imag()
    if not all(part.is_Number and part.is_finite for part in parts):
        raise QfmsymError(f"{shown(number)} has no finite value that SymPy can compute.")
    return acb(*map(str, parts))


def accurate(
    expr: sympy.Expr, values: Mapping[sympy.Basic, Value], bits: int, slack: float = 0
) -> Value:
    """``expr`` to ``bits`` relative bits, with as much working precision as that takes.

    A value that cannot be told from zero at 16,000 bits more is zero.
    """

    def compute() -> Value:
        try:
            value: Value = Evaluator(values, slack)(expr)
        except Imprecise:
            return acb("nan")
        if is_accurate(value) or ctx.prec < bits + _DECISIVE_BITS:
            return value
        if not acb(value).is_finite():
            raise Undefined
        is_zero = acb(value).contains(0) and acb(value).rad() < arb(2) ** -8000
        return fmpq(0) if is_zero else value

    def is_accurate(value: Value) -> bool:
        return isinstance(value, fmpq) or value.rel_accuracy_bits() >= bits

    value = refined(compute, is_accurate, [bits + extra for extra in _EXTRA_BITS])
    if not is_accurate(value):
        raise OutOfReach("its terms cancel to over a million bits")
    return value
