"""`summary`: the size, the reach and the moments of a spectrum, from its structure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import sympy

from qfmsym.core.arguments import read_count, read_max_bytes
from qfmsym.core.errors import MAX_BYTES, TooLarge, shown
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.numbers.reading import public
from qfmsym.encoding.product import Power, Product, Run
from qfmsym.exact.expansion.outline import Summand, holds, outline_of, run_of, size_of
from qfmsym.exact.frequencies.packing import levels, pack
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table

MAX_MOMENT = 100


def _geometric(ratio: Any, terms: Any) -> sympy.Expr:
    return sympy.S(terms) if ratio == 1 else (sympy.S(ratio) ** terms - 1) / (ratio - 1)


def _values(product: Product, vectors: Sequence[Sequence[int]], feature: int) -> list[Any]:
    units = [(i, public(product.lattice.units[i])) for i in product.lattice.axes_of(feature)]
    return [sum(vector[i] * unit for i, unit in units) for vector in vectors]


def _width(product: Product, power: Power, feature: int) -> Any:
    if isinstance(shape := power.shape, Run):
        width = abs(_values(product, [shape.step], feature)[0]) * (shape.length - 1)
    elif product.lattice.is_numeric(feature):
        width = max(values := _values(product, shape.vectors, feature)) - min(values)
    else:
        width = sympy.Max(*(values := _values(product, shape.vectors, feature))) - sympy.Min(
            *values
        )
    return (
        width
        * power.repeats
        * (1 if power.depth == 1 else _geometric(abs(power.growth), power.depth))
    )


def _cumulants(product: Product, power: Power, feature: int, order: int) -> list[Any]:
    """Those of one eigenvalue drawn at random; the odd ones may be left 0."""
    if isinstance(shape := power.shape, Run):
        (step,) = _values(product, [shape.step], feature)
        return [
            k and sympy.bernoulli(k) / k * (shape.length**k - 1) * step**k for k in range(order + 1)
        ]
    values, found = _values(product, shape.vectors, feature), [0]
    moments = [
        sympy.S(sum(w * v**k for w, v in zip(shape.weights, values))) / shape.dimension
        for k in range(order + 1)
    ]
    for k in range(1, order + 1):
        found.append(
            (
                moments[k]
                - sum(math.comb(k - 1, j - 1) * found[j] * moments[k - j] for j in range(1, k))
            ).expand()
        )
    return found


@dataclass(frozen=True, repr=False)
class Summary(Typeset):
    """``size`` frequencies up to ``top``, with all of 0, 1, … ``gapless`` among them.

    The moments are those of a frequency drawn in proportion to r_ω. With several features, all but the size is a tuple.
    With symbolic sizes, ``size`` and ``gapless`` are ``None`` where there is no closed form.
    """

    encoding: Encoding
    size: Any
    top: Any
    gapless: Any

    def moment(self, order: int) -> Any:
        """Σ ω^order·r_ω/total, from the cumulants, which add over the gates."""
        if (order := read_count(order, "order", 0)) > MAX_MOMENT:
            raise TooLarge(f"Moments go up to the order {MAX_MOMENT}; got {shown(order)}.")
        product, found = self.encoding.product, []
        for feature in range(self.encoding.features):
            own = [(power, _cumulants(product, power, feature, order)) for power in product.merged]
            totals = {
                k: sum(
                    2 * p.repeats * _geometric(p.growth**k, p.depth) * each[k] for p, each in own
                )
                for k in range(2, order + 1, 2)
            }
            moments = [sympy.S.One]
            for n in range(1, order + 1):
                terms = (
                    math.comb(n - 1, k - 1) * totals[k] * moments[n - k] for k in range(2, n + 1, 2)
                )
                moments.append(sympy.Add(*terms).expand())
            found.append(moments[order])
        return _by_feature(found)

    @cached_property
    def variance(self) -> Any:
        return self.moment(2)

    def _fields(self) -> list[tuple[str, Any]]:
        return [
            (name, value)
            for name in ("size", "top", "gapless", "variance")
            if (value := getattr(self, name)) is not None
        ]

    def __repr__(self) -> str:
        return f"Summary({', '.join(f'{name}={as_text(value, 24)}' for name, value in self._fields())})"

    def latex(self, short: bool) -> str:
        limit = 40 if short else None
        rows = [(rf"\text{{{name}}}", as_latex(value, limit)) for name, value in self._fields()]
        return Table(rows, columns="rl").array()


def _by_feature(values: Sequence[Any]) -> Any:
    return tuple(map(public, values)) if len(values) > 1 else public(values[0])


def _run(
    product: Product, parts: Sequence[Summand], axis: int, steps: int, max_bytes: float
) -> int:
    """The most multiples in a row of so many ``steps`` along an axis."""
    packing, run = pack(product)[0], 0
    moved = [
        {i for vector in p.shape.generators for i, c in enumerate(vector) if c}
        for p in product.powers
    ]
    if all(len(axes) == 1 for axes in moved if axis in axes):  # then no other gate takes part
        own = replace(
            product, powers=tuple(p for p, axes in zip(product.powers, moved) if axis in axes)
        )
        run = (
            run_of(parts if len(packing.reach) == 1 else outline_of(pack(own)[1], max_bytes))
            // steps
        )
    stride = packing.strides[axis] * steps
    return next(
        k
        for k in count(run)
        if (k + 1) * steps > packing.reach[axis] or not holds(parts, (k + 1) * stride)
    )


def _numeric(product: Product, max_bytes: float) -> tuple[int, list[int]]:
    """The size, and each feature's run."""
    lattice, runs = product.lattice, []
    outlined = [
        (scale, level, outline_of(pack(level)[1], max_bytes)) for scale, level in levels(product)
    ]
    for feature in range(lattice.features):
        one, run = lattice.coordinates(feature, 1), 0
        if one is not None and all(isinstance(c, int) for c in one):
            axis, steps = next((axis, c) for axis, c in zip(lattice.axes_of(feature), one) if c)
            whole = (
                outlined
                if steps == 1 or len(outlined) == 1
                else [(1, product, outline_of(pack(product)[1], max_bytes))]
            )
            for scale, level, parts in whole:
                if scale != 2 * run + 1 and pack(level)[0].reach[axis]:
                    break
                run += scale * (own := _run(level, parts, axis, steps, max_bytes))
                if own < pack(level)[0].reach[axis]:
                    break
        runs.append(run)
    return math.prod(size_of(parts) for _, _, parts in outlined), runs


