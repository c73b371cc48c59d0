"""A normal form that proves identities: an expression as a quotient of polynomials in a few generators.

Trigonometric functions become exponentials, and powers are split by the laws that hold for their bases. What
remains, such as exp(iθ), 2^L or √(d² − 1), is a generator. Every step is valid for all values of the symbols,
so a numerator of zero proves an expression zero wherever it is defined. A numerator that is not zero proves
nothing, as the generators may have further relations.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import flint
import sympy
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from qfmsym.core.rationals import as_fmpq, as_rational
from qfmsym.symbolic.named import HeldPower, Unfolds

_MAX_TERMS = 300_000
_MAX_EXPONENT = 200  # a higher whole power of a sum is not multiplied out
_MAX_GCD_DEGREE = 50_000

NOT_FINITE = (sympy.nan, sympy.oo, -sympy.oo, sympy.zoo)

Quotient: TypeAlias = "tuple[flint.fmpq_mpoly, flint.fmpq_mpoly]"


class OutOfReach(Exception):
    """The reason why a method does not apply to an expression."""


def _is_small(expr: sympy.Expr) -> bool:
    """Whether it is a polynomial of low degree in a few generators, which is quick to factor."""
    shares = [
        term.as_coeff_Mul()[0] for p in expr.atoms(sympy.Pow) for term in sympy.Add.make_args(p.exp)
    ]
    degree = max(map(abs, shares), default=1) * math.lcm(*(share.q for share in shares))
    return bool(degree <= 128 and sympy.count_ops(expr) < 200 and not expr.atoms(sympy.Function))


def _factored(expr: sympy.Expr) -> sympy.Expr:
    base, exponent = expr.as_base_exp()
    if not (base.is_Add and exponent.is_Integer) or base.is_number:
        return expr
    return sympy.factor(expr) if _is_small(base) else sympy.together(expr)


def _with_factored_divisor(term: sympy.Expr) -> sympy.Expr:
    """Write x/(2d − 2) and x/(d − 1) with the same divisor, so that they give one generator."""
    return sympy.Mul(*(_factored(part) for part in sympy.Mul.make_args(term)))


def _split_base(base: sympy.Expr, whole: bool) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    """Pairs (b, k) with base^e = Π b^(k·e), for any whole exponent e, or else for any exponent at all."""
    rest = []
    for factor in (
        part
        for given in sympy.Mul.make_args(base)
        for part in sympy.Mul.make_args(_factored(given))
    ):
        inner, exponent = factor.args if isinstance(factor, HeldPower) else factor.as_base_exp()
        if factor.is_Rational and factor != 0:
            yield from (
                (sympy.S(p), sympy.S(k))
                for p, k in sympy.factorrat(abs(factor), limit=2**15).items()
            )
            rest.append(sympy.sign(factor))
        elif whole or (inner.is_nonnegative and exponent.is_real):
            yield inner, exponent
        else:
            rest.append(factor)
    if (remaining := sympy.Mul(*rest)) != 1:
        yield remaining, sympy.S.One


class NormalForm:
    """``expr`` as ``numerator / denominator``."""

    def __init__(self, expr: sympy.Expr) -> None:
        self._dummies: dict[tuple[sympy.Expr, ...], sympy.Dummy] = {}  # by (base, exponent)
        self._roots: dict[
            sympy.Dummy, sympy.Expr
        ] = {}  # those whose own value is known in generators
        formal = self._formal(expr)
        # A dummy may stand under a fractional exponent; the generator is then its root.
        self._degrees = dict.fromkeys(self._dummies.values(), 1)
        for power in sympy.Tuple(formal, *self._roots.values()).atoms(sympy.Pow):
            if power.base in self._degrees:
                self._degrees[power.base] = math.lcm(self._degrees[power.base], power.exp.q)
        self._context = flint.fmpq_mpoly_ctx.get(("g", max(1, len(self._dummies))))
        self._generators = dict(zip(self._degrees, self._context.gens()))
        self._known: dict[sympy.Expr, Quotient] = {}
        self.numerator, self.denominator = self._reduced(self._quotient(formal))
        if self.denominator.is_zero():
            raise OutOfReach("it divides by zero")

    @property
    def meanings(self) -> list[sympy.Expr]:
        """What each generator stands for."""
        return [
            base ** (exponent / self._degrees[dummy])
            for (base, exponent), dummy in self._dummies.items()
        ]

    def _grouped(
        self, polynomial: flint.fmpq_mpoly, moving: Sequence[int]
    ) -> dict[tuple[int, ...], sympy.Expr]:
        """Its coefficients as a polynomial in the generators at ``moving``."""
        groups, meanings = defaultdict(list), self.meanings
        for powers, c in polynomial.terms():
            fixed = (
                meaning ** int(powers[i]) for i, meaning in enumerate(meanings) if i not in moving
            )
            groups[tuple(int(powers[i]) for i in moving)].append(sympy.Mul(as_rational(c), *fixed))
        return {key: sympy.Add(*terms) for key, terms in groups.items()}

    def separated(self, x: sympy.Symbol) -> list[tuple[sympy.Expr, dict[sympy.Expr, int]]]:
        """As a sum of terms, each a coefficient free of x and powers of the generators that depend on it."""
        meanings = self.meanings
        moving = [i for i, meaning in enumerate(meanings) if meaning.has(x)]
        if len(bottom := self._grouped(self.denominator, moving)) > 1:
            raise OutOfReach("a term is a quotient")
        ((lowest, divisor),) = bottom.items()
        terms = []
        for powers, coefficient in self._grouped(self.numerator, moving).items():
            exponents: Counter[sympy.Expr] = Counter()
            for i, power, low in zip(moving, powers, lowest):
                exponents[meanings[i]] += power - low
            terms.append((coefficient / divisor, dict(exponents)))
        return terms

    def factors(self) -> Iterator[tuple[sympy.Expr, int]]:
        """Numbers and irreducible polynomials in the generators, with their powers."""
        for polynomial, sign in ((self.numerator, 1), (self.denominator, -1)):
            if polynomial.total_degree() > _MAX_EXPONENT:
                raise OutOfReach("its degree is too high")
            content, factors = polynomial.factor()
            yield as_rational(content), sign
            yield from (
                (self._grouped(factor, [])[()], sign * int(power)) for factor, power in factors
            )

    def _dummy(self, base: sympy.Expr, exponent: sympy.Expr = sympy.S.One) -> sympy.Dummy:
        if (base, exponent) not in self._dummies:
            self._dummies[base, exponent] = sympy.Dummy(
                positive=True
            )  # so that SymPy only adds its exponents
        return self._dummies[base, exponent]

    def _root(
        self, base: sympy.Expr, exponent: sympy.Expr, value: sympy.Expr, share: sympy.Rational
    ) -> sympy.Expr:
        """(base^exponent)^share, where base^exponent is known to be ``value``."""
        formal = self._formal(value)
        dummy = self._dummy(base, exponent)
        if not formal.has(dummy):
            self._roots[dummy] = formal
        return dummy**share

    def _formal(self, expr: sympy.Expr) -> sympy.Expr:
        if expr.is_Rational:
            return expr
        if expr.is_Add or expr.is_Mul:
            return expr.func(*map(self._formal, expr.args))
        if expr is sympy.I:
            return self._power(sympy.S.NegativeOne, sympy.S.Half)
        if expr.is_Pow or expr is sympy.E or isinstance(expr, sympy.exp | HeldPower):
            return self._power(*(expr.args if isinstance(expr, HeldPower) else expr.as_base_exp()))
        if isinstance(expr, TrigonometricFunction | HyperbolicFunction):
            angle = sympy.Dummy()
            return self._formal(expr.func(angle).rewrite(sympy.exp).xreplace({angle: expr.args[0]}))
        if isinstance(expr, Unfolds):
            return self._formal(expr.numerical_form() if expr.is_Atom else expr.doit())
        if isinstance(expr, sympy.Abs) and expr.args[0].is_real:
            return self._root(expr, sympy.S(2), expr.args[0] ** 2, sympy.S.Half)
        if isinstance(expr, sympy.log) and (split := sympy.expand_log(expr, factor=True)) != expr:
            return self._formal(split)
        if (
            isinstance(expr, sympy.binomial)
            and expr.args[1].is_Integer
            and 0 <= expr.args[1] < _MAX_EXPONENT
        ):
            n, k = expr.args
            return self._formal(sympy.Mul(*((n - i) / (i + 1) for i in range(k))))
        if expr.has(sympy.nan, sympy.zoo) or expr in NOT_FINITE:
            raise OutOfReach("it is not finite")
        return self._dummy(expr)

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        if (
            exponent.is_Integer
            and base is not sympy.E
            and (abs(exponent) <= _MAX_EXPONENT or base.is_Symbol)
        ):
            return self._formal(base) ** exponent
        if base == 0:  # 0^(n + 1) is not 0·0^n at n = −1
            return self._dummy(sympy.Pow(base, exponent, evaluate=False))
        result = sympy.S.One
        for inner, multiple in _split_base(base, bool(exponent.is_integer)):
            for term in sympy.Add.make_args((multiple * exponent).expand()):
                result *= self._plain_power(
                    inner, *_with_factored_divisor(term).as_coeff_Mul(rational=True)
                )
        return result

    def _plain_power(self, base: sympy.Expr, share: sympy.Rational, rest: sympy.Expr) -> sympy.Expr:
        """base^(share·rest)."""
        if base is sympy.E and (turns := rest.as_coefficient(sympy.pi * sympy.I)) is not None:
            base, rest = sympy.S.NegativeOne, turns
        if (
            base is sympy.E
            and len(logs := [f for f in sympy.Mul.make_args(rest) if isinstance(f, sympy.log)]) == 1
        ):
            return self._power(logs[0].args[0], share * rest / logs[0])
        if base == -1 and rest != 1 and rest.is_integer:
            return self._root(base, 2 * rest, sympy.S.One, share / 2)
        if rest != 1 or base is sympy.E or (abs(share) > _MAX_EXPONENT and base != -1):
            return self._dummy(base, rest) ** share
        whole, fraction = divmod(share, 1)
        return self._formal(base) ** whole * (
            self._root(base, rest, base, fraction) if fraction else 1
        )

    def _quotient(self, formal: sympy.Expr) -> Quotient:
        if formal not in self._known:
            self._known[formal] = self._converted(formal)
        return self._known[formal]

    def _converted(self, formal: sympy.Expr) -> Quotient:
        one = self._context.constant(1)
        if formal.is_Rational:
            return one * as_fmpq(formal), one
        if formal.is_Add or formal.is_Mul:
            parts = list(map(self._quotient, formal.args))
            while len(parts) > 1:
                merged = [_combined(a, b, formal.is_Add) for a, b in zip(parts[::2], parts[1::2])]
                parts = merged + parts[2 * len(merged) :]
            return parts[0]
        base, exponent = formal.as_base_exp()
        if base in self._generators:
            pair, exponent = (self._generators[base], one), exponent * self._degrees[base]
        elif formal.is_Pow and exponent.is_Integer:
            pair = self._quotient(base)
        else:
            raise OutOfReach("it divides by zero")
        top, bottom = (_raised(part, abs(int(exponent))) for part in pair)
        return (top, bottom) if exponent > 0 else (bottom, top)

    def _reduced(self, quotient: Quotient) -> Quotient:
        """With each root's powers lowered by its equation, outer roots first."""
        for dummy, formal in reversed(self._roots.items()):
            index, (top, bottom) = list(self._degrees).index(dummy), self._quotient(formal)
            grouped = [_by_power(part, index, self._degrees[dummy]) for part in quotient]
            most = max((k for groups in grouped for k in groups), default=0)
            numerator, denominator = (
                sum(
                    (
                        part * _raised(top, k) * _raised(bottom, most - k)
                        for k, part in groups.items()
                    ),
                    0 * top,
                )
                for groups in grouped
            )
            quotient = numerator, denominator
        return quotient


