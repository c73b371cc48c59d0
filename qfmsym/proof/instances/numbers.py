"""Numbers to try: those of every size, and simple ones near a given number."""

import math
import random
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import islice

import sympy
from flint import arb, fmpz_mat

from qfmsym.core.precision import working_precision
from qfmsym.core.rationals import as_rational, height_bits
from qfmsym.numeric.values import midpoint, real_ball
from qfmsym.proof.instances.point import ROOT_BITS, approximate, value_of
from qfmsym.symbolic.named import Gcd

_TEN = sympy.Integer(10)
# The exponents of ten, in the order in which a short search should try them.
_COARSE = (2, 3, 6, 18, 30, 4, 9, 12, 1, 5)
_FINE = (7, 8, 10, 11, 15, 21, 24, 27, 50, 100, 300, 1000)
_MAX_COUNTED = 130
_MAX_SWEPT = 1200  # for a claim that rises and falls
_WAVES = (sympy.sin, sympy.cos, sympy.tan, sympy.floor, sympy.ceiling, Gcd)
_MAX_MODULUS = 5000
_MAX_CONSTANTS = 8
_CONVERGENTS = 40


@cache
def rungs(is_whole: bool) -> list[sympy.Rational]:
    """Return rising numbers of both signs and every size, between which to look for a root."""
    sizes = {_TEN**exponent for exponent in (0, *_COARSE, 50, 100, 300, 1000)}
    sizes.update(map(sympy.Integer, (2, 3, 5, 30)))
    if not is_whole:
        sizes.update([1 / size for size in sizes])
        sizes.update((sympy.Rational(3, 2), sympy.Rational(3, 4)))
    return sorted({sympy.S.Zero, *sizes, *(-size for size in sizes)})


def seeded(generator: random.Random, exponent: int, is_whole: bool) -> sympy.Rational:
    """Return a positive number from 10^exponent up to ten times that."""
    if is_whole:
        return sympy.Integer(generator.randrange(10 ** abs(exponent), 10 ** (abs(exponent) + 1)))
    return sympy.Rational(generator.randrange(97, 970), 97) * _TEN**exponent


def near_constants(expr: sympy.Basic) -> list[sympy.Rational]:
    """Return values next to the longest numbers of a claim, and to their reciprocals."""
    numbers = {abs(number) for number in expr.atoms(sympy.Rational) if height_bits(number) > 3}
    longest = sorted(numbers, key=lambda number: (-height_bits(number), number))[:_MAX_CONSTANTS]
    found = []
    for number in longest:
        size = max(number, 1 / number)
        found += [number, 1 / number, size + 1, size - 1, 2 * size, size**2 + 1]
    return found


@cache
def _near_quarter_turns() -> list[sympy.Integer]:
    """Return whole numbers that lie ever nearer to a multiple of π/2, such as 11 and 355."""
    quarter_turn = approximate(sympy.pi / 2)
    fractions = sympy.continued_fraction_convergents(
        sympy.continued_fraction_iterator(as_rational(quarter_turn))
    )
    return [sympy.Integer(fraction.p) for fraction in islice(fractions, _CONVERGENTS)]


