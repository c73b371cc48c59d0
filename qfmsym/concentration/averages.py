"""`average_state` and `excess_purity`, from samples or from distributions."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import sympy

from qfmsym.circuits.circuit import Circuit, require_circuit
from qfmsym.circuits.model.constants import exact as exactly
from qfmsym.circuits.model.constants import read_angle
from qfmsym.circuits.statevector.simulation import read_one_set
from qfmsym.concentration.samples import mean_state, read_samples, sample_excess
from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES, Cost, QfmsymError, magnitude, shown

if TYPE_CHECKING:
    from qfmsym.concentration.channels import Channel


def _is_random(data: Any) -> bool:
    """Without loading sympy.stats, which is slow."""
    is_listed = (
        isinstance(data, list | tuple | sympy.Tuple | sympy.MatrixBase)
        or getattr(data, "dtype", None) == "O"
    )
    items = data if is_listed else [data]
    nodes = (
        node
        for item in items
        if isinstance(item, sympy.Expr)
        for node in sympy.preorder_traversal(item)
    )
    return any(node.is_Symbol or type(node).__module__.startswith("sympy.stats") for node in nodes)


def _channels(
    circuit: Circuit, data: Any, weights: Any, max_bytes: float, rounded: Any = None
) -> list["Channel"]:
    from qfmsym.concentration.channels import channels
    from qfmsym.concentration.distributions import read_features

    Cost(64 * magnitude(4**circuit.qubits)).require(
        f"An exact average on {circuit.qubits} qubits", "Pass samples to excess_purity.", max_bytes
    )
    if isinstance(weights, Mapping) and (
        unknown := [key for key in weights if key not in circuit.weights]
    ):
        raise QfmsymError(
            f"The weights are the symbols {shown(circuit.weights)}; got a value for {shown(unknown[0])}."
        )
    if weights is not None and not isinstance(weights, Mapping):
        weights = dict(zip(circuit.weights, read_one_set(circuit.record, weights)))
    values = {symbol: exactly(read_angle(value)) for symbol, value in (weights or {}).items()}
    return list(
        channels(
            circuit,
            read_features(data, sum(each.is_Symbol for each in circuit.inputs)),
            values,
            max_bytes,
            rounded,
        )
    )


def _is_symbolic(channels: list["Channel"]) -> bool:
    return any(
        factor.free_symbols
        for channel in channels
        for part in channel.parts
        for factor in part.factors
    )


def _require_samples_options(exact: bool) -> None:
    if exact:
        raise QfmsymError(
            "exact=True needs sympy.stats variables as the data; samples give floats."
        )


def average_state(
    circuit: Circuit,
    data: Any,
    weights: Any = None,
    exact: bool = False,
    max_bytes: float = MAX_BYTES,
) -> Any:
    """The density matrix ρ̄ of the encoded data (the tutorial's Eqs. 1 and 2).

    ``data`` is an array of the shape (samples, features), which is read a chunk at a time. Or it is a ``sympy.stats``
    variable for each feature, or one variable for independent copies, and then nothing is sampled. The result is a
    NumPy array, or a SymPy matrix if there are symbols or ``exact`` is set.

    >>> from sympy.stats import Normal
    >>> from qfmsym import angle_encoding
    >>> average_state(angle_encoding(1, 1), Normal("x", 0, sympy.Symbol("sigma", positive=True))).tolist()
    [[1/2 + exp(-sigma**2/2)/2, 0], [0, 1/2 - exp(-sigma**2/2)/2]]
    """
    circuit, max_bytes = require_circuit(circuit), read_max_bytes(max_bytes)
    if not _is_random(data):
        _require_samples_options(exact)
        return mean_state(circuit, read_samples(circuit, data), weights, max_bytes)
    from qfmsym.concentration.expectations import Formulas, HasSymbols, float_state, rounded

    if not exact:
        with suppress(HasSymbols):
            return float_state(
                circuit, _channels(circuit, data, weights, max_bytes, cache(rounded))
            )
    return Formulas(circuit, _channels(circuit, data, weights, max_bytes)).state()


def excess_purity(
    circuit: Circuit,
    data: Any,
    weights: Any = None,
    *,
    unbiased: bool = False,
    exact: bool = False,
    max_bytes: float = MAX_BYTES,
) -> Any:
    """2ⁿ Tr ρ̄² − 1, so that D₂(ρ̄ ‖ I/2ⁿ) = log₂(1 + excess). The arguments are as for `average_state`.

    From distributions it keeps its digits however tiny it is. On M samples it is too high by about (2ⁿ − 1)/M;
    ``unbiased=True`` leaves out each sample's overlap with itself, and may then be negative.

    >>> from sympy.stats import Normal
    >>> from qfmsym import angle_encoding
    >>> print(f"{excess_purity(angle_encoding(1, 3), Normal('x', 0, 5)):.6e}")
    2.678637e-33
    """
    circuit, max_bytes = require_circuit(circuit), read_max_bytes(max_bytes)
    if not _is_random(data):
        _require_samples_options(exact)
        return sample_excess(circuit, read_samples(circuit, data), weights, unbiased, max_bytes)
    from qfmsym.concentration.expectations import Formulas, float_excess

    channels = _channels(circuit, data, weights, max_bytes)
    return (
        Formulas(circuit, channels).excess()
        if exact or _is_symbolic(channels)
        else float_excess(circuit, channels)
    )
