"""The limit in which an asymptotic claim is meant."""

from typing import NamedTuple

import sympy


class Limit(NamedTuple):
    """A variable, and the point that it tends to."""

    variable: sympy.Symbol
    point: sympy.Expr = sympy.oo

    def __str__(self) -> str:
        point = "infinity" if self.point is sympy.oo else self.point
        return f"as {self.variable.name} tends to {point}"
