"""Indexed families such as λ_k, and the multisets that are built from them."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from qfmsym.symbolic.evaluable import Evaluable
from qfmsym.symbolic.named import FiniteSum

_MARKS = ("family", "index")


def family(name: str, **facts: bool) -> sympy.Symbol:
    """The label of a family whose entries have these assumptions. The mark keeps it apart from any other symbol."""
    return sympy.Symbol(name, family=True, **facts)


def is_complex(symbol: sympy.Symbol) -> bool:
    """Say whether a symbol or a family is declared to take values that are not real."""
    return bool(symbol.is_complex and not symbol.is_real)


@lru_cache(maxsize=4096)
def _has_assumptions(number: sympy.Expr, symbol: sympy.Symbol) -> bool:
    for fact, truth in symbol.assumptions0.items():
        if fact not in _MARKS and getattr(number, f"is_{fact}") is not truth:
            return False
    return True


def fits(number: sympy.Expr, symbol: sympy.Symbol) -> bool:
    """Say whether a number has the assumptions of a symbol. A float stands for an irrational."""
    if number.is_Add and number.as_coeff_Add()[1].as_coeff_Mul()[1] is sympy.I:
        return _has_assumptions(1 + sympy.I, symbol)
    if symbol.is_prime or symbol.is_composite or not number.is_Number or number == 0:
        return _has_assumptions(number, symbol)
    # SymPy is slow to deduce the facts of a new number, so a like one stands in.
    if number.is_Integer:
        alike = sympy.Integer(2 - number.p % 2)
    elif number.is_Rational:
        alike = sympy.S.Half
    else:
        alike = sympy.pi
    is_negative = number.p < 0 if number.is_Rational else number < 0
    return _has_assumptions(-alike if is_negative else alike, symbol)


class Entry(Evaluable, sympy.Function):
    """The entry of a family at some indices. The family's label comes first, and is no free symbol."""

    @property
    def label(self) -> sympy.Symbol:
        return self.args[0]

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        return set(sympy.Tuple(*self.args[1:]).free_symbols)

    def _eval_is_integer(self) -> bool | None:
        return self.label.is_integer

    def _eval_is_real(self) -> bool | None:
        return self.label.is_real

    def _eval_is_complex(self) -> bool | None:
        return self.label.is_complex

    def _eval_is_extended_positive(self) -> bool | None:
        return self.label.is_positive

    def _eval_is_extended_negative(self) -> bool | None:
        return self.label.is_negative

    def value_in(self, evaluate: Any) -> Any:
        entry_at, *indices = map(evaluate, self.args)  # the value of a label is a function
        return entry_at(*indices)

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"{self.label}[{', '.join(map(printer._print, self.args[1:]))}]".removesuffix("[]")

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        label, *indices = map(printer._print, self.args)
        return f"{{{label}}}_{{{', '.join(indices)}}}" + (f"^{{{exp}}}" if exp else "")


def labels(expr: sympy.Basic) -> set[sympy.Symbol]:
    """Those of the families that no set binds."""
    bound = {label for values in expr.atoms(Collection) for label, _ in values.args[2]}
    return {entry.label for entry in expr.atoms(Entry)} - bound


class Listed(sympy.Function):
    """An entry of a known table, which is a nested tuple, at indices that count from 1."""

    is_real = True

    @classmethod
    def eval(cls, table: sympy.Tuple, *indices: sympy.Expr) -> sympy.Expr | None:
        if not indices:
            return table
        if indices[0].is_Integer:
            return (
                cls(table[indices[0] - 1], *indices[1:])
                if 1 <= indices[0] <= len(table)
                else sympy.nan
            )
        return None

    def _eval_is_integer(self) -> bool | None:
        return all(value.is_integer for value in sympy.flatten(self.args[0])) or None

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        table, *indices = map(printer._print, self.args)
        return f"{{{table}}}_{{{', '.join(indices)}}}" + (f"^{{{exp}}}" if exp else "")


class Collection(sympy.Set):
    """The multiset of ``element`` as each (index, low, high) of ``limits`` runs through its range.

    For each (label, values) of ``choices``, every entry of that family takes every one of the values too.
    """

    def __new__(
        cls, element: sympy.Expr, limits: Iterable[Any] = (), choices: Iterable[Any] = ()
    ) -> "Collection":
        return sympy.Basic.__new__(
            cls, sympy.S(element), sympy.Tuple(*limits), sympy.Tuple(*choices)
        )

    @classmethod
    def of(cls, values: Sequence[Any]) -> "Collection":
        index = sympy.Dummy("j", integer=True)
        return cls(Listed(sympy.Tuple(*values), index), [(index, 1, len(values))])

    @classmethod
    def between(cls, low: Any, high: Any) -> "Collection":
        index = sympy.Dummy("j", integer=True)
        return cls(index, [(index, low, high)])

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        element, limits, choices = self.args
        used = sympy.Tuple(element, limits, *(values for _, values in choices)).free_symbols
        return set(used) - {limit[0] for limit in limits}

    def renewed(self) -> "Collection":
        """With indices of its own, so that it can be combined with itself."""
        return self.xreplace({limit[0]: sympy.Dummy("j", integer=True) for limit in self.args[1]})

    def _contains(self, other: sympy.Expr) -> None:
        return None

    def _conditions(self, show: Callable[[Any], str], at_most: str, within: str) -> str:
        ranges = (at_most.join(map(show, (low, index, high))) for index, low, high in self.args[1])
        return ", ".join([*ranges, *(within.join(map(show, choice)) for choice in self.args[2])])

    def _sympystr(self, printer: StrPrinter) -> str:
        if isinstance(self.args[0], Listed) and len(self.args[0].args) == 2:
            return f"{{{', '.join(map(printer._print, self.args[0].args[0]))}}}"
        return f"{{{printer._print(self.args[0])} | {self._conditions(printer._print, ' <= ', ' in ')}}}"

    def _latex(self, printer: LatexPrinter) -> str:
        if isinstance(self.args[0], Listed) and len(self.args[0].args) == 2:
            return rf"\left\{{{', '.join(map(printer._print, self.args[0].args[0]))}\right\}}"
        conditions = self._conditions(printer._print, r" \le ", r" \in ")
        return rf"\left\{{{printer._print(self.args[0])} \;\middle|\; {conditions}\right\}}"


def combined(operation: Callable[..., sympy.Expr], *operands: sympy.Basic) -> sympy.Basic:
    """``operation`` on numbers or, element by element, on multisets: S − S has every difference."""
    if not any(isinstance(operand, Collection) for operand in operands):
        return operation(*operands)
    parts = [
        (each.renewed() if isinstance(each, Collection) else Collection(each)).args
        for each in operands
    ]
    elements, limits, choices = zip(*parts)
    return Collection(operation(*elements), itertools.chain(*limits), itertools.chain(*choices))


def summed(term: sympy.Expr, *limits: Sequence[Any]) -> sympy.Expr:
    """A sum as papers mean it, which is empty when its range runs backwards. The first limit is the innermost."""
    for index, low, high in limits:
        term = (sympy.Sum if sympy.S(high - low + 1).is_extended_nonnegative else FiniteSum)(
            term, (index, low, high)
        )
    return term


class BigO(sympy.Function):
    """O(size) as a variable tends to a point. A last argument numbers it, so that two alike never cancel.

    Unlike SymPy's ``Order``, it absorbs no other term.
    """

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"O({printer._print(self.args[0])})"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        return rf"O\left({printer._print(self.args[0])}\right)" + (f"^{{{exp}}}" if exp else "")
