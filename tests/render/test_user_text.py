"""Names that users choose, in every table, document and plot that shows them."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure

import qfmsym as qf
from qfmsym.render.latex import body, whole_document

NAMES = [
    "[3] mine",
    "*best*",
    "a_b & 50% #1",
    r"\input{x}",
    "$x^$",
    "{",
    "café ≥ ω",
    "日本",
    "two\nlines",
    "<b>~^",
    " [x",
]
SYMBOLS = [
    r"\bar",
    r"\Alpha",
    r"\omicron",
    "ο",
    "Ξ_1",
    "a_{1}_{2}",
    "a^{1}'",
    r"a_\bar{b}",
    r"a_{\bar}",
    r"a_\mathrm{in}",
    r"a_{\bar\mu,1}",
    r"\hat_1",
    r"a^b^c",
    r"x_1'",
    r"x^2'",
    r"\alpha1",
    r"a_\bar",
    r"\bar{a}{b}",
    "x__1",
    r"\ell_{a_b}",
]
DATA = np.random.default_rng(0).uniform(0, 3, (2 * len(NAMES), 2))


def comparison():
    return qf.compare(dict.fromkeys(NAMES, qf.hamming(1)))


def study():
    return qf.concentration_study(DATA, NAMES * 2, widths=[1])


def test_no_row_is_an_option_of_the_line_break_before_it():
    for result in (comparison(), study()):
        for text in (qf.latex(result), qf.latex(result, document=True)):
            assert "mine" in text and not re.search(r"\\\\\s*[\[*]", text)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="It needs pdflatex.")
def test_documents_compile(tmp_path):
    results = [comparison(), study()]
    for name in NAMES + SYMBOLS:
        symbol = sympy.Symbol(name)
        results += [qf.redundancy(qf.Encoding([0, symbol])), symbol**2 + 1]
    paragraphs = [paragraph for result in results for paragraph in body(result)]
    paragraphs.append(rf"\[ {qf.latex(comparison())} \]")
    (tmp_path / "names.tex").write_text(whole_document(paragraphs), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "names.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, re.findall(r"^!.*\n.*\n.*\n.*", run.stdout, re.MULTILINE)


def test_a_name_keeps_to_its_row_and_cell():
    assert len(repr(comparison()).splitlines()) == len(NAMES) + 1
    assert "<b>" not in comparison()._repr_html_()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_plots_can_be_shown():
    figure = Figure()
    first, second, third = figure.subplots(3)
    qf.plot(comparison(), first)
    qf.plot(study(), second)
    qf.plot(qf.hamming(1), third, label="$L = 1$")
    qf.plot(qf.hamming(2), third, label="$x^$")
    figure.draw_without_rendering()
    assert [text.get_parse_math() for text in third.get_legend().get_texts()] == [True, False]
