"""LaTeX for a tree, in one of the many ways that an author might write it.

A piece of text comes with its level, which says how tightly it holds together. It gets brackets
wherever a higher level is needed, so that each text has one reading only.
"""

import re
from decimal import Decimal

from .trees import INFINITY, ONE, ZERO, nodes

LOOSE, TERMS, BINDER, FACTORS, APPLIED, POWER, ATOM = range(7)

_GREEK = {"alpha": "α", "beta": "β", "theta": "θ", "mu": "μ", "omega": "ω"}
_SIGNS = {
    "=": ["="],
    "!=": [r"\ne", r"\neq"],
    "<": ["<"],
    ">": [">"],
    "<=": [r"\le", r"\leq", "≤"],
    ">=": [r"\ge", r"\geq", "≥"],
}
_NUMBERS = {
    "C": [r"\mathbb{C}"],
    "R": [r"\mathbb{R}", r"\mathbb R"],
    "Z": [r"\mathbb{Z}"],
    "N": [r"\mathbb{N}", r"\mathbb{N}", r"\mathbb{Z}_{\ge 1}", r"\mathbb{Z}_{>0}"],
    "N0": [r"\mathbb{N}_0", r"\mathbb{N}_0", r"\mathbb{Z}_{\ge 0}"],
}
_FUNCTIONS = {
    "sin": [r"\sin"],
    "cos": [r"\cos"],
    "sinh": [r"\sinh"],
    "cosh": [r"\cosh"],
    "tanh": [r"\tanh"],
    "atan": [r"\arctan"],
    "ln": [r"\ln", r"\log"],
    "real": [r"\Re", r"\operatorname{Re}"],
    "imag": [r"\Im", r"\operatorname{Im}"],
}
_BRACKETS = (
    [("(", ")")] * 12
    + [(r"\left(", r"\right)")] * 6
    + [(r"\bigl(", r"\bigr)"), (r"\left[", r"\right]")]
)


