"""How large an expression may get. Readers of text ask this before they let SymPy build it.

Each measure has two modes. Usually symbols are left as they are. An expression that will be
``expanded`` is measured generously, since multiplying out turns 2^(a + 1000) into 2^a · 2^1000.
"""

import math

import sympy

from qfmsym.core.errors import magnitude
from qfmsym.symbolic.named import HeldPower

MAX_ARGUMENT_BITS = 4_000
"""The longest number under a root, which SymPy tries to factor, or in a function like the sine."""

_MANY_TERMS = 10_000  # no reader allows so many, so counts need not be right beyond


def modulus(value: sympy.Basic) -> float:
    """Return the modulus of a finite number, capped, and 0 for anything else."""
    if value.is_Rational:
        return magnitude(abs(value))
    if not value.is_number or value.has(sympy.Sum, sympy.Product, sympy.Integral):
        return 0
    rough = abs(value.evalf(3))
    return magnitude(rough) if rough.is_Float else 0


def _reach(exponent: sympy.Basic, expanded: bool) -> float:
    """Return how often a power with this exponent may multiply its base."""
    if not expanded:
        return modulus(exponent)
    if exponent.is_Number:
        return modulus(exponent) + 1
    return 2.0 ** min(bits(exponent, expanded), 64)


def power_bits(base: sympy.Basic, exponent: sympy.Basic, expanded: bool = False) -> float:
    """Return the `bits` of a power, without building it."""
    return bits(base, expanded) * _reach(exponent, expanded)


def bits(value: sympy.Basic, expanded: bool = False) -> float:
    """Estimate the length of the longest number that ``value`` may come to.

    >>> a = sympy.Symbol("a")
    >>> bits(2 ** (a + 1000)), bits(2 ** (a + 1000), expanded=True) > 1000
    (0.0, True)
    """
    if value.is_Rational:
        return math.log2(max(abs(value.p), value.q))
    if value.is_Float:
        return bits(sympy.Rational(value))
    if value.is_NumberSymbol:  # e and π
        return 2
    if isinstance(value, HeldPower):
        return power_bits(value.args[0], value.args[1], expanded)
    if isinstance(value, sympy.Pow | sympy.exp):
        base, exponent = value.as_base_exp()
        return power_bits(base, exponent, expanded)
    lengths = [bits(part, expanded) for part in value.args]
    if expanded:
        return sum(lengths) + 1
    return sum(lengths) if value.is_Mul else max(lengths, default=0)


def terms(value: sympy.Basic, expanded: bool = False) -> float:
    """Bound the number of terms of ``value`` once it is multiplied out."""
    counts = [terms(part, expanded) for part in value.args]
    if value.is_Add:
        return sum(counts)
    if value.is_Pow and counts[0] > 1:
        summands = min(int(counts[0]), _MANY_TERMS)
        degree = min(int(_reach(value.exp, expanded)), _MANY_TERMS)
        if not expanded:  # the generous mode has allowed for a fractional exponent already
            degree += 1
        return magnitude(math.comb(degree + summands - 1, summands - 1))
    return magnitude(math.prod(counts))
