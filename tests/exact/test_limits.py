import subprocess
import sys
import tracemalloc

import pytest

import qfmsym as qf

# Under the cap, work that was started instead of refused ends in a MemoryError or a timeout.
REFUSALS = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
import numpy as np, pytest, sympy, qfmsym as qf
for work in [
    lambda: qf.redundancy(qf.arithmetic(16, 10**6)),
    lambda: qf.redundancy(qf.arithmetic(10**30, 10**400)),
    lambda: qf.redundancy(qf.Encoding([0, 1, 4, 6], 10**18)),
    lambda: qf.redundancy(qf.Encoding([1, 1], 10**18)),
    lambda: qf.redundancy(qf.Encoding([0, 1, 10**12], 10**5)),
    lambda: qf.redundancy(qf.ternary(40)),
    lambda: qf.redundancy(qf.binary(200)),
    lambda: qf.redundancy(qf.hamming(10**9)),
    lambda: qf.redundancy(qf.pauli(sympy.symbols("a:60"))),
    lambda: qf.redundancy(qf.Encoding(np.random.default_rng(0).random(40), 5)),
    lambda: qf.redundancy(qf.per_feature(qf.hamming(2), 30)),
    lambda: qf.spectrum(qf.ternary(40)),
    lambda: qf.spectrum(qf.Encoding([0, 1, 4, 6], 10**12)),
    lambda: qf.redundancy_at(qf.arithmetic(16, 10**12), 0),
    lambda: qf.redundancy_at(qf.hamming(1, 10**12), 0),
    lambda: qf.redundancy_at(qf.Encoding([0, 1, 4, 6], 10**7), 0),
    lambda: qf.recurrence(qf.pauli(sympy.symbols("a:60"))),
    lambda: qf.arithmetic(16, 10**18).total,
    lambda: qf.pauli([1], 10**9, growth=3),
    lambda: qf.ternary(10**7),
    lambda: qf.per_feature(qf.hamming(1), 10**9),
]:
    with pytest.raises(qf.TooLarge):
        work()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_large_work_is_refused_under_a_memory_cap():
    environment = {"OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(
        [sys.executable, "-c", REFUSALS],
        capture_output=True,
        text=True,
        timeout=60,
        env=environment,
    )
    assert result.returncode == 0, result.stderr


def test_the_limit_can_be_moved_and_names_the_cheaper_route():
    encoding = qf.arithmetic(16, 200)
    with pytest.raises(qf.TooLarge, match=r"limit is 100 kB.*redundancy_at.*max_bytes"):
        qf.redundancy(encoding, max_bytes=1e5)
    assert len(qf.redundancy(encoding, max_bytes=1e7)) == 6001
    with pytest.raises(qf.QfmsymError, match="max_bytes"):
        qf.redundancy(encoding, max_bytes="2GB")


@pytest.mark.parametrize(
    "encoding",
    [
        qf.arithmetic(16, 500),
        qf.arithmetic(10**5),
        qf.ternary(12),
        qf.Encoding([k**3 for k in range(12)], 30),
        qf.Encoding([k**9 for k in range(9)], 4),
        qf.Encoding([0, 1, 10**12], 100),
    ],
    ids=repr,
)
def test_the_prediction_bounds_the_memory_used(encoding):
    qf.redundancy(encoding)
    tracemalloc.start()
    qf.redundancy(encoding)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # A lower limit must be refused, or be met by a leaner route.
    tracemalloc.start()
    try:
        qf.redundancy(encoding, max_bytes=0.9 * peak)
    except qf.TooLarge:
        return
    finally:
        leaner = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert leaner <= 0.9 * peak


def count_at_zero(encoding, max_bytes):
    return qf.redundancy_at(encoding, 0, max_bytes)


REMEDIES = {
    "redundancy_at": count_at_zero,
    "spectrum for": lambda encoding, max_bytes: len(qf.spectrum(encoding, max_bytes)),
    "enclose": lambda encoding, _: qf.enclose(encoding, 0),
    "laplace with strict=False": lambda encoding, _: qf.laplace(encoding, 0, strict=False),
}


@pytest.mark.parametrize(
    ("work", "encoding", "max_bytes", "named"),
    [
        (qf.redundancy, qf.arithmetic(16, 200), 1e5, {"redundancy_at", "spectrum for", "laplace"}),
        (qf.redundancy, qf.ternary(40), 2e9, {"redundancy_at", "laplace"}),
        (qf.redundancy, qf.Encoding([0, 1, 4, 6], 10**18), 2e9, {"laplace"}),
        (qf.redundancy, qf.Encoding([0, 1, 10**12], 10**5), 1e6, {"laplace"}),
        (qf.spectrum, qf.ternary(40), 2e9, {"redundancy_at"}),
        (qf.spectrum, qf.Encoding([0, 1, 4, 6], 10**12), 2e9, set()),
        (count_at_zero, qf.Encoding([0, 1, 4, 6], 10**7), 2e9, {"enclose", "laplace"}),
        (count_at_zero, qf.Encoding([0, 1, 10**12], 10**5), 2e9, {"laplace"}),
    ],
)
def test_each_remedy_that_a_refusal_names_works(work, encoding, max_bytes, named):
    with pytest.raises(qf.TooLarge) as refusal:
        work(encoding, max_bytes)
    message = str(refusal.value)
    assert ("laplace" in message) == ("laplace" in named)
    for phrase, remedy in REMEDIES.items():
        is_named = any(phrase.startswith(name) for name in named)
        assert (phrase in message) == is_named, phrase
        if is_named:
            assert remedy(encoding, max_bytes) != 0
