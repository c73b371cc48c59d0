"""Deciding a statement about an encoding."""

from collections.abc import Sequence

import sympy

from qfmsym.claims.asymptotic import decide_equivalence, limit_of
from qfmsym.claims.counting.counts import generic_symbols
from qfmsym.claims.counting.instances import tested_for
from qfmsym.claims.counting.notation import CONTINUOUS, COUNTS, FREQUENCIES, SIZE
from qfmsym.claims.growing.stated_orders import states_an_order, with_orders_as_bounds
from qfmsym.claims.orders import decide_expansion
from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.product import free_sizes
from qfmsym.exact.coefficient import redundancy_at
from qfmsym.exact.formulas.integral import cauchy_integral
from qfmsym.proof.decision import as_equivalence, decide_link
from qfmsym.proof.identities import proof_of_zero
from qfmsym.proof.instances.comparison import NumberRelation
from qfmsym.proof.model.domains import relevant
from qfmsym.proof.model.statement import Link, Statement
from qfmsym.proof.model.verdict import Verdict, weakest
from qfmsym.proof.sets import MAX_INSTANCES, SetRelation
from qfmsym.symbolic.indexed import BigO, Entry

_INSTANCES = 8000


def _counts(expr: sympy.Basic) -> list[Entry]:
    return sorted(
        (entry for entry in expr.atoms(Entry) if entry.label == COUNTS), key=sympy.default_sort_key
    )


def symbols_in_their_roles(
    statement: Statement, encoding: Encoding
) -> dict[sympy.Symbol, sympy.Symbol]:
    """Each symbol with the assumptions of its role. A size is whole and positive, and ω whole if all in Ω are."""
    sizes = free_sizes(encoding.product) | sympy.S(encoding.depth).free_symbols
    is_whole = all(unit.is_integer for unit in encoding.product.lattice.units)
    in_counts = sympy.Tuple(*_counts(sympy.Tuple(*statement.sides))).free_symbols
    bare = {part for entry in _counts(sympy.Tuple(*statement.sides)) for part in entry.args[1:]}
    declared = {}
    for symbol in statement.free_symbols | encoding.free_symbols:
        if symbol.assumptions0.get(CONTINUOUS):
            role = {}
        elif symbol in sizes:
            role = (
                {"integer": True} if symbol.is_nonnegative else {"integer": True, "positive": True}
            )
        elif (
            symbol in in_counts - encoding.free_symbols
            and is_whole
            and (symbol in bare or symbol.is_real is None)
        ):
            role = {"integer": True}
        else:
            role = {} if symbol.is_complex else {"real": True}
        declared[symbol] = sympy.Symbol(symbol.name, **symbol.assumptions0 | role)
    return declared


def _over_the_spectrum(node: sympy.Sum) -> sympy.Expr:
    """A sum over all integers ω of a multiple of r_ω is one over Ω."""
    (omega, low, high), index = node.limits[-1], sympy.Dummy("j", integer=True)
    if (low, high) != (-sympy.oo, sympy.oo) or len(node.limits) > 1:
        return node
    if node.function.xreplace({Entry(COUNTS, omega): 0}) != 0:
        return node
    frequency = Entry(FREQUENCIES, index)
    term = sympy.Piecewise(
        (node.function.xreplace({omega: frequency}), sympy.Eq(sympy.floor(frequency), frequency)),
        (0, True),
    )
    return sympy.Sum(term, (index, 1, Entry(SIZE)))


def _proof(difference: sympy.Expr, encoding: Encoding, domain: sympy.Basic) -> str | None:
    counts = _counts(difference)
    if (
        difference.has(FREQUENCIES)
        or not sympy.Tuple(*counts).free_symbols <= difference.free_symbols
    ):
        return None
    if not counts:
        return proof_of_zero(difference, domain)
    # The closed forms take the eigenvalues to be independent. Whole ones, or those in a condition, may not be.
    if (
        encoding.rank > 1
        and not generic_symbols(encoding) - domain.free_symbols
        >= sympy.Tuple(*encoding.basis).free_symbols
    ):
        return None
    ways = [("Cauchy's integral", cauchy_integral)] if difference.has(sympy.Integral) else []
    for name, formula in [*ways, ("the coefficient of the generating function", redundancy_at)]:
        try:
            known = {
                e: sympy.S(formula(encoding, e.args[1] if encoding.features == 1 else e.args[1:]))
                for e in counts
            }
        except QfmsymError:
            continue
        if method := proof_of_zero(difference.xreplace(known), domain):
            return f"against {name}: {method}"
    return None


def _frequency_symbols(sides: sympy.Tuple, encoding: Encoding) -> Sequence[sympy.Symbol]:
    free = sides.free_symbols - encoding.free_symbols
    found = (entry.args[1:] for entry in _counts(sides))
    return next((parts for parts in found if len(set(parts) & free) == len(parts)), ())


def _decide_link(link: Link, statement: Statement, encoding: Encoding) -> Verdict:
    if not sympy.Tuple(link[0], link[2]).has(COUNTS, FREQUENCIES, SIZE):
        return decide_link(link, statement)
    link, statement = as_equivalence(link, statement)
    sides, relation = sympy.Tuple(link[0], link[2]), link[1]
    if any(len(entry.args) - 1 != encoding.features for entry in _counts(sides)):
        raise QfmsymError(
            f"A frequency of this encoding has {encoding.features} part(s); got {_counts(sides)}."
        )
    omega, domain = (
        _frequency_symbols(sides, encoding),
        relevant(statement.domain, sides.free_symbols | encoding.free_symbols),
    )
    if sides.has(BigO, sympy.Order):
        if relation != "=":
            raise QfmsymError(
                f"An O-term beside r_ω needs an equation, as in r_0 = O(4^L); got {statement!r}."
            )
        return decide_expansion(
            sides, encoding, omega, statement.limit or limit_of(encoding), domain
        )
    if relation == "~":
        return decide_equivalence(
            sides, encoding, omega, statement.limit or limit_of(encoding), domain
        )
    if isinstance(sides[0], sympy.Set):
        return tested_for(SetRelation(*link), sides, encoding, omega, domain, MAX_INSTANCES)
    lhs, rhs = sides.replace(lambda e: isinstance(e, sympy.Sum), _over_the_spectrum)
    method = _proof(lhs - rhs, encoding, domain) if relation == "=" else None
    # A proof is tested too, on fewer instances, so that a fault in it cannot pass unseen.
    few, most = (8, 120) if sides.has(sympy.Integral) else (38, _INSTANCES if omega else 300)
    claim = NumberRelation(lhs, relation, rhs)
    verdict = tested_for(
        claim,
        sympy.Tuple(lhs, rhs),
        encoding,
        omega,
        domain,
        few if method else most,
        is_thorough=not method,
    )
    return Verdict("proved", method) if method and verdict.status != "refuted" else verdict


def decide_for(statement: Statement, encoding: Encoding) -> Verdict:
    """The verdict on a statement in which r_ω and Ω are those of ``encoding``."""
    if states_an_order(statement):
        statement = with_orders_as_bounds(
            statement, (statement.limit or limit_of(encoding)).variable
        )
    declared = symbols_in_their_roles(statement, encoding)
    statement = statement.xreplace(declared)
    if encoding.free_symbols:
        encoding = encoding.subs({symbol: declared[symbol] for symbol in encoding.free_symbols})
    return weakest(_decide_link(link, statement, encoding) for link in statement.links())
