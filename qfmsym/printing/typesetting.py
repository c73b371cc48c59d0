"""Printing that is safe for long integers and for users' symbol names."""

import html
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter, greek_letters_set
from sympy.printing.pretty.pretty_symbology import greek_unicode
from sympy.printing.str import StrPrinter

from qfmsym.core.integers import abridged, digits, leading_digits, printable_bits
from qfmsym.core.rationals import height_bits

_CAPITALS = {
    "Gamma",
    "Delta",
    "Theta",
    "Lambda",
    "Xi",
    "Pi",
    "Sigma",
    "Upsilon",
    "Phi",
    "Psi",
    "Omega",
}
_SMALL_GREEK = greek_letters_set - {"omicron"}  # for which LaTeX has no command
_LETTERS = {*_SMALL_GREEK, *_CAPITALS, "ell", "varepsilon", "varphi", "vartheta", "prime"}
_FONTS = {"mathbf", "mathcal", "mathrm"}
_ACCENTS = {"bar", "hat", "tilde", "vec", "pmb"}
_MAX_ROOT_TEXT = 60
_MAX_ROOTS_SHOWN = 6  # a longer sum of roots or floats is shortened to its value
_GREEK = {letter: name for name, letter in greek_unicode.items()} | {"λ": "lambda", "Λ": "Lambda"}
_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_"} | {sign: f"${sign}$" for sign in "<>|"}
_SIGNS |= {
    "{": r"$\{$",
    "}": r"$\}$",
    "\\": r"$\backslash$",
    "~": r"$\sim$",
    "^": r"$\hat{\ }$",
    '"': "''",
    "`": "'",
}
_SIGNS |= {
    "×": r"$\times$",
    "⊗": r"$\otimes$",
    "…": r"$\ldots$",
    "−": "$-$",
    "–": "--",
    "—": "---",
    "≤": r"$\le$",
}
_SIGNS |= {
    "≥": r"$\ge$",
    "∞": r"$\infty$",
    "→": r"$\to$",
    "²": "$^2$",
    "’": "'",
    "‘": "`",
    "“": "``",
    "”": "''",
}
_LATIN = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝ"


def _placeholder(command: re.Match[str]) -> str:
    """x for a command that is a letter, # for a font, @ for an accent and ! for any other."""
    for commands, mark in ((_LETTERS, "x"), (_FONTS, "#"), (_ACCENTS, "@")):
        if command[1] in commands:
            return mark
    return "!"


def _is_safe_name(name: str) -> bool:
    """Whether a symbol's name is harmless LaTeX that compiles, such as ``a_1`` or ``\\bar{\\lambda}_{k}``."""
    if not name.isascii() or re.search("[#@]", name):
        return False
    # Each well-formed part shrinks to one letter, until only letters and their indices are left.
    flat = re.sub(r"\\([A-Za-z]*)", _placeholder, name)
    flat = re.sub(r"\{([#@]?[A-Za-z0-9]|,)+(_[A-Za-z0-9]+)?\}", "x", flat)
    flat = re.sub(r"(#|(?<![_^])@)[A-Za-z0-9]", "x", flat)
    if "{" in name and re.search(r"_.*_|\^.*['^]", flat):
        return False  # SymPy merges repeated indices only in names with no braces
    return bool(re.fullmatch(r"[A-Za-z0-9]+([_^][A-Za-z0-9]+)*'*", flat))


class _Latex(LatexPrinter):
    def _print_Symbol(self, expr: sympy.Symbol, style: str = "plain") -> str:
        name = _GREEK.get(expr.name[:1], expr.name[:1]) + expr.name[1:]
        if _is_safe_name(name):
            return str(self._deal_with_super_sub(name, style=style))
        return escaped(expr.name)

    def _as_ordered_terms(self, expr: sympy.Add, order: str | None = None) -> list[sympy.Expr]:
        return ordered_terms(expr)

    def _print_exp(self, expr: sympy.exp, exp: str | None = None) -> str:
        if not _is_tall_exponential(expr):
            return str(self._print_ExpBase(expr, exp))
        return rf"\exp\left({self._print(expr.exp)}\right)" + (f"^{{{exp}}}" if exp else "")

    def _print_Mul(self, expr: sympy.Mul) -> str:
        # As papers write it, a large exponential follows its prefactor and stays out of the fraction.
        tall, others = sympy.sift(expr.args, _is_tall_exponential, binary=True)
        prefactor = sympy.Mul(*others)
        if len(tall) != 1 or sympy.denom(prefactor) == 1 or prefactor.is_Add:
            return str(super()._print_Mul(expr))
        return f"{self._print(prefactor)} {self._print(tall[0])}"

    def _print_Integral(self, expr: sympy.Integral) -> str:
        constant, integrand = expr.function.as_independent(
            *expr.free_symbols, *expr.variables, as_Add=False
        )
        if sympy.denom(constant) == 1 or not constant.is_positive:
            return str(super()._print_Integral(expr))
        return f"{self._print(constant)} {super()._print_Integral(sympy.Integral(integrand, *expr.limits))}"


