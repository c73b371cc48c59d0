"""Limits on what is worked out during reading. SymPy evaluates as it builds, so each is tested beforehand."""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import gmpy2
import sympy

from qfmsym.core.errors import magnitude
from qfmsym.core.rationals import height_bits, longest_rational
from qfmsym.symbolic.named import Gcd, HeldPower, Mod, held_power
from qfmsym.tex.parsing.tokens import Unreadable

_MAX_STEPS = 10_000
_MAX_WRITTEN_BITS = 200_000  # a longer power of a rational stays a power
_MAX_BITS = 2_000_000
_MAX_ARGUMENT_BITS = 4_000
_MAX_ARGUMENTS = 20
_MAX_FACTORS = 30
_MAX_TERMS = 500
_MAX_ORDER = 10

_FACTORIALS = (sympy.factorial, sympy.factorial2, sympy.gamma)
_OF_ANY_SIZE = (sympy.log, sympy.Abs, sympy.Min, sympy.Max)
_OF_ANY_RATIONAL = (sympy.floor, sympy.ceiling, sympy.sign, Mod, Gcd)


def _require(fits: Any, what: str) -> None:
    if not fits:
        raise Unreadable(f"{what} is too large to work out")


def steps() -> Iterator[int]:
    """One for each factor that is read. Definitions that use one another can double their number at each level."""
    for step in count():
        _require(step < _MAX_STEPS, "the formula, with its definitions written out,")
        yield step


def _size(value: sympy.Basic) -> float:
    """The modulus of a finite number, capped, and otherwise 0."""
    if value.is_Rational:
        return magnitude(abs(value))
    if not value.is_number or value.has(sympy.Sum, sympy.Product, sympy.Integral):
        return 0
    rough = abs(value.evalf(3))
    return magnitude(rough) if rough.is_Float else 0


def _bits(value: sympy.Basic) -> float:
    """About the length of the longest number that ``value`` may come to, with any symbols left as they are."""
    if value.is_Rational:
        return math.log2(max(abs(value.p), value.q))
    if isinstance(value, sympy.Pow | sympy.exp | HeldPower):
        base, exponent = value.args if isinstance(value, HeldPower) else value.as_base_exp()
        return _bits(base) * _size(exponent)
    lengths = [_bits(part) for part in value.args]
    return sum(lengths) if value.is_Mul else max(lengths, default=2 * value.is_NumberSymbol)


def product(*factors: Any) -> sympy.Expr:
    _require(sum(map(longest_rational, factors)) <= 2 * _MAX_BITS, "a product")
    return sympy.Mul(*factors)


def power(base: Any, exponent: Any) -> sympy.Expr:
    if not isinstance(base, sympy.Expr) or not isinstance(exponent, sympy.Expr):
        raise Unreadable("a power or a root needs numbers, and takes no set or condition")
    _require(_bits(exponent) <= _MAX_ARGUMENT_BITS, "an exponent")
    if (
        base.is_Rational
        and exponent.is_Integer
        and height_bits(base) * abs(exponent) > _MAX_WRITTEN_BITS
    ):
        top, bottom = (
            held_power(part, abs(exponent)) if part > 1 else part for part in (abs(base.p), base.q)
        )
        return sympy.sign(base) ** exponent * (sympy.S(top) / bottom) ** sympy.sign(exponent)
    if base is sympy.E:  # e^{n ln 2} becomes 2^n
        for term in sympy.Add.make_args(exponent):
            times, rest = term.as_coeff_Mul()
            _require(
                not rest.has(sympy.log) or longest_rational(rest) * _size(times) <= _MAX_BITS,
                "a power",
            )
    elif not base.is_Add:  # a power of a sum is not multiplied out
        _require(
            _bits(base) * _size(exponent) <= _MAX_BITS or not longest_rational(base) > 1, "a power"
        )
    # SymPy tries to factor a radicand.
    _require(
        exponent.is_Integer
        or not exponent.is_Rational
        or longest_rational(base) <= _MAX_ARGUMENT_BITS,
        "a root",
    )
    return base**exponent


def binomial(n: Any, k: Any) -> sympy.Expr:
    if n.is_Integer and k.is_Integer and 0 <= k <= n:
        k = min(k, n - k)
        _require(min(n, k * height_bits(n)) <= _MAX_BITS, "a binomial coefficient")
        return sympy.Integer(int(gmpy2.comb(int(n), int(k))))  # SymPy's own takes quadratic time
    if k.is_number and not (n.is_Integer and k.is_Integer and (k < 0 or n >= 0)):
        # SymPy multiplies k factors out, or turns to the gamma function.
        if k.is_Integer:
            most = _MAX_ARGUMENT_BITS if n.is_Rational else _MAX_FACTORS
            _require(
                not n.is_number or (k <= most and k * _bits(n) <= _MAX_WRITTEN_BITS),
                "a binomial coefficient",
            )
        else:
            _require(max(_size(n), _size(k)) <= _MAX_ARGUMENT_BITS, "a binomial coefficient")
    return sympy.binomial(n, k)


def applied(function: Callable[..., Any], *arguments: Any) -> Any:
    """``function(*arguments)``. A sine, a floor or a remainder needs every digit of its argument."""
    if function is sympy.exp and len(arguments) == 1:
        return power(sympy.E, *arguments)
    what = f"the argument of {getattr(function, '__name__', 'a function')}"
    if function in (sympy.Min, sympy.Max):  # SymPy compares every pair
        _require(sum(not argument.is_Number for argument in arguments) <= _MAX_ARGUMENTS, what)
    for argument in arguments:
        if function in _FACTORIALS:
            most = _MAX_BITS // 20 if argument.is_Integer else _MAX_ARGUMENT_BITS
            _require(_size(argument) <= most, what)
        if function not in _OF_ANY_SIZE and not (
            function in _OF_ANY_RATIONAL and argument.is_Rational
        ):
            _require(_bits(argument) <= _MAX_ARGUMENT_BITS, what)
    return function(*arguments)


def _terms(value: sympy.Basic) -> float:
    """A bound on the terms of ``value`` once it is multiplied out."""
    if value.is_Pow and (inner := int(_terms(value.base))) > 1:
        return magnitude(
            math.comb(int(_size(value.exp)) + min(inner, _MAX_TERMS), min(inner, _MAX_TERMS) - 1)
        )
    counts = [_terms(part) for part in value.args]
    return sum(counts) if value.is_Add else magnitude(math.prod(counts))


def expandable(value: Any) -> Any:
    _require(
        _terms(value) <= _MAX_TERMS and _bits(value) <= _MAX_WRITTEN_BITS, "a value beside dots"
    )
    return value


def derivative(value: Any, variable: sympy.Expr, order: sympy.Expr) -> sympy.Expr:
    _require(_size(order) <= _MAX_ORDER, "the order of a derivative")
    return value.diff(variable, order)
