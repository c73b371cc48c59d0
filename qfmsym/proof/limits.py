"""Deciding an asymptotic equivalence, by the limit of the ratio of its sides."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import sympy
from flint import acb, arb

from qfmsym.named import FiniteSum
from qfmsym.precision import working_precision
from qfmsym.proof.domains import relevant, shift_of, unshifted, without
from qfmsym.proof.evaluation import accurate
from qfmsym.proof.growth import eventually, limit_at_zero
from qfmsym.proof.identities import decide_identity, proof_of_zero
from qfmsym.proof.instances import Point, described, holding, points, shown_values, specialized, values_at
from qfmsym.proof.integrals import closed_form
from qfmsym.proof.normal_form import NOT_FINITE, OutOfReach
from qfmsym.proof.series_claims import OFFSETS, common_root, local_variable
from qfmsym.proof.sums import reduced_sums
from qfmsym.proof.values import Undefined, as_sympy
from qfmsym.proof.verdict import Verdict, Witness
from qfmsym.typesetting import as_text

INSTANCES = 40
# Powers of 210, so that simple fractions and roots of them are whole. They are about 1e56, 1e111 and 1e223.
_DISTANCES = (210**24, 210**48, 210**96)
_BITS = 1200


class Limit(NamedTuple):
    variable: sympy.Symbol
    point: sympy.Expr = sympy.oo

    def __str__(self) -> str:
        return f"as {self.variable} tends to {'infinity' if self.point is sympy.oo else self.point}"


def _folded(expr: sympy.Expr) -> tuple[sympy.Expr, sympy.Basic]:
    """An expression that is 0 unless a condition holds, as its value and that condition."""
    cases = sympy.piecewise_fold(expr) if expr.has(sympy.Piecewise) else expr
    if isinstance(cases, sympy.Piecewise) and len(cases.args) == 2 and cases.args[1] == (0, True):
        return cases.args[0].expr, cases.args[0].cond
    return expr, sympy.true


def _has_growing_sums(side: sympy.Expr, limit: Limit) -> bool:
    """Whether it has sums, which all end at the variable, so that none is empty in the limit."""
    ends = [ends for node in side.atoms(sympy.Sum) for _, *ends in node.limits]
    return (
        bool(ends)
        and limit.point is sympy.oo
        and all((high - low).diff(limit.variable).is_positive for low, high in ends)
    )


def exact_limit(
    lhs: sympy.Expr, rhs: sympy.Expr, limit: Limit, domain: sympy.Basic = sympy.true
) -> tuple[sympy.Expr, bool]:
    """The limit of lhs/rhs, and whether the sides vanish under the same condition. Two zeros have the ratio 1."""
    t, found = sympy.Dummy("t", positive=True), []
    sides = [side.replace(lambda e: isinstance(e, sympy.Integral), closed_form) for side in (lhs, rhs)]
    sides = [
        reduced_sums(side.replace(FiniteSum, sympy.Sum)) if _has_growing_sums(side, limit) else side for side in sides
    ]
    variable, local = local_variable(*limit, common_root(sympy.Tuple(*sides)))
    own = sympy.And(*(part for part in sympy.And.make_args(domain) if part.free_symbols == {limit.variable}))
    nearby = {sign: {limit.variable: local.subs(variable, sympy.Rational(sign, _DISTANCES[0]))} for sign in (1, -1)}
    for direction in [sign for sign in (1, -1) if not variable.is_positive and any(holding([nearby[sign]], own))] or [
        1
    ]:
        near = (eventually(side.subs(limit.variable, local.subs(variable, direction * t)), t) for side in sides)
        (top, here), (bottom, there) = map(_folded, near)
        found.append(limit_at_zero(top / bottom, t) if bottom != 0 else sympy.S.One if top == 0 else sympy.oo)
    return next((value for value in found if value != 1), found[0]), here == there


def _ratios(lhs: sympy.Expr, rhs: sympy.Expr, limit: Limit, domain: sympy.Basic) -> Iterator[list[acb]]:
    """For each of a few sequences, among them every residue modulo 6, the ratio at three distances."""
    t, local = local_variable(*limit, 1)
    for sign in (1,) if t.is_positive else (1, -1):
        for offset in OFFSETS[: 6 if limit.variable.is_integer else None]:
            places = [{limit.variable: local.subs(t, sign / sympy.S(n + offset))} for n in _DISTANCES]
            if len(list(holding(places, domain))) == len(places):
                with suppress(Undefined):
                    pairs = [[acb(accurate(side, values_at(at), _BITS)) for side in (lhs, rhs)] for at in places]
                    yield [a / b if b != 0 else acb(1 if a == 0 else "inf") for a, b in pairs]


def _numerical_limit(lhs: sympy.Expr, rhs: sympy.Expr, limit: Limit, domain: sympy.Basic) -> sympy.Expr:
    """The distance is squared twice. An error that falls as a power of it is squared too."""
    found = []
    with working_precision(_BITS):
        for ratios in _ratios(lhs, rhs, limit, domain):
            _, near, far = (abs(ratio - 1) + arb(2) ** -(_BITS - 100) for ratio in ratios)
            sizes = [abs(ratio).log() if ratio.is_finite() and ratio != 0 else None for ratio in ratios]
            if far < arb(2) ** -(_BITS - 110) or (near < 1e-3 and far.log() < 1.9 * near.log()):
                found.append(sympy.S.One)
            elif abs(ratios[2] - ratios[1]) < 1e-15 * far.min(abs(ratios[2])):
                found.append(as_sympy(ratios[2], 12 + max(0, int(float(-far.log()) / 2.3))))
            elif None in sizes or (abs(sizes[1]) > 20 and sizes[2] / sizes[1] > 1.9):  # type: ignore[arg-type,operator]
                found.append(sympy.S.Zero if abs(ratios[2]) < 1 else sympy.oo)
            else:
                raise OutOfReach("the ratio neither settles nor grows by a power")
    if not found:
        raise Undefined
    return next((value for value in found if value is not sympy.S.One), sympy.S.One)


def _refuted(value: sympy.Expr, limit: Limit, how: str, witness: Witness) -> Verdict:
    return Verdict("refuted", f"the ratio tends to {as_text(value, 40)} {limit}, {how}", witness, limit=value)


def _tidy(value: sympy.Expr) -> sympy.Expr:
    return sympy.factor(value, deep=True) if value.free_symbols else value


def by_general_limit(lhs: sympy.Expr, rhs: sympy.Expr, limit: Limit, domain: sympy.Basic) -> Verdict | None:
    """A proof for all values of the other symbols or else, as ``undecided``, the limit in terms of them."""
    shift = {symbol: value for symbol, value in shift_of(domain).items() if symbol != limit.variable}
    try:
        value, same_cases = exact_limit(lhs.xreplace(shift), rhs.xreplace(shift), limit, domain)
    except OutOfReach:
        value, same_cases = None, False
    if value is not None and same_cases and value.is_finite is not False and proof_of_zero(value - 1):
        method = f"the ratio tends to 1 {limit}, by the series of its logarithm"
        return Verdict("proved", method, limit=sympy.S.One)
    if value is None and (equal := proof_of_zero(lhs - rhs, domain)):
        return Verdict("proved", f"the sides are equal, by {equal}", limit=sympy.S.One)
    return None if value is None else Verdict("undecided", "", limit=_tidy(unshifted(value, shift)))


def by_limits_at(
    instances: Iterable[tuple[Point, sympy.Expr, sympy.Expr]],
    limit: Limit,
    domain: sympy.Basic,
    general: Verdict | None,
) -> Verdict:
    """The verdict from (point, lhs, rhs), where only the variable of the limit is left in the sides."""
    held, methods = [], {}
    for point, lhs, rhs in instances:
        if lhs.has(sympy.nan, sympy.zoo) or rhs.has(sympy.nan, sympy.zoo) or lhs in NOT_FINITE or rhs in NOT_FINITE:
            continue
        try:
            value, how = exact_limit(lhs, rhs, limit, specialized(domain, point))[0], "by the series of its logarithm"
            same = decide_identity(value, sympy.S.One)
            if value is not sympy.oo and same.status == "undecided":
                raise OutOfReach(same.method)
            is_one = bool(same)
        except OutOfReach:
            try:
                value = _numerical_limit(lhs, rhs, limit, specialized(domain, point))
            except Undefined:
                continue
            except OutOfReach as failure:
                return Verdict("undecided", f"the limit of the ratio {limit}, but {failure}")
            is_one, how = value is sympy.S.One, "in ball arithmetic out to 1e223"
        if not is_one:
            is_general = general is not None and value.is_finite and general.limit.free_symbols
            is_general = is_general and decide_identity(specialized(general.limit, point), value)  # type: ignore[union-attr]
            witness = Witness(shown_values(point), value, sympy.S.One)
            return _refuted(general.limit if general is not None and is_general else value, limit, how, witness)
        held.append(point)
        methods[how] = True
    if not held:
        return Verdict("undecided", "the limit of the ratio, but no instance was found where both sides are defined")
    method = f"the ratio tends to 1 {limit}, {' and '.join(methods)}{',' * bool(held[0])}{described(held)}"
    return Verdict("checked", method, limit=sympy.S.One)


def settled(general: Verdict | None, tested: Verdict) -> Verdict:
    """A proof is tested too, on a few instances, so that a fault in it cannot pass unseen."""
    return general if general and tested.status != "refuted" else tested


def decide_limit(lhs: sympy.Expr, rhs: sympy.Expr, limit: Limit, domain: sympy.Basic) -> Verdict:
    """Whether lhs/rhs tends to 1, for all values of the other symbols."""
    general, both = by_general_limit(lhs, rhs, limit, domain), sympy.Tuple(lhs, rhs)
    fixed = relevant(without(domain, limit.variable), both.free_symbols)
    chosen = holding(points(sympy.Tuple(lhs, rhs, fixed), 4 if general else INSTANCES, {limit.variable}), fixed)
    instances = ((point, specialized(lhs, point), specialized(rhs, point)) for point in chosen)
    return settled(general, by_limits_at(instances, limit, domain, general))
