"""A value for each of some frequencies: the base of exact series, of coefficients and of variances."""

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from typing import Any

import numpy as np

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.exact.frequencies.lookup import is_frequency
from qfmsym.exact.frequencies.spectrum import Spectrum
from qfmsym.printing.excerpts import excerpt
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.fractions import printable_fraction
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table


class _Values(ValuesView[Any]):
    _mapping: "Series"

    def __iter__(self) -> Iterator[Any]:
        return map(self._mapping.at, range(len(self._mapping)))


class _Items(ItemsView[Any, Any]):
    _mapping: "Series"

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(self._mapping, self._mapping.values())


class Scaled:
    """Whole numbers times one factor. Reducing a long fraction is slow, so it waits until a value is asked for."""

    def __init__(self, counts: list[int], factor: Any) -> None:
        self.counts, self.factor = counts, factor

    def __getitem__(self, position: int) -> Any:
        return printable_fraction(self.factor * self.counts[position])


class Series(Typeset, Mapping[Any, Any]):
    """Read-only, in ascending order.

    A look-up takes any spelling of a frequency, and gives 0 for one that is absent.
    """

    variable, symbol = r"\omega", ""

    def __init__(self, frequencies: Spectrum, values: Any, zero: Any) -> None:
        """``values`` can be indexed, in the order of the spectrum's keys."""
        self.spectrum, self._values, self._zero = frequencies, values, zero

    def at(self, place: int) -> Any:
        """The value of the frequency ``spectrum[place]``."""
        return self._values[
            place if self.spectrum.order is None else int(self.spectrum.order[place])
        ]

    def _positions(self, omega: Any) -> list[int]:
        return self.spectrum.positions(omega)

    def __getitem__(self, omega: Any) -> Any:
        if len(positions := self._positions(omega)) > 1:
            raise QfmsymError(
                f"{shown(omega)} is within rounding of {len(positions)} frequencies. Look it up with a key."
            )
        return self._values[positions[0]] if positions else self._zero

    def get(self, omega: Any, default: Any = None) -> Any:
        if omega not in self:
            return default
        return self[omega]

    def __contains__(self, omega: object) -> bool:
        return is_frequency(omega, self.spectrum.features) and bool(self._positions(omega))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.spectrum)

    def __len__(self) -> int:
        return len(self.spectrum)

    def values(self) -> ValuesView[Any]:
        return _Values(self)

    def items(self) -> ItemsView[Any, Any]:
        return _Items(self)

    def to_numpy(self) -> tuple[np.ndarray, np.ndarray]:
        """The arrays (frequencies, values), with the frequencies on the first axis of both."""
        values = np.array(list(self.values()))
        if values.dtype == object and all(getattr(value, "is_number", False) for value in values):
            values = values.astype(float if all(value.is_real for value in values) else complex)
        return self.spectrum.to_numpy(), values

    def shown(self, place: int, typeset: bool, short: bool) -> str:
        value = self.at(place)
        if isinstance(value, np.ndarray):  # the mean size over its weight sets
            mean = f"{abs(value).mean():.4g}" if value.size else "none"
            return (
                rf"\text{{mean size {mean}}}"
                if typeset
                else f"{value.size} values of mean size {mean}"
            )
        if isinstance(value, complex | float):
            text = f"{value:.6g}" if short else str(np.asarray(value).item()).strip("()")
            return rf"\texttt{{{text}}}" if typeset else text
        return as_latex(value, 30 if short else None) if typeset else as_text(value, 12)

    def __repr__(self) -> str:
        rows = (
            "…" if i is None else f"{as_text(self.spectrum[i], 12)}: {self.shown(i, False, True)}"
            for i in excerpt(len(self), 7)
        )
        return f"{type(self).__name__}({{{', '.join(rows)}}}, size={len(self)})"

    def latex(self, short: bool) -> str:
        places = excerpt(len(self), 15 if short else len(self))
        rows = []
        for place in places:
            if place is None:
                rows.append((r"\vdots", r"\vdots"))
            else:
                rows.append((as_latex(self.spectrum[place]), self.shown(place, True, short)))
        return Table(rows, header=(self.variable, self.symbol), columns="r|l").array()
