"""Claims that a formula is asymptotically equivalent to r_ω.

The count is replaced by what the local limit theorem makes it equivalent to, and the limit of the
ratio is then taken exactly. A range of ω that grows with the depth is left to `growing`.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, cycle, islice

import sympy

from qfmsym.asymptotics.enclosure import enclose
from qfmsym.asymptotics.gaussian import laplace
from qfmsym.asymptotics.saddle import saddle_point
from qfmsym.asymptotics.unknown_lattice import AssumedGcd
from qfmsym.claims.counting.counts import SizedEncoding, far_values, is_generic
from qfmsym.claims.counting.instances import frequencies, in_turn
from qfmsym.claims.counting.notation import COUNTS, FREQUENCIES, SIZE, counts_in
from qfmsym.claims.growing.depths import ladders
from qfmsym.claims.growing.errors import RatioError
from qfmsym.claims.growing.hypotheses import AsymptoticClaim, frequency_of
from qfmsym.claims.growing.verdicts import confirming_depth, decide_on_paths
from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.product import Run
from qfmsym.exact.coefficient import redundancy_at
from qfmsym.numeric.evaluation import accurate
from qfmsym.proof.decision import default_limit
from qfmsym.proof.instances import Point, holding, points, specialized
from qfmsym.proof.limits import by_general_limit, by_limits_at, exact_limit
from qfmsym.proof.model.domains import without
from qfmsym.proof.model.limit import Limit
from qfmsym.proof.model.verdict import Verdict, weakest
from qfmsym.proof.parameters import LIMIT_INSTANCES, SpecialClaims, confirmed_pass
from qfmsym.symbolic.indexed import Entry, fits
from qfmsym.symbolic.named import Mod
from qfmsym.symbolic.normal_form import OutOfReach

THEOREM = "given the local limit theorem"

_DEEP = 10**18
_DEEP_SQUARE = 210**24
_FREQUENCIES = 10  # for an encoding with no other symbol
_BELL_SCALES = [sympy.Rational(scale) for scale in ("1/2", 2, 1, 3, "1/7")]


def limit_of(encoding: Encoding) -> Limit:
    """Return the limit in which the layers grow in number or, if they are fixed, the gates do."""
    gates = sympy.Tuple(*(power.repeats * power.depth for power in encoding.product.powers))
    symbols = set(sympy.S(encoding.depth).free_symbols or gates.free_symbols)
    if not symbols:
        raise QfmsymError(
            "An asymptotic claim needs a symbol, such as L, for the number of layers; "
            f"got {encoding!r}."
        )
    return default_limit(symbols)


def asymptotic_claim(
    sides: sympy.Tuple,
    encoding: Encoding,
    omega: Sequence[sympy.Symbol],
    limit: Limit,
    domain: sympy.Basic,
) -> AsymptoticClaim:
    """Return the claim with the conditions that go without saying."""
    conditions = [domain]
    for power in encoding.product.powers:
        # A single eigenvalue gives no bell.
        if isinstance(power.shape, Run) and isinstance(power.shape.length, sympy.Symbol):
            conditions.append(power.shape.length >= 2)
    for count in counts_in(sides):
        # A frequency that moves with the depth is meant only where it is one.
        if count.has(limit.variable) and encoding.rank == encoding.features == 1:
            conditions.append(sympy.Eq(Mod(count.args[1], encoding.basis[0]), 0))
    claim = AsymptoticClaim(sides, encoding, tuple(omega), limit, sympy.And(*conditions))
    return claim.with_moving_frequency()


def obstacle(claim: AsymptoticClaim) -> Verdict | None:
    """Return an undecided verdict if no method applies, or if the depth cannot reach its limit."""
    if claim.sides.has(FREQUENCIES, SIZE):
        return Verdict("undecided", "nothing, as the spectrum has no formula for a symbolic depth")
    own = [part for part in sympy.And.make_args(claim.domain) if part.free_symbols <= {claim.depth}]
    if claim.limit.point is sympy.oo and sympy.And(*own) is not sympy.true:
        try:
            ladders(
                replace(claim, sides=sympy.Tuple(*counts_in(claim.sides)), domain=sympy.And(*own))
            )
        except OutOfReach as failure:
            return Verdict("undecided", f"nothing, as {failure}")
    return None


def has_several_depths(claim: AsymptoticClaim) -> bool:
    """Tell whether some gates have a symbolic number that does not grow with the depth.

    A formula for all such numbers would take these gates to be many as well.
    """
    numbers = [sympy.S(power.repeats) for power in claim.encoding.product.powers]
    return any(number.free_symbols and not number.has(claim.depth) for number in numbers)


def _limit_of(value: sympy.Expr, limit: Limit) -> sympy.Expr | None:
    try:
        return exact_limit(value, sympy.S.One, limit)[0]
    except OutOfReach:
        return None


def _distance_from_the_edge(encoding: Encoding, frequency: sympy.Expr) -> sympy.Expr:
    """Return how far a frequency lies inside the spectrum."""
    steps = 0
    for shape, repeats, _, _ in encoding.product.powers:
        gaps = shape.length - 1 if isinstance(shape, Run) else 1
        steps += repeats * gaps * abs(shape.generators[-1][0])
    return abs(sympy.S(encoding.product.lattice.frequency([steps]))) - abs(frequency)


def _equivalent(count: Entry, claim: AsymptoticClaim) -> sympy.Expr:
    """Return a formula whose ratio to an r_ω tends to 1."""
    encoding = claim.encoding
    frequency = frequency_of(count)
    if not claim.is_gaussian:
        return _exactly(count, encoding)
    moving = [part for part in count.args[1:] if part.has(claim.depth)]
    gaussian_reach = claim.layers ** sympy.Rational(3, 4)
    if all(_limit_of(part / gaussian_reach, claim.limit) == 0 for part in moving):
        return laplace(encoding, frequency)
    # Within a bounded distance of the edge the saddle point is off by a constant factor.
    if encoding.rank == encoding.features == 1:
        distance = _distance_from_the_edge(encoding, frequency)
        if _limit_of(distance / claim.layers, claim.limit) not in (0, None):
            return saddle_point(encoding, frequency)
    return _exactly(count, encoding)


def _exactly(count: Entry, encoding: Encoding) -> sympy.Expr:
    return sympy.S(redundancy_at(encoding, frequency_of(count)))


def _is_count(expr: sympy.Basic) -> bool:
    return isinstance(expr, Entry) and expr.label == COUNTS


def _replaced(side: sympy.Expr, claim: AsymptoticClaim) -> sympy.Expr:
    """Return a side without r_ω. An equivalent may replace a factor, but a term may cancel."""
    factors = []
    for factor in sympy.Mul.make_args(side):
        base, exponent = factor.as_base_exp()
        if _is_count(base) and not exponent.has(claim.depth, Entry):
            factor = _equivalent(base, claim) ** exponent
        factors.append(factor.replace(_is_count, lambda count: _exactly(count, claim.encoding)))
    return sympy.Mul(*factors)


def _uses_the_theorem(claim: AsymptoticClaim) -> bool:
    factors = [factor for side in claim.sides for factor in sympy.Mul.make_args(side)]
    return claim.is_gaussian and any(_is_count(factor.as_base_exp()[0]) for factor in factors)


def _is_borne_out(encoding: Encoding, depth: sympy.Symbol) -> bool:
    """Tell whether the theorem's leading term agrees with a certified value, if one is in reach."""
    centre = (0,) * encoding.features if encoding.features > 1 else 0
    try:
        leading = laplace(encoding, centre, normalized=True).subs(depth, _DEEP)
        certified = enclose(encoding.subs(depth, _DEEP), centre, digits=10)
    except QfmsymError:
        return True
    return bool(abs(accurate(leading, {}, 40) / certified - 1) < 1e-4)


