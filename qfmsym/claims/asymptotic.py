"""Asymptotic claims about r_ω. The count is replaced by what the local limit theorem makes it equivalent to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice

import sympy

from qfmsym.asymptotics.enclosure import enclose
from qfmsym.asymptotics.gaussian import laplace
from qfmsym.asymptotics.saddle import saddle_point
from qfmsym.asymptotics.unknown_lattice import AssumedGcd
from qfmsym.claims.counts import Instance, is_generic
from qfmsym.claims.instances import frequencies, in_turn
from qfmsym.claims.notation import COUNTS
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.product import Run
from qfmsym.errors import QfmsymError
from qfmsym.exact.coefficient import redundancy_at
from qfmsym.named import Mod
from qfmsym.proof.decision import default_limit
from qfmsym.proof.domains import without
from qfmsym.proof.evaluation import accurate
from qfmsym.proof.indexed import Entry, fits
from qfmsym.proof.instances import Point, holding, points, specialized
from qfmsym.proof.limits import INSTANCES, Limit, by_general_limit, by_limits_at, exact_limit, settled
from qfmsym.proof.normal_form import OutOfReach
from qfmsym.proof.verdict import Verdict, weakest

_DEEP = 10**18
_DEEP_SQUARE = 210**24
_FREQUENCIES = 10  # for an encoding with no other symbol


def _depths(encoding: Encoding) -> set[sympy.Symbol]:
    return set(sympy.Tuple(*(power.repeats * power.depth for power in encoding.product.powers)).free_symbols)


def limit_of(encoding: Encoding) -> Limit:
    """The number of layers tends to infinity or, if that is fixed, the number of gates."""
    symbols = set(sympy.S(encoding.depth).free_symbols) or _depths(encoding)
    if not symbols:
        raise QfmsymError(f"An asymptotic claim needs a symbol, such as L, for the number of layers; got {encoding!r}.")
    return default_limit(symbols)


def _limit_of(value: sympy.Expr, limit: Limit) -> sympy.Expr | None:
    try:
        return exact_limit(value, sympy.S.One, limit)[0]
    except OutOfReach:
        return None


def _is_gaussian(encoding: Encoding, limit: Limit) -> bool:
    grows = any(power.growth != 1 for power in encoding.product.powers)
    return not grows and limit.point is sympy.oo and limit.variable in _depths(encoding)


def _equivalent(encoding: Encoding, omega: Sequence[sympy.Expr], limit: Limit) -> sympy.Expr:
    """A formula whose ratio to r_ω tends to 1."""
    frequency, depth = omega[0] if len(omega) == 1 else tuple(omega), limit.variable
    if not _is_gaussian(encoding, limit):
        return sympy.S(redundancy_at(encoding, frequency))
    if not sympy.Tuple(*omega).has(depth) or all(
        _limit_of(part / depth ** sympy.Rational(3, 4), limit) == 0 for part in omega
    ):
        return laplace(encoding, frequency)
    # Within a bounded distance of the edge the saddle point is off by a constant factor.
    if encoding.rank == 1 and encoding.features == 1:
        steps = (
            repeats * (shape.length - 1 if isinstance(shape, Run) else 1) * abs(shape.generators[-1][0])
            for shape, repeats, _, _ in encoding.product.powers
        )
        gap = abs(sympy.S(encoding.product.lattice.frequency([sum(steps)]))) - abs(omega[0])
        if _limit_of(gap / depth, limit) not in (0, None):
            return saddle_point(encoding, frequency)
    return sympy.S(redundancy_at(encoding, frequency))


def _replaced(side: sympy.Expr, encoding: Encoding, limit: Limit) -> sympy.Expr:
    """An equivalent may take the place of a factor, but not of a term that may cancel."""
    factors = []
    for factor in sympy.Mul.make_args(side):
        base, exponent = factor.as_base_exp()
        if isinstance(base, Entry) and base.label == COUNTS and not exponent.has(limit.variable, Entry):
            factor = _equivalent(encoding, base.args[1:], limit) ** exponent
        factors.append(
            factor.replace(lambda e: isinstance(e, Entry) and e.label == COUNTS, lambda e: _exactly(e, encoding))
        )
    return sympy.Mul(*factors)


def _exactly(entry: Entry, encoding: Encoding) -> sympy.Expr:
    return sympy.S(redundancy_at(encoding, entry.args[1] if encoding.features == 1 else entry.args[1:]))


def _is_borne_out(encoding: Encoding, limit: Limit) -> bool:
    """Whether the theorem's leading term agrees with a certified value at a great depth, where there is one."""
    try:
        deep, zero = encoding.subs(limit.variable, _DEEP), (0,) * encoding.features
        omega = zero if encoding.features > 1 else 0
        leading = laplace(encoding, omega, normalized=True).subs(limit.variable, _DEEP)
        return bool(abs(accurate(leading, {}, 40) / enclose(deep, omega, digits=10) - 1) < 1e-4)
    except QfmsymError:
        return True


