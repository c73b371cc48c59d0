"""The matrices of the gates that have names."""

from functools import cache

import sympy

from qfmsym.circuits.model.constants import Constant
from qfmsym.circuits.model.generators import Diagonal

PHASE = Diagonal((0, -1))
"""The generator of diag(1, exp(i·angle))."""

STANDARD = ("x", "y", "z", "h", "s", "t", "sx", "swap")


@cache
def standard(name: str) -> Constant:
    """Return the matrix of one of the `STANDARD` gates."""
    root = 1 / sympy.sqrt(2)
    i = sympy.I
    matrices = {
        "x": [[0, 1], [1, 0]],
        "y": [[0, -i], [i, 0]],
        "z": [[1, 0], [0, -1]],
        "h": [[root, root], [root, -root]],
        "s": [[1, 0], [0, i]],
        "t": [[1, 0], [0, root + root * i]],
        "sx": [[(1 + i) / 2, (1 - i) / 2], [(1 - i) / 2, (1 + i) / 2]],
        "swap": [[1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]],
    }
    return Constant(matrices[name], name)


def standard_name(matrix: Constant) -> str | None:
    """Return the name of the standard gate that has this matrix, if there is one."""
    for name in STANDARD:
        if standard(name) == matrix:
            return name
    return None