def _sizes(expr: sympy.Basic, is_whole: bool) -> Iterator[sympy.Expr]:
    generator = random.Random(0)
    signs = (1,) if is_whole else (1, -1)
    yield from (_TEN ** (sign * exponent) for exponent in _COARSE for sign in signs)
    yield from near_constants(expr)
    if not is_whole:
        yield from (sympy.sqrt(2), 1 / sympy.sqrt(2), sympy.E)
        yield from (sympy.pi * sympy.Rational(sixths, 6) for sixths in (6, 3, 12, 2, 1, 9))
    for exponent in (0, *_COARSE, *_FINE):
        yield from (seeded(generator, sign * exponent, is_whole) for sign in signs)
    yield from map(sympy.Integer, (256, 720, 1024, 720720, 2**32))  # they have many divisors
    if is_whole:
        if expr.has(sympy.sin, sympy.cos, sympy.tan):
            yield from _near_quarter_turns()
        moduli = [node.args[1] for node in expr.atoms(sympy.Mod) if node.args[1].is_Integer]
        period = min(math.lcm(*map(int, moduli)), _MAX_MODULUS)
        last = _MAX_SWEPT if expr.has(*_WAVES) else _MAX_COUNTED
        yield from map(sympy.Integer, range(13, last + period))
    else:
        yield from (sympy.Rational(eighths, 8) for eighths in range(1, 33))
        yield from (seeded(generator, exponent, is_whole) for exponent in (-1, 0, 1, 2) * 5)
        if expr.has(*_WAVES):
            yield from (sympy.Rational(59 * k, 97) for k in range(7, _MAX_SWEPT // 4))


def ladder(expr: sympy.Basic, is_whole: bool) -> Iterator[sympy.Expr]:
    """Yield values of every size and residue for a symbol of ``expr``, the most telling first."""
    for size in _sizes(expr, is_whole):
        if size.is_Integer or not is_whole:
            yield size
            yield -size


def as_root(ball: arb) -> sympy.Expr:
    """Return a root that is known to `ROOT_BITS`: as a fraction if it is a short one."""
    value = midpoint(ball)
    short = value.limit_denominator(2 ** (ROOT_BITS // 4))
    if abs(value - short) * 2 ** (ROOT_BITS - 50) <= 1 + min(abs(value), 2 ** (ROOT_BITS // 4)):
        return as_rational(short)
    return sympy.Float(as_rational(value), precision=ROOT_BITS)


def rounded(value: Fraction, digits: int) -> list[Fraction]:
    """Return the two numbers with this many significant digits that enclose ``value``."""
    if value == 0:
        return [value]
    exponent = math.floor(math.log10(abs(value.numerator)) - math.log10(value.denominator))
    if abs(value) < Fraction(10) ** exponent:  # the logarithm was rounded up
        exponent -= 1
    unit = Fraction(10) ** (exponent + 1 - digits)
    return [math.floor(value / unit) * unit, math.ceil(value / unit) * unit]


def nearby(number: sympy.Expr) -> list[sympy.Rational]:
    """Return ever closer rationals next to a real number, the shortest first."""
    value = approximate(number)
    found = {Fraction(math.floor(value)), Fraction(math.ceil(value))}
    for digits in (1, 2, 3, 4, 6, 8, 12):
        found.update(rounded(value, digits))
        found.add(value.limit_denominator(10**digits))
    return sorted(map(as_rational, found), key=lambda each: (height_bits(each), abs(each), -each))


def _relation(numbers: list[arb], bits: int) -> list[int] | None:
    """Return small whole coefficients that cancel the numbers to ``bits``, if there are any."""
    if not all(arb(2) ** -bits < abs(number) < 2**bits for number in numbers):
        return None
    size = len(numbers)
    rows = []
    for i, number in enumerate(numbers):
        unit_vector = [int(i == j) for j in range(size)]
        rows.append([*unit_vector, round(midpoint(number) * 2**bits)])
    shortest = [int(entry) for entry in fmpz_mat(rows).lll().table()[0]]
    if shortest[0] == 0 or max(map(abs, shortest)) > 2 ** (bits / (size + 1)):
        return None
    return shortest[:size]


def closed_forms(number: sympy.Expr, bits: int) -> Iterator[sympy.Expr]:
    """Yield short formulas, such as √2 or π/3, that agree with a real number to ``bits``."""
    forms = []  # they are yielded afterwards, so that the caller keeps its own precision
    with working_precision(2 * bits + 64):
        x = real_ball(value_of(number))
        one = arb(1)
        if found := _relation([x * x, x, one], bits):
            a, b, c = found  # a·x² + b·x + c = 0
            discriminant = b * b - 4 * a * c
            if discriminant > 0:
                roots = [(-b + sign * sympy.sqrt(discriminant)) / (2 * a) for sign in (1, -1)]
                forms.append(min(roots, key=lambda root: abs(approximate(root) - midpoint(x))))
        if found := _relation([x, arb.pi(), one], bits):
            a, b, c = found  # a·x + b·π + c = 0
            forms.append(-(b * sympy.pi + c) / a)
        if x > 0 and (found := _relation([x.log(), one], bits)):
            a, b = found  # a·ln x + b = 0
            forms.append(sympy.exp(sympy.Rational(-b, a)))
        if found := _relation([x.exp(), one], bits):
            a, b = found  # a·exp(x) + b = 0
            if a * b < 0:
                forms.append(sympy.log(sympy.Rational(-b, a)))
    yield from forms
