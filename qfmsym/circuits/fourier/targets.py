"""Read the target of a training as one coefficient for each frequency of a circuit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias, Union

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.constants import exact
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.types import Frequency
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.printing.excerpts import listed
from qfmsym.printing.formulas import as_text

TargetSeries: TypeAlias = Union[Mapping[Frequency, complex], "sympy.Expr", float]
"""A mapping from ω to the coefficient of exp(iωx), or a sum of sines and cosines."""

_NOISE = 1e-12  # of a target's largest coefficient


def _wave_frequency(
    wave: sympy.Expr, variables: Sequence[sympy.Symbol]
) -> tuple[sympy.Expr, ...] | None:
    """Return the ω of a constant times exp(iω·x), or ``None`` if ``wave`` is anything else."""
    exponents = []
    for factor in sympy.Mul.make_args(wave):
        if isinstance(factor, sympy.exp):
            exponents.append(factor.exp)
        elif factor != 1:
            return None
    phase = sympy.Add(*exponents) / sympy.I
    if not phase.is_polynomial(*variables):
        return None
    omega = tuple(phase.diff(variable).expand() for variable in variables)
    is_linear = all(part.is_number and part.is_real for part in omega)
    return omega if is_linear else None


def _series_of(expression: sympy.Expr, circuit: Circuit) -> dict[Frequency, sympy.Expr]:
    """Return the coefficient of each exp(iω·x) in a sum of sines and cosines of the inputs."""
    variable_named = {each.name: sympy.Dummy(real=True) for each in circuit.record.input_symbols}
    unknown = {symbol.name for symbol in expression.free_symbols} - set(variable_named)
    if unknown:
        raise QfmsymError(
            f"A target is a function of the inputs {', '.join(variable_named)}; "
            f"got the symbol {min(unknown)}."
        )
    variables = list(variable_named.values())
    renaming = {symbol: variable_named[symbol.name] for symbol in expression.free_symbols}
    waves = exact(expression.doit().xreplace(renaming)).rewrite(sympy.exp).expand()
    origin = dict.fromkeys(variables, 0)
    has_derived_features = len(variables) < len(circuit.inputs)  # such as a product of two inputs

    series: dict[tuple[sympy.Expr, ...], sympy.Expr] = {}
    for term in sympy.Add.make_args(waves):
        share, wave = term.as_independent(*variables, as_Add=False)
        omega = _wave_frequency(wave, variables)
        if omega is None or has_derived_features:
            raise QfmsymError(
                "A target must be a finite sum of sines and cosines of the inputs; "
                f"got {shown(expression)}."
            )
        # In an expression, a missing mirror image is 0, and not the conjugate.
        mirror = tuple(-part for part in omega)
        series.setdefault(mirror, sympy.S.Zero)
        coefficient = share * wave.xreplace(origin)
        series[omega] = series.get(omega, 0) + coefficient
    if len(variables) == 1:
        return {omega[0]: value for omega, value in series.items()}
    return dict(series.items())


def _complex_values(series: object, target: TargetSeries) -> dict[Frequency, complex]:
    """Return the series of a target with Python's complex numbers, which must be finite."""
    values = {}
    if isinstance(series, Mapping):
        with suppress(TypeError, ValueError):
            values = {omega: complex(np.asarray(value).item()) for omega, value in series.items()}
    if not values or not np.isfinite(list(values.values())).all():
        raise QfmsymError(
            "A target maps frequencies to finite numbers c_ω, or is a SymPy sum of sines and "
            f"cosines; got {shown(target)}."
        )
    return values


def _positions(
    values: Mapping[Frequency, complex], spectrum: Spectrum, noise: float
) -> dict[Frequency, int]:
    """Find each frequency among the spectrum's keys. It may be absent only if it holds noise."""
    positions = {}
    missing = []
    for omega, value in values.items():
        found = spectrum.positions(omega)
        if len(found) == 1:
            positions[omega] = found[0]
        elif abs(value) > noise:
            missing.append(omega)
    if missing:
        raise QfmsymError(
            f"The circuit's spectrum lacks the target's frequencies {listed(missing, str, '…', 20)}"
            f", so no weights can fit them. It has {listed(spectrum, as_text, '…', 9)}. "
            "Add layers, or use design."
        )
    return positions


def read_target(target: TargetSeries, circuit: Circuit, spectrum: Spectrum) -> np.ndarray:
    """Return the target's coefficients in the order of the spectrum's keys.

    A mapping may leave out the coefficient at −ω, as it is the conjugate of that at ω.
    """
    is_expression = isinstance(target, sympy.Expr | int | float)
    series = _series_of(sympy.S(target), circuit) if is_expression else target
    values = _complex_values(series, target)
    noise = _NOISE * max(map(abs, values.values()))

    omega_at: dict[int, Frequency] = {}
    value_at: dict[int, complex] = {}
    for omega, position in _positions(values, spectrum, noise).items():
        if position in omega_at and not is_expression:
            raise QfmsymError(
                f"The target has one frequency twice, as {omega_at[position]!r} and as {omega!r}."
            )
        omega_at[position] = omega
        value_at[position] = values[omega] + value_at.get(position, 0)

    wanted = np.zeros(len(spectrum), complex)
    for position, value in value_at.items():
        mirror = len(spectrum) - 1 - position
        if mirror in value_at and abs(value_at[mirror] - value.conjugate()) > 1e6 * noise:
            raise QfmsymError(
                "A circuit's output is real, so c(−ω) is the conjugate of c(ω). "
                f"At {omega_at[position]} the target's is not."
            )
        wanted[mirror] = value.conjugate()
        wanted[position] = value
    return wanted
