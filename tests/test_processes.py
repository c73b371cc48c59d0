"""Results cross process borders, and calls leave the process as they found it."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import numpy as np
import pytest
import sympy
from sympy import stats

import qfmsym as qf

L, OMEGA = sympy.symbols("L omega", positive=True, integer=True)
RULER = qf.Encoding([0, 1, 4, 6], 2)
DEEP = qf.Encoding([0, 1, 3], L)
DATA = np.random.default_rng(0).uniform(0, 3, (20, 2))
PAIR = DATA, DATA[:, 0] > 1.5
ANGLES = qf.angle_encoding(2, 2)
MODEL = qf.reuploading(qf.hamming(1))
WEIGHTS = np.random.default_rng(0).random((5, len(MODEL.weights)))
RESULTS = {
    "encoding": lambda: qf.pauli([0.8372918264, sympy.sqrt(2)]),
    "profile": lambda: qf.redundancy(RULER),
    "spectrum": lambda: qf.spectrum(RULER),
    "summary": lambda: qf.summary(DEEP),
    "recurrence": lambda: qf.recurrence(RULER),
    "sums": lambda: qf.eigenvalue_sums(RULER),
    "kernel": lambda: qf.kernel(DEEP),
    "laplace": lambda: qf.laplace(qf.pauli(sympy.symbols("a b"), L), OMEGA),
    "saddle point": lambda: qf.saddle_point(DEEP, OMEGA),
    "enclosure": lambda: qf.enclose(RULER, 1),
    "derivation": lambda: qf.derive(qf.hamming(1, 2), order=1),
    "circuit": lambda: MODEL,
    "coefficients": lambda: qf.coefficients(MODEL, WEIGHTS),
    "series": lambda: qf.fourier_series(ANGLES),
    "fit": lambda: qf.fit(MODEL, {1: 0.1, -1: 0.1}, steps=2),
    "concentration": lambda: qf.concentration_study(*PAIR),
    "accuracy": lambda: qf.accuracy_study(PAIR, PAIR, seeds=1, epochs=1),
    "comparison": lambda: qf.compare(4),
    "design": lambda: qf.design(qf.flat(1), 2),
}


def copied(result):
    return pickle.loads(pickle.dumps(result))


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_can_be_pickled(name):
    result = RESULTS[name]()
    assert str(copied(result)) == str(result)


@pytest.mark.parametrize("backend", ["numpy", "mpmath"])
def test_a_pickled_function_gives_the_same_values(backend):
    function = copied(qf.lambdify(L, sympy.binomial(2 * L, L) / 4**L, backend))
    assert float(function(600)) == pytest.approx(0.023028145)


def test_a_pickled_classifier_predicts_the_same():
    classifier = qf.train_classifier(ANGLES, PAIR, PAIR, epochs=20)
    predicted = classifier.predict(DATA).tolist()
    assert copied(classifier).predict(DATA).tolist() == predicted and len(set(predicted)) == 2


def test_a_pickled_qnode_gives_the_same_value():
    assert copied(MODEL.to_pennylane())(0.3, WEIGHTS[0]) == pytest.approx(MODEL(0.3, WEIGHTS[0]))


def test_a_pickled_ball_still_holds_the_value():
    ball = qf.enclose(qf.Encoding([0, 1, 4, 6], 10**9), 17, digits=60)
    assert copied(ball).contains(ball) and copied(ball).rel_accuracy_bits() > 195


def test_threads_leave_the_precisions_as_they_were():
    exact_state = qf.average_state(qf.angle_encoding(1, 1), stats.Beta("b", 2, 3), exact=True)

    def work(digits):
        qf.renyi2(exact_state)
        qf.excess_purity(qf.angle_encoding(1, 1), stats.Chi("c", digits // 20))
        qf.lambdify(L, sympy.gamma(L + sympy.S.Half), "mpmath")(digits)
        return qf.enclose(qf.Encoding([0, 1, 4, 6], 10**6), 17, digits)

    before = flint.ctx.prec, mpmath.mp.prec
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            balls = list(pool.map(work, range(20, 180, 20)))
    finally:
        sys.setswitchinterval(interval)
    assert (flint.ctx.prec, mpmath.mp.prec) == before
    assert all(ball.overlaps(balls[0]) for ball in balls) and balls[-1].rel_accuracy_bits() > 500
