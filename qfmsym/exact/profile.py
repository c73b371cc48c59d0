"""The redundancy profile: each frequency with its exact count."""

from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np
import sympy

from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES, QfmsymError, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.exact.expansion import engine
from qfmsym.exact.expansion.poly import symmetric
from qfmsym.exact.folding import Folded
from qfmsym.exact.frequencies.packing import packed
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.exact.frequencies.variables import in_stored_order, monomial, per_feature_symbols
from qfmsym.printing.excerpts import excerpt
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table


class _Counts(ValuesView[int]):
    _mapping: "Profile"

    def __iter__(self) -> Iterator[int]:
        return iter(self._mapping._ascending)

    def __contains__(self, value: object) -> bool:
        return value in self._mapping._ascending


class _Items(ItemsView[Any, int]):
    _mapping: "Profile"

    def __iter__(self) -> Iterator[tuple[Any, int]]:
        return zip(self._mapping, self._mapping._ascending)

    def __contains__(self, item: Any) -> bool:
        return item[0] in self._mapping and self._mapping[item[0]] == item[1]


class Profile(Typeset, Mapping[Any, int]):
    """A read-only mapping from each frequency ω to its redundancy r_ω, in ascending order.

    A look-up takes any spelling of a frequency, and gives 0 outside the spectrum.

    >>> from qfmsym import pauli
    >>> r = redundancy(pauli([0.5, 1]))
    >>> r[0.5], r["1/2"], r[7], 7 in r
    (3, 3, 0, False)
    """

    def __init__(
        self, encoding: Encoding, frequencies: Spectrum, counts: list[int], route: str
    ) -> None:
        self._encoding, self._spectrum, self._counts, self._route = (
            encoding,
            frequencies,
            counts,
            route,
        )

    @property
    def encoding(self) -> Encoding:
        return self._encoding

    @property
    def spectrum(self) -> Spectrum:
        return self._spectrum

    @property
    def total(self) -> int:
        """Σ r_ω."""
        return self._encoding.total

    @property
    def route(self) -> str:
        """How the counts were expanded."""
        return self._route

    @cached_property
    def _ascending(self) -> list[int]:
        order = self._spectrum.order
        return self._counts if order is None else [self._counts[i] for i in order.tolist()]

    def __getitem__(self, omega: Any) -> int:
        positions = self._spectrum.positions(omega)
        if len({self._counts[i] for i in positions}) > 1:
            frequency = self._encoding.product.lattice.frequency
            found = ", ".join(
                as_text(frequency(self._spectrum.vector_at(i)), 20) for i in positions[:3]
            )
            raise QfmsymError(
                f"{shown(omega)} is within rounding of {len(positions)} frequencies with different counts, "
                f"such as {found}. Look it up with a key of the profile."
            )
        return self._counts[positions[0]] if positions else 0

    def get(self, omega: Any, default: Any = None) -> Any:
        return self[omega] if omega in self._spectrum else default

    def __contains__(self, omega: object) -> bool:
        return omega in self._spectrum

    def __iter__(self) -> Iterator[Any]:
        return iter(self._spectrum)

    def __len__(self) -> int:
        return len(self._counts)

    def values(self) -> ValuesView[int]:
        return _Counts(self)

    def items(self) -> ItemsView[Any, int]:
        return _Items(self)

    def rows(self, limit: int) -> list[tuple[Any, int] | None]:
        """About ``limit`` pairs (ω, r_ω) from both ends and the middle. ``None`` marks those left out."""
        return [
            None if i is None else (self._spectrum[i], self._ascending[i])
            for i in excerpt(len(self), limit)
        ]

    def as_expr(self, z: Any = None) -> sympy.Expr:
        """The polynomial Σ r_ω z^ω of Eq. 15. For several features ``z`` is a tuple.

        >>> from qfmsym import hamming
        >>> redundancy(hamming(1)).as_expr()
        z + 2 + 1/z
        """
        variables = per_feature_symbols(z, "z", self._encoding)
        if (
            len(variables) == 1
            and variables[0].is_Symbol
            and all(unit.is_Integer for unit in self._encoding.product.lattice.units)
        ):
            # Nothing can combine, and in this order SymPy's slow sort has little to do.
            def term(count: int, omega: int) -> sympy.Expr:
                power = sympy.Pow(variables[0], omega, evaluate=abs(omega) < 2)
                return (
                    count * power
                    if count == 1 or not omega
                    else sympy.Mul(count, power, evaluate=False)
                )

            return sympy.Add(
                *in_stored_order(starmap(term, sorted(zip(self._ascending, self)))), evaluate=False
            )
        points = self if self._encoding.features > 1 else zip(self)
        return sympy.Add(
            *(count * monomial(variables, omega) for omega, count in zip(points, self._ascending))
        )

    def fold(self, n: Any) -> Folded:
        """The profile as n equally spaced samples see it: ω mod n ↦ Σ r_ω. Each feature may have its own n.

        >>> from qfmsym import hamming
        >>> redundancy(hamming(2)).fold(3)
        Folded({0: 6, 1: 5, 2: 5}, size=3)
        """
        return Folded(self, self._encoding, n)

    def to_numpy(self, normalized: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The arrays (frequencies, values).

        The values are r_ω/total as correctly rounded floats, which are 0 below 5e-324. With
        ``normalized=False`` they are the exact counts: int64 if the total fits, else Python integers.
        """
        counts, total = self._ascending, self.total
        if normalized:
            values = np.array(
                symmetric([count / total for count in counts[: len(counts) // 2 + 1]])
            )
        else:
            values = np.array(counts, dtype=np.int64 if total < 2**63 else object)
        return self._spectrum.to_numpy(), values

    def __repr__(self) -> str:
        rows = (
            "…" if row is None else ": ".join(as_text(v, 12) for v in row) for row in self.rows(7)
        )
        return f"Profile({{{', '.join(rows)}}}, size={len(self)}, total={as_text(self.total, 12)})"

    def latex(self, short: bool) -> str:
        limit = 30 if short else None
        rows = self.rows(15) if short else self.items()
        cells = []
        for row in rows:
            if row is None:
                cells.append([r"\vdots", r"\vdots"])
            else:
                cells.append([as_latex(value, limit) for value in row])
        table = Table(cells, header=(r"\omega", r"r_\omega"), columns="r|r")
        return table.array(footer=(r"\text{total}", as_latex(self.total, limit)))


def redundancy(
    encoding: Encoding,
    max_bytes: float = MAX_BYTES,
    progress: Callable[[float], None] | None = None,
) -> Profile:
    """The number r_ω of index pairs that give each frequency (Eqs. 7–9), exactly.

    ``progress`` is called now and then with the fraction of the work that is done.

    >>> from qfmsym import arithmetic
    >>> redundancy(arithmetic(3))
    Profile({-2: 1, -1: 2, 0: 3, 1: 2, 2: 1}, size=5, total=9)
    """
    packing, polys = packed(encoding)
    product = encoding.product
    expansion = engine.expand(
        polys, product.constants, read_max_bytes(max_bytes), progress or (lambda _: None)
    )
    return Profile(
        encoding,
        Spectrum(product.lattice, packing, expansion.keys),
        expansion.counts,
        expansion.route,
    )
