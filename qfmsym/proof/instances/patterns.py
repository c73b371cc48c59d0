"""Regular entries for a family. Bounds on sums are tight at these, and seeded ones miss them."""

from collections.abc import Callable, Iterator

import sympy

Pattern = Callable[[int], sympy.Expr]
"""The entry of a family, given the sum of its indices."""

LENGTHS = (2, 3, 12, 40, 150, 1000)


def _repeating(*entries: sympy.Expr) -> Pattern:
    """Return the pattern that runs through these entries again and again."""
    return lambda index: entries[index % len(entries)]


def _single_peak(index: int) -> sympy.Expr:
    """Return 1 for the first entry, and 0 for the others."""
    return sympy.S.One if index == 1 else sympy.S.Zero


def _harmonic(index: int) -> sympy.Expr:
    """Return the entry of 1, 1/2, 1/3 and so on."""
    return sympy.Rational(1, max(index, 1))


def _patterns(length: int) -> list[Pattern]:
    """Return equal, alternating, peaked, falling and rising entries for a family of this length."""
    one = sympy.S.One
    return [
        _repeating(one),
        _repeating(one / 2),
        _repeating(one, -one),
        _repeating(one / length),
        _repeating(one / 10),
        _repeating(-one),
        _repeating(sympy.S.Zero, sympy.pi),
        _repeating(sympy.pi),
        _single_peak,
        _harmonic,
        sympy.Integer,
    ]


def _negated(pattern: Pattern) -> Pattern:
    """Return the pattern with the opposite entries."""
    return lambda index: -pattern(index)


def patterns_for(count: int, length: int) -> Iterator[list[Pattern]]:
    """Yield a pattern for each of ``count`` families: all alike, or with the last one opposite."""
    for pattern in _patterns(length):
        yield [pattern] * count
        if count > 1:
            yield [pattern] * (count - 1) + [_negated(pattern)]
