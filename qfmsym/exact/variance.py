"""The variance of the Fourier coefficients, from the product Π (f_l(z) f_l(1/z) − 1) over the layers."""

import itertools
import math
from collections import Counter
from typing import Any

import sympy

from qfmsym.core.errors import Cost, QfmsymError, magnitude
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.layers import Factor, Layer
from qfmsym.exact.coefficient import redundancy_at
from qfmsym.exact.expansion import carries, engine, one_sided
from qfmsym.exact.expansion.poly import Poly, top
from qfmsym.exact.frequencies import lookup
from qfmsym.exact.frequencies.matching import listed_vector, matched_frequency
from qfmsym.exact.frequencies.packing import Packing, gate_keys, packed, poly_of
from qfmsym.exact.frequencies.series import Scaled, Series
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.exact.frequencies.variables import fresh_symbol
from qfmsym.symbolic.named import FiniteSum

_FEW_TERMS, _MAX_TERMS = 16, 4096  # of the product, multiplied out into profiles
_MAX_LISTED = 10**6


class Variance(Series):
    """A read-only mapping from each frequency ω of ``encoding`` to Var c_ω = E|c_ω − E c_ω|²."""

    symbol = r"\operatorname{Var} c_\omega"
    encoding: Encoding

    def extremes(self) -> tuple[sympy.Expr, sympy.Expr]:
        """The least and the greatest at a frequency other than 0."""
        counts = self._values.counts[: len(self) // 2]
        return self._values.factor * min(counts), self._values.factor * max(counts)


def _kinds(encoding: Encoding) -> dict[tuple[Factor, ...], Any]:
    repeats: Counter[tuple[Factor, ...]] = Counter()
    for layer in encoding.layers:
        repeats[layer.factors] += layer.count
    return repeats


def _layers(encoding: Encoding, packing: Packing, max_bytes: float) -> list[Poly]:
    """Each kind of layer's profile less 1, from its lowest frequency."""
    found = []
    for factors, repeats in _kinds(encoding).items():
        polys = [
            poly_of(gate_keys(factor, encoding.product.lattice, packing), factor.copies)
            for factor in factors
        ]
        constants = [(poly.dimension, 2 * poly.repeats) for poly in polys if not poly.span]
        keys, counts, _ = engine.expand(
            [poly for poly in polys if poly.span], constants, max_bytes, lambda _: None
        )
        counts[len(counts) // 2] -= 1
        found.append(Poly([int(key) - int(keys[0]) for key in keys], counts, repeats))
    return found


def variances(encoding: Encoding, factor: sympy.Expr, max_bytes: float) -> Variance:
    """``factor`` times the product."""
    packing, polys = packed(encoding)
    layers = _layers(encoding, packing, max_bytes)
    keys, counts = one_sided.product(layers, max_bytes, "These variances", engine.size_bound(polys))
    variance = Variance(
        Spectrum(encoding.product.lattice, packing, keys - top(polys)),
        Scaled(counts, factor),
        sympy.S.Zero,
    )
    variance.encoding = encoding
    return variance


def _by_profiles(encoding: Encoding, omega: Any, max_bytes: float) -> Any:
    """The product multiplied out: an alternating sum of the redundancies of fewer layers."""
    kinds = _kinds(encoding)
    # A float is matched once, in the whole spectrum, and not in that of fewer layers.
    queries = matched_frequency(encoding, omega, max_bytes)
    omega = tuple(query.number for query in queries)
    taken = encoding.free_symbols.union(*(query.symbols for query in queries))
    is_fixed = encoding.product.is_numeric and not lookup.is_variable(encoding, queries)
    ranges = [
        range(count + 1)
        if isinstance(count, int)
        else [fresh_symbol(f"m{i or ''}", taken, integer=True, nonnegative=True)]
        for i, count in enumerate(kinds.values())
    ]
    terms = []
    for kept in itertools.product(*ranges):
        fewer = Encoding.from_layers(map(Layer, kinds, kept), encoding.features, ())
        ways = math.prod(
            sympy.S.NegativeOne ** (n - k) * sympy.binomial(n, k)
            for n, k in zip(kinds.values(), kept)
        )
        limits = [(k, 0, n) for n, k in zip(kinds.values(), kept) if not isinstance(k, int)]
        # A symbol of the encoding's basis is no variable, even where the layers that have it are left out.
        is_absent = is_fixed and lookup.is_variable(fewer, queries)
        term = sympy.S.Zero if is_absent else ways * redundancy_at(fewer, omega, max_bytes)
        for limit in limits:
            term = FiniteSum(term, limit)
        terms.append(term)
    return sympy.Add(*terms)


def _by_carries(encoding: Encoding, omega: Any, max_bytes: float) -> int:
    packing, polys = packed(encoding)
    if (vector := listed_vector(encoding, omega, max_bytes)) is None or not packing.holds(vector):
        return 0
    layers = sorted(_layers(encoding, packing, max_bytes), key=lambda poly: -poly.gcd)
    products, _ = carries.work(
        ((poly.gcd, top([poly]) // 2) for poly in layers if poly.span), top(polys)
    )
    Cost(0, products * 1e-6).require("This variance", "Use fewer different layers.", max_bytes)
    tables = (one_sided.product([poly], max_bytes, "This variance") for poly in layers)
    centred = (((keys - keys[-1] // 2).tolist(), counts) for keys, counts in tables)
    return carries.remainders(centred, packing.key(vector), top(polys)).get(0, 0)


def coefficient_of_product(encoding: Encoding, omega: Any, max_bytes: float) -> Any:
    """At one frequency. Sizes and the frequency may be symbols."""
    if any(layer.grows for layer in encoding.layers):
        raise QfmsymError(
            "The variance of growing layers needs their number. Give it a value with subs."
        )
    terms = math.prod(
        magnitude(count + 1) for count in _kinds(encoding).values() if isinstance(count, int)
    )
    is_numeric = encoding.product.is_numeric and not lookup.is_variable(
        encoding, lookup.read_frequency(omega, encoding.features)
    )
    if is_numeric and terms > _FEW_TERMS and engine.size_bound(packed(encoding)[1]) <= _MAX_LISTED:
        return variances(encoding, sympy.S.One, max_bytes)[omega]
    if is_numeric and terms > _MAX_TERMS:
        return _by_carries(encoding, omega, max_bytes)
    Cost(max_bytes * terms / _MAX_TERMS).require(
        "This formula", "Make the number of layers a symbol too.", max_bytes
    )
    return _by_profiles(encoding, omega, max_bytes)


def scale_of(encoding: Encoding, d: Any, square: sympy.Expr) -> sympy.Expr:
    """The factor before the product, for an observable of the dimension d with Tr M² − (Tr M)²/d = ``square``."""
    sizes = {layer.dimension for layer in encoding.layers}
    if any(sympy.S(size - d).expand() != 0 for size in sizes) or d == 1:
        raise QfmsymError(
            f"Every layer must have the observable's dimension, which must be at least 2; got {d} for the observable "
            f"and {sorted(sizes, key=sympy.default_sort_key)} for the layers. "
            f"An idle qubit is a factor Encoding([0, 0]) in tensor."
        )
    return square / d / (d + 1) / sympy.S(d * d - 1) ** encoding.depth
