"""Evaluation that counts its work, and knows when two numbers may be taken as equal.

Balls can show that two numbers differ, but not that they are equal: tanh(1000) and 1 share 868
digits. Numbers that close come only from extreme ones, here exp(2000). So the evaluator keeps the
*depth* of a computation, which is the length in bits of its largest, smallest or longest number,
and takes a tie only from balls that agree to a multiple of that depth.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import sympy
from flint import acb, arb, ctx, fmpq

from qfmsym.core.precision import working_precision
from qfmsym.numeric.evaluation import Evaluator, standard_name
from qfmsym.numeric.values import Imprecise, Undefined, Value
from qfmsym.proof.instances import infinite, long_sums
from qfmsym.proof.instances.meter import Meter, TooCostly
from qfmsym.proof.instances.point import Point, values_at
from qfmsym.symbolic.indexed import Entry
from qfmsym.symbolic.integrals import closed_form
from qfmsym.symbolic.normal_form import OutOfReach

Result = TypeVar("Result")

DIGITS = 50
ESTIMATED_DIGITS = 20  # of an infinite sum

_ESTIMATED_BITS = 67
_ATTEMPTS = 3
_MAX_DEPTH = 10**9
_MAX_INTEGRATED_DEPTH = 10  # for a symbol in an integral, where the work has a limit
_MAX_EASY_DEPTH = 40  # the same if it does not oscillate, or has a closed form
_INTEGRAL_WORK = 1500
_MAX_ADDED = 2000  # terms of a sum that could be estimated instead
_JUMPS = (sympy.floor, sympy.ceiling, sympy.Mod, sympy.Piecewise, sympy.KroneckerDelta, sympy.sign)
_KINKS = (sympy.Abs, sympy.Min, sympy.Max)
# These come within 2^(−3·|x|^power) of a constant, with no extreme number on the way.
_SATURATING = {"tanh": 1, "coth": 1, "tan": 1, "cot": 1, "zeta": 1, "erf": 2, "erfc": 2}


class NotFinite(Imprecise):
    """A ball is infinite, as at a pole or for lack of precision."""


class Caution(NamedTuple):
    """A tie needs ``bits`` plus ``factor`` times the depth, and the precision stays in a range."""

    bits: int = math.ceil(DIGITS * math.log2(10))
    factor: int = 2
    max_precision: int = 12_000
    first_precision: int = 360
    estimates_long_sums: bool = False


USUAL = Caution()


@dataclass
class Tally:
    """What one evaluation has met so far."""

    meter: Meter
    caution: Caution = USUAL
    depth: int = 0
    has_quadrature: bool = False
    has_estimate: bool = False
    has_rough_tie: bool = False  # two numbers were taken as equal on the few digits of these


def depth_of(value: Any) -> int:
    """Return the length of a rational in bits, or how many bits a ball's size is from 1."""
    if isinstance(value, fmpq):
        return int(value.height_bits())
    if not isinstance(value, acb) or not value.is_finite():
        return 0
    mantissa, exponent = value.abs_upper().man_exp()
    distance = abs(int(exponent) + mantissa.bit_length())
    if distance >= _MAX_DEPTH:  # FLINT gives a ball around 0 for a number that is this small
        return _MAX_DEPTH
    return 0 if value.contains(0) else distance


@lru_cache(maxsize=64)
def _is_easy(integral: sympy.Integral) -> bool:
    """Tell whether an integral is about as quick for large symbols as for small ones.

    A symbol in an exponent may multiply the terms. A wave needs a closed form, which is sought
    with small primes for the symbols.
    """
    symbols = integral.free_symbols
    if any(power.exp.has(*symbols) for power in integral.atoms(sympy.Pow)) or integral.has(
        sympy.Sum, Entry
    ):
        return False
    if not integral.has(sympy.sin, sympy.cos, sympy.tan, sympy.I):
        return True
    primes = {
        symbol: sympy.Integer(sympy.prime(k)) for k, symbol in enumerate(sympy.ordered(symbols), 1)
    }
    special = integral.xreplace(primes)
    try:
        if isinstance(special, sympy.Integral):
            closed_form(special)
    except OutOfReach:
        return False
    return True


