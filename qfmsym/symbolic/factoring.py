"""Splitting the base and the exponent of a power, by laws that hold for all values."""

import math
from collections.abc import Iterator

import sympy

from qfmsym.symbolic.named import HeldPower

_MAX_DEGREE = 128
_MAX_OPERATIONS = 200
_MAX_PRIME = 2**15  # larger prime factors are not sought


def is_small(expr: sympy.Expr) -> bool:
    """Tell whether ``expr`` has a low degree in a few generators, so that it is quick to factor."""
    multiples = []  # the numbers in its exponents, such as 1/2 and 3 in x^(L/2 + 3)
    for power in expr.atoms(sympy.Pow):
        multiples += [term.as_coeff_Mul()[0] for term in sympy.Add.make_args(power.exp)]
    denominator = math.lcm(*(multiple.q for multiple in multiples))
    degree = max(map(abs, multiples), default=1) * denominator
    if degree > _MAX_DEGREE:
        return False
    return sympy.count_ops(expr) < _MAX_OPERATIONS and not expr.atoms(sympy.Function)


def _factored(expr: sympy.Expr) -> sympy.Expr:
    """Factor a whole power of a sum, as far as that is quick."""
    base, exponent = expr.as_base_exp()
    if not (base.is_Add and exponent.is_Integer) or base.is_number:
        return expr
    return sympy.factor(expr) if is_small(base) else sympy.together(expr)


def with_factored_divisor(term: sympy.Expr) -> sympy.Expr:
    """Write x/(2d − 2) and x/(d − 1) with the same divisor, so that they give one generator."""
    return sympy.Mul(*map(_factored, sympy.Mul.make_args(term)))


def base_and_exponent(expr: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the base and the exponent of any expression, also of a `HeldPower`."""
    return expr.args if isinstance(expr, HeldPower) else expr.as_base_exp()


def split_base(base: sympy.Expr, whole: bool) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    """Yield pairs (b, k) with base^e = Π b^(k·e) for every e, or only for each ``whole`` e."""
    factors = []
    for given in sympy.Mul.make_args(base):
        factors += sympy.Mul.make_args(_factored(given))
    unsplit = []
    for factor in factors:
        inner, exponent = base_and_exponent(factor)
        if factor.is_Rational and factor != 0:
            for prime, power in sympy.factorrat(abs(factor), limit=_MAX_PRIME).items():
                yield sympy.S(prime), sympy.S(power)
            unsplit.append(sympy.sign(factor))
        elif whole or (inner.is_nonnegative and exponent.is_real):
            yield inner, exponent
        else:
            unsplit.append(factor)
    rest = sympy.Mul(*unsplit)
    if rest != 1:
        yield rest, sympy.S.One
