"""The great depths at which a claim is evaluated."""

import math

import sympy
from flint import acb

from qfmsym.claims.counting.notation import counts_in
from qfmsym.claims.growing.hypotheses import AsymptoticClaim, remainders_in
from qfmsym.numeric.evaluation import accurate
from qfmsym.numeric.values import Undefined
from qfmsym.proof.instances import holding
from qfmsym.symbolic.indexed import BigO
from qfmsym.symbolic.normal_form import OutOfReach

Ladder = tuple[sympy.Integer, ...]
"""Three depths, such that a power of the depth changes more in the second step than the first."""

_ROUND = 210  # simple fractions of its powers are whole
FIRST_DIGITS = (13, 55)  # of the first depth, and of that of a second attempt
_MAX_DIGITS = 200
_MAX_ROOT = 12
_MAX_PERIOD = 2000
_LADDERS = 4
_FIRST_EXPONENT = 48  # for a depth that is an exponent, as the number of binary weights is
_MAX_EXPONENT = 200


def constant_digits(claim: AsymptoticClaim) -> float:
    """Return the number of digits of the claim's most extreme constant, be it large or small."""
    digits = [0.0]
    sides = claim.sides.replace(BigO, lambda size, *_: size * sympy.Dummy())
    for node in sympy.preorder_traversal(sympy.Tuple(sides, claim.domain)):
        if node.is_Rational:
            digits.append(math.log10(max(abs(node.p), node.q)))
        elif isinstance(node, sympy.Expr) and node.is_number and node.args:
            digits.append(_digits(node))
    return max(digits)


def _digits(number: sympy.Expr) -> float:
    try:
        size = abs(acb(accurate(number, {}, 20)))
    except (OutOfReach, Undefined):
        return 0.0
    return abs(float(size.log())) / math.log(10) if size > 0 else 0.0


def period_in(expr: sympy.Basic, symbol: sympy.Symbol, unit: sympy.Expr = sympy.S.One) -> int:
    """Return after how many steps of ``unit`` in ``symbol`` the residues in ``expr`` repeat."""
    period = 1
    for remainder in remainders_in(expr):
        value, modulus = remainder.args
        if not value.has(symbol):
            continue
        if not modulus.is_number:
            raise OutOfReach(f"the modulus {modulus} is not fixed")
        turn = value.diff(symbol) * unit / modulus
        is_linear = turn.is_Rational
        period = math.lcm(period, turn.q if is_linear else sympy.numer(sympy.ceiling(modulus)))
    if period > _MAX_PERIOD:
        raise OutOfReach(f"it has over {_MAX_PERIOD} residue classes")
    return period


def _is_exponent(claim: AsymptoticClaim) -> bool:
    """Tell whether the spectrum widens exponentially with the depth."""
    for shape, repeats, growth, layers in claim.encoding.product.powers:
        if growth != 1 and sympy.S(layers).has(claim.depth):
            return True
        powers = sympy.Tuple(shape.dimension, repeats).atoms(sympy.Pow)
        if any(power.exp.has(claim.depth) for power in powers):
            return True
    return False


def _round_depths(claim: AsymptoticClaim, period: int, least_digits: int) -> list[int]:
    """Return multiples of ``period`` that are well past every constant of the claim."""
    digits = constant_digits(claim)
    if _is_exponent(claim):
        least = max(_FIRST_EXPONENT, 4 * 10 ** min(digits, 9))
        first = period * math.ceil(least / period)
        if first > _MAX_EXPONENT:
            raise OutOfReach("its constants are too large for the depths that can be counted")
        return [first, 2 * first, 4 * first]
    if 3 * digits > _MAX_DIGITS:
        raise OutOfReach("its constants are too extreme for the depths that can be counted")
    # A frequency such as L^(3/4) must come out whole.
    exact = sympy.Tuple(*counts_in(claim.sides), *claim.domain.atoms(sympy.Eq))
    roots = [power.exp.q for power in exact.atoms(sympy.Pow) if power.exp.is_Rational]
    root = math.lcm(2, *(root for root in roots if root <= _MAX_ROOT))
    step = math.lcm(_ROUND, period) ** root
    first = step ** math.ceil(max(least_digits, 3 * digits) / math.log10(step))
    return [first, first**2, first**4]


def ladders(claim: AsymptoticClaim, least_digits: int = FIRST_DIGITS[0]) -> list[Ladder]:
    """Return a ladder for each of a few residue classes that the conditions on the depth allow."""
    if claim.limit.point is not sympy.oo:
        raise OutOfReach(f"{claim.depth} does not tend to infinity")
    conditions = sympy.And.make_args(claim.domain)
    own = sympy.And(*(part for part in conditions if part.free_symbols <= {claim.depth}))
    period = period_in(sympy.Tuple(claim.domain, claim.sides), claim.depth)
    depths = _round_depths(claim, period, least_digits)
    found: list[Ladder] = []
    for offset in range(max(_LADDERS, 2 * period)):
        ladder = tuple(sympy.Integer(depth + offset) for depth in depths)
        allowed = list(holding([{claim.depth: size} for size in ladder], own))
        if len(allowed) == len(ladder):
            found.append(ladder)
        if len(found) == max(_LADDERS, min(period, 12)):
            break
    if not found:
        raise OutOfReach(f"no large {claim.depth} was found that meets the conditions")
    return found
