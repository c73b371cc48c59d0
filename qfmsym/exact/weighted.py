"""`weighted_profile`: the Fourier weights of the fidelity kernel for an input state."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import flint
import sympy

from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES, Cost, QfmsymError, magnitude, shown
from qfmsym.core.rationals import as_fmpq, as_rational
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.layers import Layer
from qfmsym.encoding.numbers.floats import Float, Inexact
from qfmsym.encoding.numbers.reading import NumberReader, as_list, classify, is_tuple
from qfmsym.exact.expansion import engine
from qfmsym.exact.expansion.poly import Keys, Poly, key_array
from qfmsym.exact.frequencies.packing import Packing, gate_keys, packed
from qfmsym.exact.frequencies.series import Scaled, Series
from qfmsym.exact.frequencies.spectrum import Spectrum

Weighted = tuple[dict[int, Any], int]
"""A layer's probability at each of its keys, from 0, and the number of such layers."""


class WeightedProfile(Series):
    """A read-only mapping from each frequency ω to its weight w_ω, which is above 0."""

    symbol = r"w_\omega"


def _read(given: Any) -> tuple[list[Any], bool]:
    """The probabilities, and whether they are exact. Other floats are taken at their binary values."""
    items = as_list(given, "probability")
    values = [classify(item, "probability") for item in items]
    floats, has_terms = (
        [v for v in values if isinstance(v, Float)],
        any(isinstance(v, sympy.Expr) for v in values),
    )
    exact = (
        [NumberReader().number(item, "probability") for item in items]
        if has_terms or len(floats) <= 256
        else None
    )
    is_exact = exact is not None and (
        has_terms or not floats or (not sympy.Tuple(*exact).has(Inexact) and sum(exact) == 1)
    )
    read: list[Any] = (
        exact if exact and is_exact else [v.value if isinstance(v, Float) else v for v in values]
    )
    if negative := [
        item
        for item, v in zip(items, read)
        if (v.is_negative if isinstance(v, sympy.Expr) else v < 0)
    ]:
        raise QfmsymError(f"A probability cannot be negative; got {shown(negative[0])}.")
    total, slack = (
        sympy.S(sum(read)).expand(),
        max((2.0 ** (-0.6 * v.bits) for v in floats), default=1e-30),
    )
    if total.is_number and abs((total - 1).evalf(chop=True)) > slack:
        raise QfmsymError(
            f"The probabilities must add up to 1; got {total.evalf(8)}. Those of a state are abs(state)**2."
        )
    return read, is_exact


def _weighted(
    layer: Layer, probabilities: Sequence[Any], encoding: Encoding, packing: Packing
) -> dict[int, Any]:
    if len(probabilities) != layer.dimension:
        raise QfmsymError(
            f"A layer has {shown(layer.dimension)} eigenvalues, and needs a probability for each, in the order of "
            f"encoding.eigenvalues(); got {len(probabilities)}."
        )
    keys = [0]
    for factor in layer.factors:
        own = gate_keys(factor, encoding.product.lattice, packing)
        for _ in range(factor.copies):
            keys = [key + step for key in keys for step in own]
    found: dict[int, Any] = defaultdict(int)
    for key, probability in zip(keys, probabilities):
        found[key] += probability
    kept = sorted(key for key, probability in found.items() if probability != 0)
    return {key - kept[0]: found[key] for key in kept}


def _numeric(layers: Sequence[Weighted], is_exact: bool, max_bytes: float) -> tuple[Keys, Any]:
    repeats: Counter[Poly] = Counter()
    for shares, count in (layer for layer in layers if len(layer[0]) > 1):
        scale = math.lcm(*(share.denominator for share in shares.values()))
        repeats[Poly(tuple(shares), tuple(int(share * scale) for share in shares.values()), 1)] += (
            count
        )
    polys = [poly._replace(repeats=count) for poly, count in repeats.items()]
    keys, counts, _ = engine.expand(polys, [], max_bytes, lambda _: None)
    total = sum(counts)
    return keys, Scaled(counts, sympy.Rational(1, total)) if is_exact else [
        count / total for count in counts
    ]


