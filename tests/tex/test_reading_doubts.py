"""Texts in which a mark or a hypothesis could get lost, or reach further than it was meant to."""

import pytest
import sympy

import qfmsym as qf
from qfmsym.render.reports import table_lines

QUBIT = qf.Encoding([0, 1], sympy.Symbol("L"))
COUNTS = r"r_\omega = \binom{2L}{L-\omega}, \quad "
POSITIVE = r"x_1, \dots, x_n > 0"


def verdict(*sides, where=()):
    return qf.check_identity(*sides, where=where, seconds=None)


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        (r"\Delta t + \Delta t = 2 \Delta t", ()),
        (r"\Delta \cdot x + \Delta \cdot y = (x + y) \Delta", ()),
        (r"|v_a| - |v_b| = v_a + v_b", ("v_a > 0", "v_b < 0")),
        (r"\sum_{t=1}^n |x_t| = \sum_{t=1}^n x_t", "x_t > 0"),
        (r"\sum_{k=1}^n |x_k| = \sum_{k=1}^n x_k", POSITIVE),
        (r"|x_1 y_0| = x_1 y_0", (POSITIVE, r"y_0, \dots, y_n > 0")),
        (r"f(x) - f(0) = x", ("f(x) = x", "x > 0")),
        (r"\omega_{12} + \omega_{23} = \omega_{13}", r"\omega_{mn} = E_m - E_n"),
        (r"\sum_k k = d(d+1)/2", r"k \in [d]"),
        (r"\sum_{s = \pm 1} e^{sx} = 2 \cosh x", ()),
        (r"\frac{\partial}{\partial\theta_1} (\theta_1 \theta_2) = \theta_2", ()),
        (r"\partial_x^2 x^3 = 6x", ()),
        (r"\frac{d}{dx} \frac{d}{dy} (xy) = 1", ()),
        (r"\frac{d}{d \ln d} = \frac{1}{\ln d}", ()),
        (r"\int_0^1 \frac{x \, dx}{2} = \int_0^1 x^3 \, {\rm d}x", ()),
        (r"\boxed{\hbar \tilde{x_1} = \tilde{x}_1 \hbar}", ()),
        (r"\cos x (a + b) = (a + b) \cos x", ()),
        (r"\sum_{i=1}^2 ((i+1) a_{i+1} - i a_i) = 3 a_3 - a_1", ()),
        (r"|x - 1| = x - 1", ("y = x - 1", "y > 0")),
        (r"|a_{12}| = a_{12}", "a_{jk} > 0"),
        (r"\left| x^{(1)} \right| = x^{(1)}", "x^{(k)} > 0"),
        (r"|x - a| = a - x, \quad -a < x < a", ()),
        (r"\sum_{k=0}^2 a_k = 8", (r"a_k = k \text{ for } k \ge 1", "a_0 = 5")),
        (r"\int_0^1 x \, dx \cdot x = x/2", ()),
        (r"\sum_{k=1}^3 |x_k| = \sum_{k=0}^2 x_{k+1}", POSITIVE),
        (r"\sum_{k=1}^3 a_k = \sum_{k=0}^2 a_{k+1}", r"a_k = k \text{ for } k \ge 1"),
        (r"\sum_{1 \le j < k \le 2} |x_j x_k| = x_1 x_2", POSITIVE),
        (r"(pz)^* = p z^*", ("p > 0", r"z \in \mathbb{C}")),
    ],
)
def test_a_true_claim_passes(claim, where):
    assert verdict(claim, where=where)


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        (r"\lfloor x \rfloor = x", r"x \in \{0, \dots, 3/2, 2\}"),
        (r"\sum_{j,k=1}^2 |a_{jk}|^2 = \sum_{j,k=1}^2 a_{jk}^2", r"a_{jk} \in \mathbb{C}"),
        (r"|m_p| = m_p", "m_e > 0"),
        (r"|c_1|^2 = c_1^2", r"c_a \in \mathbb{C}"),
        (r"f(0) = 0, \quad f'(x) = \sin x", r"f(x) = \sin x"),
        (r"f(0) = 0, \quad f'(x) = \sin x, \quad f(x) = \sin x", ()),
        (r"\sum_{k=1}^n 1 = n", r"|n| \le 3"),
    ],
)
def test_a_false_claim_is_refuted(claim, where):
    assert verdict(claim, where=where).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "where", "reason"),
    [
        (r"\frac{\Delta y}{\Delta x} = \frac{y}{x}", (), "a change"),
        (r"\delta(xy) = x \delta y", (), "a change"),
        (r"x_1 \ge y_1", r"x_k \ge y_k", "holds for x_1 too"),
        (r"a_{n+2} = 4 a_n", r"a_{n+1} = 2 a_n", "too"),
        (r"x_0 > 0", POSITIVE, "outside its range"),
        (r"\sum_{k=1}^{n+1} |x_k| = \sum_{k=1}^{n+1} x_k", POSITIVE, "outside its range"),
        (r"\sum_{k=0}^n a_k = n(n+1)/2", r"a_k = k \text{ for } k \ge 1", "outside its range"),
        (r"f(-1) = -1", r"f(x) = x \text{ for } x > 0", "outside its range"),
        (r"|z|^2 = z^2", r"z = 1 \text{ or } z = i", "whether z is real"),
        (r"|z|^2 = z^2", (r"z \in \{1, w\}", r"w \in \mathbb{C}"), "whether z is real"),
        (r"|a + b|^2 = (a + b)^2", r"a + b \in \mathbb{C}", "whether a is real"),
        (r"|x| = x", "x^{(2)} > 0", "an index or a power"),
        (r"\Delta x^2 = (b - a)^2", r"\Delta x = b - a", "a change"),
        (r"|x - y| \le a, \quad -a \le x - y \le a", (), "a further claim"),
        (r"f^2 \le 1", r"f(x) = \sin x", "needs its argument"),
        (r"x = 1", ("x = 1", "x^2 = 1"), "defined twice"),
        (r"x = x, \quad \sin 2x \ne \sin x", (), "a further claim"),
        (r"x = x, \quad y^2 > 0", (), "a further claim"),
        (r"\cosh x \ge 1, \quad e^x \ge 1", (), "a further claim"),
        (r"x^2 \ge 0 \text{ and } x^3 \ge 0", (), "a further claim"),
        (r"\cos k(x - y) = \cos(kx - ky)", (), "argument"),
        (r"\cos\theta + \sin\theta i = e^{i\theta}", (), "argument"),
        (r"\int_0^1 y \frac{dx}{3} x = y/6", (), "integrated over"),
        (r"\frac{d}{d \ln x} x = x", (), "by one letter"),
        (r"\frac{d}{dx_1} (x_1 + \sum_{k=1}^2 x_k) = 2", (), "may be the variable"),
        (r"\int_0^1 (x_1 + \sum_{k=1}^1 x_k) dx_1 = 1", (), "may be the variable"),
        (r"\overline{x^2} = \overline{x}^2", "x > 0", "a mean"),
        (r"\theta^* = \theta", r"\theta \in [0, 1]", "special value"),
        (r"\sum_{i=1}^n |x_i + i y_i|^2 = \sum_{i=1}^n (x_i^2 + y_i^2)", (), "imaginary unit"),
        (r"|x| = x", r"x \in \mathbb{R}_+", "0 may be in the set"),
    ],
)
def test_a_doubtful_text_is_refused(claim, where, reason):
    with pytest.raises(qf.QfmsymError, match=reason):
        verdict(claim, where=where)


