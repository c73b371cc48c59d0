"""What one instance says about a relation between two numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import sympy
from flint import acb, arb, fmpq

from qfmsym.core.precision import working_precision
from qfmsym.numeric.values import DivergentIntegral, Imprecise, Undefined, Value, as_sympy
from qfmsym.proof.instances.infinite import Divergent
from qfmsym.proof.instances.watching import DIGITS, ESTIMATED_DIGITS, NotFinite, Watchful
from qfmsym.symbolic.indexed import is_complex

INEQUALITIES = ("<", "<=", ">", ">=")

_EXACTLY = "both sides agree exactly"
_IN_BALLS = f"both sides agree to {DIGITS} digits in ball arithmetic"
_ESTIMATED = (
    f"both sides agree to {ESTIMATED_DIGITS} digits, with infinite sums and products estimated"
)
_MAX_DIGITS = 4000
_MAX_FRACTION_BITS = 160


class Doubtful(Exception):
    """An instance is no counterexample, but the claim cannot pass. The message says why."""


class Indistinct(Doubtful):
    """The sides must differ, but agree as far as they can be estimated."""


@dataclass(frozen=True)
class Outcome:
    """Whether a claim ``holds`` at one instance, and by which ``method`` that is known.

    ``sides`` gives them as a witness shows them. For an inequality with room to spare, ``gaps``
    are the logarithms of that room, by itself and as a share of the size of the terms.
    """

    holds: bool
    method: str
    sides: Callable[[], tuple[sympy.Basic, sympy.Basic]]
    gaps: tuple[float, float] | None = None


class Relation(Protocol):
    """A relation that can be judged at one instance."""

    def outcome(self, at: Watchful) -> Outcome: ...

    def summary(self, methods: set[str]) -> str:
        """Say in one phrase how the claim held, given the methods of its outcomes."""


def _readable(value: Value) -> Value:
    """Return a long fraction as a ball, and any other value as it is."""
    if isinstance(value, fmpq) and value.q > 1 and value.height_bits() > _MAX_FRACTION_BITS:
        return acb(value)
    return value


def _shown(a: Value, b: Value) -> tuple[sympy.Expr, sympy.Expr]:
    """Return two values with enough digits to show their difference."""
    digits = 15
    with working_precision(4 * _MAX_DIGITS):
        agreement = (abs(acb(a)) + abs(acb(b))) / abs(acb(a) - acb(b))
        if agreement.is_finite():
            digits = max(digits, int(float(agreement.mid().log()) / math.log(10)) + 4)
        return as_sympy(_readable(a), digits), as_sympy(_readable(b), digits)


def _logarithm(size: arb) -> float:
    return max(-1e300, min(float(size.mid().log()), 1e300))


class NumberRelation:
    """An equation or an inequality between two expressions."""

    def __init__(self, lhs: sympy.Expr, relation: str, rhs: sympy.Expr) -> None:
        self.lhs = lhs
        self.relation = relation
        self.rhs = rhs
        self._terms = sympy.Add.make_args(lhs) + sympy.Add.make_args(rhs)
        self._has_complex = any(map(is_complex, sympy.Tuple(lhs, rhs).atoms(sympy.Symbol)))

    def _values(self, at: Watchful) -> list[Value]:
        values = []
        divergence: Exception | None = None
        for side in (self.lhs, self.rhs):
            try:
                values.append(at(side))
            except (Divergent, DivergentIntegral) as failure:
                # This matters only if the other side is defined.
                divergence = failure
        if not all(isinstance(value, fmpq) or value.is_finite() for value in values):
            raise NotFinite
        if divergence and not values:
            raise Undefined
        if isinstance(divergence, DivergentIntegral):
            if self._leaves_the_reals(values[0]):  # as √(π/a) does for a < 0
                raise Undefined
            raise Divergent("an integral diverges")
        if divergence:
            raise divergence
        return values

    def _leaves_the_reals(self, value: Value) -> bool:
        """Tell whether a value is not real, although the claim has only real numbers."""
        if self._has_complex or sympy.Tuple(self.lhs, self.rhs).has(sympy.I):
            return False
        return not acb(value).imag.contains(0)

    def _require_real(self, value: Value) -> None:
        if isinstance(value, fmpq) or value.imag.contains(0):
            return
        if self._has_complex:
            raise Doubtful("a side of the inequality is not real")
        raise Undefined

    def _sign(self, a: Value, b: Value, at: Watchful) -> int:
        """Return the sign of a − b. If only their equality matters, it is 0 or 1."""
        if isinstance(a, fmpq) and isinstance(b, fmpq):
            return (a > b) - (a < b)
        gap = acb(a - b)
        if self.relation in INEQUALITIES:
            self._require_real(a)
            self._require_real(b)
            gap = acb(gap.real)
        if at.is_tie(gap, min(acb(a).abs_lower(), acb(b).abs_lower())):
            return 0
        if gap.contains(0):
            raise Imprecise
        return -1 if gap.real < 0 else 1

    def _gaps(self, gap: Value, at: Watchful) -> tuple[float, float]:
        room = _logarithm(abs(acb(gap)))
        size = sum((abs(acb(at(term))) for term in self._terms), arb(0))
        return room, room - _logarithm(size)

    def _method(self, a: Value, b: Value, at: Watchful) -> str:
        if at.record.has_estimate:
            return _ESTIMATED
        if isinstance(a, fmpq) and isinstance(b, fmpq):
            return _EXACTLY
        return _IN_BALLS

    def outcome(self, at: Watchful) -> Outcome:
        a, b = self._values(at)
        sign = self._sign(a, b, at)
        if sign == 0:
            holds = self.relation in ("=", "<=", ">=")
        elif self.relation in INEQUALITIES:
            holds = (sign < 0) == ("<" in self.relation)
        else:
            holds = self.relation == "!="
        # The few digits of an estimate or a quadrature do not show that two numbers are equal.
        if not holds and at.record.has_rough_tie:
            digits = ESTIMATED_DIGITS if at.record.has_estimate else DIGITS
            what = "two numbers in it" if sign else "the sides"
            raise Indistinct(f"{what} agree to {digits} digits")
        if holds:
            gaps = self._gaps(a - b, at) if sign else None
            return Outcome(True, self._method(a, b, at), lambda: _shown(a, b), gaps)
        method = "evaluation in exact and ball arithmetic"
        if at.record.has_estimate:
            method = "evaluation, with long or infinite sums estimated"
        return Outcome(False, method, lambda: _shown(a, b))

    def summary(self, methods: set[str]) -> str:
        if self.relation == "=":
            return next(method for method in (_ESTIMATED, _IN_BALLS, _EXACTLY) if method in methods)
        if _ESTIMATED in methods:
            return "the inequality holds, with long or infinite sums estimated"
        return "the inequality holds in exact and ball arithmetic"
