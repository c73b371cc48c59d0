"""How far apart two states are. Each is a density matrix, or the vector of a pure state."""

import math
import numbers
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.model.constants import Constant
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.precision import precision_lock
from qfmsym.core.threads import one_thread

_SMALL = 2048


def _density(given: Any) -> tuple[np.ndarray, float]:
    """The matrix, and the error that its entries may have."""
    shape = (
        np.shape(given) if not isinstance(given, list | tuple) else np.array(given, object).shape
    )
    is_vector = len(shape) == 1 or (shape[1:] == (1,) and shape != (1, 1))
    with precision_lock:
        state = Constant(given, "A state", 1 if is_vector else 2)
    matrix, tolerance = (
        np.outer(state.array, state.array.conj()) if is_vector else state.array,
        100 * state.tolerance,
    )
    if not is_vector:
        state.require_hermitian("A density matrix")
    if abs((trace := matrix.trace().real) - 1) > tolerance:
        divisor = "norm" if is_vector else "trace"
        raise QfmsymError(
            f"A state must have the trace 1; got {trace:.12g}. Divide it by its {divisor}."
        )
    try:
        with one_thread(len(matrix) <= _SMALL):
            np.linalg.cholesky(matrix + tolerance * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        raise QfmsymError(
            f"A density matrix has no negative eigenvalue; got {np.linalg.eigvalsh(matrix)[0]:.3g}."
        ) from None
    matrix = (
        matrix if matrix.imag.any() else matrix.real
    )  # which is several times faster to diagonalise
    return matrix, (1e-7 if state.tolerance > 1e-10 else 2.2e-16) * (len(matrix) + 16)


def _both(rho: Any, sigma: Any) -> tuple[np.ndarray, np.ndarray, float]:
    (first, error), (second, other) = _density(rho), _density(sigma)
    if first.shape != second.shape:
        raise QfmsymError(
            f"The states must have one dimension; got {len(first)} and {len(second)}."
        )
    return first, second, max(error, other)


def _exact_density(given: Any) -> sympy.Matrix:
    """Beside symbols, floats have no tolerance, so they must be recognised as exact numbers."""
    if not (isinstance(given, sympy.MatrixBase) and given.free_symbols):
        entries = (
            given if isinstance(given, sympy.MatrixBase) and not given.has(sympy.Float) else None
        )
        matrix = _density(given)[0]
        if (entries := Constant(matrix, "A state").exact if entries is None else entries) is None:
            raise QfmsymError(
                "Beside a state with symbols, the other needs exact entries. Give the symbols values."
            )
        given = entries
    state = sympy.Matrix(given)
    state = state * state.H if state.cols == 1 < state.rows else state
    if state.is_square and (trace := state.trace().expand()).is_number and abs(trace - 1) > 1e-10:
        raise QfmsymError(f"A state must have the trace 1; got {trace}. Divide it by its trace.")
    return state


def _symbolic_renyi2(given: Any, sigma: Any) -> sympy.Expr:
    rho = _exact_density(given)
    other = sympy.eye(rho.rows) / rho.rows if sigma is None else _exact_density(sigma)
    if not rho.is_square or other.shape != rho.shape:
        raise QfmsymError(
            f"States with symbols must be square matrices of one size; got {rho.shape} and {other.shape}."
        )
    null = other.nullspace(simplify=True)
    if any(not (rho * vector).applyfunc(sympy.simplify).is_zero_matrix for vector in null):
        return sympy.oo
    inverse = sum(
        (vector * vector.H for vector in null), other
    ).inv()  # on the support, the same as its pseudo-inverse
    return sympy.log((rho * rho * inverse).trace().expand(), 2)


def renyi2(rho: Any, sigma: Any = None) -> Any:
    """The Petz–Rényi divergence D₂(ρ‖σ) = log₂ Tr ρ²σ⁻¹ of the tutorial's Eq. 3. By default σ is I/d.

    It is infinite if ρ has weight outside the support of σ. SymPy matrices with symbols give an expression.

    >>> renyi2([1, 0]), renyi2(np.eye(2) / 2, [1, 0])
    (1.0, inf)
    """
    if any(isinstance(state, sympy.MatrixBase) and state.free_symbols for state in (rho, sigma)):
        return _symbolic_renyi2(rho, sigma)
    if sigma is None:
        matrix, _ = _density(rho)
        if (
            isinstance(rho, sympy.MatrixBase) and rho.is_square
        ):  # before rounding, so that a tiny excess stays
            traceless = rho - sympy.eye(rho.rows) * rho.trace() / rho.rows
            with precision_lock:
                matrix = np.array(traceless.evalf(), complex)
        size = len(matrix)
        return math.log1p(
            size * float((abs(matrix - np.eye(size) * matrix.trace() / size) ** 2).sum())
        ) / math.log(2)
    first, second, error = _both(rho, sigma)
    # A diagonal σ is its own spectrum, so that even its tiniest entries are exact.
    if np.count_nonzero(second) == np.count_nonzero(second.diagonal()):
        values, turned, inside = second.diagonal().real, first, second.diagonal().real > 0
    else:
        with one_thread(len(first) <= _SMALL):
            values, vectors = np.linalg.eigh(second)
            turned, inside = vectors.conj().T @ first @ vectors, values > error * values[-1]
    if turned.diagonal().real[~inside].sum() > 8 * error:
        return math.inf
    # Tr ρ²σ⁻¹ = 1 + Tr (ρ − σ)²σ⁻¹, in which nothing cancels.
    excess = (abs((turned - np.diag(values))[inside]) ** 2).sum(1) @ (1 / values[inside])
    return math.log1p(excess) / math.log(2)


def trace_distance(rho: Any, sigma: Any) -> float:
    """Half the trace norm of ρ − σ."""
    return _norm(*_both(rho, sigma)[:2], 0.5)


def _norm(first: np.ndarray, second: np.ndarray, prior: float) -> float:
    with one_thread(len(first) <= _SMALL):
        return min(1.0, float(abs(np.linalg.eigvalsh(prior * first - (1 - prior) * second)).sum()))


def fidelity(rho: Any, sigma: Any) -> float:
    """(Tr √(√ρ σ √ρ))², which is |⟨ψ|φ⟩|² for pure states, as in PennyLane and Qiskit."""
    *states, error = _both(rho, sigma)
    with one_thread(len(states[0]) <= _SMALL):
        roots = [
            vectors * np.sqrt(np.where(values > error * values[-1], values, 0))
            for values, vectors in map(np.linalg.eigh, states)
        ]
        return min(
            1.0, float(np.linalg.svd(roots[0].conj().T @ roots[1], compute_uv=False).sum() ** 2)
        )


def best_accuracy(rho: Any, sigma: Any, prior: float = 0.5) -> float:
    """How often the best measurement of one copy tells ρ from σ, if ρ has the probability ``prior`` (Helstrom).

    >>> round(best_accuracy([1, 0], [0.6, 0.8]), 12)
    0.9
    """
    if isinstance(prior, bool) or not isinstance(prior, numbers.Real) or not 0 <= float(prior) <= 1:
        raise QfmsymError(f"prior is a probability from 0 to 1; got {shown(prior)}.")
    return (1 + _norm(*_both(rho, sigma)[:2], float(prior))) / 2
