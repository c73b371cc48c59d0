"""The protocol by which this package's own SymPy objects get numerical values.

There are two evaluators, both in `qfmsym.numeric`. One works in exact rationals and balls, and the
other on arrays of floats. Each knows SymPy's standard functions, and asks an `Evaluable` for its
own value.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy


class Evaluable(sympy.Expr):
    """An expression that computes its own value. It is given an evaluator to call on its parts."""

    def value_in(self, evaluate: Any) -> Any:
        """Return the value as an exact rational or a ball, given an `Evaluator`."""
        raise NotImplementedError

    def floats_in(self, evaluate: Any) -> Any:
        """Return the values as floats, given a `FloatEvaluator`.

        NaN marks a value that floats cannot give. It is then computed by `value_in`.
        """
        return np.float64(np.nan)


class NumericFunction(Evaluable, sympy.Function):
    """A function with no formula, which an algorithm computes from the values of its arguments.

    A subclass defines ``ball_value`` and ``float_value``, with one parameter for each argument.
    """

    ball_value: Callable[..., Any]
    float_value: Callable[..., Any]

    def value_in(self, evaluate: Any) -> Any:
        return self.ball_value(*map(evaluate, self.args))

    def floats_in(self, evaluate: Any) -> Any:
        arguments = list(map(evaluate, self.args))
        with np.errstate(all="ignore"):
            return self.float_value(*arguments)
