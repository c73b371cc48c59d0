"""Passing between FLINT's polynomials, which do the arithmetic, and SymPy's formulas."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, SupportsInt, TypeAlias

import flint
import sympy

from qfmsym.core.rationals import as_rational
from qfmsym.exact.frequencies.variables import in_stored_order

Index: TypeAlias = tuple[int, ...]
"""The exponents of a monomial."""

_BaseAndExponent: TypeAlias = "tuple[sympy.Expr, int | sympy.Expr]"


class Factored(NamedTuple):
    """A rational times a symbolic factor, kept apart so that SymPy does not multiply them out."""

    rational: sympy.Rational
    symbolic: sympy.Expr = sympy.S.One

    @classmethod
    def of(cls, value: sympy.Expr) -> "Factored":
        """Take the rational factor out of ``value``."""
        if value.is_Add:
            value = sympy.factor_terms(value)
        return cls(*value.as_coeff_Mul(rational=True))


def _as_index(exponents: Iterable[SupportsInt]) -> Index:
    return tuple(map(int, exponents))


def indexed_terms(polynomial: flint.fmpq_mpoly) -> Iterator[tuple[Index, flint.fmpq]]:
    """Yield the exponents of each term, as Python's integers, with its coefficient."""
    return zip(map(_as_index, polynomial.monoms()), polynomial.coeffs())


def _powers_in(value: sympy.Expr) -> list[_BaseAndExponent]:
    """Split a product into powers. Whole exponents become Python's integers, which add faster."""
    powers = []
    for factor in sympy.Mul.make_args(value):
        if factor != 1:
            base, exponent = factor.as_base_exp()
            powers.append((base, exponent.p if exponent.is_Integer else exponent))
    return powers


def _collected(variables: Sequence[list[_BaseAndExponent]], index: Index) -> list[_BaseAndExponent]:
    """Return the powers in one monomial, with each base once."""
    exponents: dict[sympy.Expr, int | sympy.Expr] = {}
    for powers, times in zip(variables, index):
        if times:
            for base, exponent in powers:
                exponents[base] = exponents.get(base, 0) + times * exponent
    return list(exponents.items())


def _is_plain_power(base: sympy.Expr, exponent: int | sympy.Expr) -> bool:
    """Tell whether this is a whole power of a symbol or of a sum with symbols."""
    if type(exponent) is not int or exponent == 0:
        return False
    return bool(base.is_Symbol or (base.is_Add and not base.is_number))


def as_terms(polynomial: flint.fmpq_mpoly, values: Sequence[sympy.Expr]) -> list[sympy.Expr]:
    """Return the terms of ``polynomial`` with ``values`` for its variables, not multiplied out."""
    # Collecting the exponents here spares SymPy from asking how each power may be split.
    variables = [_powers_in(value) for value in values]
    monomials = [
        (as_rational(coefficient), _collected(variables, index))
        for index, coefficient in indexed_terms(polynomial)
    ]
    distinct = {power for _, powers in monomials for power in powers}
    built = {power: sympy.Pow(*power) for power in distinct}
    plain = in_stored_order(built[power] for power in distinct if _is_plain_power(*power))
    place = {factor: k for k, factor in enumerate(plain)}

    terms = []
    for coefficient, powers in monomials:
        factors = [built[power] for power in powers]
        # Plain powers never combine, but a number distributes over a single sum.
        if len(factors) > 1 and coefficient != 1 and all(factor in place for factor in factors):
            factors.sort(key=place.__getitem__)
            terms.append(sympy.Mul(coefficient, *factors, evaluate=False))
        else:
            terms.append(sympy.Mul(coefficient, *factors))
    return terms
