"""Reference results that share no code with the package."""

import itertools
import math
from collections import Counter

import flint


def enumerated(layers):
    """Eq. 7 as it is written: every pair of multi-indices, one eigenvalue from each layer."""
    sums = [sum(choice) for choice in itertools.product(*layers)]
    return Counter(a - b for a in sums for b in sums)


def convolved(layers, add=lambda a, b: a + b, negate=lambda a: -a, zero=0):
    """The same counts, a layer at a time, for cases with too many pairs to list."""
    counts = Counter({zero: 1})
    for layer in layers:
        for side in (layer, [negate(value) for value in layer]):
            previous, counts = counts, Counter()
            for (total, count), value in itertools.product(previous.items(), side):
                counts[add(total, value)] += count
    return counts


def convolved_vectors(layers):
    zero = (0,) * len(layers[0][0])
    return convolved(
        layers, lambda a, b: tuple(map(sum, zip(a, b))), lambda a: tuple(-c for c in a), zero
    )


def by_flint(gates):
    """The counts for pairs (integer eigenvalues, layers), by dense polynomial powers."""
    factors = []
    for eigenvalues, layers in gates:
        counts = Counter(eigenvalues)
        dense = [counts[e] for e in range(min(counts), max(counts) + 1)]
        factors.append((flint.fmpz_poly(dense) * flint.fmpz_poly(dense[::-1])) ** layers)
    product = math.prod(factors)
    return {k - product.degree() // 2: int(c) for k, c in enumerate(product.coeffs()) if c}


def pauli_eigenvalues(weights):
    """Eq. 27."""
    return [
        sum(s * w for s, w in zip(signs, weights)) / 2
        for signs in itertools.product((1, -1), repeat=len(weights))
    ]


def qiskit_output(circuit, observable):
    """Return the output of a Qiskit circuit, as a function of the values of SymPy symbols."""
    from qiskit.quantum_info import Statevector

    def value(at):
        by_name = {symbol.name: value for symbol, value in at.items()}
        bound = circuit.assign_parameters({p: by_name.get(p.name, 0.0) for p in circuit.parameters})
        return Statevector(bound).expectation_value(observable).real

    return value
