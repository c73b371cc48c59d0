"""The paper's letters, with the meaning that they have for one encoding."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import sympy

from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.layers import Factor, Layer, Points
from qfmsym.exact.formulas.kernels import CosineProduct, DirichletKernel, FejerKernel
from qfmsym.symbolic.indexed import Collection, Entry, Listed, family, summed
from qfmsym.tex.formulas.notation import Notation, Shape
from qfmsym.tex.parsing.spellings import Unreadable

# Families whose entries the exact engine supplies at each instance.
COUNTS, FREQUENCIES = family("r", integer=True, nonnegative=True), family("Omega", real=True)
SIZE = family("N_Omega", integer=True, positive=True)
CONTINUOUS = "index"  # the mark of a frequency that a clause declares real, so that it is not taken to be whole
_MAX_LISTED = 4096


class LittleO(sympy.Function):
    """The order o(size), as in the range ω = o(√L)."""


def spectrum_set() -> Collection:
    index = sympy.Dummy("j", integer=True)
    return Collection(Entry(FREQUENCIES, index), [(index, 1, Entry(SIZE))])


def kernels() -> Notation:
    """The named kernels, as `qfmsym.latex` prints them."""
    classes = (DirichletKernel, FejerKernel, CosineProduct)
    return Notation(
        functions={Shape(each.letter, lower=True, called=True): each for each in classes}
    )


def _values(factor: Factor) -> Collection:
    if isinstance(factor, Points):
        return Collection.of([point[0] for point in factor.points])
    index = sympy.Dummy("j", integer=True)
    return Collection(factor.start[0] + (index - 1) * factor.step[0], [(index, 1, factor.length)])


def _mean(factor: Factor, function: Callable[[sympy.Expr], sympy.Expr]) -> sympy.Expr:
    if isinstance(factor, Points):
        return sympy.Add(*(function(sympy.S(point[0])) for point in factor.points)) / factor.length
    element, limits, _ = _values(factor).args
    return summed(function(element), *limits) / factor.length


class _Letters:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding, self._layers = encoding, encoding.layers

    @cached_property
    def _factors(self) -> tuple[Factor, ...]:
        if len(self._layers) != 1 or self._layers[0].grows:
            raise Unreadable(
                "s, h, λ_k, a_k and their mean belong to one layer, and the layers here are not all alike"
            )
        return self._layers[0].factors

    def _alike(self, name: str, values: Callable[[Layer], Any]) -> sympy.Expr:
        if len(found := set(map(values, self._layers))) != 1:
            raise Unreadable(f"{name} is not the same in all layers of this encoding")
        return sympy.S(found.pop())

    def dimension(self) -> sympy.Expr:
        return self._alike("d", lambda layer: layer.dimension)

    def qubits(self) -> sympy.Expr:
        return self._alike("n", lambda layer: sum(factor.copies for factor in layer.factors))

    def mean(self) -> sympy.Expr:
        means = (
            _mean(f, sympy.S)
            if isinstance(f, Points)
            else (f.at(0)[0] + f.at(f.length - 1)[0]) / sympy.S(2)
            for f in self._factors
        )
        return sympy.Add(*(factor.copies * mean for factor, mean in zip(self._factors, means)))

    def deviation(self) -> sympy.Expr:
        def variance(factor: Factor) -> sympy.Expr:
            if isinstance(factor, Points):
                return (_mean(factor, lambda x: x**2) - _mean(factor, sympy.S) ** 2).expand()
            return sympy.S(factor.step[0]) ** 2 * (factor.length**2 - 1) / 12

        return sympy.sqrt(
            sympy.Add(*(factor.copies * variance(factor) for factor in self._factors))
        )

    def phases(self, theta: sympy.Expr) -> sympy.Expr:
        return sympy.Mul(
            *(_mean(f, lambda x: sympy.exp(sympy.I * x * theta)) ** f.copies for f in self._factors)
        )

    def _by_layer(
        self, row: Callable[[int], list[Any]], k: sympy.Expr, layer: sympy.Expr | None
    ) -> sympy.Expr:
        """Entry k of the list that ``row`` gives for a layer."""
        if layer is None or (len(self._layers) == 1 and not self._layers[0].grows):
            return Listed(sympy.Tuple(*row(0)), k) if self._factors else sympy.nan
        if not isinstance(depth := self._encoding.depth, int) or depth > _MAX_LISTED:
            raise Unreadable("different layers can be told apart only if their number is known")
        return Listed(sympy.Tuple(*(sympy.Tuple(*row(i)) for i in range(depth))), layer, k)

    def eigenvalue(self, k: sympy.Expr, layer: sympy.Expr | None = None) -> sympy.Expr:
        if (
            not (size := self.dimension()).is_Integer
            and len(self._factors) == 1
            and self._factors[0].copies == 1
        ):
            element, ((index, _, _),), _ = _values(self._factors[0]).args
            return element.xreplace({index: k})
        if not size.is_Integer or size > _MAX_LISTED:
            raise Unreadable(
                f"λ_k needs the eigenvalues listed, which takes a dimension of up to {_MAX_LISTED}"
            )
        return self._by_layer(self._encoding.eigenvalues, k, layer)

    def eigenvalues(self, layer: sympy.Expr | None = None) -> Collection:
        index = sympy.Dummy("j", integer=True)
        return Collection(self.eigenvalue(index, layer), [(index, 1, self.dimension())])

    def weight(self, k: sympy.Expr, layer: sympy.Expr | None = None) -> sympy.Expr:
        def weights(position: int) -> list[Any]:
            factors = self._encoding.layer_at(position).factors
            return [f.points[0][0] - f.points[1][0] for f in factors for _ in range(f.copies)]

        return self._by_layer(weights, k, layer)


def notation_of(encoding: Encoding) -> Notation:
    """The encoding's own symbols go first. A letter of the paper stands for what it does there, if it is free."""
    notation, letters = kernels(), _Letters(encoding)
    notation.add(encoding.free_symbols)
    notation.reserved = {"r", "Omega"} - set(notation.symbols)
    functions: dict[Shape, Callable[..., Any]] = {
        Shape("L"): lambda: sympy.S(encoding.depth),
        Shape("d"): letters.dimension,
        Shape("r", lower=True): lambda *omega: Entry(COUNTS, *omega),
        Shape("r", called=True): lambda *omega: Entry(COUNTS, *omega),
        Shape("o", called=True): LittleO,
    }
    if encoding.features == 1:
        functions |= {
            Shape("Omega"): spectrum_set,
            Shape("s"): letters.deviation,
            Shape("barlambda"): letters.mean,
        }
        functions[Shape("h", called=True)] = letters.phases
        for upper in (False, True):
            functions[Shape("lambda", True, upper)] = letters.eigenvalue
            functions[Shape("Lambda", False, upper)] = letters.eigenvalues
        if all(factor.length == 2 for layer in encoding.layers for factor in layer.factors):
            functions |= {
                Shape("n"): letters.qubits,
                Shape("a", True): letters.weight,
                Shape("a", True, True): letters.weight,
            }
    notation.functions |= {
        shape: f for shape, f in functions.items() if shape.name not in notation.symbols
    }
    return notation
