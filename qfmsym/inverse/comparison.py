"""`compare`: encodings side by side, by the size, the gaps and the flatness of their spectra."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import mpmath
import sympy

from qfmsym.core.arguments import read_count
from qfmsym.core.errors import MAX_BYTES, QfmsymError, shown
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.encoding.families import binary, hamming, ternary
from qfmsym.exact.profile import Profile, redundancy
from qfmsym.exact.variance import Variance, scale_of, variances
from qfmsym.inverse.design import Design
from qfmsym.inverse.rulers import golomb
from qfmsym.printing.formulas import as_text
from qfmsym.printing.results import Tabular


class Entry(NamedTuple):
    """``gaps`` counts the missing multiples of the spectrum's step from 0 to ``top``."""

    profile: Profile
    variance: Variance  # for an observable with the trace 0 and the eigenvalues ±1, such as a Pauli string
    top: Any
    gaps: int
    from_flat: (
        sympy.Rational
    )  # the total variation from equal shares on all those multiples, of both signs


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """``entries`` has an `Entry` for each name."""

    entries: Mapping[str, Entry]

    def cells(self) -> list[list[str]]:
        table = [
            [
                "encoding",
                "frequencies",
                "top",
                "gaps",
                "from flat",
                "least variance",
                "most variance",
            ]
        ]
        for name, (profile, variance, top, gaps, from_flat) in self.entries.items():
            counts = (as_text(count, 20) for count in (len(profile), top, gaps))
            extremes = (
                mpmath.nstr(mpmath.mpf(value.p) / value.q, 3) for value in variance.extremes()
            )
            table.append([name, *counts, f"{float(from_flat):.3f}", *extremes])
        return table


def _entry(name: str, given: Any) -> Entry:
    encoding = require_encoding(given.encoding if isinstance(given, Design) else given)
    profile, sizes = redundancy(encoding), {layer.dimension for layer in encoding.layers}
    if encoding.features > 1 or encoding.rank != 1 or len(sizes) != 1:
        raise QfmsymError(
            f"An encoding to compare needs one feature, frequencies that are multiples of one step, and layers of one "
            f"dimension; got {shown(encoding)} as {shown(name)}."
        )
    top, (d,), total = profile.spectrum[-1], sizes, profile.total
    width = 2 * abs(int(sympy.cancel(sympy.S(top) / encoding.basis[0]))) + 1
    shared = Fraction(sum(min(count * width, total) for count in profile.values()), width * total)
    variance = variances(encoding, scale_of(encoding, d, sympy.Integer(d)), MAX_BYTES)
    return Entry(profile, variance, top, (width - len(profile)) // 2, sympy.Rational(1 - shared))


def compare(
    encodings: int | Mapping[str, Encoding | Design], layers: int = 1, **more: Encoding | Design
) -> Comparison:
    """A table of named encodings or designs. A dimension 2ⁿ stands for Hamming, binary, ternary and Golomb ``layers``.

    The variances are the extremes of Var c_ω at ω ≠ 0, between 2-designs and for a Pauli string as the observable.

    >>> compare(4)
    encoding  frequencies  top  gaps  from flat  least variance  most variance
     Hamming            5    2     0      0.275          0.0133         0.0533
      binary            7    3     0      0.196          0.0133           0.04
     ternary            9    4     0      0.194          0.0133         0.0267
      Golomb           13    6     0      0.173          0.0133         0.0133
    """
    if not isinstance(encodings, Mapping):
        if (d := read_count(encodings, "The dimension", 2)) & d - 1:
            raise QfmsymError(
                f"The named encodings need a dimension 2ⁿ; got {d}. Pass a mapping of your own."
            )
        families = {"Hamming": hamming, "binary": binary, "ternary": ternary}
        encodings = {name: family(d.bit_length() - 1, layers) for name, family in families.items()}
        encodings["Golomb"] = golomb(d, layers)
    elif layers != 1 or not encodings:
        raise QfmsymError(
            "compare takes a dimension with layers, or a mapping with at least one encoding."
        )
    return Comparison(
        {str(name): _entry(name, each) for name, each in {**encodings, **more}.items()}
    )