def _symbolic(encoding: Encoding, max_bytes: float) -> tuple[Any, Any] | None:
    """The size and the run in steps, for repeats of one layer that leave no gaps or do not overlap."""
    product, powers = encoding.product, encoding.product.merged
    if not (
        encoding.rank
        == encoding.features
        == len(product.lattice.axes)
        == len({p[2:] for p in powers})
        == 1
    ):
        return None
    growth, depth, parts = sympy.S(powers[0].growth), powers[0].depth, None
    spans = (
        (
            p.shape.step[0] * (p.shape.length - 1)
            if isinstance(p.shape, Run)
            else p.shape.vectors[-1][0]
        )
        for p in powers
    )
    span = sum(own * power.repeats for own, power in zip(spans, powers))
    if len(powers) > 1 or not isinstance(powers[0].shape, Run):
        # If the fewest repeats leave no gaps, more leave none either.
        fewest = tuple(
            Power(p.shape, p.repeats if isinstance(p.repeats, int) else 1) for p in powers
        )
        if not (level := replace(product, powers=fewest, constants=())).is_numeric:
            return None
        parts = outline_of(pack(level)[1], max_bytes)
    is_full, room = (
        parts is None or size_of(parts) == 2 * run_of(parts) + 1,
        (2 * span + 1 - abs(growth)).expand(),
    )
    if is_full and (growth == 1 or (growth.is_integer and room.is_nonnegative)):
        return 2 * (top := span * _geometric(abs(growth), depth)) + 1, top
    if growth.is_integer and room.is_nonpositive and (parts is None or isinstance(span, int)):
        size, run = (2 * span + 1, span) if parts is None else (size_of(parts), run_of(parts))
        return sympy.S(size) ** depth, run
    return None


def summary(encoding: Encoding, max_bytes: float = MAX_BYTES) -> Summary:
    """The size, the top frequency, the gap-free run and the moments of a spectrum.

    It is not listed where layers do not overlap or leave no gaps. Symbolic sizes stand for numbers from 1 up.

    >>> from qfmsym import hamming, ternary
    >>> summary(ternary(40)).size == 3**40
    True
    >>> summary(hamming(*sympy.symbols("n L")))
    Summary(size=2*L*n + 1, top=L*n, gapless=L*n, variance=L*n/2)
    """
    product, max_bytes, features = (
        require_encoding(encoding).product,
        read_max_bytes(max_bytes),
        range(encoding.features),
    )
    top = _by_feature(
        [
            sympy.S(sum(_width(product, p, feature) for p in product.merged)).expand()
            for feature in features
        ]
    )
    if product.is_numeric:
        size, runs = _numeric(product, max_bytes)
        return Summary(encoding, public(size), top, _by_feature(runs))
    if (found := _symbolic(encoding, max_bytes)) is None:
        return Summary(encoding, None, top, None)
    (size, run), step = found, sympy.S(encoding.basis[0])
    if not (step.is_Rational and step.p == 1):
        gapless = None if step.free_symbols else 0
    elif step == 1:
        gapless = public(sympy.S(run).expand())
    else:
        gapless = sympy.floor(top) if (run * step - top).expand() == 0 else None
    return Summary(encoding, public(sympy.S(size).expand()), top, gapless)
