"""The exact Fourier series of a circuit, and the frequencies that really appear in it."""

import random
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import sympy
from flint import acb

from qfmsym.circuits.circuit import Circuit, require_circuit
from qfmsym.circuits.fourier.coefficients import float_terms
from qfmsym.circuits.model.constants import Constant
from qfmsym.circuits.model.exact_matrices import exact_projectors
from qfmsym.circuits.model.frequencies import Expanded, expanded
from qfmsym.circuits.model.generators import Dense
from qfmsym.circuits.model.observables import PauliSum
from qfmsym.circuits.model.operations import Generated
from qfmsym.circuits.modular.simulator import Modular
from qfmsym.circuits.propagation.heisenberg import Heisenberg
from qfmsym.circuits.propagation.ring import Ring
from qfmsym.core.arguments import read_count
from qfmsym.core.errors import QfmsymError, TooLarge
from qfmsym.core.precision import working_precision
from qfmsym.core.rationals import longest_rational
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.numeric.evaluation import enclosed
from qfmsym.printing.formulas import as_text

MAX_TERMS = 200_000
_PRIMES = 3
_MAX_SHOWN_TERMS = 12


class _Lazy:
    def __init__(self, value: Callable[[int], sympy.Expr], size: int) -> None:
        self._value, self._size = cache(value), size

    def __getitem__(self, position: int) -> sympy.Expr:
        return self._value(position)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(map(self._value, range(self._size))),)


class FourierSeries(Series):
    """A read-only mapping from each frequency ω that appears to c_ω, a SymPy expression in the weights."""

    symbol = r"c_\omega"
    inputs: tuple[sympy.Expr, ...]

    def as_expr(self) -> sympy.Expr:
        """f(x) = Σ c_ω exp(iωx)."""
        phases = (
            sum(part * x for part, x in zip(w if len(self.inputs) > 1 else [w], self.inputs))
            for w in self
        )
        return sympy.Add(
            *(value * sympy.exp(sympy.I * phase) for value, phase in zip(self.values(), phases))
        )

    def shown(self, place: int, typeset: bool, short: bool) -> str:
        if short and (terms := len(sympy.Add.make_args(self.at(place)))) > _MAX_SHOWN_TERMS:
            return rf"\text{{a sum of {terms} terms}}" if typeset else f"a sum of {terms} terms"
        return super().shown(place, typeset, short)


def _vanishes(ring: Ring, terms: Any) -> bool:
    """Whether a coefficient is 0 at random weights, in balls far finer than any number in the circuit."""
    meanings, generator = sympy.Tuple(*ring.meanings), random.Random(0)
    degree = max(sum(powers) for powers in terms) + 1
    with working_precision(600 + 2 * degree * min(longest_rational(meanings) + 53, 4000)):
        symbols = sorted(meanings.free_symbols, key=sympy.default_sort_key)
        point = {symbol: sympy.Rational(generator.getrandbits(60), 2**58) for symbol in symbols}
        values = [enclosed(meaning.xreplace(point)) for meaning in ring.meanings]
        total = acb(0)
        for powers, parts in terms.items():
            for own, share in parts:
                total += sympy.prod(
                    (value**k for value, k in zip(values, own + powers) if k), acb(share)
                )
        return bool(total.contains(0))


def possible_keys(circuit: Circuit, parts: Expanded) -> tuple[set[int], bool]:
    """The frequencies that have a residue other than 0, and whether that proves their coefficients not 0."""
    observable, found = circuit.observable, set[int]()
    known: Any = (
        [share for _, share in observable.terms]
        if isinstance(observable, PauliSum)
        else observable.matrix.exact
    )
    measured = set() if known is None else set(map(sympy.S, np.ravel(known).tolist()))
    for seed in range(_PRIMES):
        run = Modular(*parts, seed, measured)
        found |= run.nonzero(observable)
    return found, run.field.is_faithful


