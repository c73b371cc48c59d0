"""The relations between eigenvalues of exact matrices, which are held to hundreds of bits."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import sympy

from qfmsym.core.errors import TooLarge
from qfmsym.encoding.numbers.balls import Estimate, approximate, ball
from qfmsym.encoding.numbers.chance import holds, short_relations
from qfmsym.encoding.numbers.elimination import Elimination
from qfmsym.encoding.numbers.equal_sums import precisely_equal_sums
from qfmsym.encoding.numbers.floats import Precise, log2
from qfmsym.encoding.numbers.gaps import MAX_SUMS
from qfmsym.encoding.numbers.relations import Combination

MAX_SEARCHED = 80
"""Every small relation is found among this many independent terms; among more, only equal sums."""

_CONFIRMING_BITS = 64


def dependent_eigenvalues(
    terms: set[sympy.Expr], exact: Sequence[sympy.Expr], numbers: Iterable[Combination]
) -> tuple[dict[sympy.Expr, Combination], bool]:
    """Write each term that is tied to the others over the independent ones and ``exact``.

    Each of ``terms`` has a `Precise` in it, and ``numbers`` are the eigenvalues that they are part
    of. The second result tells whether relations of every length were sought.
    """
    values, given = _ascending(_estimates(terms, exact), numbers)
    place = {}  # where each term stands by itself
    for i, combination in enumerate(given):
        if _is_one_term(combination):
            (term,) = combination
            place[term] = i

    elimination = Elimination(given, sorted(terms, key=place.__getitem__))
    elimination.impose_all(precisely_equal_sums(values), lambda relation: holds(relation, values))
    basis = [place[term] for term in (*exact, *elimination.free)]
    is_complete = len(basis) <= MAX_SEARCHED
    if is_complete:
        # A relation that chance put together from the leading digits fails in the rest.
        rough = [number._replace(radius=number.radius * 2**_CONFIRMING_BITS) for number in values]
        for relation in short_relations(basis, rough):
            if holds(relation, values):
                elimination.impose(relation)

    dependent = {}
    for term in terms.difference(elimination.free):
        sign = given[place[term]][term]
        combination = elimination.combinations[place[term]]
        dependent[term] = {other: sign * share for other, share in combination.items()}
    return dependent, is_complete


def _estimates(terms: set[sympy.Expr], exact: Sequence[sympy.Expr]) -> dict[sympy.Expr, Estimate]:
    """Evaluate all terms somewhat beyond the precision of the `Precise` constants in them."""
    atoms = sympy.Tuple(*terms).atoms(Precise)
    bits = max(int(log2(atom.value / atom.radius)) for atom in atoms) + _CONFIRMING_BITS
    estimates = {}
    for term in exact:
        estimates[term] = Estimate(approximate(term, bits), abs(approximate(term)) / 2**bits)
    for term in terms:
        estimates[term] = ball(term, bits)
    return estimates


def _ascending(
    estimates: dict[sympy.Expr, Estimate], numbers: Iterable[Combination]
) -> tuple[list[Estimate], list[Combination]]:
    """List the distinct sizes of the terms and the numbers, as values and as combinations."""
    alone = [{term: Fraction(1)} for term in estimates]
    distinct = {}
    for combination in (*alone, *numbers):
        value, positive = _positive(combination, estimates)
        distinct[frozenset(positive.items())] = value, positive
    if len(distinct) ** 2 > MAX_SUMS:
        raise TooLarge(
            f"Relations are sought among at most {int(MAX_SUMS**0.5)} exact eigenvalues and their "
            f"terms; got {len(distinct)}. Use fewer distinct gates, or pass eigenvalues as floats "
            "to Encoding."
        )
    entries = sorted(distinct.values(), key=lambda entry: entry[0])
    return [value for value, _ in entries], [combination for _, combination in entries]


def _is_one_term(combination: Combination) -> bool:
    return [abs(share) for share in combination.values()] == [1]


def _positive(
    combination: Combination, estimates: dict[sympy.Expr, Estimate]
) -> tuple[Estimate, Combination]:
    """Evaluate a combination, and change its sign if it is negative."""
    value = Fraction(0)
    radius = Fraction(0)
    for term, share in combination.items():
        value += share * estimates[term].value
        radius += abs(share) * estimates[term].radius
    if value < 0:
        return Estimate(-value, radius), {term: -share for term, share in combination.items()}
    return Estimate(value, radius), combination