def ordered_terms(expr: sympy.Add) -> list[sympy.Expr]:
    """The terms in reading order: a series starts with its largest."""
    terms = list(expr.as_ordered_terms())
    if order := expr.getO():
        sign = -1 if order.point[0].is_infinite else 1
        exponents = {
            term: term.as_coeff_exponent(order.variables[0])[1]
            for term in terms
            if not term.is_Order
        }
        return [
            *sorted(
                exponents, key=lambda t: sign * exponents[t] if exponents[t].is_Rational else 0
            ),
            order,
        ]

    def smallness(term: sympy.Expr) -> Any:
        powers = (
            factor.as_base_exp() for factor in sympy.Mul.make_args(term) if not factor.is_number
        )
        negative = [(base.is_Symbol, -n) for base, n in powers if n.is_Rational and n < 0]
        return sum(n for is_symbol, n in negative if is_symbol), sum(n for _, n in negative)

    if any(t.is_Number for t in terms) and all(t.is_Number or any(smallness(t)) for t in terms):
        terms.sort(key=smallness)
    return terms


def _is_tall_exponential(expr: sympy.Expr) -> bool:
    return isinstance(expr, sympy.exp) and (expr.exp.is_Add or sympy.denom(expr.exp) != 1)


def text_latex(text: str) -> str:
    """``text`` as literal text that pdflatex can set."""

    def spelled(match: re.Match[str]) -> str:
        sign = match[0]
        if _GREEK.get(sign) in _LETTERS:
            return f"$\\{_GREEK[sign]}$"
        return _SIGNS.get(sign) or (sign if sign in _LATIN else f"[U+{ord(sign):04X}]")

    return re.sub(r"[^A-Za-z0-9 .,:;!?'()/*+=@\[\]-]", spelled, " ".join(text.split()))


def escaped(text: str) -> str:
    """``text`` as literal text inside a formula."""
    return rf"\text{{{text_latex(text)}}}"


def scientific(value: float) -> str:
    mantissa, _, exponent = f"{value:.1e}".partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent and int(exponent) else mantissa


def markdown_escaped(text: str) -> str:
    return re.sub(
        r"[^\w\s.,:;=/()+-]|_", lambda match: f"&#{ord(match[0])};", " ".join(text.split())
    )


class _Digits(sympy.AtomicExpr):
    """Stands in for a long integer while an expression is printed."""

    is_commutative = True

    def __new__(cls, plain: str, typeset: str) -> "_Digits":
        self = super().__new__(cls)
        self.plain, self.typeset = plain, typeset
        return self

    def _hashable_content(self) -> tuple[str]:
        return (self.plain,)

    def sort_key(self, order: Any = None) -> Any:
        return sympy.Integer(2).sort_key(order)  # in front of the symbols, like any number

    def _sympystr(self, printer: StrPrinter) -> str:
        return str(self.plain)

    def _latex(self, printer: LatexPrinter) -> str:
        return str(self.typeset)


def _integer_text(value: int, limit: int | None) -> str:
    return digits(value) if limit is None else abridged(value, limit)


def _integer_latex(value: int, limit: int | None) -> str:
    mantissa, exponent = (digits(value), None) if limit is None else leading_digits(value, limit)
    return mantissa if exponent is None else rf"{mantissa}\ldots\times 10^{{{exponent}}}"


def _without_long_integers(value: Any, limit: int | None) -> sympy.Basic:
    expr = sympy.sympify(value, strict=True)
    bits = printable_bits() if limit is None else 3.33 * limit

    def stand_in(n: int) -> sympy.Expr:
        if n.bit_length() <= bits:
            return sympy.Integer(n)
        return sympy.sign(n) * _Digits(_integer_text(abs(n), limit), _integer_latex(abs(n), limit))

    long = [r for r in expr.atoms(sympy.Rational) if height_bits(r) > bits]
    stand_ins = {r: stand_in(r.p) / stand_in(r.q) for r in long}
    # A root of a long polynomial is shown by its digits. It could not be rebuilt around stand-ins.
    for root in expr.atoms(sympy.CRootOf):
        if root.has(*long) or (limit is not None and len(str(root)) > _MAX_ROOT_TEXT):
            stand_ins[root] = _leading_digits(root)
    return expr.xreplace(stand_ins)


@lru_cache(maxsize=4096)
def _leading_digits(number: sympy.Expr) -> sympy.Expr:
    """Return a stand-in that shows the first digits of a number."""
    roots = {root: root.eval_approx(30) for root in number.atoms(sympy.CRootOf)}
    value = number.xreplace(roots).evalf(12)
    digits_shown = _Digits(f"{abs(value)}…", rf"{sympy.latex(abs(value))}\ldots")
    return sympy.sign(value) * digits_shown


def _is_long_sum(value: Any) -> bool:
    return isinstance(value, sympy.Add) and len(value.args) > 2 and value.is_number


