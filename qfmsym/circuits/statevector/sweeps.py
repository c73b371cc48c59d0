"""One-qubit gates, fused so that they act on several qubits in one matrix product.

A turn is one gate, a chain is the turns that follow each other on one qubit, and a sweep has a
chain for each qubit. A band is a few neighbouring qubits whose chains act as one matrix.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

_BAND = 4  # qubits in one matrix product


class Turn(NamedTuple):
    """The matrix cos(rate·θ)·even + sin(rate·θ)·odd, where θ is the angle in ``slot``."""

    slot: int
    rate: float
    even: np.ndarray
    odd: np.ndarray

    @classmethod
    def fixed(cls, matrix: np.ndarray) -> "Turn":
        """Return the turn that is ``matrix`` at every angle."""
        return cls(0, 0.0, matrix, np.zeros((2, 2)))


_NO_TURN = Turn.fixed(np.eye(2))


@dataclass
class Sweep:
    """A chain of turns on each of some qubits. ``number`` counts the sweeps of a program."""

    number: int
    chains: dict[int, list[Turn]] = field(default_factory=dict)

    def add(self, qubit: int, turn: Turn) -> None:
        """Append a turn to a qubit's chain. A fixed turn is multiplied into its neighbour."""
        chain = self.chains.setdefault(qubit, [])
        if not chain:
            chain.append(turn)
            return
        last = chain[-1]
        if turn.rate == 0:
            chain[-1] = last._replace(even=turn.even @ last.even, odd=turn.even @ last.odd)
        elif last.rate == 0:
            chain[-1] = turn._replace(even=turn.even @ last.even, odd=turn.odd @ last.even)
        else:
            chain.append(turn)


def bands_of(qubits: int) -> list[range]:
    """Split some qubits into as few bands as can be, all of about the same width."""
    count = math.ceil(qubits / _BAND)
    return [range(qubits * k // count, qubits * (k + 1) // count) for k in range(count)]


class Chains:
    """The chains of all sweeps as arrays, padded to one depth, by sweep and then by qubit.

    ``slots`` has the shape (depth, chains), ``rates`` has (depth, chains, 1), and the matrices have
    (depth, 2, 2, chains, 1). The last axis makes room for the weight sets.
    """

    def __init__(self, sweeps: Sequence[Sweep], qubits: int) -> None:
        self._sweeps = len(sweeps)
        self.bands = bands_of(qubits)
        chains = [sweep.chains.get(qubit, []) for sweep in sweeps for qubit in range(qubits)]
        depth = max(map(len, chains))
        turns = []
        for chain in chains:
            turns += chain + [_NO_TURN] * (depth - len(chain))
        slots, rates, evens, odds = zip(*turns)
        self.slots = np.reshape(slots, (-1, depth)).T
        self.rates = np.reshape(rates, (-1, depth)).T[..., None]
        self._even = _stacked(evens, depth)
        self._odd = _stacked(odds, depth)

    def turned(self, angles: np.ndarray) -> np.ndarray:
        """Return rate·θ for each turn, in the shape (depth, chains, weight sets)."""
        return angles.T[self.slots] * self.rates

    def products(self, cosines: np.ndarray, sines: np.ndarray) -> np.ndarray:
        """Multiply out each chain. The result has the shape (2, 2, chains, weight sets)."""
        turns = self._even * cosines[:, None, None] + self._odd * sines[:, None, None]
        product = turns[0]
        for turn in turns[1:]:  # written out, as matmul is slow on many 2×2 matrices
            product = turn[:, :1] * product[:1] + turn[:, 1:] * product[1:]
        return product

    def band_matrices(self, angles: np.ndarray) -> list[np.ndarray]:
        """Return for each band of k qubits its matrices, as (sweeps, weight sets, 1, 2ᵏ, 2ᵏ)."""
        turned = self.turned(angles)
        products = self.products(np.cos(turned), np.sin(turned))
        by_qubit = products.reshape(2, 2, self._sweeps, -1, len(angles))
        matrices = []
        for band in self.bands:
            matrix = _kronecker(by_qubit[:, :, :, band.start : band.stop])
            ordered = np.ascontiguousarray(matrix.transpose(2, 3, 0, 1))
            matrices.append(ordered[:, :, None])
        return matrices


def _stacked(matrices: Sequence[np.ndarray], depth: int) -> np.ndarray:
    """Arrange the matrices of the chains' turns in the shape (depth, 2, 2, chains, 1)."""
    by_chain = np.array(matrices, complex).reshape(-1, depth, 2, 2)
    return by_chain.transpose(1, 2, 3, 0)[..., None]


def _kronecker(factors: np.ndarray) -> np.ndarray:
    """Take the Kronecker product over the qubits of an array (2, 2, sweeps, qubits, sets)."""
    qubits = factors.shape[3]
    if qubits == 1:
        return factors[:, :, :, 0]
    left = _kronecker(factors[:, :, :, : qubits // 2])
    right = _kronecker(factors[:, :, :, qubits // 2 :])
    product = left[:, None, :, None] * right[:, None]
    return product.reshape(2**qubits, 2**qubits, *left.shape[2:])