def _by_power(polynomial: flint.fmpq_mpoly, index: int, degree: int) -> dict[int, flint.fmpq_mpoly]:
    """The polynomial as Σ part·(g^degree)^k, for the generator g at ``index``."""
    groups: dict[int, dict[tuple[int, ...], flint.fmpq]] = defaultdict(dict)
    for powers, c in polynomial.terms():
        k, rest = divmod(int(powers[index]), degree)
        groups[k][(*powers[:index], rest, *powers[index + 1 :])] = c
    return {k: polynomial.context().from_dict(terms) for k, terms in groups.items()}


def _box(*polynomials: flint.fmpq_mpoly, times: int = 1) -> int:
    return math.prod(
        times * int(sum(degrees)) + 1 for degrees in zip(*(p.degrees() for p in polynomials))
    )


def _raised(polynomial: flint.fmpq_mpoly, exponent: int) -> flint.fmpq_mpoly:
    terms = len(polynomial)
    if (
        terms > 1
        and min(math.comb(terms + exponent - 1, exponent), _box(polynomial, times=exponent))
        > _MAX_TERMS
    ):
        raise OutOfReach("it has too many terms")
    return polynomial**exponent


def _combined(left: Quotient, right: Quotient, add: bool) -> Quotient:
    (a, b), (c, d) = left, right
    if add and b == d:
        return a + c, b
    for x, y in [(a, d), (c, b), (b, d)] if add else [(a, c), (b, d)]:
        if min(len(x) * len(y) // 30, _box(x, y)) > _MAX_TERMS:
            raise OutOfReach("it has too many terms")
    top, bottom = (a * d + c * b if add else a * c), b * d
    if bottom.is_zero():
        raise OutOfReach("it divides by zero")
    if len(bottom) > 1 and max(top.total_degree(), bottom.total_degree()) > _MAX_GCD_DEGREE:
        return top, bottom
    common = top.gcd(bottom)
    return top / common, bottom / common


def is_zero(expr: sympy.Expr) -> bool:
    """Whether the normal form proves ``expr`` zero.

    >>> x = sympy.Symbol("x")
    >>> is_zero(sympy.sin(3 * x) / sympy.sin(x) - 2 * sympy.cos(2 * x) - 1), is_zero(sympy.sqrt(x**2) - x)
    (True, False)
    """
    try:
        return bool(NormalForm(expr).numerator.is_zero())
    except OutOfReach:
        return False


def is_never_zero(expr: sympy.Expr) -> bool:
    """Tell whether ``expr`` is known to be finite and not 0, for all values of its symbols.

    >>> m = sympy.Symbol("m", integer=True)
    >>> is_never_zero(m**2 + 1), is_never_zero((-1) ** (m / 2) - 1)
    (True, False)
    """

    def is_misjudged(
        node: sympy.Basic,
    ) -> bool:  # SymPy takes (−1)^(m/2) to be imaginary, even if m is even
        return bool(
            node.is_Pow
            and node.base.is_negative
            and not node.exp.is_number
            and not node.exp.is_integer
        )

    safe = expr.replace(is_misjudged, lambda power: sympy.exp(power.exp * sympy.log(power.base)))
    return safe.is_zero is False and not expr.has(sympy.nan, sympy.zoo) and not expr.is_infinite


def is_zero_given(expr: sympy.Expr, zeros: Sequence[sympy.Expr]) -> bool:
    """Tell whether the normal form proves ``expr`` zero wherever all of ``zeros`` are.

    >>> a, b = sympy.symbols("a b")
    >>> is_zero_given((a + b) ** 2 - 2 * a * b - 1, [a**2 + b**2 - 1]), is_zero_given(a * b, [a**2 + b**2 - 1])
    (True, False)
    """
    # Only polynomials are divided, so no common factor can cancel against a divisor that is 0.
    numerator, _ = sympy.fraction(sympy.together(expr))
    symbols = sorted(sympy.Tuple(numerator, *zeros).free_symbols, key=sympy.default_sort_key)
    if not symbols or not all(
        _is_small(part) and part.is_polynomial(*symbols) for part in (numerator, *zeros)
    ):
        return False
    for order in (symbols, symbols[::-1]):
        _, remainder = sympy.reduced(numerator, zeros, *order)
        if is_zero(remainder):
            return True
    return False
