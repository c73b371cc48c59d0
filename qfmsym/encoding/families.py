"""Named encodings. In each, layer l = 0, 1, … is scaled by ``growth**l``."""

from collections.abc import Iterable
from itertools import accumulate, repeat
from operator import mul

from numpy.typing import ArrayLike

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.types import Count, Frequency, Scalar
from qfmsym.encoding.encoding import Encoding, repeated
from qfmsym.encoding.layers import Progression, require_powers, rotation
from qfmsym.encoding.numbers.reading import NumberReader, as_list, read_size


def arithmetic(d: Count, layers: Count = 1, step: Frequency = 1, growth: Scalar = 1) -> Encoding:
    r"""Encode the input with the eigenvalues step·1, step·2, …, step·d (Eqs. 18 and 22).

    For one layer and a step of 1, :math:`r_\omega = d - |\omega|`.

    Parameters
    ----------
    d
        The number of eigenvalues: a whole number or a SymPy symbol.
    layers
        The number of layers: a whole number or a SymPy symbol.
    step
        The distance between neighbouring eigenvalues. For several features it is a tuple.
    growth
        Layer l = 0, 1, … is scaled by ``growth**l``.

    Returns
    -------
    Encoding
        One gate of dimension ``d`` in each layer.

    Examples
    --------
    >>> arithmetic(16, layers=1000)
    Encoding({1, 2, …, 16} × 1000 layers)

    See Also
    --------
    binary, Encoding
    """
    reader = NumberReader()
    (point,) = reader.points([step], "step")
    gate = Progression(start=point, step=point, length=read_size(d, "d", 1))
    return repeated([gate], layers, growth, reader)


def pauli(
    weights: Iterable[Frequency] | ArrayLike, layers: Count = 1, growth: Scalar = 1
) -> Encoding:
    """Encode the input with one rotation :math:`e^{-iaxZ/2}` for each weight a (Eq. 26).

    The rotations act side by side, and their :math:`2^n` eigenvalues are never listed.

    Parameters
    ----------
    weights
        One real number or symbol for each qubit. For several features, each is a tuple.
    layers
        The number of layers: a whole number or a SymPy symbol.
    growth
        Layer l = 0, 1, … is scaled by ``growth**l``.

    Returns
    -------
    Encoding
        One rotation on each qubit, in each layer.

    Examples
    --------
    >>> pauli([1, 3], layers=2)
    Encoding({1/2, -1/2} ⊗ {3/2, -3/2} × 2 layers)

    See Also
    --------
    hamming, binary, ternary
    """
    reader = NumberReader()
    points = reader.points(as_list(weights, "weight"), "weight")
    return repeated(list(map(rotation, points)), layers, growth, reader)


def hamming(qubits: Count, layers: Count = 1, growth: Scalar = 1) -> Encoding:
    r"""Encode the input with one Pauli rotation of weight 1 on each qubit.

    With n qubits and L layers, :math:`r_\omega = \binom{2nL}{nL - \omega}`.

    Parameters
    ----------
    qubits
        The number of qubits: a whole number or a SymPy symbol.
    layers
        The number of layers: a whole number or a SymPy symbol.
    growth
        Layer l = 0, 1, … is scaled by ``growth**l``.

    Returns
    -------
    Encoding
        One rotation on each qubit, in each layer.

    Examples
    --------
    >>> hamming(200).total == 4**200
    True

    See Also
    --------
    pauli, binary, ternary
    """
    rotations = rotation((1,), copies=read_size(qubits, "qubits", 1))
    return repeated([rotations], layers, growth, NumberReader())


def binary(qubits: Count, layers: Count = 1, growth: Scalar = 1) -> Encoding:
    r"""Encode the input with Pauli rotations of the weights 1, 2, 4, …

    With n qubits and one layer, :math:`r_\omega = 2^n - |\omega|`.

    Parameters
    ----------
    qubits
        The number of qubits: a whole number or a SymPy symbol.
    layers
        The number of layers: a whole number or a SymPy symbol.
    growth
        Layer l = 0, 1, … is scaled by ``growth**l``.

    Returns
    -------
    Encoding
        One rotation on each qubit, in each layer.

    Examples
    --------
    >>> binary(2).eigenvalues()
    [3/2, -1/2, 1/2, -3/2]

    See Also
    --------
    pauli, hamming, ternary
    """
    size = read_size(qubits, "qubits", 1)
    if isinstance(size, int):
        return pauli(_powers(2, size), layers, growth)
    lowest = (1 - 2**size) / 2
    gate = Progression(start=(lowest,), step=(1,), length=2**size)
    return repeated([gate], layers, growth, NumberReader())


def ternary(qubits: Count, layers: Count = 1, growth: Scalar = 1) -> Encoding:
    """Encode the input with Pauli rotations of the weights 1, 3, 9, …

    One layer on n qubits has :math:`3^n` frequencies, the most that n rotations can give.

    Parameters
    ----------
    qubits
        The number of qubits. It cannot be a symbol.
    layers
        The number of layers: a whole number or a SymPy symbol.
    growth
        Layer l = 0, 1, … is scaled by ``growth**l``.

    Returns
    -------
    Encoding
        One rotation on each qubit, in each layer.

    Examples
    --------
    >>> ternary(2).eigenvalues()
    [2, -1, 1, -2]

    See Also
    --------
    pauli, hamming, binary
    """
    size = read_size(qubits, "qubits", 1)
    if not isinstance(size, int):
        raise QfmsymError(
            f"ternary needs a number of qubits; got {shown(qubits)}. "
            "pauli([1], layers=n, growth=3) has the same profile on one qubit, "
            "and takes a symbol."
        )
    return pauli(_powers(3, size), layers, growth)


def _powers(base: int, count: int) -> list[int]:
    """List the first ``count`` powers of ``base``, from 1."""
    require_powers(base, count)
    return list(accumulate(repeat(base, count - 1), mul, initial=1))