@dataclass(frozen=True)
class _Equivalence:
    """This is the claim at a fixed ω or, with a ``drift``, as ω moves out by a multiple of √L.

    The drift gives the direction, as a multiple of each vector in the encoding's basis.
    """

    claim: AsymptoticClaim
    drift: tuple[int, ...] = ()

    @property
    def domain(self) -> sympy.Basic:
        """The conditions, of which one keeps a drifting ω on the lattice."""
        if not self.drift:
            return self.claim.domain
        return self.claim.domain & sympy.Eq(Mod(sympy.sqrt(self.claim.layers), 1), 0)

    def _moved(
        self, encoding: Encoding, point: Point, scale: sympy.Expr
    ) -> tuple[Point, sympy.Tuple]:
        """Return the point with ω on its path, and the sides along that path."""
        claim = replace(self.claim, encoding=encoding)
        steps = sympy.Dummy(integer=True)
        moved = {symbol: point.get(symbol, symbol) for symbol in claim.omega}
        for multiple, vector in zip(self.drift, encoding.basis):
            for symbol, step in zip(claim.omega, sympy.Matrix([vector])):
                moved[symbol] += multiple * steps * step
        distance = {steps: scale * sympy.sqrt(claim.layers.xreplace(point))}
        sides = (specialized(side.xreplace(moved), point) for side in claim.sides)
        without_counts = sympy.Tuple(*(_replaced(side, claim) for side in sides))
        path = {symbol: value.xreplace(distance) for symbol, value in moved.items()}
        return point | path, without_counts.xreplace(distance)

    def _general(self) -> Verdict | None:
        """Return a proof for all values of the other symbols, or the limit in terms of them."""
        claim = self.claim
        if has_several_depths(claim):
            return None
        scale = sympy.Symbol("x", positive=True, index=True)
        try:
            _, sides = self._moved(claim.encoding, {}, scale)
        except QfmsymError:  # it has a formula only at given values of its symbols
            return None
        if sides.has(AssumedGcd):
            return None
        return by_general_limit(sides[0], sides[1], claim.limit, claim.domain)

    def _with_frequencies(
        self, point: Point, encoding: Encoding, seed: int, share: int
    ) -> list[Point]:
        """Return ``point`` with each frequency at which ω stays, or from which it drifts."""
        claim = self.claim
        if not claim.omega:
            return [point]
        small = frequencies(SizedEncoding(encoding.subs(claim.depth, 2)), False, seed)
        fitting = [frequency for frequency in small if all(map(fits, frequency, claim.omega))]
        return in_turn(
            [point | dict(zip(claim.omega, frequency)) for frequency in fitting], seed * share
        )

    def _small_points(self, most: int) -> list[Point]:
        """Return small values of the symbols other than ω and the depth."""
        claim = self.claim
        moving = {claim.depth, COUNTS, *claim.omega}
        fixed = without(claim.domain, claim.depth)
        everything = sympy.Tuple(claim.sides, fixed, *claim.encoding.free_symbols)
        return list(holding(points(everything, most, moving), without(fixed, *claim.omega)))

    def _encoding_at(self, point: Point) -> Encoding | None:
        """Return the encoding with only its depth left open, unless the point degenerates it."""
        claim = self.claim
        values = claim.encoding_values(point)
        encoding = claim.encoding.subs(values)
        if encoding.rank and is_generic(claim.encoding.subs(claim.depth, 1), values):
            return encoding
        return None

    def _instances_at(self, outer: Iterable[Point], share: int) -> SpecialClaims:
        """Yield the sides at each of the ``outer`` points, for ``share`` frequencies each."""
        claim = self.claim
        is_unconfirmed = claim.is_gaussian
        scales = cycle(_BELL_SCALES)
        for seed, point in enumerate(outer):
            encoding = self._encoding_at(point)
            if encoding is None:
                continue
            if is_unconfirmed and not _is_borne_out(encoding, claim.depth):
                raise OutOfReach("the local limit theorem disagrees with a certified value")
            is_unconfirmed = False
            starts = self._with_frequencies(point, encoding, seed, share)
            if not self.drift:
                starts = list(holding(starts, without(claim.domain, claim.depth)))
            moved = (self._moved(encoding, start, scale) for start, scale in zip(starts, scales))
            yield from islice((each for each in moved if self._holds_in_the_limit(each[0])), share)

    def _instances(self, most: int) -> SpecialClaims:
        """Yield the sides at about ``most`` small instances."""
        outer = self._small_points(most)
        share = max(1, min(_FREQUENCIES, most // max(1, len(outer))))
        yield from self._instances_at(outer, share)

    def _far_instances(self) -> SpecialClaims:
        """Yield the sides at far values of the other symbols, where the encoding allows for it."""
        claim = self.claim
        if not claim.is_gaussian and claim.encoding.free_symbols != {claim.depth}:
            return  # an exact formula for a large encoding takes long
        fixed = without(claim.domain, claim.depth, *claim.omega)
        small = self._small_points(LIMIT_INSTANCES)
        for point in far_values(claim.encoding, claim.sides, fixed, small):
            with suppress(QfmsymError):
                yield from self._instances_at([point], 1)

    def _holds_in_the_limit(self, point: Point) -> bool:
        """Tell whether the conditions on ω hold far along its path."""
        claim = self.claim
        conditions = sympy.And(
            *(part for part in sympy.And.make_args(claim.domain) if part.has(*claim.omega))
        )
        return any(holding([{claim.depth: sympy.S(_DEEP_SQUARE)}], specialized(conditions, point)))

    @property
    def has_instances(self) -> bool:
        """Whether the conditions on ω leave any instance."""
        with suppress(OutOfReach):
            return not self.claim.domain.has(*self.claim.omega) or any(
                self._instances(LIMIT_INSTANCES)
            )
        return True

    def _confirmed(self, refutation: Verdict) -> Verdict:
        """Return the refutation if its witness is admissible and a direct count bears it out."""
        claim = replace(self.claim, domain=self.domain)
        if not claim.is_gaussian or refutation.witness is None:  # the counts were exact
            return refutation
        depth = confirming_depth(
            claim, dict(refutation.witness.values), sympy.S(refutation.witness.lhs)
        )
        if depth is None:
            raise OutOfReach(
                "no direct count that meets the conditions confirms that it differs from 1"
            )
        size = depth if depth < 10**6 else f"{float(depth):.0e}".replace("+", "")
        return replace(
            refutation,
            method=f"{refutation.method}, and a count at {claim.depth} = {size} confirms it",
        )

    def decided(self) -> Verdict:
        """Return the verdict from a general proof with spot checks, or else from instances."""
        general = self._general()
        most = LIMIT_INSTANCES // 4 if self.drift else LIMIT_INSTANCES
        try:
            instances = self._instances(4 if general else most)
            far = () if general else self._far_instances()
            tested = by_limits_at(instances, far, self.claim.limit, self.domain, general)
            if tested.status == "refuted":
                return self._confirmed(tested)
        except OutOfReach as failure:
            return Verdict("undecided", f"the limit of the ratio, but {failure}")
        return confirmed_pass(general, tested)


def _drifts(claim: AsymptoticClaim) -> Iterator[tuple[int, ...]]:
    """Yield directions that pin down a Gaussian: each basis vector both ways, and sums of two."""
    axes = range(claim.encoding.rank)
    signs = [sign for sign in (1, -1) if fits(sympy.S(sign), claim.omega[0])]
    for sign in signs:
        for chosen in combinations(axes, 1):
            yield tuple(sign * chosen.count(axis) for axis in axes)
    for chosen in combinations(axes, 2):
        yield tuple(chosen.count(axis) for axis in axes)


def _by_limits(claim: AsymptoticClaim, across_the_bell: bool) -> Verdict:
    """Return the verdict from exact limits, at a fixed ω and if asked across the bell."""
    fixed = _Equivalence(claim)
    if across_the_bell:
        drifting = [_Equivalence(claim, drift) for drift in _drifts(claim)]
    else:
        drifting = []
    if _uses_the_theorem(claim):
        lead = f"{THEOREM}, "
    else:
        lead = "against the exact count, "
    verdicts = []
    places: list[str] = []
    with_instances = [each for each in (fixed, *drifting) if each.has_instances]
    for each in with_instances or [fixed]:
        verdict = each.decided()
        place = "across the bell" if each.drift else "at a fixed frequency"
        if not verdict:
            if each.drift and "at a fixed frequency" in places:
                lead += "it holds at a fixed frequency, but across the bell "
            return replace(verdict, method=lead + verdict.method)
        verdicts.append(verdict)
        if place not in places:
            places.append(place)
    if claim.omega:
        lead += f"{' and '.join(places)}, "
    return replace(verdicts[0], status=weakest(verdicts).status, method=lead + verdicts[0].method)


def stronger(exact: Verdict, on_paths: Verdict) -> Verdict:
    """Return the verdict on a claim that was decided by exact methods and along paths."""
    if on_paths.status == "refuted" or (on_paths and exact.status == "undecided"):
        return on_paths
    return exact


def decide_equivalence(
    sides: sympy.Tuple,
    encoding: Encoding,
    omega: Sequence[sympy.Symbol],
    limit: Limit,
    domain: sympy.Basic,
) -> Verdict:
    """Decide whether the ratio of the sides tends to 1, with the side without r_ω on top.

    A range of ω that grows with the depth is claimed as a whole. Otherwise ω is fixed. But there
    every Gaussian tends to 1, whatever its width. So a formula with a shape in ω must hold across
    the bell too, as far as the conditions on ω allow.
    """
    if sides[0].has(COUNTS) and not sides[1].has(COUNTS):
        sides = sympy.Tuple(*reversed(sides))
    claim = asymptotic_claim(sides, encoding, omega, limit, domain)
    if (undecided := obstacle(claim)) is not None:
        return undecided
    across_the_bell = claim.is_gaussian and claim.has_shape
    if claim.has_growing_range or claim.tied_symbols:
        return decide_on_paths(claim, RatioError, across_the_bell)
    verdict = _by_limits(claim, across_the_bell)
    # The instances of the exact limits are small frequencies, and miss the edges of a range.
    misses_edges = verdict.status == "checked" and bool(claim.omega)
    if verdict.status == "undecided" or misses_edges:
        return stronger(verdict, decide_on_paths(claim, RatioError, across_the_bell))
    return verdict
