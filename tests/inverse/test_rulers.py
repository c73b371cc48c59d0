from collections import Counter
from itertools import combinations, count

import pytest
import sympy

import qfmsym as qf
from qfmsym.inverse.rulers import search

SPANS = [
    0,
    1,
    3,
    6,
    11,
    17,
    25,
    34,
    44,
    55,
    72,
    85,
    106,
    127,
    151,
    177,
    199,
    216,
    246,
    283,
    333,
    356,
    372,
    425,
    480,
]
SPANS += [492, 553, 585]
RUNS = [0, 1, 3, 6, 9, 13, 18, 24, 29, 37]


def distances(marks):
    return Counter(abs(a - b) for a, b in combinations(marks, 2))


def run(marks):
    present = distances(marks)
    return next(k for k in count() if k + 1 not in present)


@pytest.mark.parametrize("d", [*range(1, 33), 128, 129, 500])
def test_golomb(d):
    ruler = qf.golomb(d)
    marks = ruler.eigenvalues()
    assert len(set(marks)) == d and len(distances(marks)) == d * (d - 1) // 2 and min(marks) == 0
    assert ruler.optimal == (d <= 28) == ("not known" not in repr(ruler))
    assert max(marks) == SPANS[d - 1] if d <= 28 else max(marks) < d * d


@pytest.mark.parametrize("d", [*range(1, 20), 100])
def test_gapless(d):
    ruler = qf.gapless(d)
    assert len(ruler.eigenvalues()) == d and ruler.optimal == (d <= 10) == (
        "not known" not in qf.latex(ruler)
    )
    assert (
        run(ruler.eigenvalues()) == RUNS[d - 1] if d <= 10 else run(ruler.eigenvalues()) > d * d / 3
    )


@pytest.mark.parametrize("d", [3, 4, 5])
def test_the_search_misses_nothing(d):
    rulers = [distances((0, *rest)) for rest in combinations(range(1, 25), d - 1)]
    for top in range(1, 13):
        best = max(sum(k <= top for k in each) for each in rulers)
        spare = d * (d - 1) // 2 - best
        assert search(d, top, spare) and (not spare or search(d, top, spare - 1) is None)


def test_rulers_are_encodings():
    assert qf.golomb(4, 3) == qf.Encoding([0, 1, 4, 6], 3)
    assert len(qf.spectrum(qf.golomb(4, 3, growth=13))) == 13**3


def test_the_comparison():
    comparison = qf.compare(8, designed=qf.design(qf.flat(24), 8, seconds=0.1))
    golomb = comparison.entries["Golomb"]
    assert (len(golomb.profile), golomb.top, golomb.gaps) == (57, 34, 6)
    assert float(golomb.from_flat) == pytest.approx(
        sum(abs(golomb.profile[k] / 64 - 1 / 69) for k in range(-34, 35)) / 2
    )
    variance = qf.coefficient_variance(qf.hamming(3), "ZII")
    assert comparison.entries["Hamming"].variance.extremes() == (variance[3], variance[1])
    assert len(qf.plot(comparison, kind="variance").collections) == 5 and "designed" in qf.latex(
        comparison, document=True
    )
    with pytest.raises(qf.QfmsymError, match="one step"):
        qf.compare({"odd": qf.Encoding([0, 1, "sqrt(2)"])})


def test_a_circuit_that_lacks_a_block_is_compared_without_variances():
    x, weight = sympy.symbols("x weight")
    bare = qf.Circuit(1, [qf.gates.rx(x, 0), qf.gates.ry(weight, 0)], "Z", inputs=[x]).encoding
    whole = qf.reuploading(bare).encoding
    comparison = qf.compare({"bare": bare, "whole": whole})
    _, bare_row, whole_row = comparison.cells()
    assert comparison.entries["bare"].variance is None
    assert bare_row[1:] == [*whole_row[1:5], "n/a", "n/a"]
    assert float(whole_row[5]) > 0
    for kind, names in [("profile", ["bare", "whole"]), ("variance", ["whole"])]:
        labels = qf.plot(comparison, kind=kind).get_yticklabels()
        assert [label.get_text() for label in labels] == names
    with pytest.raises(qf.QfmsymError, match="trainable block"):
        qf.plot(qf.compare({"bare": bare}), kind="variance")
