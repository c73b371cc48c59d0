"""The aliases that say what a public function takes."""

from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias, Union

if TYPE_CHECKING:
    import sympy

Count: TypeAlias = Union[int, "sympy.Expr"]
"""A whole number, or a SymPy expression that stands for one."""

Scalar: TypeAlias = Union[int, float, Fraction, Decimal, "sympy.Expr"]
"""A real number of Python, NumPy or SymPy, or a SymPy expression."""

Frequency: TypeAlias = Scalar | tuple[Scalar, ...]
"""A frequency ω. It has one part for each feature, and needs no tuple if there is only one."""

Formula: TypeAlias = Union[str, Scalar, "sympy.Basic"]
"""A formula in LaTeX or in SymPy."""
