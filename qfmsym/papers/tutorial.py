"""The procedures that check the tutorial's equations."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.claims.claim import Claim
from qfmsym.concentration.averages import average_state, excess_purity
from qfmsym.concentration.divergences import renyi2
from qfmsym.concentration.encodings import angle_encoding, concentration_bound
from qfmsym.papers.floats import InFloats, in_agreement
from qfmsym.proof.evaluation import accurate
from qfmsym.proof.reading.notation import Notation, Shape
from qfmsym.proof.reading.statements import Context
from qfmsym.proof.values import as_sympy
from qfmsym.proof.verdict import Verdict, Witness

Case = tuple[Circuit, list[Any], int, Any]
_SIZES = ((1, 2), (2, 2), (2, 3))  # qubits and features


class _States(InFloats):
    """The states of the Ry encoding, built from its matrices and not by the simulator."""

    def __init__(self, qubits: int, samples: np.ndarray) -> None:
        self._qubits, self._samples, self.values = qubits, samples, {"M": len(samples)}

    def sample(self, j: int) -> np.ndarray:
        return self._samples[j - 1]

    def density(self, x: np.ndarray) -> np.ndarray:
        n, state = self._qubits, np.eye(2**self._qubits)[0]
        for layer in np.pad(x, (0, -len(x) % n)).reshape(-1, n):
            matrix = np.ones((1, 1))
            for half in layer / 2:
                matrix = np.kron(matrix, [[np.cos(half), -np.sin(half)], [np.sin(half), np.cos(half)]])
            state = (matrix @ state)[[0, 2, 3, 1] if n == 2 else [0, 1]]  # the ring
        return np.outer(state, state)

    def mean(self, half: int) -> np.ndarray:
        return np.mean([self.density(x) for x in self._samples[half::2]], 0)


def _expected(part: sympy.Expr) -> Iterator[tuple[Any, Any, Any]]:
    from sympy.stats import Normal

    nodes, weights = np.polynomial.hermite_e.hermegauss(12)
    for qubits, features in _SIZES:
        model, means = _States(qubits, np.zeros(0)), np.arange(features) / 2
        points = (list(each) for each in product(range(len(nodes)), repeat=features))
        total = sum(
            np.prod(weights[k] / weights.sum()) * model(part, **{r"\pmb{x}": means + nodes[k] / 2}) for k in points
        )
        data = [Normal(f"x{i}", mean, 0.5) for i, mean in enumerate(means.tolist())]
        yield qubits, total, average_state(angle_encoding(qubits, features), data)


def _seeded() -> Iterator[tuple[int, _States, np.ndarray]]:
    for qubits, features in _SIZES:
        yield (
            qubits,
            _States(qubits, samples := np.random.default_rng(features).normal(0, 1.5, (20, features))),
            samples,
        )


def _mean(part: sympy.Expr) -> Iterator[tuple[Any, Any, Any]]:
    return ((n, model(part), average_state(angle_encoding(n, data.shape[1]), data)) for n, model, data in _seeded())


def _divergence(part: sympy.Expr) -> Iterator[tuple[Any, Any, Any]]:
    return (
        (n, np.log2(complex(np.trace(model(part)))), renyi2(model.mean(0), model.mean(1))) for n, model, _ in _seeded()
    )


def _gaussians(qubits: int, depth: int, sigma: Any, means: Any, gate: str, entangler: str) -> Case:
    from sympy.stats import Normal

    data = [Normal(f"x{i}", mean, sigma) for i, mean in enumerate(means)]
    return angle_encoding(qubits, len(data), gate, entangler), data, depth, sigma


def _theorem() -> Iterator[Case]:
    generator = np.random.default_rng(0)
    for qubits, depth, sigma in product((1, 2, 3), (1, 3), (sympy.Rational(1, 3), 2)):
        means = [sympy.Rational(k, 4) for k in generator.integers(0, 25, 3 * qubits * depth)]
        yield _gaussians(qubits, depth, sigma, means, "u3", "ring" if sigma == 2 else "cz")


def _two_points() -> Iterator[Case]:
    from sympy.stats import Rademacher

    yield angle_encoding(1, 3, "u3"), [sympy.pi * Rademacher(f"x{i}") for i in range(3)], 1, sympy.pi


def _ry() -> Iterator[Case]:
    yield _gaussians(3, 3, 5, [sympy.pi / 2 * int(i == 2) for i in range(9)], "ry", "ring")


def _bound(part: sympy.Expr, cases: Iterator[Case]) -> Verdict:
    tried = 0
    for tried, (circuit, data, depth, sigma) in enumerate(cases, 1):  # noqa: B007
        given = {"n": circuit.qubits, "D": depth, "sigma": sigma}
        values = {symbol: sympy.S(given[symbol.name]) for symbol in sorted(part.free_symbols, key=str)}
        allowed, excess = float(as_sympy(accurate(part.subs(values) - 1, {}, 60))), excess_purity(circuit, data)
        if excess > allowed:
            return Verdict(
                "refuted",
                "the exact excess purity, and what the bound allows",
                Witness(values, *(sympy.Float(v, 6) for v in (excess, allowed))),
            )
        if not math.isclose(
            printed := math.log1p(allowed) / math.log(2), ours := concentration_bound(circuit.qubits, depth, sigma)
        ):
            return Verdict("refuted", "the printed bound, and concentration_bound", Witness(values, printed, ours))
    return Verdict(
        "checked", f"the exact excess purity keeps to it on {tried} seeded circuits of up to 3 qubits and layers"
    )


_EQUATIONS: dict[str, tuple[Callable[[sympy.Expr], Iterator[tuple[Any, Any, Any]]], str]] = {
    "expected state": (_expected, "Gauss-Hermite quadrature and the averaged channels"),
    "mean state": (_mean, "the sum of explicit matrices and the simulator's average"),
    "divergence": (_divergence, "the trace of the product and the sum over the eigenvectors"),
}
_CASES = {"bound": _theorem, "bound, two points": _two_points, "bound, ry": _ry}


def verdict_on_tutorial(claim: Claim) -> Verdict:
    density, mean = (sympy.Function(name, commutative=False) for name in ("density", "mean"))
    functions = {
        Shape("rho", called=True): density,
        Shape("rho", lower=True): mean,
        Shape("pmbx"): lambda: sympy.Symbol(r"\pmb{x}", real=True),
        Shape("pmbx", lower=True): sympy.Function("sample"),
    }
    (part,) = Context(Notation(functions=functions), ()).statement(*claim.parts).sides
    if claim.procedure in _CASES:
        return _bound(part, _CASES[claim.procedure]())
    procedure, compared = _EQUATIONS[claim.procedure]
    return in_agreement(
        (({"n": n}, a, b) for n, a, b in procedure(part)), compared, f"{len(_SIZES)} circuits of up to 2 qubits"
    )
