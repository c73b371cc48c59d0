"""Any text ends in a result or a `QfmsymError`."""

import math
from contextlib import suppress

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import qfmsym as qf
from qfmsym.claims.counting.notation import kernels
from qfmsym.claims.files import parse_claims
from qfmsym.cli.circuit import _pauli_sum
from qfmsym.cli.options import read_numbers
from qfmsym.encoding.numbers.text import parse
from qfmsym.tex.statements import Context

CLAIM = "[[claim]]\nformula = 'x = x'\n"


def brief(text):
    return ascii(text[-30:])


def read(text):
    return Context(kernels(), ()).expression(text)


@st.composite
def texts(draw, atoms, forms):
    """One of ``forms``, with an atom or a form for each @, and at times a stray character."""

    def grown(depth):
        first, *others = draw(
            st.sampled_from(forms if depth == 2 else forms + atoms if depth else atoms)
        ).split("@")
        return first + "".join(grown(depth - 1) + other for other in others)

    text = grown(2)
    if draw(st.integers(0, 3)) == 3:
        place = draw(st.integers(0, len(text)))
        text = text[:place] + draw(st.sampled_from("\0\n\ud800٣²(){}[]^_,.!|=\\'")) + text[place:]
    return text


NUMBER_ATOMS = [
    "0",
    "2",
    "-1",
    "1/2",
    "0.5",
    "0.0",
    "1e300",
    "9^9999",
    "pi",
    "e",
    "i",
    "a",
    "oo",
    "nan",
]
NUMBER_FORMS = ["(@+@)", "@*@", "@/@", "(@)^(@)", "sqrt(@)", "exp(@)", "log(@)", "sin(@)", "(@, @)"]
LATEX_ATOMS = [
    "0",
    "2",
    "(-1)",
    "0.5",
    "10^{9}",
    "10^{400}",
    "x",
    "k",
    "e",
    "i",
    r"\infty",
    r"\{1,2\}",
]
LATEX_FORMS = [
    "@+@",
    r"\frac{@}{@}",
    "{@}^{@}",
    "(@)!",
    "(@)!!",
    r"\binom{@}{@}",
    r"\sqrt[@]{@}",
    r"\Gamma(@)",
]
LATEX_FORMS += [
    r"\lfloor @\rfloor",
    r"((@)\bmod(@))",
    r"\exp(@)",
    r"\ln(@)",
    r"\sin(@)",
    "O(@)",
    r"\{@,\dots,@\}",
]
TOML_ATOMS = [
    "1",
    "-1",
    "true",
    "nan",
    "''",
    "'L'",
    "'9^9^9'",
    "[]",
    "{}",
    "1979-05-27",
    "0x" + "f" * 5000,
]
TOML_FORMS = [
    "[@, @]",
    "{eigenvalues = @}",
    "{pauli = @, layers = @}",
    "{hamming = @, growth = @}",
    "{stack = @}",
]


@settings(max_examples=300)
@given(texts(NUMBER_ATOMS, NUMBER_FORMS))
def test_any_number(text):
    with suppress(qf.QfmsymError):
        value = parse(text)
        assert isinstance(value, sympy.Expr | tuple)


@settings(max_examples=300)
@given(texts(LATEX_ATOMS, LATEX_FORMS))
def test_any_latex(text):
    with suppress(qf.QfmsymError):
        assert Context(kernels(), ()).statement(text).sides


@settings(max_examples=200)
@given(
    st.sampled_from(["id", "where", "encoding", "examples", "expect"]),
    texts(TOML_ATOMS, TOML_FORMS),
)
def test_any_claim_file(key, value):
    with suppress(qf.QfmsymError):
        assert parse_claims(f"{CLAIM}{key} = {value}", "draft")


@settings(max_examples=100)
@given(texts(["XZ", "yi", "2*ZZ", "0.5 XX", "1/0*XI", "0.5/0.0*XI", "Z", ""], ["@ + @", "@-@"]))
def test_any_pauli_sum(text):
    with suppress(qf.QfmsymError):
        assert repr(qf.from_hamiltonian(_pauli_sum(text)))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("0.5/0.0", "divides by zero"),
        ("1e" + "9" * 30, "exponent is too large"),
        ("exp(exp(exp(3)))", "too large"),
        ("pi^pi^pi^pi^pi", "too large"),
        ("sin(9^9999)", "too long"),
        ("cos(oo)", "not finite"),
        ("*".join(f"sqrt(10^700+{k})" for k in range(1, 20, 2)), "too large"),
    ],
    ids=brief,
)
def test_refused_numbers(text, reason):
    with pytest.raises(qf.QfmsymError, match=reason):
        parse(text)