@lru_cache(maxsize=4096)
def _signed_term(
    show: Callable[[Any, int | None], str], term: sympy.Expr, limit: int | None
) -> str:
    if term.could_extract_minus_sign() and not term.has(sympy.CRootOf):
        return f" - {show(-term, limit)}"
    text = show(term, limit)  # the digits of a root bring their own sign
    return f" - {text[1:].lstrip()}" if text.startswith("-") else f" + {text}"


def _has_many_roots(value: sympy.Add) -> bool:
    """Tell whether a real sum is long, and has terms that are known by their digits or polynomial."""
    if len(value.args) <= _MAX_ROOTS_SHOWN or not value.is_real:
        return False
    return not all(atom.is_Number or atom.is_NumberSymbol for atom in value.atoms())


def _by_terms(show: Callable[[Any, int | None], str], value: sympy.Add, limit: int | None) -> str:
    """A sum of constants in its stored order. The frequencies of a profile share their terms, so this is fast."""
    if limit is not None and _has_many_roots(value):
        return show(_leading_digits(value), limit)
    text = "".join(_signed_term(show, term, limit) for term in value.args)
    return text[3:] if text[1] == "+" else f"-{text[3:]}"


def as_text(value: Any, limit: int | None = None) -> str:
    """A number, an expression or a tuple of them as plain text, with integers cut to ``limit`` digits."""
    if isinstance(value, int):
        return _integer_text(value, limit)
    if isinstance(value, tuple):
        return f"({', '.join(as_text(part, limit) for part in value)})"
    if _is_long_sum(value):
        return _by_terms(as_text, value, limit)
    return str(StrPrinter().doprint(_without_long_integers(value, limit)))


def as_latex(value: Any, limit: int | None = None) -> str:
    """The same in LaTeX, for math mode."""
    if isinstance(value, int):
        return _integer_latex(value, limit)
    if isinstance(value, tuple):
        return rf"\left({', '.join(as_latex(part, limit) for part in value)}\right)"
    if _is_long_sum(value):
        return _by_terms(as_latex, value, limit)
    return str(_Latex().doprint(_without_long_integers(value, limit)))


class LongRational(sympy.Rational):
    """A fraction that prints whatever its length, and shows its leading digits in a notebook."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(sympy.Rational.from_coprime_ints(self.p, self.q))

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"{digits(self.p)}/{digits(self.q)}"

    def _latex(self, printer: LatexPrinter) -> str:
        return rf"\frac{{{digits(self.p)}}}{{{digits(self.q)}}}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {as_latex(self, 30)}$"


def printable_fraction(value: Any) -> Any:
    """``value`` itself, unless it is a fraction too long for Python's int-to-text limit."""
    if isinstance(value, sympy.Rational) and value.q > 1 and height_bits(value) > printable_bits():
        long = sympy.Expr.__new__(LongRational)
        long.p, long.q = value.p, value.q
        return long
    return value


def excerpt(size: int, limit: int) -> list[int | None]:
    """At most about ``limit`` positions from the start, middle and end; ``None`` marks a gap.

    >>> excerpt(101, 7)
    [0, 1, None, 49, 50, 51, None, 99, 100]
    """
    if size <= limit + 2:
        return list(range(size))
    edge, middle = limit // 3, size // 2
    reach = (limit - 2 * edge) // 2
    return [
        *range(edge),
        None,
        *range(middle - reach, middle + reach + 1),
        None,
        *range(size - edge, size),
    ]


def listed(
    items: Sequence[Any], show: Callable[[Any], str], gap: str, limit: int = 12, by: str = ", "
) -> str:
    """``items`` joined, with the middle left out when there are over ``limit``."""
    if len(items) <= limit:
        return by.join(map(show, items))
    head = [show(items[i]) for i in range(limit // 2)]
    return by.join([*head, gap, show(items[-2]), show(items[-1])])


class Typeset:
    """A result that typesets itself, through SymPy's printing protocol and in Jupyter."""

    def latex(self, short: bool) -> str:
        """Math-mode LaTeX: complete, or shortened to fit a screen."""
        raise NotImplementedError

    def _latex(self, printer: LatexPrinter) -> str:
        return self.latex(short=False)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex(short=True)}$"


class Table(Typeset):
    """A result that shows itself as a table of plain text, whose first row is the header."""

    def cells(self) -> list[list[str]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return aligned(self.cells())

    def latex(self, short: bool) -> str:
        header, *rows = (" & ".join(map(escaped, row)) for row in self.cells())
        body = " \\\\\n".join(rows)
        return f"\\begin{{array}}{{{'r' * len(self.cells()[0])}}}\n{header} \\\\ \\hline\n{body}\n\\end{{array}}"

    def _repr_html_(self) -> str:
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for i, row in enumerate(self.cells())
            for tag in ["td" if i else "th"]
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    rows = [[" ".join(cell.splitlines()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join(cell.rjust(width) for cell, width in zip(row, widths)) for row in rows
    )
