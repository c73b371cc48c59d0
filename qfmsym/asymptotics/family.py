"""A user's encoding as one member of a family that grows in depth, which is what a limit is about."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import sympy

from qfmsym.asymptotics.walk import walk_of
from qfmsym.core.errors import QfmsymError
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.layers import Layer, given_points
from qfmsym.encoding.numbers.reading import simplest
from qfmsym.encoding.product import Run, free_sizes
from qfmsym.exact.frequencies.variables import fresh_symbol, fresh_symbols

_EXAMPLE_DIMENSION = 5
_EXAMPLE_COUNT = 3


@dataclass(frozen=True)
class Family:
    """``encoding`` has the symbols ``depths`` for its layers. At ``own_depth``, if any, it is the user's."""

    encoding: Encoding
    depths: tuple[sympy.Symbol, ...]
    own_depth: int | None

    @property
    def growth(self) -> Any:
        return next(
            (power.growth for power in self.encoding.product.powers if power.growth != 1), 1
        )

    @cached_property
    def example(self) -> dict[sympy.Symbol, int]:
        """Values for the other symbols, at which things are measured."""
        product = self.encoding.product
        lengths = {power.shape.length for power in product.powers if isinstance(power.shape, Run)}
        growths = sympy.Tuple(*(power.growth for power in product.powers)).free_symbols
        sizes, marks = free_sizes(product) | growths, (n * (n + 1) // 2 + 1 for n in count())
        return {
            symbol: _EXAMPLE_DIMENSION
            if symbol in lengths
            else _EXAMPLE_COUNT
            if symbol in sizes
            else next(marks)
            for symbol in sorted(
                self.encoding.free_symbols - set(self.depths), key=sympy.default_sort_key
            )
        }

    def at(self, depth: Any) -> Encoding:
        """The example at a depth, which may be a symbol."""
        return self.encoding.subs({**self.example, **dict.fromkeys(self.depths, depth)})

    def declared(self, expr: sympy.Expr) -> sympy.Expr:
        """``expr`` with the assumptions that its symbols have by their roles, which a check needs."""
        sizes = free_sizes(self.encoding.product)
        return expr.xreplace(
            {
                s: sympy.Symbol(
                    s.name,
                    **({"integer": True, "positive": True} if s in sizes else {"real": True}),
                )
                for s in self.encoding.free_symbols
                if s in sizes or s.is_real is None
            }
        )

    @cached_property
    def omega(self) -> Any:
        """A general frequency: a symbol for each feature, or whole multiples of several independent ones."""
        lattice, taken = self.encoding.product.lattice, self.encoding.free_symbols
        multiples = fresh_symbols("m", len(lattice.axes), taken, integer=True)
        parts = []
        for feature, symbol in enumerate(
            fresh_symbols("omega", lattice.features, taken, real=True)
        ):
            units = [lattice.units[i] for i in lattice.axes_of(feature)]
            if len(units) > 1 and lattice.is_numeric(feature):
                symbol = lattice.point(multiples)[feature]
            elif len(units) != 1 or units[0].is_Integer:
                symbol = sympy.Symbol(symbol.name, integer=True)
            parts.append(symbol)
        return tuple(parts) if lattice.features > 1 else parts[0]


def _as_growing(encoding: Encoding, depth: sympy.Symbol) -> Encoding | None:
    """The family, if each of at least three layers is the one before times the same number."""
    layers = encoding.layers
    if len(layers) < 3 or any(layer.count != 1 for layer in layers):
        return None
    first, second = (
        [v for f in layer.factors for point in given_points(f) for v in point]
        for layer in layers[:2]
    )
    ratio = next((simplest(sympy.S(b) / a) for a, b in zip(first, second) if a != 0), 1)
    factors = tuple(replace(factor, growth=ratio) for factor in layers[0].factors)
    if (
        ratio in (0, 1, -1)
        or Encoding.from_layers([Layer(factors, 3)], encoding.features, ()).layers != layers[:3]
    ):
        return None
    family = Encoding.from_layers([Layer(factors, depth)], encoding.features, ())
    return family if family.subs(depth, len(layers)) == encoding else None


def _require_fixed_eigenvalues(encoding: Encoding, depths: set[sympy.Symbol]) -> None:
    product = encoding.product
    dimensions = [power.shape.dimension for power in product.powers]
    if shared := depths & sympy.Tuple(*product.lattice.units, *dimensions).free_symbols:
        raise QfmsymError(
            f"A derivation keeps the eigenvalues fixed as the layers grow, but both depend on {min(map(str, shared))}. "
            "Use another symbol for one of them."
        )


def family_of(encoding: Encoding) -> Family:
    counts = [layer.count for layer in encoding.layers]
    if symbols := sympy.Tuple(*counts).free_symbols:
        _require_fixed_eigenvalues(encoding, symbols)
        return Family(encoding, tuple(sorted(symbols, key=sympy.default_sort_key)), None)
    if not counts:
        raise QfmsymError("A derivation needs at least one layer; got none.")
    depth = fresh_symbol("L", encoding.free_symbols, integer=True, positive=True)
    if growing := _as_growing(encoding, depth):
        return Family(growing, (depth,), len(counts))
    # Layers that `laplace` holds fixed stay so. The others form a block, which is repeated.
    few = sum(power.repeats for power in walk_of(encoding).fixed if isinstance(power.repeats, int))
    few = few if few < max(counts) else 0
    own = math.gcd(*(count for count in counts if count > few))
    layers = [
        replace(x, count=x.count // own * depth) if x.count > few else x for x in encoding.layers
    ]
    return Family(Encoding.from_layers(layers, encoding.features, ()), (depth,), own)
