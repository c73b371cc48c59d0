"""The kinds of number in which dense propagation can run: floats, or objects such as balls."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant
from qfmsym.circuits.propagation.entries import exact_entries
from qfmsym.paulis.sums import Coefficient


class Arithmetic:
    """Arrays of one ``dtype``, which is ``complex`` or ``object``.

    ``convert`` turns a SymPy number into an element. ``tidy`` is called on each product of arrays,
    and may bring it into a normal form.
    """

    def __init__(
        self,
        convert: Callable[[sympy.Expr], Coefficient],
        dtype: type,
        tidy: Callable[[np.ndarray], np.ndarray] = lambda array: array,
    ) -> None:
        self._convert = convert
        self.dtype = dtype
        self.tidy = tidy
        self.is_float = dtype is not object
        # Typed, as a complex 1 shares its hash with SymPy's, and comparing the two is slow.
        self.number = lru_cache(None, typed=True)(self._number)
        self.array = cache(self._array)

    def _number(self, value: sympy.Expr) -> np.ndarray:
        """Return a number in an array with no axes. NumPy takes a bare polynomial for a list."""
        holder: np.ndarray = np.empty(1, self.dtype)
        holder[0] = self._convert(value)
        return holder.reshape(())

    def _array(self, constant: Constant) -> np.ndarray:
        if self.is_float:
            return constant.array
        entries = [self.number(entry) for entry in exact_entries(constant).flat]
        return np.stack(entries).reshape(constant.array.shape)

    def real(self, array: np.ndarray) -> np.ndarray:
        """Return an array that is known to be real. Floats are quicker with no imaginary part."""
        return array.real if self.is_float else array
