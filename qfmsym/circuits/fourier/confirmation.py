"""Setting a circuit against what the generating function predicts for it."""

from collections import Counter
from contextlib import suppress

import numpy as np
import sympy

from qfmsym.circuits.circuit import Circuit, require_circuit
from qfmsym.circuits.fourier.series import exact_series, is_exact, possible_keys, support
from qfmsym.circuits.model.arrays import require_state
from qfmsym.circuits.model.clusters import Cluster
from qfmsym.circuits.model.frequencies import Frequencies, expanded
from qfmsym.circuits.modular.simulator import Modular
from qfmsym.core.errors import Cost, QfmsymError, TooLarge
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.exact.profile import redundancy
from qfmsym.proof.model.verdict import Verdict, Witness

_MAX_TERMS = 3000
_OMEGA = sympy.Symbol("omega")


def _multiplicities(cluster: Cluster, frequencies: Frequencies) -> dict[int, int]:
    """The trace of the gates' own matrices is Σ exp(−iλx), and its coefficients are smaller than the prime."""
    size, is_diagonal = (
        2 ** len(cluster.qubits),
        all(not upload.eigenbasis for upload in cluster.uploads),
    )
    require_state(len(cluster.qubits), 1 if is_diagonal else size)
    run = Modular(cluster.uploads, cluster.qubits, frequencies, seed=0)
    state, keys = run.run(
        np.ones((size, 1), np.int64) if is_diagonal else np.eye(size, dtype=np.int64)
    )
    traces = (state[0].sum((0, 1)) if is_diagonal else np.trace(state[0])) % run.field.prime
    return {key: count for key, count in zip(keys.tolist(), traces.tolist()) if count}


def _index_pairs(circuit: Circuit) -> dict[object, int]:
    """The pairs of Eq. 7, counted by their frequency, in plain integers."""
    clusters = [cluster for layer in circuit.layered.layers for cluster in layer]
    frequencies = Frequencies(
        [upload for cluster in clusters for upload in cluster.uploads], len(circuit.inputs)
    )
    idle = circuit.qubits * len(circuit.layered.layers) - sum(
        len(cluster.qubits) for cluster in clusters
    )
    counts, known = (
        Counter({0: 4**idle}),
        {cluster: _multiplicities(cluster, frequencies) for cluster in set(clusters)},
    )
    for cluster in clusters:
        for sign in (1, -1):
            steps = len(counts) * len(known[cluster])
            Cost(300 * len(counts), steps * 3e-5).require(
                "Counting the index pairs one by one", "Confirm a smaller circuit."
            )
            earlier, counts = counts, Counter()
            for key, multiplicity in known[cluster].items():
                for total, count in earlier.items():
                    counts[total + sign * key] += count * multiplicity
    found, keys = frequencies.spectrum(counts), sorted(counts)
    return dict(
        zip(
            found,
            (counts[keys[i]] for i in (range(len(keys)) if found.order is None else found.order)),
        )
    )


def confirm(circuit: Circuit, encoding: Encoding | None = None) -> Verdict:
    """Whether the circuit's series lies in the spectrum of ``encoding``, and its index pairs are that one's r_ω.

    The encoding is by default the circuit's own. Only the prediction comes from its generating function. The verdict
    is ``proved`` if the exact series was short enough to write out, and ``checked`` if it was found modulo primes.

    >>> from qfmsym import gates, hamming
    >>> x = sympy.Symbol("x")
    >>> circuit = Circuit(2, [gates.rx(x, 0), gates.rx(x, 1)], "ZZ", x)
    >>> confirm(circuit, hamming(2)).status, confirm(circuit, Encoding([0, 1, 2, 2])).witness
    ('proved', omega = -2: 1 against 2)
    """
    own = require_circuit(circuit).encoding
    predicted = redundancy(own if encoding is None else require_encoding(encoding))
    if predicted.encoding.features != own.features:
        raise QfmsymError(
            f"The circuit has {own.features} input(s), and the encoding {predicted.encoding.features} feature(s)."
        )
    parts = expanded(circuit.record)
    appearing = None
    with suppress(TooLarge):
        appearing = (
            exact_series(circuit, parts, _MAX_TERMS).spectrum if is_exact(circuit, parts) else None
        )
    is_written = appearing is not None
    if appearing is None:
        appearing = parts.frequencies.spectrum(possible_keys(circuit, parts)[0])
    counted = _index_pairs(circuit)
    for omega in (
        omega
        for omega in appearing
        if omega not in predicted and (is_written or omega in support(circuit))
    ):
        method = "the circuit's series has a frequency outside the spectrum; its index pairs and the predicted r_ω"
        return Verdict("refuted", method, Witness({_OMEGA: omega}, counted.get(omega, 0), 0))
    method = "the index pairs in the circuit's matrices"
    for omega, count in counted.items():
        if predicted[omega] != count:
            return Verdict(
                "refuted",
                f"{method}, and the predicted r_ω",
                Witness({_OMEGA: omega}, count, predicted[omega]),
            )
    if len(predicted) > len(counted):
        omega = next(omega for omega in predicted if omega not in counted)
        return Verdict(
            "refuted",
            f"{method}, and the predicted r_ω",
            Witness({_OMEGA: omega}, 0, predicted[omega]),
        )
    how = "exact series" if is_written else "series modulo three primes"
    return Verdict(
        "proved" if is_written else "checked",
        f"the {how} has {len(appearing)} of the {len(predicted)} predicted frequencies and no other; "
        f"{method} give every r_ω",
    )
