"""Deciding a statement about an encoding."""

from collections.abc import Callable, Iterator, Sequence

import sympy

from qfmsym.claims.asymptotic import decide_equivalence, limit_of
from qfmsym.claims.counting.counts import generic_symbols
from qfmsym.claims.counting.instances import tested_for
from qfmsym.claims.counting.notation import (
    CONTINUOUS,
    COUNTS,
    FREQUENCIES,
    OF_THE_ENCODING,
    SIZE,
    counts_in,
)
from qfmsym.claims.growing.hypotheses import frequency_of
from qfmsym.claims.growing.stated_orders import states_an_order, with_orders_as_bounds
from qfmsym.claims.orders import decide_expansion, with_laplace_series
from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.product import free_sizes
from qfmsym.exact.coefficient import redundancy_at
from qfmsym.exact.formulas.integral import cauchy_integral
from qfmsym.proof.decision import as_equivalence, decide_link
from qfmsym.proof.far_ends import unless_failing_unseen
from qfmsym.proof.identities import proof_of_zero
from qfmsym.proof.instances import on_instances
from qfmsym.proof.instances.comparison import NumberRelation
from qfmsym.proof.model.domains import relevant
from qfmsym.proof.model.statement import Link, Statement
from qfmsym.proof.model.verdict import Verdict, weakest
from qfmsym.proof.sets import MAX_INSTANCES, SetRelation
from qfmsym.symbolic.indexed import BigO, Entry

_INSTANCES = 8000
_INSTANCES_AT_ONE_FREQUENCY = 300
_INSTANCES_WITH_INTEGRAL = 120


def frequency_steps(counts: Sequence[Entry]) -> set[sympy.Symbol]:
    """Return the symbols that are a frequency or a term of one, as k is in r_k and r_{L−k}."""
    parts = [part for count in counts for part in count.args[1:]]
    terms = {term for part in parts for term in sympy.Add.make_args(part)}
    return {symbol for symbol in sympy.Tuple(*terms).free_symbols if {symbol, -symbol} & terms}


def symbols_in_their_roles(
    statement: Statement, encoding: Encoding
) -> dict[sympy.Symbol, sympy.Symbol]:
    """Return each symbol with the assumptions of its role.

    A size is whole and positive, and ω is whole if all frequencies are.
    """
    sizes = free_sizes(encoding.product) | sympy.S(encoding.depth).free_symbols
    has_whole_frequencies = all(unit.is_integer for unit in encoding.product.lattice.units)
    counts = counts_in(sympy.Tuple(*statement.sides))
    in_counts = sympy.Tuple(*counts).free_symbols - encoding.free_symbols
    steps = frequency_steps(counts)
    declared = {}
    for symbol in statement.free_symbols | encoding.free_symbols:
        is_open = symbol in steps or symbol.name == "omega" or symbol.is_real is None
        is_frequency = symbol in in_counts and is_open
        if symbol.assumptions0.get(CONTINUOUS):
            role = {}
        elif symbol in sizes and not symbol.is_nonnegative:
            role = {"integer": True, "positive": True}
        elif symbol in sizes or (is_frequency and has_whole_frequencies):
            role = {"integer": True}
        else:
            role = {} if symbol.is_complex else {"real": True}
        declared[symbol] = sympy.Symbol(symbol.name, **symbol.assumptions0 | role)
    return declared


def _over_the_spectrum(node: sympy.Sum) -> sympy.Expr:
    """Write a sum over all integers ω of a multiple of r_ω as a sum over Ω."""
    omega, low, high = node.limits[-1]
    if (low, high) != (-sympy.oo, sympy.oo) or len(node.limits) > 1:
        return node
    if node.function.xreplace({Entry(COUNTS, omega): 0}) != 0:
        return node
    index = sympy.Dummy("j", integer=True)
    frequency = Entry(FREQUENCIES, index)
    is_whole = sympy.Eq(sympy.floor(frequency), frequency)
    term = sympy.Piecewise((node.function.xreplace({omega: frequency}), is_whole), (0, True))
    return sympy.Sum(term, (index, 1, Entry(SIZE)))


def _with_formulas(
    difference: sympy.Expr, encoding: Encoding, domain: sympy.Basic
) -> Iterator[tuple[str, sympy.Expr]]:
    """Yield the name of each formula for r_ω, and the difference with that in place of r_ω."""
    counts = counts_in(difference)
    has_bound_frequency = not sympy.Tuple(*counts).free_symbols <= difference.free_symbols
    if difference.has(FREQUENCIES) or has_bound_frequency:
        return
    # The closed forms take the eigenvalues to be independent. Whole ones, or those in a
    # condition, may not be.
    independent = generic_symbols(encoding) - domain.free_symbols
    if encoding.rank > 1 and not sympy.Tuple(*encoding.basis).free_symbols <= independent:
        return
    formulas: dict[str, Callable[..., object]] = {}
    if difference.has(sympy.Integral):
        formulas["Cauchy's integral"] = cauchy_integral
    formulas["the coefficient of the generating function"] = redundancy_at
    for name, formula in formulas.items():
        try:
            known = {count: sympy.S(formula(encoding, frequency_of(count))) for count in counts}
        except QfmsymError:
            continue
        yield name, difference.xreplace(known)