def _symbolic(layers: Sequence[Weighted], max_bytes: float) -> tuple[Keys, Any]:
    """Each probability that is no fraction is a variable, so that p and 1 − p stay factors."""
    atoms = list(
        dict.fromkeys(
            p for shares, _ in layers for p in shares.values() if isinstance(p, sympy.Expr)
        )
    )
    context, span = (
        flint.fmpq_mpoly_ctx.get(("g", len(atoms) + 1)),
        sum(max(shares) * count for shares, count in layers),
    )
    terms = (
        math.prod(magnitude(math.comb(len(shares) + count - 1, count)) for shares, count in layers)
        ** 2
    )
    terms = min(
        terms,
        magnitude(
            math.comb(2 * sum(count for _, count in layers) + len(atoms), len(atoms))
            * (2 * span + 1)
        ),
    )
    Cost(4000 * terms).require(
        "These symbolic weights", "Give some probabilities values.", max_bytes
    )
    (z, *variables), product = context.gens(), context.constant(1)
    named = dict(zip(atoms, variables))
    for shares, count in layers:
        for exponents in (shares, [max(shares) - key for key in shares]):
            factors = (named[p] if p in named else as_fmpq(Fraction(p)) for p in shares.values())
            product *= sum(factor * z**k for k, factor in zip(exponents, factors)) ** count
    found = defaultdict(list)
    for (key, *powers), share in product.terms():
        found[int(key) - span].append(
            sympy.Mul(as_rational(share), *(a ** int(k) for a, k in zip(atoms, powers) if k))
        )
    values = [sympy.Add(*found[key]) for key in sorted(found)]
    return key_array(sorted(found), span), [
        value.expand() if value.is_number else value for value in values
    ]


def _by_layer(encoding: Encoding, probabilities: Any) -> Iterator[tuple[Layer, Any]]:
    if not all(map(is_tuple, rows := as_list(probabilities, "probability"))):
        yield from ((layer, rows) for layer in encoding.layers)
    elif len(rows) == encoding.depth:
        yield from ((Layer(encoding.layer_at(i).factors), row) for i, row in enumerate(rows))
    else:
        raise QfmsymError(
            f"Give one list of probabilities, or one for each of the {encoding.depth} layers; got {len(rows)}."
        )


def weighted_profile(
    encoding: Encoding, probabilities: Any, max_bytes: float = MAX_BYTES
) -> WeightedProfile:
    """The profile when eigenvalue j of each layer weighs ``probabilities[j]``; or give a list for each layer.

    For one layer on a state with those probabilities, |⟨ψ(x)|ψ(x′)⟩|² = Σ w_ω exp(iω(x − x′)). Further layers act on
    further copies. Rational and symbolic probabilities give exact weights, and other floats give floats.

    >>> p = sympy.Symbol("p")
    >>> weighted_profile(Encoding([0, 1]), [p, 1 - p])
    WeightedProfile({-1: p*(1 - p), 0: p**2 + (1 - p)**2, 1: p*(1 - p)}, size=3)
    """
    packing, max_bytes = packed(encoding)[0], read_max_bytes(max_bytes)
    read = [(layer, *_read(row)) for layer, row in _by_layer(encoding, probabilities)]
    layers = [(_weighted(layer, row, encoding, packing), layer.count) for layer, row, _ in read]
    if any(isinstance(p, sympy.Expr) for shares, _ in layers for p in shares.values()):
        keys, values = _symbolic(layers, max_bytes)
    else:
        keys, values = _numeric(layers, all(is_exact for _, _, is_exact in read), max_bytes)
    return WeightedProfile(Spectrum(encoding.product.lattice, packing, keys), values, 0)
