"""Exact gradients by the adjoint method: the final state is run backwards, beside the derivative of a cost by it."""

from collections.abc import Callable, Iterable

import numpy as np

from qfmsym.circuits.model.arrays import applied
from qfmsym.circuits.statevector.program import (
    Instruction,
    Local,
    Moment,
    Permutation,
    Phases,
    Program,
    chain_products,
)

Undo = Callable[[np.ndarray], np.ndarray]


def _overlaps(costates: np.ndarray, state: np.ndarray) -> np.ndarray:
    return (costates.reshape(len(costates), -1) @ state.reshape(-1).conj()).conj()


def _undone(
    program: Program,
    operation: Instruction,
    state: np.ndarray,
    angles: np.ndarray,
    inverses: list[np.ndarray],
) -> np.ndarray:
    if isinstance(operation, Permutation):
        return operation.inverse(state)
    if isinstance(operation, Local):
        return applied(
            state,
            operation.matrices(angles).conj().swapaxes(1, 2),
            operation.targets,
            operation.controls,
        )
    return program.apply(operation, state, -angles, inverses)


def _by_turns(program: Program, angles: np.ndarray, grams: list[np.ndarray]) -> np.ndarray:
    """The derivative by each turn's angle, from the overlaps ⟨λ_a|ψ_b⟩ on each group of qubits after each moment."""
    reduced = []
    for gram, group in zip(grams, program.groups):
        for k in range(len(group)):
            sizes = 2**k, 2, 2 ** (len(group) - k - 1)
            reduced.append(
                np.einsum("mcxayxby->abmc", gram.reshape(*gram.shape[:2], *sizes, *sizes))
            )
    overlaps = np.stack(reduced, 3).reshape(2, 2, -1, grams[0].shape[1])
    slots, rates, even, odd = program.turns
    cosines, sines = np.cos(turned := angles.T[slots] * rates), np.sin(turned)
    inverse = chain_products(even, odd, cosines, sines)[..., 0].conj()
    # A turn's derivative is the same turn a quarter further on, which makes one weight set for each depth.
    own = np.eye(len(slots), dtype=bool)[:, None]
    derivatives = chain_products(
        even, odd, np.where(own, -rates * sines, cosines), np.where(own, rates * cosines, sines)
    )
    return (
        2
        * np.einsum(
            "akhd,bkh,abhc->dhc", derivatives, inverse, overlaps, optimize=overlaps.shape[3] > 1
        ).real
    )


def gradients(
    program: Program,
    weights: np.ndarray,
    state: np.ndarray,
    costates: np.ndarray,
    undo: Iterable[Undo] = (),
) -> np.ndarray:
    """2·Re⟨λ|∂ψ/∂w⟩ for each costate λ and each weight w.

    ``state`` is the final ψ for one set of ``weights``, of the shape (1, 2ⁿ, columns). ``undo`` inverts the encoding
    layers, from the last. Both arrays may be overwritten.
    """
    angles, remaining = program.angles(weights[None]), iter(undo)
    inverses = [matrices.conj().swapaxes(-1, -2) for matrices in program.moment_matrices(angles)]
    grams = [
        np.zeros((len(matrices), len(costates), *matrices.shape[-2:]), complex)
        for matrices in inverses
    ]
    by_angle = np.zeros((angles.shape[1], len(costates)))
    for position, operation in reversed(list(enumerate(program.instructions))):
        if isinstance(operation, Moment):
            bras = costates.conj()
            for gram, group in zip(grams, program.groups):
                shape = 2**group.start, 2 ** len(group), -1
                gram[operation.number] = (
                    bras.reshape(len(bras), *shape) @ state.reshape(shape).swapaxes(1, 2)
                ).sum(1)
        elif isinstance(operation, Phases):
            by_angle[operation.slot] += (
                2 * _overlaps(costates, state * operation.values[operation.labels, None]).imag
            )
        elif isinstance(operation, Local) and operation.slot:
            shifted = np.tensordot(
                operation.values + 1, operation.parts, 1
            )  # the 1 is what unmet controls leave
            turned = applied(state.copy(), shifted, operation.targets, operation.controls) - state
            by_angle[operation.slot] += 2 * _overlaps(costates, turned).imag
        if isinstance(operation, Moment | Permutation | Local | Phases):
            if position:
                state, costates = (
                    _undone(program, operation, each, angles, inverses)
                    for each in (state, costates)
                )
        else:
            state, costates = map(next(remaining), (state, costates))
    if grams:
        np.add.at(by_angle, program.turns[0], _by_turns(program, angles, grams))
    return program.angles.pulled_back(by_angle, weights).T


class Adam:
    """The optimiser of Kingma and Ba, with its usual constants."""

    def __init__(self, weights: np.ndarray, rate: float) -> None:
        self.weights, self._rate, self._steps = weights, rate, 0
        self._mean, self._square = np.zeros((2, len(weights)))

    def step(self, gradient: np.ndarray) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient**2 - self._square)
        mean, square = self._mean / (1 - 0.9**self._steps), self._square / (1 - 0.999**self._steps)
        self.weights = self.weights - self._rate * mean / (np.sqrt(square) + 1e-8)