def test_an_interval_bounds_its_ends():
    assert "a < x" in verdict("a + b = b + a", where=r"x \in (a, b)").read_as


@pytest.mark.parametrize(
    "claim", [COUNTS + r"\lambda_1 = 5, \quad \lambda_2 = 7", r"s = 5, \quad s^2 = 25"]
)
def test_equations_on_a_letter_of_the_paper_do_not_define_it_for_each_other(claim):
    assert qf.check(claim, QUBIT, seconds=None).status == "refuted"


@pytest.mark.parametrize("clause", [r"-L \le \omega \le L", r"|\omega| \le L(L + 1)", "2L > 3"])
def test_a_bound_after_a_claim_is_a_hypothesis(clause):
    found = qf.check(COUNTS + clause, QUBIT, seconds=None)
    assert (found.status, len(found.claims)) == ("proved", 1)


def test_nothing_is_proved_from_a_false_hypothesis():
    assert qf.check(COUNTS + "d > 3", QUBIT, seconds=None).status == "undecided"


def test_an_indexed_base_is_the_family_of_its_name():
    a = sympy.IndexedBase("a")
    k = sympy.Symbol("k")
    assert verdict(a[1] + a[2], "a_1 + a_2")
    assert verdict(sympy.Sum(a[k], (k, 1, 2)), 3, where="a_k = k")
    assert verdict(abs(a[1]), a[1], where=a[1] > 0)
    assert verdict(abs(a[1]), a[1], where="a_1 > 0")
    assert verdict(abs(a[1]) ** 2, a[1] ** 2)


def test_an_indexed_base_may_be_complex():
    a = sympy.IndexedBase("a")
    c = sympy.IndexedBase("c", complex=True)
    assert verdict(abs(c[1]) ** 2, c[1] ** 2).status == "refuted"
    assert verdict(abs(c[1]) ** 2, "c_1^2").status == "refuted"
    assert verdict(abs(a[1]) ** 2, a[1] ** 2, where=r"a_k \in \mathbb{C}").status == "refuted"
    assert verdict(sympy.conjugate(a[1]), a[1]).status == "refuted"
    assert verdict(sympy.conjugate(a[1]), "a_1").status == "refuted"


def test_a_bare_symbol_is_no_condition():
    with pytest.raises(qf.QfmsymError, match="where takes"):
        verdict("x = 1", where=sympy.Symbol("x"))


def test_the_table_shows_the_hypotheses_of_a_claim_that_passes(tmp_path):
    path = tmp_path / "claims.toml"
    path.write_text("[[claim]]\nid = 'modulus'\nformula = '|x| = x, x > 0'\n")
    assert "x positive real" in "\n".join(table_lines(qf.verify(path, seconds=None)))
