"""The exact variance of the Fourier coefficients, when the trainable blocks are independent 2-designs."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit
from qfmsym.circuits.model.layering import CircuitEncoding
from qfmsym.circuits.model.observables import Observable, PauliSum, read_observable
from qfmsym.core.arguments import read_count, read_max_bytes
from qfmsym.core.errors import MAX_BYTES, QfmsymError, shown
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.layers import Layer
from qfmsym.encoding.numbers.reading import as_list
from qfmsym.exact.frequencies.packing import packed
from qfmsym.exact.variance import Variance, coefficient_of_product, scale_of, variances
from qfmsym.printing.fractions import printable_fraction
from qfmsym.printing.results import Tabular

NAMES = ("global", "local", "pauli")


def _traceless_square(observable: Observable) -> tuple[int, sympy.Expr]:
    """Its dimension d, and Tr M² − (Tr M)²/d."""
    if isinstance(observable, PauliSum):
        d = 2 ** len(observable.terms[0][0])
        return d, d * sympy.Add(
            *(sympy.S(share) ** 2 for letters, share in observable.terms if letters.strip("I"))
        )
    d, entries = len(observable.matrix.array), observable.matrix.exact
    if entries is None:
        array = observable.matrix.array
        return d, sympy.Float(np.linalg.norm(array - np.trace(array) / d * np.eye(d)) ** 2)
    squares = (
        count * entry * sympy.conjugate(entry) for entry, count in Counter(entries.flat).items()
    )
    return d, (sympy.Add(*squares) - sympy.Add(*entries.diagonal()) ** 2 / d).expand()


def _named(name: str, encoding: Encoding) -> tuple[Any, sympy.Expr]:
    if not encoding.layers:
        raise QfmsymError(
            f"The observable {name!r} takes its dimension from the layers, and this encoding has none."
        )
    d = sympy.S(encoding.layers[0].dimension)
    qubits = (
        sympy.expand_log(sympy.log(d, 2), force=True).simplify() if name == "local" else sympy.S.One
    )
    if qubits.is_number and not qubits.is_Integer:
        raise QfmsymError(f"The observable 'local' needs qubits, so a dimension 2ⁿ; got {d}.")
    return d, {"global": 1 - 1 / d, "local": d / (4 * qubits), "pauli": d}[name]


def _require_blocks(encoding: Encoding) -> None:
    """Refuse the encoding of a circuit that lacks one of the blocks which the formula averages over."""
    if isinstance(encoding, Circuit):
        raise QfmsymError(
            "The 2-design variance belongs to an encoding, as it replaces a circuit's own blocks by "
            "random ones; got a Circuit. Pass qf.reuploading(circuit.encoding).encoding."
        )
    if isinstance(encoding, CircuitEncoding) and encoding.missing_block:
        raise QfmsymError(
            "The 2-design variance needs a trainable block before, between and after the layers, "
            f"and this circuit has none {encoding.missing_block}. Sample its own variance from "
            "qf.coefficients(circuit, weights), with many weight sets. For the model that has all "
            "the blocks, pass qf.reuploading(encoding).encoding."
        )


def _scale(encoding: Encoding, observable: Any) -> sympy.Expr:
    _require_blocks(encoding)
    require_encoding(encoding)
    if isinstance(observable, str) and observable.lower() in NAMES:
        return scale_of(encoding, *_named(observable.lower(), encoding))
    if isinstance(observable, str) and observable.isalpha() and observable.upper().strip("IXYZ"):
        raise QfmsymError(
            f"An observable in text is a Pauli string, or one of {', '.join(NAMES)}; got {shown(observable)}."
        )
    return scale_of(encoding, *_traceless_square(read_observable(observable)))


def coefficient_variance(
    encoding: Encoding, observable: Any, max_bytes: float = MAX_BYTES
) -> Variance:
    """Var c_ω exactly, when the blocks before, between and after the layers are independent 2-designs.

    Σ Var(c_ω) z^ω = (Tr M² − (Tr M)²/d)/(d(d + 1)) · Π (f_l(z) f_l(1/z) − 1)/(d² − 1), so it is not simply
    proportional to r_ω. ``observable`` is a Pauli string, a mapping of them, a matrix of the layers' dimension, or
    a name: "global" is |0…0⟩⟨0…0|, "local" is the mean of |0⟩⟨0| over the qubits, and "pauli" is any one string.
    The encoding of a circuit that lacks one of those blocks is refused.

    >>> from qfmsym import hamming
    >>> coefficient_variance(hamming(1, layers=2), "Z")
    Variance({-2: 1/27, -1: 2/27, 0: 1/9, 1: 2/27, 2: 1/27}, size=5)
    """
    _require_blocks(encoding)
    packed(encoding)  # which refuses symbolic sizes
    return variances(encoding, _scale(encoding, observable), read_max_bytes(max_bytes))


def variance_at(
    encoding: Encoding, observable: Any, omega: Any, max_bytes: float = MAX_BYTES
) -> sympy.Expr:
    """`coefficient_variance` at one frequency, without the rest. With a named observable the sizes may be symbols.

    >>> from qfmsym import hamming
    >>> variance_at(hamming(sympy.Symbol("n", integer=True, positive=True)), "pauli", 1)
    binomial(2*n, n - 1)/((2**n + 1)*(2**(2*n) - 1))
    """
    return printable_fraction(
        _scale(encoding, observable)
        * coefficient_of_product(encoding, omega, read_max_bytes(max_bytes))
    )


def spectral_power(encoding: Encoding, observable: Any) -> sympy.Expr:
    """Σ Var c_ω, the mean power of f about its mean Tr M/d. It depends on the dimension, and not on the eigenvalues.

    >>> from qfmsym import ternary
    >>> spectral_power(ternary(40), "pauli") == sympy.Rational(1, 2**40 + 1)
    True
    """
    _require_blocks(encoding)
    layers = [Layer(layer.factors) for layer in require_encoding(encoding).layers]
    single = Encoding.from_layers(
        {layer.dimension: layer for layer in layers}.values(), encoding.features, ()
    )
    return _scale(single, observable) * math.prod(layer.dimension**2 - 1 for layer in single.layers)


@dataclass(frozen=True, repr=False)
class Decay(Tabular):
    """``power`` and ``variance`` have, for each observable, an exact value for each of ``qubits``."""

    qubits: tuple[int, ...]
    omega: Any
    power: Mapping[str, list[sympy.Expr]]
    variance: Mapping[str, list[sympy.Expr]]

    def cells(self) -> list[list[str]]:
        names = [
            f"{kind}, {name}"
            for kind in ("power", f"variance at {self.omega}")
            for name in self.power
        ]
        rows = zip(self.qubits, zip(*self.power.values(), *self.variance.values()))
        return [
            ["qubits", *names],
            *([str(n), *(str(value.evalf(3)) for value in row)] for n, row in rows),
        ]


def variance_decay(
    family: Callable[[int], Encoding], qubits: Iterable[int] = range(1, 13), omega: Any = 1
) -> Decay:
    """The spectral power and Var c_ω of ``family(n)`` against the number of qubits, for each named observable.

    >>> from qfmsym import ternary
    >>> variance_decay(ternary, [1, 2]).power["pauli"]
    [1/3, 1/5]
    """
    if not callable(family):
        raise QfmsymError(
            f"The family is a function of the number of qubits, such as qf.ternary; got {shown(family)}."
        )
    sizes = tuple(read_count(n, "A number of qubits") for n in as_list(qubits, "qubit number"))
    encodings = [require_encoding(family(n)) for n in sizes]
    counts = [coefficient_of_product(encoding, omega, MAX_BYTES) for encoding in encodings]
    power = {name: [spectral_power(encoding, name) for encoding in encodings] for name in NAMES}
    return Decay(
        sizes,
        omega,
        power,
        {name: [_scale(e, name) * c for e, c in zip(encodings, counts)] for name in NAMES},
    )
