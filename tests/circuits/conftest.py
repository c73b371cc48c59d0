import numpy as np
import pytest

import qfmsym as qf


@pytest.fixture
def agree():
    """Assert that a circuit's outputs, coefficients, support and spectrum fit a reference."""

    def check(circuit, reference, seed=0, exact=True):
        generator = np.random.default_rng(seed)
        symbols = [each for each in circuit.inputs if each.is_Symbol]
        weights = generator.uniform(0, 6, (3, len(circuit.weights)))
        found = qf.coefficients(circuit, weights)
        for point in generator.uniform(-4, 4, (2, len(symbols))):
            values = dict(zip([*symbols, *circuit.weights], [*point, *weights[0]]))
            features = np.array([float(each.subs(values)) for each in circuit.inputs])
            frequencies = np.array(
                [
                    [
                        float(getattr(w, "subs", lambda _, w=w: w)(values))
                        for w in np.atleast_1d(np.array(omega, object))
                    ]
                    for omega in found
                ]
            )
            series = np.exp(1j * frequencies @ features) @ found.to_numpy()[1][:, 0]
            expected = reference(values)
            assert series == pytest.approx(expected, abs=1e-9)
            assert circuit(point if len(symbols) > 1 else point[0], weights[0]) == pytest.approx(
                expected, abs=1e-9
            )
        assert list(found) == list(qf.spectrum(circuit.encoding))
        if exact:
            assert list(qf.support(circuit)) == [
                omega for omega, c in found.items() if abs(c).max() > 1e-11
            ]
            assert qf.confirm(circuit)

    return check