class Speller:
    """It writes trees, and keeps the definitions of the names that it has written."""

    def __init__(self, rng):
        self.rng = rng
        self.definitions = {}

    def pick(self, *options):
        return self.rng.choice(options)

    def chance(self, probability):
        return self.rng.random() < probability

    def text(self, tree, least=LOOSE):
        """Return the LaTeX of a formula, in brackets if its level is below ``least``."""
        text, level = self._piece(tree)
        if level >= least:
            return text
        left, right = self.rng.choice(_BRACKETS)
        return f"{left}{text}{right}"

    def _piece(self, tree):
        if tree.op in _FUNCTIONS:
            return self._applied(self.pick(*_FUNCTIONS[tree.op]), *tree.args)
        if tree.op in ("max", "min"):
            return rf"\{tree.op}({self.text(tree.args[0])}, {self.text(tree.args[1])})", APPLIED
        return getattr(self, f"_{tree.op}")(*tree.args)

    def _script(self, tree):
        """Return a subscript or superscript. One character needs no braces."""
        text = self.text(tree)
        if len(text) == 1 and self.chance(0.6):
            return text
        return f"{{{text}}}"

    def _sign(self, sign):
        return self.pick(*_SIGNS[sign])

    # Numbers and names

    def _number(self, x):
        if x < 0:
            return "-" + self._number(-x)[0], TERMS
        if x.denominator == 1:
            if re.fullmatch("10{4,}", str(x)) and self.chance(0.8):
                return f"10^{{{len(str(x)) - 1}}}", POWER
            return str(x), ATOM
        if 10**15 % x.denominator == 0 and x < 10**9 and self.chance(0.4):
            return f"{Decimal(x.numerator) / x.denominator:f}", POWER
        return self._divide(ONE * x.numerator, ONE * x.denominator)

    def _symbol(self, name):
        if name not in _GREEK:
            return name, ATOM
        if self.chance(0.1):
            return _GREEK[name], ATOM
        return f"\\{name}", ATOM

    def _pi(self):
        return r"\pi", ATOM

    def _imaginary(self):
        return self.pick("i", r"\mathrm{i}"), ATOM

    def _infinity(self):
        return r"\infty", ATOM

    def _entry(self, name, index):
        if self.chance(0.05):
            return f"{{{name}}}_{{{self.text(index)}}}", ATOM
        return f"{name}_{self._script(index)}", ATOM

    def _count(self, eigenvalues, layers, frequency):
        return f"r_{self._script(frequency)}", ATOM

    def _named(self, name, meaning):
        self.definitions[name] = f"{name} = {self.text(meaning)}"
        return name, ATOM

    def _call(self, name, variable, body, argument):
        self.definitions[name] = f"{name}({self.text(variable)}) = {self.text(body)}"
        return f"{name}({self.text(argument)})", POWER

    # Arithmetic

    def _add(self, a, b):
        return f"{self.text(a, TERMS)} + {self.text(b, BINDER)}", TERMS

    def _subtract(self, a, b):
        return f"{self.text(a, TERMS)} - {self.text(b, BINDER)}", TERMS

    def _negate(self, a):
        return f"-{self.text(a, BINDER)}", TERMS

    def _multiply(self, a, b):
        left = self.text(a, FACTORS)
        right = self.text(b, APPLIED)
        signs = [r" \cdot ", r" \cdot ", r" \times "]
        # Side by side, these would be one number, a mixed fraction, or a function's argument.
        is_number_next = re.match(r"\d|\\[dt]?frac", right)
        ends_in_function = any(part.op in (*_FUNCTIONS, "exp", "max", "min") for part in nodes(a))
        looks_applied = re.search("[^0-9)]$", left) and re.match(r"\(|\\left[(\[]|\\bigl", right)
        if not (is_number_next or ends_in_function or looks_applied):
            signs += [" "] * 8 + [r"\,"]
        elif not is_number_next and self.chance(0.15):
            signs = [" "] if a.op == "symbol" or b.op in _FUNCTIONS else signs
        return left + self.rng.choice(signs) + right, FACTORS

    def _divide(self, a, b):
        if self.chance(0.15):
            return f"{self.text(a, POWER)}/{self.text(b, POWER)}", BINDER
        command = self.pick(*[r"\frac"] * 6, r"\dfrac", r"\tfrac")
        return f"{command}{{{self.text(a)}}}{{{self.text(b)}}}", APPLIED

    def _power(self, base, exponent):
        is_small_whole = exponent in (ONE * 2, ONE * 3, ONE * 4)
        if base.op in ("sin", "cos", "sinh", "cosh") and is_small_whole and self.chance(0.8):
            return self._applied(f"\\{base.op}^{self._script(exponent)}", *base.args)
        return f"{self.text(base, ATOM)}^{self._script(exponent)}", POWER

    def _mod(self, a, b):
        return rf"{self.text(a, POWER)} \bmod {self.text(b, ATOM)}", LOOSE

    # Functions

    def _applied(self, command, argument):
        if argument.op == "symbol" and self.chance(0.5):
            return f"{command} {self.text(argument)}", APPLIED
        if argument.op == "multiply" and command[1:4] in ("sin", "cos"):
            first, second = argument.args
            is_plain = first.op == "symbol" or first in (ONE * 2, ONE * 3)
            if is_plain and second.op == "symbol" and self.chance(0.4):
                return f"{command} {self.text(first)} {self.text(second)}", BINDER
        left, right = self.pick(("(", ")"), (r"\left(", r"\right)"))
        return f"{command}{left}{self.text(argument)}{right}", APPLIED

    def _exp(self, a):
        if self.chance(0.3):
            return rf"\exp({self.text(a)})", APPLIED
        base = self.pick("e", "e", r"\mathrm{e}")
        return f"{base}^{self._script(a)}", POWER

    def _sqrt(self, a):
        if self.chance(0.15):
            return f"{self.text(a, ATOM)}^{{1/2}}", POWER
        return rf"\sqrt{{{self.text(a)}}}", POWER

    def _abs(self, a):
        if a.op in ("symbol", "entry") and self.chance(0.4):
            return f"|{self.text(a)}|", ATOM
        left, right = self.pick((r"\left|", r"\right|"), (r"\lvert ", r"\rvert"))
        return f"{left}{self.text(a)}{right}", ATOM

    _modulus = _abs

    def _conjugate(self, z):
        if z.op == "symbol" and self.chance(0.6):
            return rf"\bar{{{self.text(z)}}}", ATOM
        if z.op == "entry" and self.chance(0.6):
            return rf"\bar{{{z.args[0]}}}_{self._script(z.args[1])}", ATOM
        return rf"\overline{{{self.text(z)}}}", ATOM

    def _floor(self, a):
        return rf"\lfloor {self.text(a)} \rfloor", ATOM

    def _ceiling(self, a):
        return rf"\left\lceil {self.text(a)} \right\rceil", ATOM

    def _factorial(self, n):
        return f"{self.text(n, ATOM)}!", POWER

    def _binomial(self, n, k):
        return rf"\binom{{{self.text(n)}}}{{{self.text(k)}}}", ATOM

    def _cases(self, *args):
        rows = []
        for branch, condition in zip(args[0::2], args[1::2]):
            opening = self.pick("", r"\text{if } ")
            rows.append(f"{self.text(branch)} & {opening}{self.clause(condition)}")
        rows.append(rf"{self.text(args[-1])} & \text{{otherwise}}")
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}", LOOSE

    # Operations that bind a variable

    def _span(self, span):
        if span.op == "spectrum":
            return rf"_{{{self.text(span.args[0])} \in \Omega}}"
        low, _, index, _, high = span.args
        if span.op == "between":
            return f"_{{{self._chain(*span.args)}}}"
        if high == INFINITY or self.chance(0.7):
            return f"_{{{self.text(index)}={self.text(low)}}}^{self._script(high)}"
        if self.chance(0.5):
            return f"_{{{self._chain(*span.args)}}}"
        if self.chance(0.5):
            return f"_{{{self._chain(low, '<=', index, '<', high + 1)}}}"
        return f"_{{{self._chain(low - 1, '<', index, '<=', high)}}}"

    def _sum(self, span, term):
        least = BINDER if term.op == "sum" else FACTORS
        return rf"\sum{self._span(span)} {self.text(term, least)}", BINDER

    def _product(self, span, factor):
        return rf"\prod{self._span(span)} {self.text(factor, APPLIED)}", BINDER

    def _tends(self, variable, point, side):
        arrow = self.pick(r"\to", r"\to", r"\rightarrow")
        text = f"{self.text(variable)} {arrow} {self.text(point)}"
        if side:
            return f"{text}^{side}"
        return text

    def _limit(self, variable, point, side, body):
        least = BINDER if body.op == "sum" else FACTORS
        return rf"\lim_{{{self._tends(variable, point, side)}}} {self.text(body, least)}", LOOSE

    def _derivative(self, variable, order, body):
        d = self.pick("d", "d", r"\mathrm{d}")
        power = "" if order == ONE else f"^{self.text(order)}"
        operand = rf"\left({self.text(body)}\right)"
        return rf"\frac{{{d}{power}}}{{{d}{self.text(variable)}{power}}} {operand}", LOOSE

    def _integral(self, variable, low, high, body):
        sign = rf"\int_{self._script(low)}^{self._script(high)}"
        differential = self.pick("d", "d", r"\mathrm{d}") + self.text(variable)
        if self.chance(0.15):
            return rf"{sign} {differential}\, {self.text(body, FACTORS)}", LOOSE
        return rf"{sign} {self.text(body, FACTORS)} \, {differential}", BINDER

    # Conditions and claims

    def _chain(self, low, low_sign, variable, high_sign, high):
        parts = [
            self.text(low),
            self._sign(low_sign),
            self.text(variable),
            self._sign(high_sign),
            self.text(high),
        ]
        return " ".join(parts)

    def _interval(self, low, low_sign, variable, high_sign, high):
        left = {"<": "(", "<=": "["}[low_sign]
        right = {"<": ")", "<=": "]"}[high_sign]
        return rf"{self.text(variable)} \in {left}{self.text(low)}, {self.text(high)}{right}"

    def _residue(self, n, rest, period):
        options = [rf"{self.text(n)} \equiv {self.text(rest)} \pmod{{{self.text(period)}}}"]
        if rest == ZERO:
            options.append(rf"{self.text(n)} \in {self.text(period)}\mathbb{{Z}}")
        if period == ONE * 2:
            parity = "even" if rest == ZERO else "odd"
            options.append(rf"{self.text(n)} \text{{ {parity}}}")
        return self.rng.choice(options)

    def clause(self, condition):
        """Return the LaTeX of a hypothesis, or of a claim without its limit."""
        args = condition.args
        match condition.op:
            case "compare":
                return f"{self.text(args[0])} {self._sign(args[1])} {self.text(args[2])}"
            case "between" if self.chance(0.5):
                return self._interval(*args)
            case "between" if args[-1] == INFINITY:
                upper = self.text(args[2])
                sign = self._sign(args[1].replace("<", ">"))
                return f"{upper} {sign} {self.text(args[0])}"
            case "between":
                return self._chain(*args)
            case "steps":
                dots = self.pick(r"\dots", r"\ldots")
                member, first, last = (self.text(args[i]) for i in (2, 0, 4))
                return rf"{member} \in \{{{first}, {dots}, {last}\}}"
            case "in":
                return rf"{self.text(args[0])} \in {self.pick(*_NUMBERS[args[1]])}"
            case "nonzero":
                return rf"{self.text(args[0])} \in \mathbb{{{args[1]}}} \setminus \{{0\}}"
            case "residue":
                return self._residue(*args)
            case "among" | "outside":
                sign = {"among": r"\in", "outside": r"\notin"}[condition.op]
                return rf"{self.text(args[0])} {sign} \{{{', '.join(map(str, args[1]))}\}}"
            case "or":
                return self.pick(r" \text{ or } ", r" \text{ or } ", r" \lor ").join(
                    map(self.clause, args)
                )
            case "every":
                return self.clause(args[1])
            case "equivalent":
                return rf"{self.text(args[0])} \sim {self.text(args[1])}"
            case "expansion":
                remainder = (
                    self.pick("O", "O", r"\mathcal{O}") + rf"\left({self.text(args[2])}\right)"
                )
                if args[1] == ZERO:
                    return f"{self.text(args[0])} = {remainder}"
                return f"{self.text(args[0])} = {self.text(args[1], TERMS)} + {remainder}"
        raise NotImplementedError(condition.op)

    def limit_clauses(self, relation):
        """Return the clause that names the limit of an asymptotic claim, or no clause."""
        if relation.op in ("equivalent", "expansion"):
            return [self._tends(*relation.args[-3:])]
        return []
