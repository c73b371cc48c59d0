"""The `Encoding` class."""

import math
import operator
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, NoReturn

import gmpy2
import sympy

from qfmsym.core.errors import Cost, QfmsymError, magnitude, shown
from qfmsym.core.integers import printable
from qfmsym.encoding import display
from qfmsym.encoding.layers import Factor, Layer, Points, Progression, given_points, normalized
from qfmsym.encoding.long_relations import require_no_long_relation
from qfmsym.encoding.numbers.reading import (
    NumberReader,
    PerFeature,
    Reading,
    Size,
    as_list,
    is_tuple,
    public,
    read_size,
)
from qfmsym.encoding.product import Product, product_of
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table


class Encoding(Typeset):
    """``layers`` repetitions of a gate exp(−i x H), given by the eigenvalues of H.

    An eigenvalue is any real Python, NumPy or SymPy number, or a symbolic expression. For several features
    it is a tuple with one entry for each. Layer l = 0, 1, … is scaled by ``growth**l``.

    >>> enc = Encoding([0, 0.5, 2], layers=3)
    >>> enc
    Encoding({0, 1/2, 2} × 3 layers; read 0.5 as 1/2)
    >>> enc.total, enc.basis
    (729, (1/2,))
    """

    layers: tuple[Layer, ...]
    features: int
    _readings: tuple[Reading, ...]

    def __init__(self, eigenvalues: Iterable[Any], layers: Any = 1, growth: Any = 1) -> None:
        reader = NumberReader()
        factor: Factor
        if not isinstance(eigenvalues, range) or not eigenvalues:
            eigenvalues = _as_range(as_list(eigenvalues, "eigenvalue"))
        if isinstance(eigenvalues, range):
            start, step = eigenvalues.start, eigenvalues.step
            factor = Progression((start,), (step,), (eigenvalues[-1] - start) // step + 1)
        else:
            factor = Points(tuple(reader.points(eigenvalues, "eigenvalue")))
        self.__dict__.update(repeated([factor], layers, growth, reader).__dict__)

    @classmethod
    def from_layers(
        cls, layers: Iterable[Layer], features: int, readings: Iterable[Reading]
    ) -> "Encoding":
        self = cls.__new__(cls)
        self.__dict__.update(layers=normalized(layers), features=features)
        self.__dict__.update(_readings=tuple(dict.fromkeys(readings)))
        return self

    @cached_property
    def product(self) -> Product:
        """The normal form that every result is read from."""
        product = product_of(self.layers, self.features)
        require_no_long_relation(product, self.layers, self._readings)
        return product

    @property
    def depth(self) -> Size:
        """The number of layers."""
        return sum(layer.count for layer in self.layers)

    @property
    def total(self) -> Size:
        """Σ r_ω = Π d_l², the number of index pairs."""
        factors = self.product.total_factors
        if not self.product.is_numeric:
            return self.product.total
        bits = sum(math.log2(base) * magnitude(exponent) for base, exponent in factors.items())
        Cost(bits).require(
            "The total", "Results divided by it need no total: pass normalized=True."
        )
        return printable(
            math.prod(gmpy2.mpz(base) ** exponent for base, exponent in factors.items())
        )

    @property
    def basis(self) -> tuple[Any, ...]:
        """A basis of the lattice of frequencies. For integer eigenvalues it is (g,), their gcd."""
        return tuple(map(self.product.lattice.frequency, self.product.generators))

    @property
    def rank(self) -> int:
        """The number of independent frequencies."""
        return len(self.product.generators)

    @property
    def readings(self) -> tuple[Reading, ...]:
        """Each float that was given, and the number that it stands for, relations included."""
        found = (
            (given, self.product.lattice.relations.rewrite(value))
            for given, value in self._readings
        )
        return tuple(dict.fromkeys(Reading(given, public(value)) for given, value in found))

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        values = [layer.count for layer in self.layers]
        for factor in (factor for layer in self.layers for factor in layer.factors):
            values += [
                factor.length,
                factor.copies,
                factor.growth,
                *(v for p in given_points(factor) for v in p),
            ]
        return {
            symbol
            for value in values
            if isinstance(value, sympy.Expr)
            for symbol in value.free_symbols
        }

    def subs(self, *substitutions: Any, simultaneous: bool = False) -> "Encoding":
        """The encoding with values for its symbols. The arguments are those of SymPy's ``subs``.

        >>> a, L = sympy.symbols("a L")
        >>> Encoding([0, 1, a], L).subs({a: 4, L: 2})
        Encoding({0, 1, 4} × 2 layers)
        """
        reader = NumberReader()
        given = substitutions[0] if len(substitutions) == 1 else [substitutions]
        pairs = list(
            given.items()
            if isinstance(given, Mapping)
            else given
            if isinstance(given, Iterable)
            else [given]
        )
        if not all(is_tuple(pair) and len(pair) == 2 for pair in pairs):
            raise QfmsymError(
                f"subs takes a symbol and its value, or a dict of them; got {shown(substitutions)}."
            )
        names = {symbol.name: symbol for symbol in self.free_symbols}
        values = [
            (names.get(old, old), reader.number(new, f"value for {old}")) for old, new in pairs
        ]
        if not all(isinstance(old, sympy.Basic) for old, _ in values):
            raise QfmsymError(
                f"Only the symbols {sorted(names)} can be given values; got {shown(substitutions)}."
            )

        def number(value: Any, role: str = "eigenvalue") -> Any:
            return (
                reader.number(value.subs(values, simultaneous=simultaneous), role)
                if isinstance(value, sympy.Expr)
                else value
            )

        def substituted(factor: Factor) -> Factor:
            if isinstance(factor, Progression):
                factor = replace(factor, length=read_size(number(factor.length), "d", 1))
            factor = factor.map(lambda point: tuple(map(number, point)))
            copies = read_size(number(factor.copies), "qubits", 1)
            return replace(factor, copies=copies, growth=number(factor.growth, "growth"))

        layers = [
            Layer(layer.map(substituted).factors, read_size(number(layer.count), "layers", 0))
            for layer in self.layers
        ]
        return Encoding.from_layers(layers, self.features, self._readings + reader.readings)

    def eigenvalues(self, layer: int = 0) -> list[Any]:
        """All eigenvalues of a layer, counted from 0, with the first gate as the most significant index."""
        factors = self.layer_at(layer).factors
        if not all(
            isinstance(size, int) for factor in factors for size in (factor.length, factor.copies)
        ):
            raise QfmsymError(
                "Eigenvalues can be listed only for a numeric dimension. Use subs() first."
            )
        bits = sum(math.log2(factor.length) * magnitude(factor.copies) for factor in factors)
        Cost(200 * 2 ** min(bits, 200)).require(
            "Listing these eigenvalues", "Read enc.layers, which is factored."
        )
        points: list[PerFeature] = [(0,) * self.features]
        for factor in factors:
            added = factor.points
            for _ in range(factor.copies):
                points = [tuple(map(operator.add, a, b)) for a in points for b in added]
        return [
            tuple(map(public, point)) if self.features > 1 else public(point[0]) for point in points
        ]

    def layer_at(self, index: int) -> Layer:
        remaining, is_valid = index, isinstance(index, Integral) and index >= 0
        for layer in self.layers[: None if is_valid else 0]:
            if not isinstance(layer.count, int) and remaining:
                raise QfmsymError(
                    "Layers cannot be counted past a symbolic number of them. Use subs() first."
                )
            if not remaining or remaining < layer.count:
                return layer
            remaining -= layer.count
        raise QfmsymError(
            f"The layer must be at least 0 and below {self.depth}; got {shown(index)}."
        )

    @cached_property
    def _key(self) -> Hashable:
        return self.features, tuple(layer.key() for layer in self.layers)

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Encoding) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(
            "An Encoding is immutable. Build a new one with stack, tensor, scale or subs."
        )

    def __repr__(self) -> str:
        return f"Encoding({display.text(self.layers, self.readings)})"

    def latex_rows(self, short: bool) -> list[tuple[str, str]]:
        return display.latex_rows(self.layers, self.readings, short)

    def latex(self, short: bool) -> str:
        return Table(self.latex_rows(short), columns="rl").array()


def _as_range(values: list[Any]) -> list[Any] | range:
    """A long list of equally spaced integers as a range, which costs nothing further to read."""
    if len(values) < 100 or set(map(type, values)) != {int} or values[0] == values[1]:
        return values
    step = values[1] - values[0]
    spaced = range(values[0], values[0] + step * len(values), step)
    return spaced if all(map(operator.eq, values, spaced)) else values


def repeated(factors: list[Factor], layers: Any, growth: Any, reader: NumberReader) -> Encoding:
    """The encoding that repeats one layer of ``factors``."""
    count, growth = read_size(layers, "layers", 0), reader.number(growth, "growth")
    if growth != 1:
        factors = [replace(factor, growth=growth) for factor in factors]
    features = len(given_points(factors[0])[0])
    return Encoding.from_layers([Layer(tuple(factors), count)], features, reader.readings)


def require_encoding(value: Any) -> Encoding:
    if not isinstance(value, Encoding):
        raise QfmsymError(
            f"An Encoding is needed; got {shown(value)}. Wrap eigenvalues in qf.Encoding(...)."
        )
    return value
