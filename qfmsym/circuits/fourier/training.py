"""Gradients of the Fourier coefficients, and training a circuit on a target series."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit, require_circuit
from qfmsym.circuits.fourier.coefficients import Coefficients, Plan, plan_of
from qfmsym.circuits.model.constants import exact
from qfmsym.circuits.statevector.gradients import Adam, gradients
from qfmsym.circuits.statevector.simulation import CHUNK, read_one_set
from qfmsym.core.arguments import read_count, read_max_bytes, read_positive
from qfmsym.core.errors import MAX_BYTES, Cost, QfmsymError, magnitude, shown
from qfmsym.core.threads import one_thread
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.printing.excerpts import excerpt, listed
from qfmsym.printing.formulas import as_text
from qfmsym.printing.results import Tabular

_MAX_ROWS = 21
_NOISE = 1e-12  # of a target's largest coefficient


class Gradients(Series):
    """A read-only mapping from each frequency to ∂c_ω/∂θ, with the weights on the last axis."""

    symbol = r"\partial c_\omega / \partial\theta"


class Errors(Series):
    """A read-only mapping from each frequency to |c_ω − t_ω|, before the first step and after each."""

    symbol = r"|c_\omega - t_\omega|"


def _plan(circuit: Circuit, max_bytes: float) -> Plan:
    if moving := require_circuit(circuit).encoding.free_symbols:
        raise QfmsymError(
            f"The frequencies of this circuit move with {', '.join(sorted(map(str, moving)))}, "
            f"so its coefficients have "
            "no fixed place. Give those weights values with subs."
        )
    return plan_of(circuit, max_bytes)


def _derivatives(
    circuit: Circuit, plan: Plan, weights: np.ndarray, state: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    undo = [shift.undo for shift in reversed(plan.shifts)]
    return gradients(circuit.program, weights, state.copy(), plan.costates(state, slopes), undo)


@one_thread()
def coefficient_gradients(
    circuit: Circuit, weights: Any, max_bytes: float = MAX_BYTES
) -> Gradients:
    """∂c_ω/∂θ for each frequency, exactly, with the weights on the last axis in their flat order.

    >>> from qfmsym import gates
    >>> x, w = sympy.symbols("x w")
    >>> coefficient_gradients(Circuit(1, [gates.ry(w, 0), gates.rx(x, 0)], "Z", x), [np.pi / 2])[1].real.round(12)
    array([-0.5])
    """
    max_bytes = read_max_bytes(max_bytes)
    plan = _plan(circuit, max_bytes)
    given = circuit.layout.read(weights)
    sets, count = given.reshape(math.prod(given.shape[:-1]), given.shape[-1]), len(plan.positions)
    each = circuit.program.size * max(len(plan.keys), plan.length) + len(plan.picks)
    cost = Cost(
        16 * given.size * len(plan.spectrum) + 64 * each,
        1e-8 * len(sets) * count * each * len(circuit.program.instructions),
    )
    cost.require(
        "These gradients", "Take fewer weight sets at a time, or a smaller circuit.", max_bytes
    )
    values, step = np.zeros((len(plan.spectrum), *sets.shape), complex), max(1, CHUNK // each)
    for i, own in enumerate(sets):
        state, parts = circuit.program.run(own[None], plan.shifts), []
        # Re c_ω + Im c_ω is real, and its values at ω and −ω give both parts.
        for start in range(0, count, step):
            slopes = np.eye(min(step, count - start), count, start) * (0.5 + 0.5j)
            parts.append(_derivatives(circuit, plan, own, state, slopes + slopes[:, ::-1].conj()))
        both = np.concatenate(parts)
        values[plan.positions, i] = (both + both[::-1]) / 2 + 0.5j * (both - both[::-1])
    values.flags.writeable = False
    return Gradients(
        plan.spectrum, values.reshape(len(values), *given.shape), np.zeros(given.shape, complex)
    )


def _series_of(expression: sympy.Expr, circuit: Circuit) -> dict[Any, sympy.Expr]:
    inputs = {each.name: sympy.Dummy(real=True) for each in circuit.inputs if each.is_Symbol}
    if unknown := sorted({symbol.name for symbol in expression.free_symbols} - set(inputs)):
        raise QfmsymError(
            f"A target is a function of the inputs {', '.join(inputs)}; got the symbol {unknown[0]}."
        )
    variables, found = list(inputs.values()), defaultdict[Any, sympy.Expr](lambda: sympy.S.Zero)
    waves = expression.doit().xreplace(
        {symbol: inputs[symbol.name] for symbol in expression.free_symbols}
    )
    for term in sympy.Add.make_args(exact(waves).rewrite(sympy.exp).expand()):
        share, wave = term.as_independent(*variables, as_Add=False)
        powers = [
            factor.exp if isinstance(factor, sympy.exp) else sympy.nan
            for factor in sympy.Mul.make_args(wave)
            if factor != 1
        ]
        phase = sympy.Add(*powers) / sympy.I
        omega = tuple(phase.diff(variable).expand() for variable in variables)
        is_wave = (
            phase.is_polynomial(*variables)
            and not phase.has(sympy.nan)
            and all(w.is_number and w.is_real for w in omega)
        )
        if not is_wave or len(variables) < len(circuit.inputs):
            raise QfmsymError(
                f"A target must be a finite sum of sines and cosines of the inputs; got {shown(expression)}."
            )
        found[omega if len(omega) > 1 else omega[0]] += share * wave.xreplace(
            dict.fromkeys(variables, 0)
        )
    # Here a missing mirror image is 0, and not the conjugate.
    mirrored = (
        tuple(-part for part in omega) if isinstance(omega, tuple) else -omega for omega in found
    )
    return dict.fromkeys(mirrored, sympy.S.Zero) | found


def _read_target(target: Any, circuit: Circuit, spectrum: Spectrum) -> np.ndarray:
    """In the order of the spectrum's keys. The coefficient at −ω may be left out, as it is the conjugate."""
    series = (
        _series_of(sympy.S(target), circuit)
        if isinstance(target, sympy.Expr | int | float)
        else target
    )
    try:
        values = (
            {omega: complex(np.asarray(value).item()) for omega, value in series.items()}
            if isinstance(series, Mapping)
            else {}
        )
    except (TypeError, ValueError):
        values = {}
    if not values or not np.isfinite(list(values.values())).all():
        raise QfmsymError(
            f"A target maps frequencies to finite numbers c_ω, or is a SymPy sum of sines and cosines; "
            f"got {shown(target)}."
        )
    noise, places = (
        _NOISE * max(map(abs, values.values())),
        {omega: spectrum.positions(omega) for omega in values},
    )
    if missing := [
        omega for omega, found in places.items() if len(found) != 1 and abs(values[omega]) > noise
    ]:
        raise QfmsymError(
            f"The circuit's spectrum lacks the target's frequencies {listed(missing, str, '…', 20)}, "
            f"so no weights can fit "
            f"them. It has {listed(spectrum, as_text, '…', 9)}. Add layers, or use design."
        )
    given: dict[int, tuple[Any, complex]] = {}
    for omega, (place, *_) in (pair for pair in places.items() if len(pair[1]) == 1):
        if place in given and series is target:
            raise QfmsymError(
                f"The target has one frequency twice, as {given[place][0]!r} and as {omega!r}."
            )
        given[place] = omega, values[omega] + given.get(place, (0, 0))[1]
    wanted = np.zeros(len(spectrum), complex)
    for place, (omega, value) in given.items():
        if (
            abs(given.get(len(wanted) - 1 - place, (0, value.conjugate()))[1] - value.conjugate())
            > 1e6 * noise
        ):
            raise QfmsymError(
                f"A circuit's output is real, so c(−ω) is the conjugate of c(ω). At {omega} the target's is not."
            )
        wanted[-1 - place], wanted[place] = value.conjugate(), value
    return wanted


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Tabular):
    """The final ``weights`` and ``coefficients``. ``errors`` and ``loss`` are before the first step and after each."""

    weights: np.ndarray
    coefficients: Coefficients
    errors: Errors
    loss: np.ndarray

    def cells(self) -> list[list[str]]:
        half = range(len(self.errors) // 2, len(self.errors))
        rows = (
            ["…"] * 3 if i is None else self._row(half[i]) for i in excerpt(len(half), _MAX_ROWS)
        )
        return [["frequency", "error at first", f"after {len(self.loss) - 1} steps"], *rows]

    def _row(self, place: int) -> list[str]:
        return [
            as_text(self.errors.spectrum[place], 12),
            *(f"{error:.3g}" for error in self.errors.at(place)[[0, -1]]),
        ]

    def __repr__(self) -> str:
        return f"Fit({len(self.loss) - 1} steps, loss {self.loss[0]:.3g} → {self.loss[-1]:.3g})"


@one_thread()
def fit(
    circuit: Circuit,
    target: Any,
    steps: int = 200,
    rate: float = 0.05,
    seed: int = 0,
    weights: Any = None,
    max_bytes: float = MAX_BYTES,
) -> Fit:
    """Lower the mean squared error Σ |c_ω − t_ω|² with Adam, from ``weights`` or else from random ones.

    ``target`` maps ω to the coefficient of exp(iωx), or is a SymPy sum of sines and cosines of the inputs.

    >>> from qfmsym import hamming, reuploading
    >>> found = fit(reuploading(hamming(1, layers=2)), {1: 0.2, 2: 0.1j})
    >>> bool(found.loss[-1] < 1e-6), found.errors[2].shape
    (True, (201,))
    """
    plan, steps = (
        _plan(circuit, max_bytes := read_max_bytes(max_bytes)),
        read_count(steps, "steps", 0),
    )
    if not circuit.weights:
        raise QfmsymError("This circuit has no weights to train.")
    wanted, start = (
        _read_target(target, circuit, plan.spectrum),
        np.random.default_rng(read_count(seed, "seed", 0)),
    )
    Cost(16 * magnitude(steps + 1) * len(wanted) + 64 * circuit.program.size * plan.length).require(
        "This training", "Use fewer steps.", max_bytes
    )
    first = (
        start.uniform(0, 2 * np.pi, len(circuit.weights))
        if weights is None
        else read_one_set(circuit.record, weights)
    )
    adam, errors, found = (
        Adam(first.copy(), read_positive(rate, "rate")),
        np.zeros((len(wanted), steps + 1)),
        0 * wanted,
    )
    for step in range(steps + 1):
        state = circuit.program.run(adam.weights[None], plan.shifts)
        found[plan.positions] = plan.sums(state)[0]
        errors[:, step] = abs(gaps := found - wanted)
        if step < steps:
            adam.step(
                _derivatives(circuit, plan, adam.weights, state, 2 * gaps[None, plan.positions])[0]
            )
    errors.flags.writeable = False
    history = Errors(plan.spectrum, errors, np.zeros(steps + 1))
    return Fit(
        adam.weights, Coefficients(circuit, plan.spectrum, found), history, (errors**2).sum(0)
    )
