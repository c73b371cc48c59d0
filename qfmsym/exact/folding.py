"""A profile as a grid of samples sees it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from qfmsym.core.arguments import read_count
from qfmsym.core.errors import QfmsymError, shown
from qfmsym.core.integers import printable
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import span
from qfmsym.encoding.numbers.reading import is_tuple
from qfmsym.exact.expansion.poly import key_array
from qfmsym.exact.frequencies.matching import matched_frequency
from qfmsym.exact.frequencies.packing import packing_for
from qfmsym.exact.frequencies.series import Series
from qfmsym.exact.frequencies.spectrum import Spectrum


class Folded(Series):
    """A read-only mapping from each residue of ω to the sum of its redundancies. A look-up is taken modulo too."""

    variable, symbol = r"\omega \ \mathrm{mod}\ n", r"\sum r_\omega"

    def __init__(self, counts: Mapping[Any, int], encoding: Encoding, n: Any) -> None:
        self._encoding = encoding
        features = encoding.features
        self._moduli = [read_count(each, "n") for each in (n if is_tuple(n) else [n] * features)]
        if len(self._moduli) != features:
            raise QfmsymError(
                f"Give one number of samples, or one for each of the {features} features; got {shown(n)}."
            )
        if odd := [unit for unit in encoding.product.lattice.units if not unit.is_Integer]:
            raise QfmsymError(
                f"A grid over 2π folds only whole frequencies; got multiples of {shown(odd[0])}. "
                f"Scale the encoding first."
            )
        packing, sums = packing_for(self._moduli), Counter[int]()
        for omega, count in counts.items():
            sums[
                packing.key(
                    [part % m for part, m in zip(omega if features > 1 else [omega], self._moduli)]
                )
            ] += count
        units = [tuple(int(i == j) for i in range(features)) for j in range(-1, features)]
        keys = key_array(sorted(sums), packing.key(self._moduli))
        super().__init__(
            Spectrum(span([units], features)[0], packing, keys),
            [printable(sums[k]) for k in sorted(sums)],
            0,
        )

    def _positions(self, omega: Any) -> list[int]:
        parts = zip(matched_frequency(self._encoding, omega), self._moduli)
        return self.spectrum.positions(tuple(query.number % modulus for query, modulus in parts))
