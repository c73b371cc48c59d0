"""The profile that a design aims at, as shares that add up to 1."""

import math
import numbers
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from qfmsym.core.arguments import read_count
from qfmsym.core.errors import QfmsymError, TooLarge, shown
from qfmsym.core.rationals import as_fraction
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.numbers.reading import NumberReader, classify, public
from qfmsym.exact.frequencies.packing import packing_for
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.exact.profile import redundancy
from qfmsym.inverse.tables import by_key, columns, require_symmetric
from qfmsym.printing.fractions import printable_fraction

MAX_TOP = 10**6
_MAX_EXACT = 1000  # the highest frequency at which an expression is evaluated exactly
_LOOKED = 10**5  # and at least that at which it is evaluated in floats
_NEGLIGIBLE = 1e-18


class _Shares:
    def __init__(self, target: "Target") -> None:
        self._target = target

    def __getitem__(self, position: int) -> Any:
        target = self._target
        return target.number(
            target.weights[abs(int(target.spectrum.packed_keys[position]))], target.total
        )


class Target(Series):
    """A read-only mapping from frequencies to shares. ``weights[k]`` is a whole number for the frequencies ±k·unit."""

    symbol = r"t_\omega"
    is_cut = False  # from an expression that goes on

    def __init__(self, weights: dict[int, int], unit: Fraction, is_exact: bool) -> None:
        if (top := max(weights)) > MAX_TOP:
            raise _too_wide(top)
        self.weights, self.unit, self.is_exact = weights, unit, is_exact
        self.total = 2 * sum(weights.values()) - weights.get(0, 0)
        keys = np.unique(np.outer([-1, 1], list(weights)))
        super().__init__(
            Spectrum(Encoding([0, unit]).product.lattice, packing_for([top]), keys),
            _Shares(self),
            0,
        )

    def number(self, numerator: int, denominator: int) -> Any:
        """A fraction for an exact target, and otherwise a float."""
        return (
            printable_fraction(sympy.Rational(numerator, denominator))
            if self.is_exact
            else numerator / denominator
        )

    @cached_property
    def masses(self) -> np.ndarray:
        """The share of ±k together, for k from 0 up."""
        masses = np.zeros(max(self.weights) + 1)
        masses[list(self.weights)] = [
            (2 if k else 1) * weight / self.total for k, weight in self.weights.items()
        ]
        return masses

    def distance(self, counts: Mapping[int, int], total: int) -> Any:
        """The total variation from a profile whose frequencies count in ``unit``, in whole numbers up to the end."""
        both = ((k, count, self.weights[k]) for k, count in counts.items() if k in self.weights)
        shared = sum(
            (2 if k else 1) * min(count * self.total, weight * total) for k, count, weight in both
        )
        return self.number(self.total * total - shared, self.total * total)


def _too_wide(top: int) -> TooLarge:
    return TooLarge(
        f"A target may reach {MAX_TOP} steps from 0; got {shown(top)}. For exact counts, use realize."
    )


def flat(k: int) -> Target:
    """The target that is equal on the frequencies −k … k.

    >>> flat(1)
    Target({-1: 1/3, 0: 1/3, 1: 1/3}, size=3)
    """
    if (top := read_count(k, "k", 0)) > MAX_TOP:
        raise _too_wide(top)
    return Target(dict.fromkeys(range(top + 1), 1), Fraction(1), True)


def _value(value: Any, omega: Any) -> int | Fraction | float:
    number: Any = value
    if type(value) not in (int, float) or not abs(value) < math.inf:
        number = classify(value, f"value of the target, as at {shown(omega)},")
        if isinstance(number, sympy.Expr) and not number.is_number:
            raise QfmsymError(
                f"A target's values must be numbers; got {shown(value)} at {shown(omega)}."
            )
        if not isinstance(number, numbers.Rational):
            number = float(number if isinstance(number, sympy.Expr) else np.real(value))
    return (
        int(number)
        if isinstance(number, float) and number.is_integer() and number < 2**53
        else number
    )


def _whole(table: Mapping[int, Any]) -> tuple[dict[int, int], bool]:
    """The values in proportion as whole numbers, and whether that is exact."""
    scale: Any = 1
    for value in table.values():
        if isinstance(value, float) or (scale := math.lcm(scale, value.denominator)) > 10**1000:
            scale = 2**200 / Fraction(max(table.values()))
            return {
                k: whole for k, value in table.items() if (whole := round(Fraction(value) * scale))
            }, False
    return {k: int(value * scale) for k, value in table.items()}, True


