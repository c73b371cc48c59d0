"""The model of Eq. 2 for an encoding."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

import sympy

from qfmsym.circuits import gates
from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.assembly import flattened
from qfmsym.circuits.model.gate import Gate
from qfmsym.core.arguments import read_count
from qfmsym.core.errors import Cost, QfmsymError, magnitude, shown
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.layers import Factor, Layer
from qfmsym.exact.frequencies.packing import packed
from qfmsym.exact.frequencies.variables import fresh_symbol

Block = Callable[[int, Iterator[sympy.Symbol]], Iterable[Gate]]


def ring(qubits: int) -> list[Gate]:
    return [gates.cnot(q, (q + 1) % qubits) for q in range(qubits) if qubits > 1]


def _each(
    gate: Callable[..., Gate], qubits: int, weights: Iterator[sympy.Symbol], angles: int = 1
) -> list[Gate]:
    return [gate(*(next(weights) for _ in range(angles)), qubit) for qubit in range(qubits)]


_BLOCKS: dict[str, Block] = {
    # The rotations after the ring let Z on one qubit reach every entry of the matrix.
    "full": lambda n, w: [
        *_each(gates.rx, n, w),
        *ring(n),
        *_each(gates.ry, n, w),
        *_each(gates.rx, n, w),
    ],
    "rot": lambda n, w: [*_each(gates.rot, n, w, 3), *ring(n)],
    "ry": lambda n, w: [*_each(gates.ry, n, w), *ring(n)],
}


def _width(factor: Factor) -> int:
    return int(factor.length - 1).bit_length()


def _uploads(layer: Layer, inputs: list[sympy.Symbol]) -> Iterator[Gate]:
    first = 0
    for factor in (factor for factor in layer.factors if factor.length > 1):
        phases = [
            sympy.Add(*(value * x for value, x in zip(point, inputs))) for point in factor.points
        ]
        phases += phases[-1:] * (2 ** _width(factor) - len(phases))
        for _ in range(factor.copies):
            if any(phases):
                is_rotation = len(phases) == 2 and phases[0] == -phases[1]
                yield (
                    gates.rz(2 * phases[0], first)
                    if is_rotation
                    else gates.diagonal(phases, range(first, first + _width(factor)))
                )
            first += _width(factor)


def reuploading(
    encoding: Encoding,
    pad: bool = False,
    block: str | Block = "full",
    repeats: int = 1,
    observable: Any = None,
) -> Circuit:
    """The circuit of Eq. 2: a trainable block before, between and after the layers, and by default Z on qubit 0.

    ``block`` is "full" (rx, a ring of CNOTs, ry, rx), "rot" (rot and a ring), "ry" (ry and a ring), or a function from
    the number of qubits and an iterator of new weights to gates. Each block is that, ``repeats`` times.
    The dimension must be 2ⁿ. ``pad=True`` repeats an eigenvalue, which keeps the spectrum and changes the counts.

    >>> from qfmsym import pauli
    >>> print(reuploading(pauli([1, 3]), block="ry"))
    0: ─ry(w0)─●─⊕──rz(x)──ry(w2)─●─⊕─┤
    1: ─ry(w1)─⊕─●─rz(3*x)─ry(w3)─⊕─●─┤  ⟨Z0⟩
    """
    packed(require_encoding(encoding))  # which refuses symbolic sizes
    if not callable(block) and (not isinstance(block, str) or block.lower() not in _BLOCKS):
        raise QfmsymError(
            f"block must be one of {', '.join(_BLOCKS)}, or a function; got {shown(block)}."
        )
    build, layers = block if callable(block) else _BLOCKS[block.lower()], encoding.layers
    repeats = read_count(repeats, "repeats")
    qubits = max(
        [1, *(sum(_width(factor) * factor.copies for factor in layer.factors) for layer in layers)]
    )
    eigenvalues = sum(magnitude(factor.length) for layer in layers for factor in layer.factors)
    Cost(2000 * eigenvalues + 4000 * magnitude(qubits * repeats * (encoding.depth + 1))).require(
        "This circuit", "Use a smaller encoding."
    )
    for layer in layers if not pad else ():
        if (d := layer.dimension) != 2**qubits:
            raise QfmsymError(
                f"A circuit on {qubits} qubit(s) needs {2**qubits} eigenvalues in each layer; got {d}. "
                "Pass pad=True to repeat some, which keeps the spectrum and changes the counts."
            )
    names = ["x"] if encoding.features == 1 else [f"x{i}" for i in range(encoding.features)]
    taken = encoding.free_symbols
    inputs, weights = (
        [fresh_symbol(name, taken, real=True) for name in names],
        (fresh_symbol(f"w{i}", taken, real=True) for i in count()),
    )
    found = [list(flattened(build(qubits, weights))) for _ in range(repeats)]
    for layer in layers:
        uploads = list(_uploads(layer, inputs))
        for _ in range(layer.count):
            found += [uploads, *(list(flattened(build(qubits, weights))) for _ in range(repeats))]
    if observable is None:
        observable = "Z" + "I" * (qubits - 1)
    return Circuit.assembled(qubits, found, observable, inputs)