def test_decimals_are_found_after_wide_characters_and_line_breaks():
    assert parse("(α,\n 0.25)") == (sympy.Symbol("α"), sympy.Float(0.25))


@pytest.mark.parametrize(
    "text",
    [
        "9^{9^{9^9}}",
        "2^{10^{10}/3}",
        "(2x)^{10^{10}}",
        r"\sqrt{2}^{10^{10}}",
        r"\sqrt[10^{-10}]{2x}",
        r"\sqrt{10^{9000}+1}",
        r"\exp(10^{10}\ln 2)",
        "(10^9)!",
        "(10^9)!!",
        r"\Gamma(10^9+1/2)",
        r"\binom{10^9}{10^8}",
        r"\binom{1/2}{99999}",
        r"\binom{\pi}{999}",
        r"\binom{10^9}{e}",
        r"2^{10^{10}} \bmod 7",
        r"\lfloor e^{e^{99}} \rfloor",
        r"|\sin(9^{9^9})|",
        r"\{1, (x+n+1)^{999}, \dots, 5\}",
        r"\frac{\mathrm{d}^{999}}{\mathrm{d}x^{999}} e^{x^2}",
        r"\max(" + ",".join(f"x_{{{k}}}" for k in range(200)) + ")",
        "9^{49000}" * 50,
        "x, f_0 = 1, x = f_{30}, "
        + ", ".join(f"f_{{{k + 1}}} = f_{{{k}}} + f_{{{k}}}" for k in range(30)),
    ],
    ids=brief,
)
def test_latex_that_is_too_large(text):
    with pytest.raises(qf.QfmsymError, match="too large to work out"):
        Context(kernels(), ()).statement(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x+" * 50_000 + "x", "longer than"),
        (r"O(\{1\} \cup \{x\})", "a set stands"),
        (r"\int_0^{\{1, 2\}} x dx", "a set stands"),
        (r"1 \cup x", "a set on each side"),
        (r"\{1\}^{10^{400}}", "takes no set"),
    ],
    ids=brief,
)
def test_refused_latex(text, reason):
    with pytest.raises(qf.QfmsymError, match=reason):
        Context(kernels(), ()).statement(text)


def test_membership_of_a_range():
    value = read(r"\begin{cases} 1 & k \in [5] \\ 0 & \text{otherwise} \end{cases}")
    assert [value.subs(*value.free_symbols, k) for k in (0, 3, sympy.S.Half * 5)] == [0, 1, 0]


def test_large_values_within_the_limits():
    assert read(r"\binom{20000}{9000}") == math.comb(20000, 9000)
    assert read(r"2^{10000} \bmod 7") == pow(2, 10000, 7)
    assert read("(-2/3)^{-200001}").doit() == sympy.Rational(-3, 2) ** 200001
    assert read("(-1/2)^{10^{10}}") == 1 / read("2^{10^{10}}")
    assert read("(-1)^{10^{10}} + 0^{10^{10}}") == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a" + ".a" * 20_000 + " = 1", "dotted parts"),
        (CLAIM + "id = " + "9" * 5000, "too many digits"),
    ],
    ids=brief,
)
def test_refused_claim_files(text, reason):
    with pytest.raises(qf.QfmsymError, match=reason):
        parse_claims(text, "draft")


def test_a_long_id():
    assert parse_claims(CLAIM + "id = 0x" + "f" * 5000, "draft")[0].id.endswith("e6020")


def test_long_runs_of_spaces():
    assert read_numbers(["1" + " " * 100_000 + "+ 2, 4"]) == [3, 4]
    with pytest.raises(qf.QfmsymError, match="Pauli string"):
        _pauli_sum(" " * 100_000 + "!")


@pytest.mark.parametrize("text", ["log(cos(1e-300))", "b+sqrt(cos(e))"])
def test_constants_with_no_usable_value(text):
    with pytest.raises(qf.QfmsymError):
        qf.redundancy(qf.Encoding([0, text]))


def test_a_symbol_in_an_exponent():
    assert len(qf.spectrum(qf.pauli(["99^b", "9^b * 11^b"]))) == 5


@pytest.mark.parametrize(
    "text",
    [
        r"\sinc(x) \sim 1",
        r"L \bmod (n \bmod x) \sim 1",
        r"(\lambda_3)!! \le 0",
        r"\lambda_{\sqrt{2}} = 1",
    ],
)
def test_claims_with_undefined_parts_do_not_pass(text):
    assert not qf.check_identity(text, seconds=5)