def _shape_depends_on(side: sympy.Expr, omega: Sequence[sympy.Symbol]) -> bool:
    """Whether ω is in an exponent or a function, as in a Gaussian, and not only in conditions or correction terms."""
    values = side.replace(sympy.Piecewise, lambda *cases: sympy.Add(*(case.expr for case in cases)))
    functions = (node for node in values.atoms(sympy.Function) if not isinstance(node, sympy.Abs | Entry | AssumedGcd))
    shaped = [*functions, *(power.exp for power in values.atoms(sympy.Pow))]
    return any(part.has(*omega) for part in shaped)


@dataclass(frozen=True)
class _Equivalence:
    """The claim at a fixed ω or, with a ``drift`` of ±1, as ω moves out by a multiple of √L."""

    sides: sympy.Tuple
    encoding: Encoding
    omega: Sequence[sympy.Symbol]
    limit: Limit
    domain: sympy.Basic
    drift: int = 0

    def _moved(self, encoding: Encoding, point: Point, scale: sympy.Expr) -> tuple[Point, sympy.Expr, sympy.Expr]:
        steps = sympy.Dummy(integer=True)
        direction = sympy.Matrix([encoding.basis[0] if self.drift else (0,) * len(self.omega)]).vec()
        moved = {symbol: point.get(symbol, symbol) + steps * step for symbol, step in zip(self.omega, direction)}
        at = {steps: self.drift * scale * sympy.sqrt(self.limit.variable)}
        lhs, rhs = (
            _replaced(specialized(side.xreplace(moved), point), encoding, self.limit).xreplace(at)
            for side in self.sides
        )
        return point | {symbol: value.xreplace(at) for symbol, value in moved.items()}, lhs, rhs

    def _general(self) -> Verdict | None:
        try:
            _, lhs, rhs = self._moved(self.encoding, {}, sympy.Symbol("x", positive=True, index=True))
        except QfmsymError:  # it has a formula only at given values of its symbols
            return None
        return None if sympy.Tuple(lhs, rhs).has(AssumedGcd) else by_general_limit(lhs, rhs, self.limit, self.domain)

    def _instances(self, most: int) -> Iterator[tuple[Point, sympy.Expr, sympy.Expr]]:
        encoding, depth, omega = self.encoding, self.limit.variable, self.omega
        fixed = without(self.domain, depth)
        everything = sympy.Tuple(self.sides, fixed, *encoding.free_symbols)
        outer = list(holding(points(everything, most, {depth, COUNTS, *omega}), without(fixed, *omega)))
        share, is_first = max(1, min(_FREQUENCIES, most // max(1, len(outer)))), True
        scales = cycle(map(sympy.Rational, ("1/2", 2, 1, 3, "1/7")))
        for seed, point in enumerate(outer):
            values = {symbol: point[symbol] for symbol in encoding.free_symbols - {depth}}
            special = encoding.subs(values)
            if not special.rank or not is_generic(encoding.subs(depth, 1), values):
                continue
            if is_first and _is_gaussian(encoding, self.limit) and not _is_borne_out(special, self.limit):
                raise OutOfReach("the local limit theorem disagrees with a certified value")
            is_first, found = False, [point]
            if omega:
                small = frequencies(Instance(special.subs(depth, 2)), False, seed)
                found = in_turn([point | dict(zip(omega, w)) for w in small if all(map(fits, w, omega))], seed * share)
            allowed = (each for each in found if self.drift or next(holding([each], fixed), None) is not None)
            moved = (self._moved(special, each, scale) for each, scale in zip(allowed, scales))
            yield from islice((each for each in moved if self._holds_in_the_limit(each[0])), share)

    def _holds_in_the_limit(self, point: Point) -> bool:
        """For the conditions on ω, which may be in terms of the depth."""
        conditions = sympy.And(*(part for part in sympy.And.make_args(self.domain) if part.has(*self.omega)))
        return any(holding([{self.limit.variable: sympy.S(_DEEP_SQUARE)}], specialized(conditions, point)))

    @property
    def has_instances(self) -> bool:
        """The conditions on ω may leave none."""
        with suppress(OutOfReach):
            return not self.domain.has(*self.omega) or any(self._instances(INSTANCES))
        return True

    def decided(self) -> Verdict:
        general = self._general()
        whole = sympy.Eq(Mod(sympy.sqrt(self.limit.variable), 1), 0) if self.drift else sympy.true
        try:
            instances = self._instances(4 if general else INSTANCES // (1 + 3 * abs(self.drift)))
            return settled(general, by_limits_at(instances, self.limit, self.domain & whole, general))
        except OutOfReach as failure:
            return Verdict("undecided", f"the limit of the ratio, but {failure}")


def decide_equivalence(
    sides: sympy.Tuple, encoding: Encoding, omega: Sequence[sympy.Symbol], limit: Limit, domain: sympy.Basic
) -> Verdict:
    """The ratio has the side without r_ω on top.

    At a fixed ω every Gaussian tends to 1, whatever its width. So a formula with a shape in ω must hold across the
    bell too, as far as the conditions on ω allow.
    """
    if sides[0].has(COUNTS) and not sides[1].has(COUNTS):
        sides = sympy.Tuple(*reversed(sides))
    lengths = [power.shape.length for power in encoding.product.powers if isinstance(power.shape, Run)]
    domain = sympy.And(domain, *(length >= 2 for length in lengths if isinstance(length, sympy.Symbol)))
    # A frequency that moves with the depth is meant only where it is one.
    for entry in (entry for entry in sides.atoms(Entry) if entry.label == COUNTS and entry.has(limit.variable)):
        domain &= sympy.Eq(Mod(entry.args[1], encoding.basis[0]), 0) if encoding.rank == 1 else True
    claim = _Equivalence(sides, encoding, omega, limit, domain)
    if not _is_gaussian(encoding, limit):
        return claim.decided()
    claims = [claim]
    if omega and _shape_depends_on(sides[0], omega):
        claims += [replace(claim, drift=sign) for sign in (1, -1) if fits(sympy.S(sign), omega[0])]
    verdicts, places = [], {}
    for each in [each for each in claims if each.has_instances] or claims[:1]:
        verdicts.append(verdict := each.decided())
        place = "across the bell" if each.drift else "at a fixed frequency"
        if not verdict:
            lead = (
                f"it holds at a fixed frequency, but {place}"
                if each.drift and "at a fixed frequency" in places
                else "against the local limit theorem,"
            )
            return replace(verdict, method=f"{lead} {verdict.method}")
        places[place] = True
    where = f"{' and '.join(places)}, " * bool(omega)
    return replace(
        verdicts[0],
        status=weakest(verdicts).status,
        method=f"against the local limit theorem, {where}{verdicts[0].method}",
    )
