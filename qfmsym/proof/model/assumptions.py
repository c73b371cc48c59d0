"""The domain that a symbol gets when nothing declares one."""

from collections.abc import Iterable

import sympy
from sympy.core.relational import Relational

from qfmsym.proof.model.domains import in_divisibility
from qfmsym.proof.model.statement import Statement
from qfmsym.symbolic.indexed import labels
from qfmsym.symbolic.sums import counting_symbols

_OF_COMPLEX_NUMBERS = (sympy.conjugate, sympy.adjoint, sympy.re, sympy.im, sympy.arg)


def _may_be_negative(symbol: sympy.Symbol, domain: sympy.Basic) -> bool:
    """Tell whether a symbol's sign is known to be negative, or a condition allows for that."""
    for relation in domain.atoms(Relational):
        has_negative_side = any(side.could_extract_minus_sign() for side in relation.args)
        is_upper_bound = (
            relation.rel_op not in ("==", "!=") and relation.lts == symbol and relation.gts == 0
        )
        if relation.has(symbol) and (
            has_negative_side or is_upper_bound or abs(symbol) in relation.args
        ):
            return True
    return bool(symbol.is_nonpositive)


def _with_facts(symbol: sympy.Symbol, **facts: bool) -> sympy.Symbol:
    return type(symbol)(symbol.name, **symbol.assumptions0 | facts)


def taken_as_complex(formula: sympy.Basic) -> set[sympy.Symbol]:
    """Return the symbols and families of which a formula takes the conjugate or a part."""
    parts = sympy.Tuple(*formula.atoms(*_OF_COMPLEX_NUMBERS))
    return parts.free_symbols | labels(parts)


def assumed_symbols(
    statement: Statement, counts: Iterable[sympy.Symbol]
) -> dict[sympy.Symbol, sympy.Symbol]:
    """Return a symbol with its assumed domain for each symbol of a statement that needs one.

    One of the ``counts``, or one that bounds a sum, is a whole number from 0. One with no
    assumptions is complex if its conjugate or a part of it is taken, and otherwise real.
    """
    sides = sympy.Tuple(*statement.sides)
    everything = sympy.Tuple(sides, statement.domain)
    conjugated = taken_as_complex(everything)
    tending = {limit.args[1] for limit in sides.atoms(sympy.Limit)}
    assumed = {}
    for symbol in everything.free_symbols | labels(everything) | tending:
        if symbol.is_complex is None and symbol.is_extended_real is None:
            is_complex = symbol in conjugated
            assumed[symbol] = (
                _with_facts(symbol, complex=True) if is_complex else _with_facts(symbol, real=True)
            )
    for symbol in {*counts, *(counting_symbols(sides) - in_divisibility(statement.domain))}:
        if symbol.is_integer is not None:
            continue
        if _may_be_negative(symbol, statement.domain):
            assumed[symbol] = _with_facts(symbol, integer=True)
        else:
            assumed[symbol] = _with_facts(symbol, integer=True, nonnegative=True)
    return assumed
