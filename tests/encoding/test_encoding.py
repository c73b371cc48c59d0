import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from oracles import convolved_vectors, enumerated, pauli_eigenvalues

import qfmsym as qf

a, d, n, L = sympy.symbols("a d n L")


@pytest.mark.parametrize(
    ("encoding", "layers"),
    [
        (qf.arithmetic(3, 2, step=-2), [[-2, -4, -6]] * 2),
        (qf.arithmetic(3, 3, growth=2), [[1, 2, 3], [2, 4, 6], [4, 8, 12]]),
        (
            qf.Encoding([0, 1, 3], 3, growth=-0.5),
            [[Fraction(k, m) for k in (0, 1, 3)] for m in (1, -2, 4)],
        ),
        (qf.Encoding([0, 2], 2, growth=0), [[0, 2], [0, 0]]),
        (qf.Encoding(range(9, 0, -3), 2), [[9, 6, 3]] * 2),
        (qf.Encoding(k * k for k in range(4)), [[0, 1, 4, 9]]),
        (qf.pauli([3, 0, -2], 2), [pauli_eigenvalues([3, 0, -2])] * 2),
        (qf.hamming(2, 2, growth=5), [pauli_eigenvalues([1, 1]), pauli_eigenvalues([5, 5])]),
        (qf.binary(3, 2), [pauli_eigenvalues([1, 2, 4])] * 2),
        (qf.ternary(3), [pauli_eigenvalues([1, 3, 9])]),
        (qf.stack(qf.Encoding([0, 3], 2), qf.Encoding([1, 1, 2])), [[0, 3], [0, 3], [1, 1, 2]]),
        (
            qf.tensor(qf.Encoding([0, 3], 2), qf.pauli([2], 2, growth=2)),
            [[1, -1, 4, 2], [2, -2, 5, 1]],
        ),
        (qf.scale(qf.Encoding([0, 1, 4]), -1.5), [[0, -1.5, -6]]),
        (qf.Encoding([0, 1], 0), []),
    ],
)
def test_constructors_against_enumeration(encoding, layers):
    expected = {
        sympy.Rational(Fraction(omega)): count for omega, count in enumerated(layers).items()
    }
    assert dict(qf.redundancy(encoding)) == expected
    assert encoding.total == sum(expected.values())
    assert [sorted(map(float, encoding.eigenvalues(i))) for i in range(encoding.depth)] == list(
        map(sorted, layers)
    )


def test_long_lists():
    spaced = list(range(500, -100, -3))
    assert qf.Encoding(spaced).eigenvalues() == spaced
    for values in (spaced, [*spaced, 7], [1] * 150):
        assert qf.redundancy(qf.Encoding(values)) == enumerated([values])


def test_features():
    expected = convolved_vectors([[(0, 0), (1, 0), (3, 0)], [(0, 0), (0, 1), (0, 3)]] * 2)
    assert dict(qf.redundancy(qf.per_feature(qf.Encoding([0, 1, 3], 2), 2))) == expected
    assert qf.scale(qf.pauli([(1, 1)]), (2, 5)).basis == ((2, 5),)


def test_layers_keep_their_boundaries():
    assert qf.hamming(2, 1) != qf.hamming(1, 2)
    assert qf.redundancy(qf.hamming(2, 1)) == qf.redundancy(qf.hamming(1, 2))
    assert qf.stack(qf.hamming(1), qf.hamming(1)) == qf.hamming(1, 2)
    assert qf.tensor(qf.hamming(1), qf.hamming(1)) == qf.hamming(2) == qf.pauli([1, 1])
    assert len({qf.Encoding([3, 1, 2]), qf.arithmetic(3)}) == 1


def test_pauli_encodings_stay_factored():
    assert qf.redundancy(qf.pauli([1] * 200))[199] == 400
    assert qf.redundancy_at(qf.binary(200), 5) == 2**200 - 5
    assert qf.redundancy_at(qf.ternary(200), 1) == 2**199
    assert len(repr(qf.ternary(200))) < 250
    with pytest.raises(qf.TooLarge):
        qf.ternary(200).eigenvalues()


def test_symbols_and_substitution():
    assert qf.arithmetic(d, L).total == d ** (2 * L)
    assert qf.arithmetic(d, L, step=a).free_symbols == {a, d, L}
    assert qf.arithmetic(d, L, a, growth=3).subs({d: 4, L: 2, a: 0.5}) == qf.arithmetic(
        4, 2, Fraction(1, 2), 3
    )
    assert qf.redundancy(qf.binary(n).subs(n, 3)) == qf.redundancy(qf.binary(3))
    assert qf.tensor(qf.hamming(1, L + 1), qf.stack(qf.pauli([2], L), qf.pauli([3]))).subs(
        L, 1
    ) == qf.stack(qf.pauli([1, 2]), qf.pauli([1, 3]))
    with pytest.raises(qf.QfmsymError, match="layers must be a whole number"):
        qf.hamming(1, L).subs(L, -2)
    with pytest.raises(qf.QfmsymError, match="numeric sizes"):
        qf.redundancy(qf.hamming(1, L))


def test_basis():
    assert qf.Encoding([1, 7, 16]).basis == (3,)
    assert qf.Encoding([0, 1 + sympy.sqrt(2), 2 + sympy.sqrt(8)]).basis == (1 + sympy.sqrt(2),)
    assert qf.Encoding([a + 1, a + 3]).basis == (2,)


def test_values_are_immutable_and_survive_pickling():
    eigenvalues = [0, 1, np.sqrt(2)]
    encoding = qf.Encoding(eigenvalues, 2)
    profile = qf.redundancy(encoding)
    eigenvalues.append(5)
    with pytest.raises(AttributeError):
        encoding.features = 2
    with pytest.raises(TypeError):
        profile[0] = 1
    assert (
        pickle.loads(pickle.dumps(encoding))
        == copy.deepcopy(encoding)
        == qf.Encoding([0, 1, np.sqrt(2)], 2)
    )
    assert pickle.loads(pickle.dumps(profile)) == profile


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (qf.stack, "At least one"),
        (lambda: qf.stack([0, 1]), "Encoding is needed"),
        (lambda: qf.redundancy([0, 1]), "Encoding is needed"),
        (lambda: qf.stack(qf.hamming(1), qf.pauli([(1, 2)])), "features"),
        (lambda: qf.tensor(qf.hamming(1, 2), qf.hamming(1, 3)), "same number of layers"),
        (lambda: qf.arithmetic(0), "d must"),
        (lambda: qf.hamming(0), "qubits must"),
        (lambda: qf.ternary(n), "number of qubits"),
        (lambda: qf.pauli([]), "empty"),
        (lambda: qf.pauli([1], 2, growth=np.nan), "growth"),
        (lambda: qf.scale(qf.hamming(1), (1, 2)), "one factor"),
        (lambda: qf.hamming(1).eigenvalues(1), "below 1"),
    ],
)
def test_bad_arguments(build, cause):
    with pytest.raises(qf.QfmsymError, match=cause):
        build()
