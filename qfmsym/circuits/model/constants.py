"""The numbers in a circuit. Libraries hand over π/2 and 1/√2 as floats, and these are recognised again."""

import math
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy
from scipy.sparse import issparse

from qfmsym.core.errors import Cost, QfmsymError, shown
from qfmsym.encoding.numbers.floats import Float, read_float
from qfmsym.encoding.numbers.reading import NumberReader, classify

_ROUNDING = 2e-15
_MAX_RECOGNISED = 300  # different values in a matrix


def _simple(value: float, denominator: int, error: float) -> Fraction | None:
    fraction = Fraction(value).limit_denominator(denominator)
    return fraction if abs(fraction - value) <= error else None


@lru_cache(maxsize=4096)
def _exact_float(number: Float) -> sympy.Expr:
    plain, value = read_float(number) if number.value else Fraction(0), float(number.value)
    if isinstance(plain, Fraction):
        return sympy.S(plain)
    # NumPy widens a float32 before SymPy sees it.
    is_single = number.bits < 53 or (
        1e-30 < abs(value) < 1e30 and float(np.float32(value)) == value
    )
    if is_single and isinstance(short := read_float(Float.of(np.float32(value))), Fraction):
        return sympy.S(short)
    turns = value / math.pi
    denominator, error = (16, 1.2e-7) if is_single else (4096 if abs(turns) < 64 else 16, _ROUNDING)
    if abs(turns) < (64 if is_single else 10**6) and (
        share := _simple(turns, denominator, error * abs(turns))
    ):
        return sympy.pi * share
    return sympy.S(plain)


def exact(expr: sympy.Expr) -> sympy.Expr:
    """``expr`` with each float as a simple multiple of π, or else as an encoding would read it.

    >>> exact(sympy.Float(0.1) + sympy.Symbol("x") * math.pi / 2)
    pi*x/2 + 1/10
    """
    floats = expr.atoms(sympy.Float)
    return (
        expr.xreplace({number: _exact_float(Float.of(number)) for number in floats})
        if floats
        else expr
    )


def read_angle(value: Any) -> sympy.Expr:
    """A real number or expression. A float stays one until an exact result needs it."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item() if value.dtype == object else np.asarray(value)[()]
    if type(value) is sympy.Symbol and value.is_real is not False:
        return value
    number = classify(value, "angle")
    if isinstance(number, Float):
        return _exact_float(number) if number.bits < 53 else sympy.Float(value)
    return sympy.S(number)


@lru_cache(maxsize=4096)
def _recognised(value: float, scale: float) -> sympy.Expr | None:
    """A short rational, the root of one, or the cosine of a simple angle. Rounding is that of the largest entry."""
    if abs(value) <= _ROUNDING * scale:
        return sympy.S.Zero
    if (plain := sympy.S(NumberReader().number(value, "matrix entry"))).is_Rational:
        return plain
    if fraction := _simple(value, 1000, _ROUNDING * min(scale, 1000)):
        return sympy.S(fraction)
    if square := _simple(value**2, 10_000, 2 * _ROUNDING * abs(value) * max(1, abs(value))):
        return sympy.sqrt(sympy.S(square)) * (1 if value > 0 else -1)
    turns = (
        _simple(math.acos(value) / math.pi, 64, 20 * _ROUNDING)
        if 1e-3 < abs(value) < 1 - 1e-4
        else None
    )
    return None if turns is None else sympy.cos(sympy.pi * turns)


class Constant:
    """A read-only vector or square matrix on some qubits. ``exact`` is ``None`` if it has floats that stay so."""

    def __init__(self, given: Any, what: str, dimensions: int = 2) -> None:
        if issparse(given):
            Cost(50 * given.shape[0] ** 2).require(
                f"{what} as a dense matrix", "Give it as a Pauli sum."
            )
            given = given.toarray()
        try:
            entries = np.array(given, dtype=None if isinstance(given, np.ndarray) else object)
            entries = (
                entries.reshape(-1) if dimensions == 1 and entries.shape[1:] == (1,) else entries
            )
            self.array: np.ndarray = entries.astype(complex)
        except (TypeError, ValueError):
            raise QfmsymError(
                f"{what} must hold numbers only, and no symbol; got {shown(given)}."
            ) from None
        if (
            entries.ndim != dimensions
            or len(set(entries.shape)) > 1
            or not entries.size
            or not np.isfinite(self.array).all()
        ):
            form = "a vector" if dimensions == 1 else "a square matrix"
            raise QfmsymError(
                f"{what} must be {form} of finite numbers; got {shown(given)}, of shape {entries.shape}."
            )
        self._given = entries
        self.array.flags.writeable = False
        self.tolerance = 1e-6 if entries.dtype in (np.float32, np.complex64) else 1e-10

    @cached_property
    def exact(self) -> np.ndarray | None:
        """The entries as SymPy numbers."""
        known: dict[Any, sympy.Expr] = {}
        scale = float(abs(self.array).max())
        for entry in self._given.flat:
            if entry in known:
                continue
            if isinstance(entry, float | complex | np.inexact) or sympy.S(entry).has(sympy.Float):
                real, imaginary = (
                    _recognised(part, scale) for part in (complex(entry).real, complex(entry).imag)
                )
                if real is None or imaginary is None or len(known) > _MAX_RECOGNISED:
                    return None
                known[entry] = real + sympy.I * imaginary
            else:
                known[entry] = sympy.S(int(entry) if isinstance(entry, np.generic) else entry)
        return np.array([known[entry] for entry in self._given.flat], dtype=object).reshape(
            self._given.shape
        )

    @property
    def given(self) -> np.ndarray:
        """The exact entries if there are any, and otherwise the floats in their own precision."""
        return (
            self.exact
            if self.exact is not None
            else self.array
            if self._given.dtype == object
            else self._given
        )

    def require_size(self, qubits: int, what: str) -> None:
        if len(self.array) != 2**qubits:
            raise QfmsymError(
                f"{what} on {qubits} qubit(s) has the size {2**qubits}; got {len(self.array)}."
            )

    def require_hermitian(self, what: str) -> None:
        if (gap := abs(self.array - self.array.conj().T).max()) > self.tolerance * abs(
            self.array
        ).max():
            raise QfmsymError(
                f"{what} must be Hermitian, but it differs from its adjoint by {gap:.3g}."
            )

    @cached_property
    def adjoint(self) -> "Constant":
        is_exact = self._given.dtype == object and self.exact is not None
        return Constant(
            (
                np.vectorize(sympy.conjugate, otypes=[object])(self.exact)
                if is_exact
                else self.array.conj()
            ).T,
            "A matrix",
            self.array.ndim,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and np.array_equal(self.array, other.array)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.array + 0).tobytes())
