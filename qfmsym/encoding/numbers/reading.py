"""Reading Python, NumPy and SymPy numbers exactly."""

import math
import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sympy

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.integers import printable
from qfmsym.core.rationals import as_fraction
from qfmsym.encoding.numbers.floats import Float, read_floats
from qfmsym.encoding.numbers.precision import read_given_floats
from qfmsym.encoding.numbers.text import parse
from qfmsym.printing.fractions import printable_fraction

Number: TypeAlias = "int | Fraction | sympy.Expr"
"""An exact real number. Rationals are Python's, which are much faster than SymPy's."""

Size: TypeAlias = "int | sympy.Expr"
"""A whole number, or a symbolic expression that stands for one."""

PerFeature: TypeAlias = "tuple[Number, ...]"
"""One number for each feature."""


class Reading(NamedTuple):
    """A float as it was given, and the number that it was taken for."""

    given: str
    value: Number


def simplest(value: Number) -> Number:
    """Return ``value`` as an ``int`` or a ``Fraction`` if it is rational."""
    if type(value) is int:
        return value
    if isinstance(value, sympy.Rational):
        value = as_fraction(value)
    if isinstance(value, Fraction) and value.denominator == 1:
        return value.numerator
    return value


def public(value: Number) -> "int | sympy.Expr":
    """Return ``value`` as users see it: an ``int`` when whole, and otherwise a SymPy object."""
    value = simplest(value)
    if isinstance(value, int):
        return printable(value)
    return printable_fraction(sympy.sympify(value, strict=True))


def as_list(values: Any, role: str) -> list[Any]:
    """Return the items of a non-empty list, array or other iterable. ``role`` names one."""
    if isinstance(values, sympy.MatrixBase) and 1 not in values.shape:
        values = values.tolist()
    if hasattr(values, "__array__") and not isinstance(values, sympy.MatrixBase):
        values = np.asarray(values)
        if values.ndim == 0 or values.dtype.kind in "iu":
            values = values.tolist()
    is_iterable = isinstance(values, Iterable | sympy.MatrixBase)
    if not is_iterable or isinstance(values, str | bytes | Mapping):
        plural = f"{role[:-1]}ies" if role.endswith("y") else f"{role}s"
        raise QfmsymError(
            f"The {plural} must be a list, with any repeated {role} repeated; got {shown(values)}."
        )
    items = list(values)
    if not items:
        raise QfmsymError(f"At least one {role} is needed, but the list is empty.")
    return items


def is_tuple(value: object) -> bool:
    """Tell whether ``value`` holds one number for each of several features."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, tuple | list | sympy.Tuple)


def classify(value: Any, role: str) -> "Number | Float":
    """Check that ``value`` is finite and real, and return it as an exact number or a `Float`."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, str):
        value = parse(value)
    if isinstance(value, complex | np.complexfloating):
        if value.imag != 0:
            raise _not_real(value, role)
        value = value.real
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            raise _not_finite(value, role)
        return Float.of(value)
    if isinstance(value, Decimal):
        if not value.is_finite():
            return classify(str(value), role)  # raises the error that its text would
        return simplest(Fraction(value))
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return simplest(as_fraction(value))
    if hasattr(value, "_mpf_") and not isinstance(value, sympy.Basic):
        value = sympy.sympify(value, strict=True)
    if not isinstance(value, sympy.Expr) or not value.is_commutative:
        raise QfmsymError(
            f"Each {role} must be a real number or a SymPy expression; got {shown(value)}."
        )
    if value.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
        raise _not_finite(value, role)
    if not _is_real(value):
        raise _not_real(value, role)
    return Float.of(value) if value.is_Float else value


def _is_real(expr: sympy.Expr) -> bool:
    """Tell whether an expression is real, by its value if SymPy cannot say."""
    if expr.is_extended_real is not None:
        return bool(expr.is_extended_real)
    if expr.free_symbols:  # undeclared symbols stand for real numbers
        return not expr.has(sympy.I)
    real, imaginary = expr.evalf(100).as_real_imag()
    return bool(real.is_Number and abs(imaginary) <= abs(real) / 10**90)


def _not_real(value: object, role: str) -> QfmsymError:
    return QfmsymError(f"Each {role} must be real; got the complex number {shown(value)}.")


def _not_finite(value: object, role: str) -> QfmsymError:
    return QfmsymError(f"Each {role} must be finite, not NaN or infinity; got {shown(value)}.")


class NumberReader:
    """Reads numbers exactly, and records how each float among them was read."""

    def __init__(self) -> None:
        self._readings: dict[Reading, None] = {}

    @property
    def readings(self) -> tuple[Reading, ...]:
        return tuple(self._readings)

    def number(self, value: Any, role: str) -> Number:
        """Read one number. ``role`` names it in errors."""
        return value if type(value) is int else self.numbers([value], role)[0]

    def numbers(self, values: list[Any], role: str) -> list[Number]:
        """Read numbers that were given together, and so share their rounding errors."""
        if set(map(type, values)) == {int}:
            return values
        classified = [classify(value, role) for value in values]
        floats = [value for value in classified if isinstance(value, Float)]
        float_values = iter(self._recorded(floats, read_given_floats(floats)))
        read = []
        for value in classified:
            if isinstance(value, Float):
                read.append(next(float_values))
            else:
                read.append(self._without_floats(value))
        return read

    def points(self, values: list[Any], role: str) -> list[PerFeature]:
        """Read numbers, or tuples with one number for each feature."""
        one_of_each_type = dict(zip(map(type, values), values)).values()
        if not any(map(is_tuple, one_of_each_type)):
            return list(zip(self.numbers(values, role)))
        rows = [list(value) if is_tuple(value) else [value] for value in values]
        for row in rows:
            if not row or len(row) != len(rows[0]):
                raise QfmsymError(
                    f"Each {role} needs one number for each feature; "
                    f"got {shown(rows[0])} and {shown(row)}."
                )
        columns = [self.numbers(list(column), role) for column in zip(*rows)]
        return list(zip(*columns))

    def floats(self, numbers: list[Float], radius: Fraction) -> list[Number]:
        """Read floats whose common error ``radius`` is known."""
        return self._recorded(numbers, read_floats(numbers, radius))

    def _recorded(self, numbers: list[Float], read: Iterable[Number]) -> list[Number]:
        """Note how each float was read, and return the values."""
        values = list(map(simplest, read))
        for number, value in zip(numbers, values):
            self._readings[Reading(number.text, value)] = None
        return values

    def _without_floats(self, value: Number) -> Number:
        """Read each float inside an expression by itself."""
        if isinstance(value, sympy.Expr):
            floats = sorted(value.atoms(sympy.Float))
            read = {given: sympy.S(self.number(given, "number")) for given in floats}
            value = value.xreplace(read)
        return simplest(value)


def read_size(value: Any, name: str, least: int) -> Size:
    """Read a whole number of at least ``least``, or an expression that may stand for one."""
    if isinstance(value, sympy.Expr) and value.free_symbols:
        if value.is_integer is not False and not (value - least).is_negative:
            return NumberReader().number(value, name)
    elif _is_finite_number(value):
        size = NumberReader().number(value, name)
        if isinstance(size, int) and size >= least:
            return size
    raise QfmsymError(
        f"{name} must be a whole number of at least {least}, or a SymPy symbol; got {shown(value)}."
    )


def _is_finite_number(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return False
    return isinstance(value, numbers.Rational) or math.isfinite(value)
