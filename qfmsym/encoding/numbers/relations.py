"""Rational relations between exact constants, and between symbolic terms.

Lattice reduction proposes a relation at high precision, and `vanishes` confirms it.
"""

import random
from collections.abc import Sequence
from fractions import Fraction
from operator import mul
from typing import TypeAlias

import flint
import sympy

from qfmsym.core.errors import QfmsymError, TooLarge, shown
from qfmsym.core.rationals import as_fraction, longest_rational
from qfmsym.encoding.numbers.balls import approximate
from qfmsym.encoding.numbers.floats import log2

Combination: TypeAlias = "dict[sympy.Expr, Fraction]"
"""A sum of rational multiples of terms."""

MAX_CONSTANTS = 130


def reduced_rows(values: Sequence[Fraction], tolerance: Fraction) -> list[list[int]]:
    """List short integer vectors c, first those with ``|Σ c·values|`` below ``tolerance``."""
    size = len(values)
    matrix = flint.fmpz_mat(size, size + 1)
    for i, value in enumerate(values):
        matrix[i, i] = 1
        matrix[i, size] = round(value / tolerance)
    return [[int(entry) for entry in row[:size]] for row in matrix.lll().tolist()]


def _height(terms: Sequence[sympy.Expr]) -> int:
    """Return the bits of the longest rational in ``terms``, which limits their near misses."""
    return longest_rational(sympy.Tuple(*terms))


def vanishes(expr: sympy.Expr) -> bool:
    """Tell whether a sum that is numerically zero is exactly zero.

    A sum of algebraic numbers is confirmed to 600 digits or more. Any other must simplify to zero.
    """
    terms = sympy.Add.make_args(expr)
    if expr.is_number and all(term.is_algebraic for term in terms):
        bits = 2000 + 16 * _height(terms)
        shares = (term.as_coeff_Mul(rational=True) for term in terms)
        values = [as_fraction(share) * approximate(rest, bits) for share, rest in shares]
        return abs(sum(values)) <= max(map(abs, values)) / 2 ** (bits - 32)
    if sympy.simplify(sympy.expand_log(expr, factor=True)) == 0:
        return True
    if expr.free_symbols:
        return False
    raise QfmsymError(
        f"{shown(expr)} is zero to high precision, but cannot be proved zero, and the counts "
        "depend on it. Write these numbers in terms of one another, or give them as floats."
    )


def _is_plain_square_root(term: sympy.Expr) -> bool:
    """Tell whether a term is the root of an integer so small that SymPy took out all squares."""
    is_square_root = term.is_Pow and term.exp is sympy.S.Half
    return bool(is_square_root and term.base.is_Integer and term.base < 2**30)


def _is_monomial(term: sympy.Expr) -> bool:
    powers = term.as_powers_dict().items()
    return all(base.is_Symbol and exponent.is_Rational for base, exponent in powers)


def _has_free_exponent(node: sympy.Basic) -> bool:
    return bool(node.is_Pow and node.exp.free_symbols)


def _as_exponential(power: sympy.Pow) -> sympy.Expr:
    """Write a power through cosh and sinh, since SymPy turns exp(b·log a) back into a power."""
    logarithm = power.exp * sympy.log(power.base)
    return sympy.cosh(logarithm) + sympy.sinh(logarithm)


def _at_a_generic_point(terms: list[sympy.Expr]) -> dict[sympy.Expr, sympy.Expr]:
    """Evaluate symbolic terms at random 200-bit rationals, and keep the real values but 0."""
    generator = random.Random(0)
    point = {}
    for symbol in sorted(sympy.Tuple(*terms).free_symbols, key=sympy.default_sort_key):
        point[symbol] = sympy.Rational(generator.getrandbits(200) | 1 << 200, 3**127)
    values = {}
    for term in terms:
        # With such a rational in an exponent, SymPy would try to take an exact root.
        value = term.replace(_has_free_exponent, _as_exponential).xreplace(point)
        if value != 0 and value.is_number and value.is_real:
            values[term] = value
    return values


def dependent_terms(terms: set[sympy.Expr]) -> dict[sympy.Expr, Combination]:
    """Write each term that is a rational combination of simpler ones and 1 as such.

    The terms are all constants or all symbolic, with no floats and no rational factor.

    >>> dependent_terms({sympy.sqrt(2), sympy.sqrt(3 + 2 * sympy.sqrt(2))})
    {sqrt(2*sqrt(2) + 3): {1: Fraction(1, 1), sqrt(2): Fraction(1, 1)}}
    """
    terms = terms - {sympy.S.One}
    if all(map(_is_plain_square_root, terms)) or all(map(_is_monomial, terms)):
        return {}
    ordered = sorted(terms, key=lambda term: (sympy.count_ops(term), sympy.default_sort_key(term)))
    values = {sympy.S.One: sympy.S.One}
    if ordered[0].is_number:
        values |= {term: term for term in ordered}
    else:
        values |= _at_a_generic_point(ordered)
    if len(values) > MAX_CONSTANTS:
        raise TooLarge(
            f"Relations are sought among at most {MAX_CONSTANTS} irrational terms; "
            f"got {len(values)}. Give them as floats, or as symbols if they are unrelated."
        )
    return _solved(list(values), _relations(list(values), list(values.values())))


def _relations(terms: list[sympy.Expr], constants: list[sympy.Expr]) -> list[list[int]]:
    """List the confirmed integer relations between terms that have the values ``constants``."""
    sizes = [log2(approximate(constant)) for constant in constants]
    # Enough for coefficients of 16 bits all round, or of the size that the terms themselves show.
    own_bits = _height(terms) + int(max(sizes) - min(sizes))
    bits = 200 + 16 * len(terms) + min(len(terms), 6) * own_bits
    values = [approximate(constant, 2 * bits) for constant in constants]
    tolerance = max(map(abs, values)) / 2**bits
    relations = []
    for row in reduced_rows(values, tolerance):
        residual = abs(sum(map(mul, row, values)))
        if residual < tolerance / 2 ** (bits // 2) and vanishes(sympy.Add(*map(mul, row, terms))):
            relations.append(row)
    return relations


def _solved(terms: list[sympy.Expr], relations: list[list[int]]) -> dict[sympy.Expr, Combination]:
    """Solve the relations for the last terms."""
    if not relations:
        return {}
    echelon, _, rank = flint.fmpz_mat([row[::-1] for row in relations]).rref()
    solved = {}
    for row in echelon.tolist()[:rank]:
        used = [(term, int(c)) for term, c in zip(terms, row[::-1]) if c]
        *others, (term, pivot) = used
        solved[term] = {other: Fraction(-c, pivot) for other, c in others}
    return solved