class Watchful(Evaluator):
    """An evaluator that keeps a `Tally`. It also estimates infinite sums and products."""

    def __init__(
        self, values: Mapping[sympy.Basic, Value], record: Tally, analytic: bool = False
    ) -> None:
        super().__init__(values, analytic=analytic)
        self.record = record

    def at(self, values: Mapping[sympy.Basic, Value], analytic: bool = False) -> "Watchful":
        self.record.meter.charge(1)
        return Watchful({**self._point, **values}, self.record, analytic or self._analytic)

    def _computed(self, expr: sympy.Basic) -> Any:
        value = super()._computed(expr)
        record = self.record
        if self._analytic:  # the nodes of a quadrature say nothing about its result
            record.meter.charge(1)
            return value
        depth = depth_of(value)
        length = depth if isinstance(value, fmpq) else ctx.prec
        record.meter.charge(1 + length // 1500)
        if expr.is_Function and (name := standard_name(expr)) in _SATURATING:
            depth = max(depth, self._saturation(name, self(expr.args[0])))
        record.depth = max(record.depth, depth)
        return value

    @staticmethod
    def _saturation(name: str, argument: Value) -> int:
        ball = acb(argument)
        distance = abs(ball.imag) if name in ("tan", "cot") else abs(ball.real)
        bits = 3 * distance ** _SATURATING[name]
        return int(float(bits)) if bits < _MAX_DEPTH else _MAX_DEPTH

    def is_tie(self, gap: acb, size: arb) -> bool:
        """Tell whether two numbers of this ``size`` may be taken as equal, given their ``gap``."""
        record = self.record
        is_tie = self._is_negligible(gap, size)
        if is_tie and gap.rad() > 0 and (record.has_estimate or record.has_quadrature):
            record.has_rough_tie = True
        return is_tie

    def _is_negligible(self, gap: acb, size: arb) -> bool:
        record = self.record
        if not gap.contains(0) or (record.depth >= _MAX_DEPTH and gap.rad() > 0):
            return False
        bits = _ESTIMATED_BITS if record.has_estimate else record.caution.bits
        if (record.has_estimate or record.has_quadrature) and size > 0:
            return bool(gap.rad() <= size * arb(2) ** -bits)
        if not record.has_estimate:
            bits += record.caution.factor * record.depth
        return bool(gap.rad() <= arb(2) ** -bits)

    def expect(self, steps: int) -> None:
        if 3 * steps > self.record.meter.left:
            raise TooCostly("a sum or product has too many terms")
        super().expect(steps)

    def _integral(self, integral: sympy.Integral) -> Value:
        if self.record.meter.left < math.inf:
            depth = max((depth_of(self(symbol)) for symbol in integral.free_symbols), default=0)
            most = _MAX_EASY_DEPTH if _is_easy(integral) else _MAX_INTEGRATED_DEPTH
            if depth > most:
                raise TooCostly("an integral has an extreme number")
        self.record.meter.charge(_INTEGRAL_WORK)
        return super()._integral(integral)

    def _quadrature(self, integrand: sympy.Expr, x: sympy.Symbol, low: Value, high: Value) -> acb:
        self.record.has_quadrature = True
        return super()._quadrature(integrand, x, low, high)

    @contextmanager
    def _own_depth(self) -> Iterator[None]:
        """Measure the depth of a part of the computation, and then forget it."""
        depth = self.record.depth
        self.record.depth = 0
        try:
            yield
        finally:
            self.record.depth = depth

    def _long(
        self, node: sympy.Expr, limits: tuple[Any, ...], low: int, high: int
    ) -> "Value | None":
        index = limits[-1][0]
        is_costly = high - low > min(_MAX_ADDED, self.record.meter.left / 3)
        if not is_costly or not self.record.caution.estimates_long_sums or len(limits) > 1:
            return None
        if not long_sums.is_tame(node.function, index):
            return None
        if isinstance(node, sympy.Product):
            logarithm = self._long(sympy.Sum(sympy.log(node.function), *limits), limits, low, high)
            return None if logarithm is None else acb(logarithm).exp()

        def integral(start: int) -> acb:
            stretched = node.function.xreplace({index: sympy.exp(index)}) * sympy.exp(index)
            return self._quadrature(stretched, index, acb(start).log(), acb(high).log())

        with self._own_depth():
            total = long_sums.sum_of(self._terms(node, limits), low, high, integral)
        self.record.has_estimate |= total is not None
        return total

    def _terms(self, node: sympy.Expr, limits: tuple[Any, ...]) -> infinite.Terms:
        index = limits[-1][0]
        varying = node.function.as_independent(*node.variables, as_Add=False)[1]
        constants = [self(part) for part in infinite.constants_in(varying, set(node.variables))]
        rough = [part for part in varying.atoms(*_JUMPS, *_KINKS) if part.has(index)]
        return infinite.Terms(
            at=lambda k: acb(self.at({index: fmpq(k)})._folded(node, limits[:-1])),
            constants=constants,
            depth=max([self.record.depth, *map(depth_of, constants)]),
            is_smooth=not rough,
            meter=self.record.meter,
        )

    def _infinite(self, node: sympy.Expr, limits: tuple[Any, ...]) -> Value:
        _, low, high = limits[-1]
        if node.has(Entry):
            raise OutOfReach("an infinite sum or product runs over a family")
        if low == sympy.oo or high == -sympy.oo:
            raise OutOfReach("an infinite sum or product runs backwards")
        self.record.has_estimate = True
        ends = [None if end.is_infinite else self.whole(self(end)) for end in (low, high)]
        with self._own_depth():
            terms = self._terms(node, limits)
            if isinstance(node, sympy.Sum):
                return infinite.sum_of(terms, *ends)
            return infinite.product_of(terms, *ends)


def settled(
    compute: Callable[[Watchful], Result], point: Point, meter: Meter, caution: Caution
) -> Result:
    """Return ``compute`` at a point, with as much precision as its comparisons need."""
    precision = max(caution.first_precision, caution.bits + 64)
    for _ in range(_ATTEMPTS):
        with working_precision(precision):
            values = values_at(point)
            record = Tally(meter, caution, depth=max(map(depth_of, values.values()), default=0))
            try:
                return compute(Watchful(values, record))
            except Imprecise as failure:
                is_infinite = isinstance(failure, NotFinite)
        needed = caution.bits + (caution.factor + 1) * record.depth + 64
        if needed > caution.max_precision:
            raise TooCostly("its numbers are too extreme to compare")
        precision = max(2 * precision, needed)
    if is_infinite:
        raise Undefined
    if record.has_estimate:
        raise TooCostly("an infinite sum or product is not known to enough digits")
    raise OutOfReach("the precision did not suffice")
