"""Making long formulas and numbers fit the width of a page."""

import re

import sympy

from qfmsym.printing.formulas import as_latex
from qfmsym.printing.latex_printer import ordered_terms

_WIDTH = 72  # printed characters on a line of a displayed formula
_LONG_NUMBER = re.compile(r"\d{31,}")
_TOKEN = re.compile(r"\\left(?![a-z])|\\right(?![a-z])|\\begin|\\end|\\.|[{},]|\d{31,}", re.DOTALL)


def flowing(formula: str, paragraph: bool = True) -> str:
    """``formula`` as inline mathematics that TeX may break at operators and commas, and inside long numbers."""
    if len(formula) < _WIDTH and not _LONG_NUMBER.search(formula):
        return f"${formula}$"
    depth = 0

    def breakable(match: re.Match[str]) -> str:
        nonlocal depth
        token = match.group()
        depth += (token in ("{", r"\begin")) - (token in ("}", r"\end"))
        if depth > 0:
            return token
        if token.isdigit():  # source lines stay short too, as TeX limits their length
            return "\\allowbreak\n".join(token[i : i + 10] for i in range(0, len(token), 10))
        # Stretching brackets would make everything between them one box.
        return {",": ",\\allowbreak\n", r"\left": r"\bigl", r"\right": r"\bigr"}.get(token, token)

    text = _TOKEN.sub(breakable, formula) if r"\begin" not in formula else formula
    return rf"{{\raggedright ${text}$\par}}" if paragraph else f"${text}$"


def _printed_width(formula: str) -> int:
    """About how many characters wide ``formula`` is: a fraction takes its wider half, a script less."""
    cases = r"\\begin\{cases\}(.*?)\\end\{cases\}"
    formula = re.sub(
        cases, lambda m: "xxx" + "x" * max(map(_printed_width, m[1].split("\\\\"))), formula
    )
    formula = re.sub(r"\\(vphantom\{\\Bigg\(\}|left|right|,|!|displaystyle)| ", "", formula)
    formula = re.sub(r"\\(?!frac|binom)[A-Za-z]+", "x", formula)
    formula = re.sub(r"[+=-]", "xx", formula)
    group = r"\{([^{}]*)\}"
    while "{" in formula:
        shorter = re.sub(
            rf"\\(?:frac|binom){group}{group}", lambda m: max(m[1], m[2], key=len), formula
        )
        shorter = re.sub(rf"[_^]{group}", lambda m: m[1][: 1 + 2 * len(m[1]) // 3], shorter)
        if shorter == formula:
            shorter = re.sub(rf"(?<!\\frac)(?<!\\binom)(?<!\}}){group}", r"\1", formula)
        if shorter == formula:
            shorter = re.sub(group, r"\1", formula).replace(r"\frac", "")
        if shorter == formula:
            break
        formula = shorter
    return len(formula)


def _pieces(expr: sympy.Basic) -> list[str]:
    """``expr`` in pieces that each fit a line where possible. A line may break between any two."""
    whole = as_latex(expr)
    if _printed_width(whole) <= _WIDTH - 12:
        return [whole]
    if isinstance(expr, sympy.Eq):
        return [*_pieces(expr.lhs), *_after("= ", _pieces(expr.rhs))]
    if isinstance(expr, sympy.Piecewise):
        return [
            piece
            for value, case in expr.args
            for piece in (*_pieces(value), _condition(case), _NEWLINE)
        ]
    if expr.is_Add:
        signed = [(term.could_extract_minus_sign(), term) for term in ordered_terms(expr)]
        return [
            piece
            for i, (minus, term) in enumerate(signed)
            for piece in _after(
                "- " if minus else "+ " * (i > 0), _pieces(-term if minus else term)
            )
        ]
    if expr.is_Mul:
        factors = expr.as_ordered_factors()
        short = [f for f in factors if _printed_width(as_latex(f)) <= _WIDTH // 4]
        if (
            1 < len(short) < len(factors)
            and _printed_width(as_latex(sympy.Mul(*short))) <= _WIDTH - 12
        ):
            factors = [sympy.Mul(*short), *(f for f in factors if f not in short)]
        return [
            piece
            for i, f in enumerate(factors)
            for piece in _after(r"\cdot " * (i > 0), _enclosed(f, f.is_Add))
        ]
    if expr.is_Pow:
        return _before(_enclosed(expr.base), f"^{{{as_latex(expr.exp)}}}")
    if isinstance(expr, sympy.exp):
        return _after(r"\exp", _enclosed(expr.exp))
    if isinstance(expr, sympy.Sum | sympy.Integral | sympy.Product):
        marker = sympy.Symbol("MARKER")
        constant, body = sympy.S.One, expr.function
        if isinstance(expr, sympy.Integral):
            constant, body = body.as_independent(*body.free_symbols, as_Add=False)
        opening, closing = as_latex(expr.func(marker, *expr.limits)).split("MARKER")
        opening = opening if constant == 1 else f"{as_latex(constant)} {opening}"
        return _after(opening, _before(_enclosed(body, body.is_Add), closing))
    return re.findall(r".{1,50}", whole) if expr.is_Integer else [whole]


_NEWLINE = "\n"


def _condition(case: sympy.Basic) -> str:
    return (
        r"\qquad\text{otherwise}"
        if case == sympy.true
        else rf"\qquad\text{{for }} {as_latex(case)};\vphantom{{\Bigg(}}"
    )


def _after(prefix: str, pieces: list[str]) -> list[str]:
    return [prefix + pieces[0], *pieces[1:]]


def _before(pieces: list[str], suffix: str) -> list[str]:
    return [*pieces[:-1], pieces[-1] + suffix]


def _enclosed(expr: sympy.Basic, brackets: bool = True) -> list[str]:
    pieces = _pieces(expr)
    if brackets or (isinstance(expr, sympy.Piecewise) and len(pieces) > 1):
        return _after(r"\Bigl(", _before(pieces, r"\Bigr)"))
    return pieces


def broken(expr: sympy.Basic, lead: str = "") -> list[str]:
    """The lines of ``lead`` followed by ``expr``."""
    lines = [lead]
    for piece in _pieces(expr):
        if piece == _NEWLINE:
            lines.append("")
        elif lines[-1] not in ("", lead) and _printed_width(lines[-1] + piece) > _WIDTH:
            lines.append(piece)
        else:
            lines[-1] += " " + piece
    return [line.strip() for line in lines if line]


def display(expr: sympy.Basic, lead: str = "") -> str:
    """``lead`` followed by ``expr`` as displayed mathematics, on as many lines as it needs."""
    lines = broken(expr, lead)
    if len(lines) == 1:
        return f"\\[\n{lines[0]}\n\\]"
    return "\\begin{align*}\n& " + " \\\\\n& \\quad {} ".join(lines) + "\n\\end{align*}"


def markdown_display(expr: sympy.Basic) -> str:
    """The same for a Markdown cell."""
    return "$$\\begin{aligned} & " + r" \\ & \quad {} ".join(broken(expr)) + " \\end{aligned}$$"
