import csv
import io
import json
import math

import numpy as np
import pytest
import sympy
from matplotlib import pyplot
from matplotlib.figure import Figure
from oracles import enumerated

import qfmsym as qf

a, L, omega = sympy.symbols("a L omega")


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_csv_and_json_hold_every_row():
    expected = {str(w): str(r) for w, r in sorted(enumerated([[0, sympy.S.Half, 3]] * 2).items())}
    profile = qf.redundancy(qf.Encoding([0, 0.5, 3], 2))
    assert list(csv.reader(io.StringIO(qf.to_csv(profile))))[1:] == list(
        map(list, expected.items())
    )
    assert json.loads(qf.to_json(profile))["redundancy"] == expected


def test_csv_has_a_column_for_each_feature():
    assert qf.to_csv(qf.redundancy(qf.pauli([(1, -2)]))).split() == [
        "frequency_1,frequency_2,redundancy",
        "-1,2,1",
        "0,0,2",
        "1,-2,1",
    ]


def test_symbol_names_stay_text():
    hostile = sympy.Symbol(r'=cmd|"x",\input{secret}%$&')
    profile = qf.redundancy(qf.pauli([hostile]))
    cells = [row[0] for row in csv.reader(io.StringIO(qf.to_csv(profile)))]
    assert cells[1:] == [f"(-{hostile.name})", "0", f"({hostile.name})"]
    for text in (
        qf.latex(profile, document=True),
        profile._repr_latex_(),
        profile.encoding._repr_latex_(),
    ):
        assert r"\input" not in text and r"\%\$\&" in text


def test_mathematical_names_are_typeset():
    assert qf.latex(sympy.Tuple(*sympy.symbols(r"lambda_1 \bar{\mu}_{k} ω"))).count(r"\text") == 0


def test_latex_is_complete_where_the_display_is_short():
    profile = qf.redundancy(qf.hamming(1, 200))
    assert qf.latex(profile).count("&") == len(profile) + 2
    assert str(math.comb(400, 200)) in qf.latex(profile) == sympy.latex(profile)
    assert profile._repr_latex_().count("&") < 25
    assert str(math.comb(400, 200)) in qf.latex(profile, document=True).replace(
        "\\allowbreak\n", ""
    )


def test_latex_of_an_expression_with_long_integers():
    assert qf.latex(10**5000 * a) == "1" + "0" * 5000 + " a"


def test_long_formulas_are_broken_across_lines():
    document = qf.latex(qf.redundancy_at(qf.arithmetic(a, 4), omega), document=True)
    assert r"\begin{align*}" in document and document.count(r"\\") > 6


def test_the_plot_shows_the_counts_and_the_gaussian(ax):
    encoding = qf.Encoding([1, 3, 9], 4)
    assert qf.plot(encoding, ax, gaussian=True) is ax
    exact, gaussian = ax.lines
    assert dict(zip(exact.get_xdata(), exact.get_ydata())) == {
        w: r / 3**8 for w, r in enumerated([[1, 3, 9]] * 4).items()
    }
    variance = 2 * 4 * np.var([1, 3, 9])
    x, y = gaussian.get_data()
    assert y == pytest.approx(
        2 * np.exp(-(x**2) / (2 * variance)) / math.sqrt(2 * math.pi * variance)
    )


def test_the_log_plot_reaches_the_far_tails(ax):
    qf.plot(qf.hamming(1, 30000), ax, log=True)
    assert ax.lines[0].get_ydata().min() == pytest.approx(-30000 * math.log10(4))


@pytest.mark.parametrize(
    "result",
    [
        qf.Encoding([3]),
        qf.pauli([1, a]),
        qf.pauli([1, sympy.sqrt(2)]),
        qf.per_feature(qf.hamming(2), 2),
        qf.spectrum(qf.ternary(2)),
    ],
    ids=repr,
)
def test_other_results_draw(result):
    ax = qf.plot(result)
    ax.figure.savefig(io.BytesIO())
    pyplot.close(ax.figure)
    assert ax.has_data()


def test_bad_arguments(ax):
    for call in (qf.plot, qf.latex, qf.to_csv, qf.to_json):
        with pytest.raises(qf.QfmsymError, match="got 'text'"):
            call("text")
    with pytest.raises(qf.QfmsymError, match="two features"):
        qf.plot(qf.per_feature(qf.hamming(1), 3), ax)
