"""Named encodings. In each, layer l = 0, 1, … is scaled by ``growth**l``."""

from collections.abc import Iterable
from itertools import accumulate, repeat
from operator import mul
from typing import Any

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.encoding.encoding import Encoding, repeated
from qfmsym.encoding.layers import Progression, require_powers, rotation
from qfmsym.encoding.numbers.reading import NumberReader, as_list, read_size


def arithmetic(d: Any, layers: Any = 1, step: Any = 1, growth: Any = 1) -> Encoding:
    """The eigenvalues step·1, step·2, …, step·d (Eqs. 18 and 22).

    >>> arithmetic(16, layers=1000)
    Encoding({1, 2, …, 16} × 1000 layers)
    """
    reader = NumberReader()
    (point,) = reader.points([step], "step")
    return repeated([Progression(point, point, read_size(d, "d", 1))], layers, growth, reader)


def pauli(weights: Iterable[Any], layers: Any = 1, growth: Any = 1) -> Encoding:
    """One rotation exp(−i a x Z/2) for each weight a, side by side (Eq. 26).

    The 2ⁿ eigenvalues are never listed. For several features each weight is a tuple.

    >>> pauli([1, 3], layers=2)
    Encoding({1/2, -1/2} ⊗ {3/2, -3/2} × 2 layers)
    """
    reader = NumberReader()
    points = reader.points(as_list(weights, "weight"), "weight")
    return repeated(list(map(rotation, points)), layers, growth, reader)


def hamming(qubits: Any, layers: Any = 1, growth: Any = 1) -> Encoding:
    """Pauli rotations that all have weight 1. ``qubits`` may be a symbol.

    >>> hamming(200).total == 4**200
    True
    """
    return repeated(
        [rotation((1,), copies=read_size(qubits, "qubits", 1))], layers, growth, NumberReader()
    )


def binary(qubits: Any, layers: Any = 1, growth: Any = 1) -> Encoding:
    """Pauli rotations with weights 1, 2, 4, … ``qubits`` may be a symbol.

    >>> binary(2).eigenvalues()
    [3/2, -1/2, 1/2, -3/2]
    """
    size = read_size(qubits, "qubits", 1)
    if isinstance(size, int):
        return pauli(_powers(2, size), layers, growth)
    return repeated(
        [Progression(((1 - 2**size) / 2,), (1,), 2**size)], layers, growth, NumberReader()
    )


def ternary(qubits: Any, layers: Any = 1, growth: Any = 1) -> Encoding:
    """Pauli rotations with weights 1, 3, 9, …

    >>> ternary(2).eigenvalues()
    [2, -1, 1, -2]
    """
    size = read_size(qubits, "qubits", 1)
    if not isinstance(size, int):
        raise QfmsymError(
            f"ternary needs a number of qubits; got {shown(qubits)}. "
            "pauli([1], layers=n, growth=3) has the same profile on one qubit, and takes a symbol."
        )
    return pauli(_powers(3, size), layers, growth)


def _powers(base: int, count: int) -> list[int]:
    require_powers(base, count)
    return list(accumulate(repeat(base, count - 1), mul, initial=1))
