"""The entries of any matrix as exact numbers, also where it is known only in floats."""

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant


def _exact_complex(number: complex) -> sympy.Expr:
    return sympy.Rational(number.real) + sympy.I * sympy.Rational(number.imag)


def exact_floats(array: np.ndarray) -> np.ndarray:
    """Return the binary fractions that an array of floats holds, as SymPy numbers."""
    return np.vectorize(_exact_complex, otypes=[object])(array)


def exact_entries(constant: Constant) -> np.ndarray:
    """Return a constant's entries. Floats that stand for nothing simpler keep their values."""
    if constant.exact is not None:
        return constant.exact
    return exact_floats(constant.array)