def _from_columns(frequencies: list[Any], values: list[Any]) -> Target:
    points = NumberReader().points(frequencies, "frequency")
    if odd := [
        omega
        for omega, point in zip(frequencies, points)
        if len(point) > 1 or isinstance(point[0], sympy.Expr)
    ]:
        raise QfmsymError(
            f"A target needs rational frequencies of one feature; got {shown(odd[0])}. For exact counts, use realize."
        )
    scale = math.lcm(*(omega.denominator for (omega,) in points))

    def name(key: int) -> Any:
        return public(Fraction(key, scale))

    read = list(map(_value, values, frequencies))
    rounding: Any = Fraction(max(0, *read)) / 10**14 if float in map(type, read) else 0
    if (least := min(read)) < -rounding:
        raise QfmsymError(
            f"A target cannot be negative; got {shown(least)} at {shown(frequencies[read.index(least)])}."
        )
    table = by_key(
        [int(omega * scale) for (omega,) in points], [max(value, 0) for value in read], name
    )
    if not table:
        raise QfmsymError("A target must be above 0 somewhere; got only zeros.")
    require_symmetric(table, "target", name, rounding * 10**5)
    weights, is_exact = _whole({k: value for k, value in table.items() if k >= 0})
    return Target(weights, Fraction(1, scale), is_exact)


def _sampled(formula: sympy.Expr, omega: sympy.Symbol, top: int) -> np.ndarray:
    """Its values from −top to top, scaled down where they would overflow."""
    from qfmsym.numeric.lambdify import lambdify

    for _ in range(20):
        with np.errstate(all="ignore"):
            values = np.broadcast_to(
                lambdify([omega], formula)(np.arange(-top, top + 1)), 2 * top + 1
            )
        if np.isfinite(values).all():
            return values
        bad = np.flatnonzero(~np.isfinite(values)) - top
        place = int(bad[abs(bad).argmin()])
        if abs(bad).max() == top or not (size := formula.subs(omega, place)).is_finite:
            break
        formula /= size
    return values


def _exact_values(
    formula: sympy.Expr, omega: sympy.Symbol, top: int, is_cut: bool
) -> list[Fraction] | None:
    """If they are few and all rational. Tails that floats would leave out are followed to their end."""
    found: dict[int, Fraction] = {}
    for k in range(_MAX_EXACT + 1) if top <= _MAX_EXACT else ():
        pair = [sympy.S(formula.xreplace({omega: sympy.Integer(each)})) for each in (k, -k)]
        if not all(value.is_Rational for value in pair):
            return None
        found[k], found[-k] = map(as_fraction, pair)
        if k >= top and (is_cut or not any(pair)):
            return [found[each] for each in range(-k, k + 1)]
    return None


def _from_expression(expression: sympy.Expr, reach: int | None) -> Target:
    if len(symbols := list(expression.free_symbols)) > 1:
        raise QfmsymError(
            f"A target may have only one symbol, the frequency; got {sorted(map(str, symbols))}."
        )
    omega = sympy.Dummy("omega", integer=True)
    formula = expression.xreplace(dict.fromkeys(symbols, omega)).rewrite(
        sympy.Heaviside, sympy.Piecewise
    )
    looked = min(MAX_TOP, max(_LOOKED, 2 * (reach or 0)))
    sizes = abs(values := _sampled(formula, omega, looked))
    counted = (
        np.flatnonzero(~(sizes <= _NEGLIGIBLE * sizes[np.isfinite(sizes)].max(initial=0))) - looked
    )
    if is_cut := (top := int(abs(counted).max(initial=0))) > 0.9 * looked:
        if reach is None:
            raise QfmsymError(
                f"The target {shown(expression)} has not died out by the frequency {looked}, so it needs a range. Give "
                "max_span, which cuts it off at the frequency layers·max_span, or give its values as a mapping."
            )
        if (top := reach) > MAX_TOP:
            raise _too_wide(top)
    listed = (
        _exact_values(formula, omega, top, is_cut)
        or values[looked - top : looked + top + 1].tolist()
    )
    target = _from_columns(*columns(listed, "target"))
    target.is_cut = is_cut
    return target


def read_target(given: Any, reach: int | None) -> Target:
    """``reach`` is the highest frequency that the search can make, if the user has set it."""
    if isinstance(given, Target):
        return given
    if isinstance(given, sympy.Expr) and not given.is_Matrix:
        return _from_expression(given, reach)
    return _from_columns(
        *columns(redundancy(given) if isinstance(given, Encoding) else given, "target")
    )
