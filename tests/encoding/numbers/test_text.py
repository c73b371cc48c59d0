import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import qfmsym as qf
from qfmsym.encoding.numbers.text import parse


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-1/2", -sympy.S.Half),
        ("−√2", -sympy.sqrt(2)),
        (" 2^10 ", 1024),
        ("PI/4", sympy.pi / 4),
        ("1e-3", sympy.Rational(1, 1000)),
        ("0.12345678901234567890123", sympy.Rational(12345678901234567890123, 10**23)),
        ("2*alpha_1 + b", 2 * sympy.Symbol("alpha_1") + sympy.Symbol("b")),
    ],
)
def test_values(text, value):
    assert qf.Encoding([text]).eigenvalues() == [value]


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9",
        "10**10**10",
        "exp(exp(exp(9)))",
        "(a+b+c)^999",
        "1e999999999",
        "(" * 5000,
        "-" * 9000 + "1",
        "",
        "1/0",
        "a.b",
        "[1]",
        "1\0",
    ],
    ids=lambda text: repr(text[:16]),
)
def test_refusals(text):
    with pytest.raises(qf.QfmsymError):
        qf.Encoding([text])


def test_text_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    with pytest.raises(qf.QfmsymError):
        parse(f"open({str(marker)!r}, 'w')")
    assert not marker.exists()


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"0129+-*/^().,ae ", "sqrt(", "log(", "pi", "99"]), max_size=10).map(
        "".join
    )
)
def test_any_text_gives_a_profile_or_a_clear_error(text):
    try:
        total = sum(qf.redundancy(qf.Encoding([0, text])).values())
    except qf.QfmsymError:
        return
    assert total == 4
