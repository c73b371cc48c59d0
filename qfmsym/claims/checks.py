"""`check` and `check_identity`: a user's formula, as LaTeX or SymPy, decided within a time budget."""

import numbers
from collections.abc import Callable
from typing import Any

import sympy

from qfmsym.claims.deciding import formula_verdict, identity_verdict
from qfmsym.core import worker
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.rationals import with_decimals
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.numeric.values import Undefined
from qfmsym.proof.identities import INSTANCES
from qfmsym.proof.model.verdict import Verdict
from qfmsym.symbolic.expressions import read_expression
from qfmsym.symbolic.indexed import Entry, family
from qfmsym.symbolic.negative_powers import with_safe_powers

SECONDS = 20.0


def within(seconds: Any, decide: Callable[..., Verdict], *arguments: Any) -> Verdict:
    if seconds is not None and (
        isinstance(seconds, bool)
        or not isinstance(seconds, numbers.Real)
        or not 0 < float(seconds) < 1e6
    ):
        raise QfmsymError(
            f"seconds must be a positive number below 1e6, or None for no limit; got {shown(seconds)}."
        )
    try:
        return worker.run(None if seconds is None else float(seconds), decide, *arguments)
    except worker.Stopped as reason:
        return Verdict("undecided", f"the check was stopped, as {reason}")
    except QfmsymError:
        raise
    except (
        ArithmeticError,
        RecursionError,
        Undefined,
        ValueError,
    ) as failure:  # SymPy's ways to find no value
        return Verdict(
            "undecided",
            f"a part of it could not be evaluated: {str(failure) or type(failure).__name__}",
        )


def _with_entries(formula: sympy.Basic) -> sympy.Basic:
    """Return the formula with SymPy's indexed symbols as entries of families."""

    def as_entry(indexed: sympy.Indexed) -> Entry:
        return Entry(family(indexed.base.name, **indexed.base.assumptions0), *indexed.indices)

    return formula.replace(lambda part: isinstance(part, sympy.Indexed), as_entry)


def _side(value: Any, name: str) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, set | frozenset):
        value = sympy.FiniteSet(*(read_expression(member, "A member of a set") for member in value))
    kinds = "LaTeX, a set, a number or a scalar SymPy expression"
    side = value if isinstance(value, sympy.Set) else read_expression(value, name, kinds)
    return with_decimals(with_safe_powers(_with_entries(side)))


def _clauses(where: Any) -> list[Any]:
    clauses = list(where) if isinstance(where, list | tuple) else [where]
    for clause in clauses:
        if not isinstance(clause, str | sympy.logic.boolalg.Boolean) or isinstance(
            clause, sympy.Symbol
        ):
            raise QfmsymError(
                f"where takes LaTeX clauses and SymPy conditions; got {shown(where)}."
            )
    return [clause if isinstance(clause, str) else _with_entries(clause) for clause in clauses]


def check_identity(
    lhs: Any,
    rhs: Any = None,
    instances: int = INSTANCES,
    *,
    asymptotic: Any = False,
    where: Any = (),
    seconds: float | None = SECONDS,
) -> Verdict:
    r"""Whether two expressions or sets are equal wherever both are defined. Each is SymPy or LaTeX.

    They may hold sums, integrals and O-terms, and one text may be a whole equation. ``asymptotic`` asks instead
    whether their ratio tends to 1: it is ``True``, a symbol that tends to infinity, or (symbol, point).
    A symbol ranges over what its assumptions and ``where`` allow, and over the reals if there are none. What cannot
    be proved is tried on up to ``instances`` points. After ``seconds`` the verdict is ``undecided``.

    >>> x = sympy.Symbol("x")
    >>> check_identity(sympy.sin(2 * x), r"2 \sin x \cos x").status
    'proved'
    >>> check_identity(sympy.sqrt(x**2), x).witness
    x = -1: 1 against -1
    >>> check_identity(r"\binom{2n}{n} \sim \frac{4^n}{\sqrt{3n}}").limit
    sqrt(3)/sqrt(pi)
    """
    if type(instances) is not int or instances < 1:
        raise QfmsymError(
            f"instances must be a whole number of at least 1; got {shown(instances)}."
        )
    parts = [
        _side(side, "Each side")
        for side in ([lhs] if rhs is None and isinstance(lhs, str) else [lhs, rhs])
    ]
    return within(seconds, identity_verdict, parts, _clauses(where), asymptotic, instances)


def check(
    formula: Any,
    encoding: Encoding,
    omega: Any = None,
    asymptotic: Any = False,
    *,
    where: Any = (),
    seconds: float | None = SECONDS,
) -> Verdict:
    r"""Whether ``formula``, in SymPy or LaTeX, is the redundancy r_ω of ``encoding``.

    Symbols are matched by name. With ``asymptotic=True`` the claim is that formula/r_ω tends to 1 for many layers.
    A set is compared with the spectrum, and a text may be a whole equation in r_ω.
    ``where`` and ``seconds`` are as for `check_identity`.

    >>> from qfmsym import arithmetic, hamming
    >>> d, n, L, omega = sympy.symbols("d n L omega")
    >>> check(r"\binom{2nL}{nL - \omega}", hamming(n, L), omega).status
    'proved'
    >>> check(r"d - |\omega|", arithmetic(d), omega).witness
    d = 1, omega = 2: -1 against 0
    >>> check(r"\frac{4^L}{\sqrt{3.14 L}}", hamming(1, L), omega, asymptotic=True).limit
    5*sqrt(314)*sqrt(pi)/157
    """
    arguments = (
        _side(formula, "The formula"),
        require_encoding(encoding),
        omega,
        _clauses(where),
        asymptotic,
    )
    return within(seconds, formula_verdict, *arguments)
