"""Angles as functions of the weights, for many weight sets at once."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.numeric.lambdify import lambdify
from qfmsym.printing.formulas import as_text

_function = lru_cache(maxsize=1024)(lambdify)


def evaluated(expr: Any, values: Mapping[sympy.Symbol, np.ndarray]) -> Any:
    """``expr`` on arrays of its symbols' values."""
    if not (symbols := tuple(getattr(expr, "free_symbols", ()))):
        return float(expr)
    return (
        values[expr]
        if expr.is_Symbol
        else _function(symbols, expr)(*(values[symbol] for symbol in symbols))
    )


def real_array(given: Any, what: str) -> np.ndarray:
    try:
        # A table is read as floats at once, since columns of mixed types would make an object for each cell.
        values = (
            np.asarray(given)
            if not hasattr(given, "columns")
            else np.asarray(given.to_numpy(float))
        )
        values = np.array(np.nan) if np.ma.is_masked(given) else values
        values = (
            values
            if values.dtype.kind in "iuf"
            else values.astype(float)
            if values.dtype.kind in "bO"
            else np.array(np.nan)
        )
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if not np.isfinite(
        [values.min(initial=0), values.max(initial=0)]
    ).all():  # which takes no memory
        raise QfmsymError(
            f"The {what} must be an array of finite real numbers; got {shown(given)}."
        )
    return values


class Angles:
    """The angles of a program as a function of the weights. Angle 0 is always 0."""

    def __init__(self, weights: Sequence[sympy.Symbol]) -> None:
        self._weights, self._columns = weights, {weight: i for i, weight in enumerate(weights)}
        self._indices: dict[sympy.Expr, int] = {sympy.S.Zero: 0}

    def index(self, angle: sympy.Expr) -> int:
        return self._indices.setdefault(angle, len(self._indices))

    @cached_property
    def _terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[int, sympy.Expr]]:
        """Each angle as offset + share·weight, and those that are not."""
        offsets, shares, columns, others = (
            *np.zeros((2, len(self._indices))),
            np.zeros(len(self._indices), int),
            {},
        )
        for angle, i in self._indices.items():
            if angle.is_Symbol:
                shares[i], columns[i] = 1, self._columns[angle]
            elif (
                len(symbols := angle.free_symbols) == 1
                and angle.is_polynomial()
                and (slope := angle.diff(*symbols)).is_number
            ):
                offsets[i], shares[i], columns[i] = (
                    angle.subs(*symbols, 0),
                    slope,
                    self._columns[symbols.pop()],
                )
            elif symbols:
                others[i] = angle
            else:
                offsets[i] = angle
        return offsets, shares, columns, others

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        offsets, shares, columns, others = self._terms
        angles = (
            offsets + shares * weights[:, columns]
            if self._weights
            else np.tile(offsets, (len(weights), 1))
        )
        for i, angle in others.items():
            angles[:, i] = evaluated(angle, dict(zip(self._weights, weights.T)))
            if not np.isfinite(angles[:, i]).all():
                raise QfmsymError(
                    f"The angle {as_text(angle)} has no finite real value at these weights."
                )
        return angles

    def pulled_back(self, by_angle: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Derivatives by the angles, on the first axis, as derivatives by the weights."""
        (_, shares, columns, others), values = self._terms, dict(zip(self._weights, weights))
        found = np.zeros((max(1, len(weights)), by_angle.shape[1]))
        np.add.at(found, columns, shares[:, None] * by_angle)
        for i, angle in others.items():
            for symbol in angle.free_symbols:
                found[self._columns[symbol]] += evaluated(angle.diff(symbol), values) * by_angle[i]
        return found[: len(weights)]