def _proof(difference: sympy.Expr, encoding: Encoding, domain: sympy.Basic) -> str | None:
    """Return the name of a method that proves ``difference`` zero, with formulas for its counts."""
    if not difference.has(COUNTS, FREQUENCIES):
        return proof_of_zero(difference, domain)
    for name, written_out in _with_formulas(difference, encoding, domain):
        if method := proof_of_zero(written_out, domain):
            return f"against {name}: {method}"
    return None


def _unless_failing_deeper(
    verdict: Verdict, link: Link, encoding: Encoding, domain: sympy.Basic
) -> Verdict:
    """Return a pass on counts, unless a formula for them shows it to fail at a greater depth."""
    lhs, relation, rhs = link
    sides = sympy.Tuple(lhs, rhs)
    if not verdict or not encoding.free_symbols or sides.has(FREQUENCIES, SIZE):
        return verdict
    if relation != "=":
        series = with_laplace_series(sides, encoding) if sides.has(sympy.log) else None
        if series is None:
            return verdict
        return unless_failing_unseen(verdict, (series[0], relation, series[1]), domain)
    # A small term beside a huge count shows only once that count has cancelled.
    for name, rest in _with_formulas(lhs - rhs, encoding, domain):
        if not rest.has(sympy.Sum, sympy.Integral, sympy.binomial):
            tested = on_instances(rest, sympy.S.Zero, _INSTANCES_AT_ONE_FREQUENCY, domain)
            if tested.status == "refuted":
                reason = f"against {name} the sides differ, at {tested.witness!r}"
                return Verdict("undecided", f"evaluation on instances, but {reason}")
    return verdict


def _frequency_symbols(sides: sympy.Tuple, encoding: Encoding) -> Sequence[sympy.Symbol]:
    """Return the parts of the first frequency that consists of distinct free symbols."""
    free = sides.free_symbols - encoding.free_symbols
    found = (entry.args[1:] for entry in counts_in(sides))
    return next((parts for parts in found if len(set(parts) & free) == len(parts)), ())


def _decide_exactly(
    link: Link, encoding: Encoding, omega: Sequence[sympy.Symbol], domain: sympy.Basic
) -> Verdict:
    """Decide an equation or an inequality that is meant at every depth, and not in a limit."""
    relation = link[1]
    sides = sympy.Tuple(link[0], link[2])
    sides = sides.replace(lambda node: isinstance(node, sympy.Sum), _over_the_spectrum)
    lhs, rhs = sides
    claim = NumberRelation(lhs, relation, rhs)
    has_integral = sides.has(sympy.Integral)
    method = _proof(lhs - rhs, encoding, domain) if relation == "=" else None
    if method:
        # A proof is tested too, on fewer instances, so that a fault in it cannot pass unseen.
        few = 8 if has_integral else 38
        tested = tested_for(claim, sides, encoding, omega, domain, few, is_thorough=False)
        return tested if tested.status == "refuted" else Verdict("proved", method)
    most = _INSTANCES if omega else _INSTANCES_AT_ONE_FREQUENCY
    if has_integral:
        most = _INSTANCES_WITH_INTEGRAL
    tested = tested_for(claim, sides, encoding, omega, domain, most)
    return _unless_failing_deeper(tested, (lhs, relation, rhs), encoding, domain)


def _decide_link(link: Link, statement: Statement, encoding: Encoding) -> Verdict:
    """Decide one relation of a statement by the method for its kind."""
    if not sympy.Tuple(link[0], link[2]).has(*OF_THE_ENCODING):
        return decide_link(link, statement)
    link, statement = as_equivalence(link, statement)
    lhs, relation, rhs = link
    sides = sympy.Tuple(lhs, rhs)
    counts = counts_in(sides)
    if any(len(count.args) - 1 != encoding.features for count in counts):
        raise QfmsymError(
            f"A frequency of this encoding has {encoding.features} part(s); got {counts}."
        )
    omega = _frequency_symbols(sides, encoding)
    domain = relevant(statement.domain, sides.free_symbols | encoding.free_symbols)
    has_order = sides.has(BigO, sympy.Order)
    if has_order and relation != "=":
        raise QfmsymError(
            f"An O-term beside r_ω needs an equation, as in r_0 = O(4^L); got {statement!r}."
        )
    if has_order or relation == "~":
        limit = statement.limit or limit_of(encoding)
        decide = decide_expansion if has_order else decide_equivalence
        return decide(sides, encoding, omega, limit, domain)
    if isinstance(lhs, sympy.Set):
        return tested_for(SetRelation(*link), sides, encoding, omega, domain, MAX_INSTANCES)
    return _decide_exactly(link, encoding, omega, domain)


def decide_for(statement: Statement, encoding: Encoding) -> Verdict:
    """Return the verdict on a statement in which r_ω and Ω are those of ``encoding``."""
    if states_an_order(statement):
        statement = with_orders_as_bounds(
            statement, (statement.limit or limit_of(encoding)).variable
        )
    declared = symbols_in_their_roles(statement, encoding)
    statement = statement.xreplace(declared)
    if encoding.free_symbols:
        encoding = encoding.subs({symbol: declared[symbol] for symbol in encoding.free_symbols})
    return weakest(_decide_link(link, statement, encoding) for link in statement.links())
