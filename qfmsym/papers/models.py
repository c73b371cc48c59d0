"""Small explicit models, for the equations about matrices and for the definitions.

A model computes each letter in a way of its own, such as by a trace or by following a state. The
printed formula is then evaluated in floats and set against it.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy.linalg
import sympy

from qfmsym.encoding.combine import stack
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.profile import redundancy
from qfmsym.papers.floats import Functions, InFloats, by_name
from qfmsym.papers.printed import constructs
from qfmsym.symbolic.indexed import Collection
from qfmsym.tex.formulas.notation import Notation, Shape

_MATRICES = {
    Shape("U", called=True): "circuit",
    Shape("mathcalM"): "observable",
    Shape("W", upper=True, called=True): "block",
    Shape("S", upper=True, called=True): "evolution",
    Shape("H"): "hamiltonian",
    Shape("H", upper=True): "hamiltonian",
    Shape("H", lower=True, upper=True): "generator",
    Shape("Z"): "pauli_z",
    Shape("diag", called=True): "diagonal",
}
_NUMBERS = {
    Shape("f", called=True): "output",
    Shape("f_S", called=True): "trace_of_power",
    Shape("f", upper=True, called=True): "layer_trace",
    Shape("h", called=True): "mean_phase",
    Shape("barlambda"): "mean",
    Shape("s"): "deviation",
    Shape("x", lower=True): "feature",
    Shape("lambda", lower=True): "eigenvalue",
    Shape("lambda", lower=True, upper=True): "eigenvalue",
    Shape("a", lower=True, upper=True): "weight",
    Shape("c", lower=True, called=True): "coefficient",
    Shape("r", lower=True): "count",
    Shape("R", called=True): "pairs",
    Shape("j", lower=True): "ket",
    Shape("k", lower=True): "bra",
    Shape("Lambda", lower=True): "total",
}


def notation() -> Notation:
    """Return each letter as a call of the method of `Model` that computes it."""
    functions: dict[Shape, Callable[..., Any]] = {
        shape: sympy.Function(name, commutative=False) for shape, name in _MATRICES.items()
    }
    functions |= {shape: sympy.Function(name) for shape, name in _NUMBERS.items()}
    index = sympy.Dummy("j", integer=True)

    def listed(name: str, size: sympy.Expr) -> Callable[..., Collection]:
        return lambda *layer: Collection(sympy.Function(name)(index, *layer), [(index, 1, size)])

    functions[Shape("S")] = listed("eigenvalue", sympy.Symbol("d"))
    functions[Shape("Lambda", upper=True)] = listed("root", sympy.Symbol("d"))
    functions[Shape("Omega")] = listed("frequency", sympy.Symbol("size"))
    found = Notation(functions=functions | constructs())
    found.add(sympy.symbols(r"\mathbf{j} \mathbf{k}", real=True))
    found.add(sympy.symbols("L D d n", integer=True, positive=True))
    found.add(sympy.symbols("theta x z a c", real=True))
    return found


class Model(InFloats):
    """A circuit with seeded trainable blocks, and with Hamiltonians that are not diagonal.

    `notation` says which method stands for which letter of the paper.
    """

    def __init__(self, qubits: int, layers: int, seed: int, features: int = 1) -> None:
        self._random = np.random.default_rng(seed)
        self.d = 2**qubits
        self.layers = layers
        self.eigenvalues: np.ndarray = self._random.integers(-3, 6, (layers, features, self.d))
        self.eigenvalues[:, :, 0] = 7  # so that they are never all equal
        self.weights = self._random.integers(1, 6, (layers, qubits))
        self.bases = [[self._unitary() for _ in range(features)] for _ in range(layers)]
        self._blocks = [self._hermitian() for _ in range(layers + 1)]
        self._observable = self._hermitian()
        self.values = {"L": layers, "D": features, "d": self.d, "n": qubits, "ell": layers}
        self.values["size"] = len(self.profile)
        reals = self._random.uniform(0.3, 1.7, 5).round(3).tolist()
        self.values |= dict(zip(("theta", "x", "z", "a", "c"), reals))

    def functions(self) -> Functions:
        own = by_name(
            self.observable,
            self.block,
            self.generator,
            self.hamiltonian,
            self.feature,
            self.evolution,
            self.circuit,
            self.output,
            self.coefficient,
            self.frequency,
            self.count,
            self.total,
            self.pairs,
            self.ket,
            self.bra,
            self.eigenvalue,
            self.root,
            self.layer_trace,
            self.trace_of_power,
            self.mean_phase,
            self.mean,
            self.deviation,
            self.weight,
            self.pauli_z,
            self.diagonal,
        )
        return super().functions() | own

    def set_eigenvalues(self, by_layer: Sequence[Any]) -> None:
        """Make each layer's Hamiltonian diagonal, with these eigenvalues."""
        self.eigenvalues = np.array(by_layer, float)[:, np.newaxis]
        self.bases = [[np.eye(self.d)] for _ in by_layer]

    def _hermitian(self) -> np.ndarray:
        matrix = self._random.normal(size=(self.d, self.d, 2)) @ [1, 1j]
        return matrix + matrix.conj().T

    def _unitary(self) -> np.ndarray:
        return np.linalg.eigh(self._hermitian())[1]

    @cached_property
    def profile(self) -> Mapping[int, int]:
        return redundancy(stack(*(Encoding(row.tolist()) for row in self.eigenvalues[:, 0])))

    def observable(self) -> np.ndarray:
        return self._observable

    def block(self, layer: int, theta: float) -> np.ndarray:
        return scipy.linalg.expm(-1j * theta * self._blocks[layer])

    def generator(self, k: int, layer: int) -> np.ndarray:
        """Return the Hamiltonian that encodes feature k in a layer."""
        basis = self.bases[layer - 1][k - 1]
        return basis * self.eigenvalues[layer - 1, k - 1] @ basis.conj().T

    def hamiltonian(self, layer: int = 1) -> np.ndarray:
        """Return the Hamiltonian of a layer in its eigenbasis."""
        basis = self.bases[layer - 1][0]
        return basis.conj().T @ self.generator(1, layer) @ basis

    def feature(self, k: int) -> float:
        return k * float(self.values["x"])

    def _encoded(self, state: np.ndarray, layer: int, x: float) -> np.ndarray:
        """Return a state after an encoding layer, which turns each eigenvector by its own phase."""
        for k, basis in enumerate(self.bases[layer - 1]):
            phases = np.exp(-1j * (k + 1) * x * self.eigenvalues[layer - 1, k])
            state = basis @ (phases * (basis.conj().T @ state))
        return state

    def evolution(self, layer: int, x: float) -> np.ndarray:
        return np.column_stack([self._encoded(state, layer, x) for state in np.eye(self.d)])

    def _followed(self, state: np.ndarray, x: float, theta: float) -> np.ndarray:
        """Return a state after the whole circuit."""
        state = self.block(0, theta) @ state
        for layer in range(1, self.layers + 1):
            state = self.block(layer, theta) @ self._encoded(state, layer, x)
        return state

    def circuit(self, x: float, theta: float) -> np.ndarray:
        return np.column_stack([self._followed(state, x, theta) for state in np.eye(self.d)])

    def output(self, x: float, theta: float) -> float:
        """Return the expectation of the observable, by Born's rule."""
        outcomes, vectors = np.linalg.eigh(self._observable)
        state = self._followed(np.eye(self.d)[0], x, theta)
        probabilities = abs(vectors.conj().T @ state) ** 2
        return float(outcomes @ probabilities)

    def coefficient(self, omega: int, theta: float) -> complex:
        """Return c_ω, as the sum over the pairs of paths whose phases differ by ω."""
        parts = {0: self.block(0, theta)[:, 0]}  # the state, split by the phase that it has gained
        for layer, (basis, *_) in enumerate(self.bases, 1):
            eigenpairs = zip(self.eigenvalues[layer - 1, 0], basis.T)
            moved: dict[int, Any] = defaultdict(int)
            for (phase, state), (value, vector) in itertools.product(parts.items(), eigenpairs):
                moved[phase + value] += vector * (vector.conj() @ state)
            parts = {phase: self.block(layer, theta) @ state for phase, state in moved.items()}
        total = 0
        for phase, state in parts.items():
            if phase + omega in parts:
                total += parts[phase + omega].conj() @ self._observable @ state
        return total

    def frequency(self, j: int) -> int:
        return list(self.profile)[j - 1]

    def count(self, omega: int) -> int:
        return self.profile[omega]

    def multi_indices(self) -> list[tuple[int, ...]]:
        return self.tuples(self.d, self.layers)

    def total(self, indices: tuple[int, ...]) -> int:
        """Return the sum of the eigenvalues that a multi-index picks, one in each layer."""
        return sum(self.eigenvalue(j, layer) for layer, j in enumerate(indices, 1))

    def pairs(self, omega: int) -> list[Any]:
        totals = {index: self.total(index) for index in self.multi_indices()}
        return [
            (j, k) for j, k in itertools.product(totals, repeat=2) if totals[j] - totals[k] == omega
        ]

    def ket(self, layer: int) -> int:
        return int(self.values[r"\mathbf{j}"][layer - 1])

    def bra(self, layer: int) -> int:
        return int(self.values[r"\mathbf{k}"][layer - 1])

    def eigenvalue(self, k: int, layer: int = 1) -> int:
        return int(self.eigenvalues[layer - 1, 0, k - 1])

    def root(self, k: int, layer: int) -> float:
        """Return an eigenvalue as LAPACK finds it."""
        return float(np.linalg.eigvalsh(self.generator(1, layer))[k - 1])

    def layer_trace(self, layer: int, z: float) -> complex:
        return complex(np.trace(scipy.linalg.expm(np.log(complex(z)) * self.generator(1, layer))))

    def trace_of_power(self, z: float) -> complex:
        return self.layer_trace(1, z)

    def mean_phase(self, theta: float) -> complex:
        return complex(np.trace(scipy.linalg.expm(1j * theta * self.generator(1, 1))) / self.d)

    def mean(self) -> float:
        return float(np.trace(self.generator(1, 1)).real / self.d)

    def deviation(self) -> float:
        centred = self.generator(1, 1) - self.mean() * np.eye(self.d)
        return float(np.linalg.norm(centred) / math.sqrt(self.d))

    def weight(self, k: int, layer: int) -> int:
        return int(self.weights[layer - 1, k - 1])

    def pauli_z(self) -> np.ndarray:
        return np.diag([1.0, -1.0])

    def diagonal(self, entries: Sequence[complex]) -> np.ndarray:
        return np.diag(entries)
