import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import qfmsym as qf
from qfmsym.claims.counting.notation import kernels
from qfmsym.tex.statements import Context

d, L, n, omega, x, y, z, theta, a, b, c = SYMBOLS = sympy.symbols("d L n omega x y z theta a b c")
k = sympy.Symbol("k", integer=True)


def read(text, *symbols):
    notation = kernels()
    notation.add([*SYMBOLS, *symbols])
    return Context(notation, ()).expression(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"L(d^2-1)", L * (d**2 - 1)),
        (
            r"$\exp\!\left(-\frac{3\omega^{2}}{L(d^{2}-1)}\right)\,,$",
            sympy.exp(-3 * omega**2 / (L * (d**2 - 1))),
        ),
        (r"d − |ω| · π", d - sympy.pi * abs(omega)),
        (r"\bigl|x - |y|\bigr| + |a||b|", abs(x - abs(y)) + abs(a) * abs(b)),
        (r"\frac12 x + \tfrac{a}2 + {n \choose 2}", x / 2 + a / 2 + sympy.binomial(n, 2)),
        (r"\sin 2x \cos^2 y", sympy.sin(2 * x) * sympy.cos(y) ** 2),
        (
            r"\sin x y \cos 2\pi n\theta\, z",
            z * sympy.sin(x * y) * sympy.cos(2 * sympy.pi * n * theta),
        ),
        (r"\{a + b\} c + {x}^{2} + 0.1\overline{6}", (a + b) * c + x**2 + sympy.Rational(1, 6)),
        (r"\log_2 x + \sqrt[3]{y}", sympy.log(x, 2) + sympy.cbrt(y)),
        (r"\frac{(2L)!}{L!^2}", sympy.factorial(2 * L) / sympy.factorial(L) ** 2),
        (r"x^{(n+1)} e^{i\theta}", x ** (n + 1) * sympy.exp(sympy.I * theta)),
        (r"-x^2 + 0.1 \times 10^{-20}", -(x**2) + sympy.Rational(1, 10**21)),
        (r"a/b \cdot c", a * c / b),
        (r"\lfloor x/2 \rfloor % a comment", sympy.floor(x / 2)),
        (r"\delta_{\omega,0}", sympy.KroneckerDelta(omega, 0)),
        (r"\begin{equation} x \label{eq:x} \end{equation}", x),
        (
            r"\left\{\begin{array}{ll} x, & \text{if } 0 < x \le 1 "
            r"\\ 0 & \text{else.} \end{array}\right.",
            sympy.Piecewise((x, (x > 0) & (x <= 1)), (0, True)),
        ),
    ],
)
def test_notation(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\sum_{k=1}^{3} k + 1", 7),
        (r"\sum_{k=3}^{0} k", 0),
        (r"\sum_{0 \le k < 4} k^2", 14),
        (r"\sum_{k \in \{1, 1, 5\}} 2^k", 36),
        (r"\prod_{k=1}^{3} k \prod_{k=1}^{2} (k + 1)", 36),
        (r"\int_0^1 x\,dx \int_0^2 y\,dy", 1),
        (r"\int_0^1 \int_0^x y\, dy\, dx", sympy.Rational(1, 6)),
        (r"\int_{-\pi}^{\pi} \frac{d\theta}{2\pi} \cos^2\theta", sympy.S.Half),
        (r"\int_0^1 d x\, \mathrm{d}x", d / 2),
        (r"\oint_{|z|=2} \frac{dz}{z}", 2 * sympy.pi * sympy.I),
    ],
)
def test_scopes(text, expected):
    assert read(text).doit() == expected


@pytest.mark.parametrize(
    "text",
    [
        r"1/2L",
        r"e^{-x^2/2L}",
        r"2^10",
        r"x^2^3",
        r"\ln x y",
        r"\sin x/2",
        r"\sin^{-1} x",
        r"|a|b|c|",
        r"2\frac{1}{2}",
        r"1\,000",
        r"\sum_{k=1}^n k + k^2",
        r"\prod_{k=1}^n k x",
        r"f(x)",
        r"p(x+1) - p(x)",
        r"\zeta(4)",
        r"\sin(n+1)x",
        r"x \pm 1",
        r"a + b \bmod 2",
        r"\{1, 2, \dots, 2^n\}",
    ],
)
def test_ambiguous_text_gets_a_message(text):
    with pytest.raises(qf.QfmsymError, match="ambiguous"):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (r"\frac{1}{x", "not closed"),
        ("\frac{1}{2}", "raw string"),
        ("sqrt(x)", "no backslash"),
        ("x**2", "power"),
        ("0,5", "decimals"),
        (r"\input{secret}", r"\\input is not a command"),
        ("__import__('os')", "Cannot read"),
        (r"\int_0^1 x + 1\, dx", "no differential"),
        ("(" * 5000 + "x" + ")" * 5000, "too deeply"),
    ],
    ids=range(10),
)
def test_bad_text_names_its_cause(text, cause):
    with pytest.raises(qf.QfmsymError, match=cause):
        read(text)


def test_names_are_matched_as_they_print():
    names = sympy.symbols(r"layers a1 lamda \bar{x} w_max")
    assert read(qf.latex(sympy.Add(*names)), *names) == sympy.Add(*names)


ENCODINGS = [
    qf.arithmetic(d),
    qf.arithmetic(d, 3),
    qf.arithmetic(d, L, step=c),
    qf.hamming(n, L),
    qf.binary(n, L),
    qf.Encoding([0, 1, 4], L),
    qf.Encoding([0, a, b]),
    qf.pauli([sympy.S.Half], L),
    qf.stack(qf.Encoding([0, 3], L), qf.Encoding([0, 1])),
]


@pytest.mark.parametrize("encoding", ENCODINGS, ids=range(len(ENCODINGS)))
def test_closed_forms_read_back(encoding):
    forms = [
        qf.redundancy_at(encoding, omega),
        qf.laplace(encoding, omega, 1),
        qf.kernel(encoding, theta),
    ]
    for form in (*forms, qf.generating_function(encoding, z)):
        assert qf.check_identity(qf.latex(form), form, seconds=None).status == "proved"
    assert qf.check(qf.latex(forms[0]), encoding, omega, seconds=None)


expressions = st.recursive(
    st.sampled_from(
        [x, y, theta, sympy.pi, sympy.S(2), sympy.S(-3), sympy.S(12), sympy.Rational(2, 3)]
    ),
    lambda inner: st.one_of(
        st.builds(
            lambda f, u, v: f(u, v),
            st.sampled_from([sympy.Add, sympy.Mul, lambda u, v: u / (v**2 + 1)]),
            inner,
            inner,
        ),
        st.builds(
            lambda f, u: f(u),
            st.sampled_from([sympy.sin, sympy.atan, sympy.Abs, sympy.sqrt, lambda u: u**-2]),
            inner,
        ),
    ),
    max_leaves=7,
)


@given(expressions)
def test_any_printed_expression_reads_back(expr):
    at = {x: 0.37, y: 1.9, theta: 0.83}
    if not expr.has(sympy.zoo, sympy.nan):
        assert complex(read(qf.latex(expr)).subs(at)) == pytest.approx(complex(expr.subs(at)))
