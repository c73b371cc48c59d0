"""The frequencies of an encoding, held as packed integers and spelled out on demand."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np
import sympy

from qfmsym.core.arguments import read_max_bytes
from qfmsym.core.errors import MAX_BYTES, QfmsymError, shown
from qfmsym.core.integers import printable_bits
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import Lattice, Vector
from qfmsym.encoding.numbers.reading import public
from qfmsym.exact.expansion import engine
from qfmsym.exact.expansion.poly import Keys, key_array
from qfmsym.exact.frequencies import lookup, ordering
from qfmsym.exact.frequencies.packing import Packing, packed
from qfmsym.exact.frequencies.variables import in_stored_order
from qfmsym.printing.excerpts import listed
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.results import Typeset

_CHUNK = 1 << 14


class Spectrum(Typeset, Sequence[Any]):
    """A read-only sequence of frequencies in ascending order. It equals the list of them."""

    def __init__(self, lattice: Lattice, packing: Packing, keys: Keys) -> None:
        self._lattice, self._packing, self._keys = lattice, packing, keys

    @property
    def features(self) -> int:
        return self._lattice.features

    @property
    def packed_keys(self) -> Keys:
        """The frequencies as packed integers, in the ascending order of those."""
        return self._keys

    @cached_property
    def _columns(self) -> list[np.ndarray]:
        return self._packing.columns(self._keys)

    @cached_property
    def order(self) -> np.ndarray | None:
        """The positions of the keys in ascending order of frequency, or ``None`` if they are in it."""
        lattice = self._lattice
        if len(self) and any(
            ordering.is_ordered_by_value(lattice, f) for f in range(lattice.features)
        ):
            return ordering.ascending(lattice, self._columns)
        return None

    @cached_property
    def _whole_step(self) -> int | None:
        """The frequency of key 1, when all frequencies are plain integers."""
        lattice = self._lattice
        if lattice.features == 1 and len(lattice.axes) == 1 and lattice.units[0].is_Integer:
            return int(lattice.units[0])
        return None

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return (
            list(self._spelled(chosen))
            if isinstance(index, slice)
            else next(self._spelled([chosen]))
        )

    def __iter__(self) -> Iterator[Any]:
        step, keys = self._whole_step, self._keys
        if step and isinstance(keys, range) and (step * keys.stop).bit_length() < printable_bits():
            return iter(range(keys.start * step, keys.stop * step, keys.step * step))
        return self._spelled(range(len(self)))

    def _spelled(self, places: Sequence[int]) -> Iterator[Any]:
        lattice, keys = self._lattice, self._keys
        for start in range(0, len(places), _CHUNK):
            positions = key_array(places[start : start + _CHUNK], len(self))
            positions = positions if self.order is None else self.order[positions]
            if isinstance(keys, range):
                chunk = key_array(positions, keys.stop) * keys.step + keys.start
            else:
                chunk = keys[positions]
            columns = self._packing.columns(chunk)
            values = [
                _values(lattice, feature, columns, len(chunk))
                for feature in range(lattice.features)
            ]
            yield from zip(*values) if lattice.features > 1 else values[0]

    def positions(self, omega: Any) -> list[int]:
        """The positions of the keys that ``omega`` names: none, one, or several that a float cannot tell apart."""
        if type(omega) is int and self._whole_step:
            key, remainder = divmod(omega, self._whole_step)
            return [] if remainder else self._position_of(key)
        return self.matching(lookup.read_frequency(omega, self._lattice.features))

    def matching(self, queries: Sequence[lookup.Query]) -> list[int]:
        """Do the same for a frequency that has been read."""
        parts = lookup.parts_of(self._lattice, queries, lookup.Extent.of(self._packing, len(self)))
        if parts is None:
            return []
        located = [[part.locate(by_chance=False)] for part in parts]
        return self._present(located) or self._present(
            [
                self._near(part) if part.needs_listing else known
                for known, part in zip(located, parts)
            ]
        )

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        found = self.positions(value) if value in self else []
        places = (
            found if self.order is None else np.flatnonzero(np.isin(self.order, found)).tolist()
        )
        for place in sorted(places):
            if place in range(len(self))[start:stop]:
                return int(place)
        raise QfmsymError(f"{shown(value)} is not in the spectrum.")

    def count(self, value: Any) -> int:
        return int(value in self)

    def _position_of(self, key: int) -> list[int]:
        keys = self._keys
        if isinstance(keys, range):
            return [keys.index(key)] if key in keys else []
        at = bisect_left(keys, key)
        return [at] if at < len(keys) and keys[at] == key else []

    def _present(self, choices: Sequence[Sequence[Vector | None]]) -> list[int]:
        vectors = (
            sum(parts, ()) for parts in product(*([v for v in c if v is not None] for c in choices))
        )
        return [
            at
            for v in vectors
            if self._packing.holds(v)
            for at in self._position_of(self._packing.key(v))
        ]

    @cached_property
    def _sorted_values(self) -> dict[int, tuple[ordering.RoughValues, np.ndarray]]:
        found, (lattice, _) = {}, self._lattice.separated
        for feature in range(lattice.features):
            if lattice.axes_of(feature):
                rough = ordering.rough_values(lattice, feature, self._columns)
                order = np.argsort(rough.values)
                found[feature] = (
                    rough._replace(values=rough.values[order], error=rough.error.max()),
                    order,
                )
        return found

    def _near(self, part: lookup.Part) -> list[Vector | None]:
        """List the coordinates that a part matches within its rounding, or else within the drift."""
        for drift in (Fraction(0), part.drift):
            candidates = self._candidates(part, drift)
            found: list[Vector | None] = [
                vector for vector in candidates if part.matches(vector, drift)
            ]
            if found:
                return found
        return []

    def _candidates(self, part: lookup.Part, drift: Fraction) -> list[Vector]:
        """List the coordinates in the spectrum that may lie within rounding and ``drift`` of a part."""
        if isinstance(self._keys, range) and part.is_dense:  # it may be far too long to write out
            return [(part.nearest[0] + step,) for step in (-1, 0, 1)]
        if not len(self):
            return []
        rough, order = self._sorted_values[part.feature]
        slack = (part.rounding(part.reach) + drift) / rough.scale
        target = part.query.ball.value / rough.scale
        if abs(target) - slack > float(abs(rough.values[[0, -1]]).max() + rough.error):
            return []
        width = float(slack) + 2 * rough.error
        low, high = np.searchsorted(rough.values, [float(target) - width, float(target) + width])
        columns = (
            self._columns[i][order[low:high]].tolist() for i in part.lattice.axes_of(part.feature)
        )
        return sorted(set(zip(*columns)))

    def vector_at(self, position: int) -> Vector:
        return self._packing.vector(int(self._keys[position]))

    def __contains__(self, omega: object) -> bool:
        return lookup.is_frequency(omega, self._lattice.features) and bool(self.positions(omega))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def to_numpy(self) -> np.ndarray:
        """The frequencies as integers if all are whole, otherwise as floats, and as objects if symbolic.

        Several features give one column each.
        """
        columns = (
            self._columns
            if self.order is None
            else [column[self.order] for column in self._columns]
        )
        return as_array(self._lattice, columns, len(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.to_numpy(), dtype=dtype)

    def __repr__(self) -> str:
        return f"Spectrum([{listed(self, lambda omega: as_text(omega, 20), '…', 9)}], size={len(self)})"

    def latex(self, short: bool) -> str:
        items = self if short else list(self)
        body = listed(
            items,
            lambda omega: as_latex(omega, 20 if short else None),
            r"\ldots",
            15 if short else len(self),
        )
        return rf"\Omega = \left\{{{body}\right\}},\quad |\Omega| = {len(self)}"


def _values(lattice: Lattice, feature: int, columns: Sequence[np.ndarray], size: int) -> list[Any]:
    """One feature of some frequencies, as users see it."""
    axes = lattice.axes_of(feature)
    if not axes:
        return [0] * size
    if len(axes) == 1 and lattice.axes[axes[0]].is_rational:
        scale = lattice.axes[axes[0]].scale
        numbers = [c * scale for c in columns[axes[0]].tolist()]
        plain = isinstance(scale, int) and max(map(abs, numbers)).bit_length() < printable_bits()
        return numbers if plain else list(map(public, numbers))
    # Sorting the distinct terms once, as Add would, spares sorting those of every sum.
    coordinates = {
        c * lattice.units[i]: (i, c) for i in axes for c in set(columns[i].tolist()) if c
    }
    terms = in_stored_order(coordinates)
    place = {coordinates[term]: k for k, term in enumerate(terms)}

    @cache
    def spelled(vector: Vector) -> Any:
        summands = [terms[k] for k in sorted(place[i, c] for i, c in zip(axes, vector) if c)]
        return sympy.Add(*summands, evaluate=False) if len(summands) > 1 else public(sum(summands))

    return list(map(spelled, zip(*(columns[i].tolist() for i in axes))))


def _array(lattice: Lattice, feature: int, columns: Sequence[np.ndarray], size: int) -> np.ndarray:
    axes = lattice.axes_of(feature)
    if not axes or not size:
        return np.zeros(size, np.int64)
    column, unit = columns[axes[0]], lattice.units[axes[0]]
    if len(axes) == 1 and unit.is_Rational:
        whole = key_array(column, int(abs(column).max(initial=1)) * unit.p) * int(unit.p)
        return whole if unit.q == 1 else (whole.astype(object) / int(unit.q)).astype(float)
    rough = ordering.rough_values(lattice, feature, columns)
    return rough.values * float(rough.scale)


def as_array(lattice: Lattice, columns: Sequence[np.ndarray], size: int) -> np.ndarray:
    """Frequencies from their coordinates, as `Spectrum.to_numpy` gives them."""
    features, arrays = range(lattice.features), []
    if all(map(lattice.is_numeric, features)):
        with suppress(OverflowError):  # too large for floats
            arrays = [_array(lattice, feature, columns, size) for feature in features]
    arrays = arrays or [
        np.array(_values(lattice, feature, columns, size) if size else [], object)
        for feature in features
    ]
    if len({array.dtype for array in arrays}) > 1 and any(
        a.dtype == np.int64 and abs(a).max(initial=0) > 2**53 for a in arrays
    ):
        arrays = [array.astype(object) for array in arrays]  # floats would round those
    return np.stack(arrays, axis=1) if lattice.features > 1 else arrays[0]


def spectrum(encoding: Encoding, max_bytes: float = MAX_BYTES) -> Spectrum:
    """The frequencies Ω of Eq. 6 in ascending order, found without counting.

    >>> from qfmsym import Encoding
    >>> spectrum(Encoding([0, 1, 4]))
    Spectrum([-4, -3, -1, 0, 1, 3, 4], size=7)
    """
    packing, polys = packed(encoding)
    keys = engine.frequencies(polys, read_max_bytes(max_bytes))
    return Spectrum(encoding.product.lattice, packing, keys)