def exact_series(circuit: Circuit, parts: Expanded, max_terms: int) -> FourierSeries:
    method, packing = Heisenberg(parts, circuit.observable, max_terms), parts.frequencies.packing
    ring, is_settled = method.ring, not method.ring.is_opaque
    terms = {
        packing.key(vector): own
        for vector, own in ring.by_frequency(method.expectation(), packing.reach).items()
    }
    if (
        method.has_floats or ring.is_opaque
    ):  # what cancels through a relation that the ring lacks is still there
        with suppress(TooLarge):
            possible, is_settled = possible_keys(circuit, parts)
            terms = {key: own for key, own in terms.items() if key in possible}
    keys = sorted(
        key
        for key, own in terms.items()
        if is_settled or method.has_floats or not _vanishes(ring, own)
    )

    def value(position: int) -> sympy.Expr:
        exact = ring.expression(terms[keys[position]])
        return exact.evalf() if method.has_floats else exact

    series = FourierSeries(parts.frequencies.spectrum(keys), _Lazy(value, len(keys)), sympy.S.Zero)
    series.inputs = circuit.inputs
    return series


def fourier_series(circuit: Circuit, max_terms: int = MAX_TERMS) -> FourierSeries:
    """Each c_ω of f(x) = Σ c_ω exp(iωx) that is not identically zero, exactly, as a function of the weights.

    The number of terms grows exponentially with the weights, and past ``max_terms`` the work is refused. A matrix of
    floats gives coefficients in floats.

    >>> from qfmsym import gates
    >>> x, w = sympy.symbols("x w")
    >>> fourier_series(Circuit(2, [gates.ry(w, 0), gates.crx(x, 0, 1)], "XI", x))
    FourierSeries({-1/2: sin(w)/2, 1/2: sin(w)/2}, size=2)
    """
    return exact_series(
        require_circuit(circuit), expanded(circuit.record), read_count(max_terms, "max_terms")
    )


def support(circuit: Circuit) -> Spectrum:
    """The frequencies whose coefficient is not identically zero in the weights, found with no threshold.

    The circuit runs modulo three primes above 10⁹, with random phases. A residue other than 0 proves that a frequency
    appears. One is missed with a probability of about (g/10⁹)³, for g gates with small multiples of their weights.

    >>> from qfmsym import gates
    >>> x = sympy.Symbol("x")
    >>> support(Circuit(2, [gates.rx(x, 0), gates.rx(x, 1)], "ZI", x))
    Spectrum([-1, 1], size=2)
    """
    parts = expanded(require_circuit(circuit).record)
    keys, is_proved = possible_keys(circuit, parts)
    possible = parts.frequencies.spectrum(keys)
    if is_proved:
        return possible
    # Some numbers got random values, so no other frequency appears. Each of these needs a proof of its own.
    found = float_terms(
        circuit, np.random.default_rng(0).uniform(0, 2 * np.pi, (8, len(circuit.weights)))
    )
    error = 1e-12 * (len(circuit.gates) + 1000) * circuit.observable.norm * _coarseness(circuit)
    if not (doubtful := [omega for omega in possible if not abs(found[omega]).max() > error]):
        return possible
    if is_exact(circuit, parts):
        with suppress(TooLarge):
            return exact_series(circuit, parts, MAX_TERMS).spectrum
    raise QfmsymError(
        f"The coefficient of the frequency {as_text(doubtful[0], 20)} is 0 to within rounding, "
        f"and cannot be shown to be exactly 0. "
        "The circuit has a matrix of floats, a generator whose eigenvalues have no short form, or too long a series. "
        "Write such gates as rotations, or judge by coefficients."
    )


def is_exact(circuit: Circuit, parts: Expanded) -> bool:
    """Whether none of its matrices is known in floats only."""
    operators: list[Any] = [
        each.generator for each in parts.operations if isinstance(each, Generated)
    ]
    operators += [matrix for each in parts.operations for matrix in each.constants]
    operators += [] if isinstance(circuit.observable, PauliSum) else [circuit.observable.matrix]
    return all(
        (each.exact if isinstance(each, Constant) else exact_projectors(each)) is not None
        for each in operators
        if isinstance(each, Constant | Dense)
    )


def _coarseness(circuit: Circuit) -> float:
    """How much less precise its matrices are than those of double precision."""
    operators = [
        circuit.observable,
        *(matrix for each in circuit.record.written_operations for matrix in each.constants),
    ]
    matrices = (getattr(operator, "matrix", operator) for operator in operators)
    return max(getattr(matrix, "tolerance", 1e-10) for matrix in matrices) / 1e-10
