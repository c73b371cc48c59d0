"""The procedures that check the tutorial's equations."""

import math
import operator
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.claims.claim import Claim
from qfmsym.concentration.averages import average_state, excess_purity
from qfmsym.concentration.divergences import renyi2
from qfmsym.concentration.encodings import angle_encoding, concentration_bound
from qfmsym.core.errors import QfmsymError
from qfmsym.numeric.evaluation import accurate
from qfmsym.numeric.values import as_sympy
from qfmsym.papers.floats import Functions, InFloats, by_name, in_agreement
from qfmsym.papers.printed import constructs, require_equations, statements
from qfmsym.proof.model.statement import Statement
from qfmsym.proof.model.verdict import Verdict, Witness
from qfmsym.tex.formulas.notation import Notation, Shape

Case = tuple[Circuit, list[Any], int, Any]
_SIZES = ((1, 2), (2, 2), (2, 3))  # qubits and features
_DEVIATION = 0.5
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_AVERAGE, _IDENTITY, _PURITY = sympy.symbols("average identity purity", positive=True)


class _States(InFloats):
    """This builds the states of the Ry encoding from its matrices, and not by the simulator.

    The left sides come from the package: ρ̄ from `average_state` for ``data``, and D₂ from `renyi2`.
    """

    def __init__(self, qubits: int, features: int, is_gaussian: bool) -> None:
        self._qubits = qubits
        self._means = np.arange(features) / 2
        self._samples = np.random.default_rng(features).normal(0, 1.5, (20, features))
        self._data = _normals(self._means.tolist(), _DEVIATION) if is_gaussian else self._samples
        self.values = {"M": len(self._samples)}

    def functions(self) -> Functions:
        own = by_name(self.sample, self.density, self.mean, self.average, self.divergence)
        return super().functions() | own

    def binders(self) -> Functions:
        return super().binders() | by_name(self.expectation)

    def sample(self, j: int) -> np.ndarray:
        return self._samples[j - 1]

    def density(self, x: np.ndarray) -> np.ndarray:
        state = np.eye(2**self._qubits)[0]
        ring = [0, 2, 3, 1] if self._qubits == 2 else [0, 1]
        for layer in np.pad(x, (0, -len(x) % self._qubits)).reshape(-1, self._qubits):
            matrix = np.ones((1, 1))
            for half in layer / 2:
                matrix = np.kron(
                    matrix, [[np.cos(half), -np.sin(half)], [np.sin(half), np.cos(half)]]
                )
            state = (matrix @ state)[ring]
        return np.outer(state, state)

    def mean(self, half: int) -> np.ndarray:
        """Return ρ₀ or ρ₁, the mean state of every second sample."""
        return np.mean([self.density(x) for x in self._samples[half::2]], 0)

    def average(self, _: int) -> np.ndarray:
        return average_state(angle_encoding(self._qubits, len(self._means)), self._data)

    def divergence(self, first: np.ndarray, second: np.ndarray) -> float:
        return renyi2(first, second)

    def expectation(self, state: sympy.Expr) -> np.ndarray:
        """Return the mean of a matrix over Gaussian features, by Gauss-Hermite quadrature."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(12)
        weights /= weights.sum()
        terms = []
        for chosen in map(list, product(range(len(nodes)), repeat=len(self._means))):
            features = self._means + _DEVIATION * nodes[chosen]
            terms.append(np.prod(weights[chosen]) * self(state, **{r"\pmb{x}": features}))
        return np.sum(terms, 0)


def _normals(means: Iterable[Any], deviation: Any) -> list[Any]:
    from sympy.stats import Normal

    return [Normal(f"x{i}", mean, deviation) for i, mean in enumerate(means)]


def _gaussians(qubits: int, depth: int, sigma: Any, means: Any, gate: str, entangler: str) -> Case:
    data = _normals(means, sigma)
    return angle_encoding(qubits, len(data), gate, entangler), data, depth, sigma


def _theorem() -> Iterator[Case]:
    """Yield circuits and Gaussian data for which the tutorial states its bound."""
    generator = np.random.default_rng(0)
    for qubits, depth, sigma in product((1, 2, 3), (1, 3), (sympy.Rational(1, 3), 2)):
        means = [sympy.Rational(k, 4) for k in generator.integers(0, 25, 3 * qubits * depth)]
        yield _gaussians(qubits, depth, sigma, means, "u3", "ring" if sigma == 2 else "cz")


def _two_points() -> Iterator[Case]:
    """Yield data with two values, ±π, which have a wide spread and encode one state."""
    from sympy.stats import Rademacher

    yield (
        angle_encoding(1, 3, "u3"),
        [sympy.pi * Rademacher(f"x{i}") for i in range(3)],
        1,
        sympy.pi,
    )


def _ry() -> Iterator[Case]:
    """Yield a circuit with Ry gates in place of general rotations."""
    yield _gaussians(3, 3, 5, [sympy.pi / 2 * int(i == 2) for i in range(9)], "ry", "ring")


def _divergence_by_purity(state: sympy.Expr, reference: sympy.Expr) -> sympy.Expr:
    """Return D₂ of a multiple of ρ̄ from a multiple of I, which needs only Tr ρ̄²."""
    multiples = sympy.Tuple(state / _AVERAGE, reference / _IDENTITY)
    if multiples.has(_AVERAGE, _IDENTITY):
        raise QfmsymError(
            f"The bound must be on the average state against I; got {state} and {reference}."
        )
    return sympy.log(_PURITY * multiples[0] ** 2 / multiples[1]) / sympy.log(2)


def _bound(statement: Statement, cases: Iterator[Case]) -> Verdict:
    """Return the verdict on an inequality in D₂(ρ̄‖I/2ⁿ). Both sides are tiny, so balls are used."""
    ((lhs, relation, rhs),) = statement.links()
    if relation not in _ORDERS:
        raise QfmsymError(f"A bound must be an inequality; got {statement!r}.")
    tried = 0
    for circuit, data, depth, sigma in cases:
        given = {"n": circuit.qubits, "D": depth, "sigma": sigma}
        symbols = sorted(statement.free_symbols - {_PURITY}, key=str)
        values = {symbol: sympy.S(given[symbol.name]) for symbol in symbols}
        purity = (1 + sympy.Rational(excess_purity(circuit, data))) / 2**circuit.qubits
        sides = [
            as_sympy(accurate(side.subs(values | {_PURITY: purity}), {}, 60), 15)
            for side in (lhs, rhs)
        ]
        witness = Witness(values, *(side.evalf(6) for side in sides))
        if not all(side.is_real for side in sides) or not _ORDERS[relation](*sides):
            return Verdict(
                "refuted", "the divergence from the exact purity, and the bound", witness
            )
        ours = concentration_bound(circuit.qubits, depth, sigma)
        if not math.isclose(sides[1], ours):
            return Verdict(
                "refuted",
                "the printed bound, and concentration_bound",
                Witness(values, witness.rhs, ours),
            )
        tried += 1
    circuits = f"{tried} seeded circuits of up to 3 qubits and layers"
    return Verdict("checked", f"the divergence from the exact purity keeps to it on {circuits}")


_EQUATIONS = {
    "expected state": "Gauss-Hermite quadrature and the averaged channels",
    "mean state": "the sum of explicit matrices and the simulator's average",
    "divergence": "the trace of the product and the sum over the eigenvectors",
}
_CASES = {"bound": _theorem, "bound, two points": _two_points, "bound, ry": _ry}


def _scalar_notation() -> Notation:
    """Return the letters of the bound, which needs only the purity of the average state."""
    return Notation(
        functions={
            Shape("barrho"): lambda: _AVERAGE,
            Shape("I"): lambda: _IDENTITY,
            Shape("D_2", called=True): _divergence_by_purity,
        }
    )


def _matrix_notation() -> Notation:
    """Return each letter as a call of the method of `_States` that computes it."""
    density, mean, average = sympy.symbols(
        "density mean average", cls=sympy.Function, commutative=False
    )
    functions = {
        Shape("rho", called=True): density,
        Shape("rho", lower=True): mean,
        Shape("barrho"): lambda: average(0),
        Shape("pmbx"): lambda: sympy.Symbol(r"\pmb{x}", real=True),
        Shape("pmbx", lower=True): sympy.Function("sample"),
        Shape("D_2", called=True): sympy.Function("divergence", commutative=True),
    }
    return Notation(functions=functions | constructs())


def verdict_on_tutorial(claim: Claim) -> Verdict:
    """Return the verdict on one of the tutorial's equations."""
    if claim.procedure in _CASES:
        (statement,) = statements(claim, _scalar_notation())
        return _bound(statement, _CASES[claim.procedure]())
    (statement,) = statements(claim, _matrix_notation())
    require_equations([statement])
    ((lhs, _, rhs),) = statement.links()
    is_gaussian = claim.procedure == "expected state"
    models = ((qubits, _States(qubits, features, is_gaussian)) for qubits, features in _SIZES)
    pairs = (({"n": qubits}, model(rhs), model(lhs)) for qubits, model in models)
    return in_agreement(
        pairs, _EQUATIONS[claim.procedure], f"{len(_SIZES)} circuits of up to 2 qubits"
    )
