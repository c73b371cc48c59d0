"""The named optima: `golomb` and `gapless`."""

import itertools
import math
import random
from functools import cache
from typing import Any

import numpy as np
import sympy
from flint import fq_default_ctx

from qfmsym.core.arguments import read_count
from qfmsym.core.errors import TooLarge, shown
from qfmsym.encoding.encoding import Encoding
from qfmsym.printing.escaping import escaped

MAX_MARKS = 10_000
_MAX_SINGER = 128

# The published optimal Golomb rulers (OEIS A003022). Singer's construction gives the others up to 28 marks.
_GOLOMB = (
    (0, 1, 5, 12, 25, 27, 35, 41, 44),
    (0, 1, 6, 10, 23, 26, 34, 41, 53, 55),
    (0, 1, 4, 13, 28, 33, 47, 54, 64, 70, 72),
    (0, 2, 6, 24, 29, 40, 43, 55, 68, 75, 76, 85),
    (0, 2, 5, 25, 37, 43, 59, 70, 85, 89, 98, 99, 106),
    (0, 4, 6, 20, 35, 52, 59, 77, 78, 86, 89, 99, 122, 127),
    (0, 4, 20, 30, 57, 59, 62, 76, 100, 111, 123, 136, 144, 145, 151),
    (0, 1, 4, 11, 26, 32, 56, 68, 76, 115, 117, 134, 150, 163, 168, 177),
    (0, 5, 7, 17, 52, 56, 67, 80, 81, 100, 122, 138, 159, 165, 168, 191, 199),
    (
        0,
        1,
        9,
        14,
        43,
        70,
        106,
        122,
        124,
        128,
        159,
        179,
        204,
        223,
        253,
        263,
        270,
        291,
        330,
        341,
        353,
        356,
    ),
)
_GOLOMB_SPANS = dict(enumerate((216, 246, 283, 333, 356, 372, 425, 480, 492, 553, 585), 18))
# With the runs 29, 37, 45 and 58. The first two are known to be the longest.
_GAPLESS = (
    (0, 1, 3, 6, 13, 20, 24, 28, 29),
    (0, 7, 22, 27, 28, 31, 39, 41, 57, 64),
    (0, 18, 19, 22, 31, 42, 48, 56, 58, 63, 91),
    (0, 1, 2, 3, 27, 32, 36, 40, 44, 48, 52, 55, 58),
)
_SEARCHED, _PUBLISHED, _UNKNOWN = (
    "proved optimal by search",
    "a published optimum",
    "not known to be optimal",
)


class Ruler(Encoding):
    """An encoding that says whether its ruler is ``optimal`` as one layer, and its ``source``."""

    optimal: bool
    source: str

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; {self.source})"

    def latex_rows(self, short: bool) -> list[tuple[str, str]]:
        return [*super().latex_rows(short), (escaped("ruler:"), escaped(self.source))]


def _ruler(marks: tuple[int, ...], source: str, layers: Any, growth: Any) -> Ruler:
    ruler = Ruler(marks, layers, growth)
    ruler.__dict__.update(
        optimal=not source.endswith(_UNKNOWN),
        source=source if ruler.depth == 1 else f"as one layer, {source}",
    )
    return ruler


def search(d: int, top: int, spare: int) -> tuple[int, ...] | None:
    """Marks whose distances are all different and at most ``top``, but for ``spare`` pairs; if there are any.

    Sets of distances are bits. A gap above ``top`` could be narrowed at no loss, so none is tried.
    """
    wanted = (2 << top) - 2

    def extended(
        marks: tuple[int, ...], behind: int, used: int, spare: int
    ) -> tuple[int, ...] | None:
        if len(marks) == d:
            return marks
        to_come = d - len(marks)
        for gap in range(1, top + 1):
            new = (behind << gap) & wanted & ~used
            # The marks yet to come lie still further out, so each also loses the pairs that are too long for this one.
            least = marks[-1] + gap + to_come * (to_come - 1) // 2 * (not spare)
            if ((behind << gap) >> top + 1).bit_count() * to_come > spare or (
                not spare and least > top
            ):
                break
            left = spare - len(marks) + new.bit_count()
            if left >= 0 and (
                found := extended((*marks, marks[-1] + gap), behind << gap | 1, used | new, left)
            ):
                return found
        return None

    return extended((0,), 1, 0, spare)


def _singer_set(q: int) -> np.ndarray:
    """q + 1 residues with all differences modulo q² + q + 1: the zeros of a longest cubic recurrence over GF(q)."""
    ((prime, degree),), modulus, choose = (
        sympy.factorint(q).items(),
        q * q + q + 1,
        random.Random(0),
    )
    field = fq_default_ctx(prime, degree)
    while True:
        a, b, c = (field([choose.randrange(prime) for _ in range(degree)]) for _ in range(3))
        zeros, x, y, z = [], field(0), field(0), field(1)
        for position in range(modulus):
            zeros += [position] * x.is_zero()
            x, y, z = y, z, a * x + b * y + c * z
        if (
            len(zeros) == q + 1
            and len(np.unique(np.subtract.outer(zeros, zeros) % modulus)) == modulus
        ):
            return np.array(zeros)


def _shortest_arc(
    residues: np.ndarray, modulus: int, d: int, multipliers: range
) -> tuple[int, ...]:
    """A modular ruler stays one under any multiplier prime to the modulus, and any d marks in a row are a ruler."""
    rows = np.sort(
        np.outer([m for m in multipliers if math.gcd(m, modulus) == 1], residues) % modulus, 1
    )
    rows = np.hstack([rows, rows[:, : d - 1] + modulus])
    row, start = divmod(int((rows[:, d - 1 :] - rows[:, : len(residues)]).argmin()), len(residues))
    return tuple((rows[row, start : start + d] - rows[row, start]).tolist())


@cache
def _golomb(d: int) -> tuple[tuple[int, ...], str]:
    if d < len(_GOLOMB[0]):
        return next(filter(None, (search(d, top, 0) for top in itertools.count()))), _SEARCHED
    if stored := [marks for marks in _GOLOMB if len(marks) == d]:
        return stored[0], _PUBLISHED
    if d > _MAX_SINGER:
        p = int(sympy.nextprime(d))
        root, modulus = int(sympy.primitive_root(p)), p * (p - 1)
        residues = np.array([(p * i + (p - 1) * pow(root, i, p)) % modulus for i in range(1, p)])
        return _shortest_arc(
            residues, modulus, d, range(1, 10**6 // d)
        ), f"Ruzsa's construction, {_UNKNOWN}"
    orders = itertools.islice(
        (q for q in itertools.count(d - 1) if len(sympy.factorint(q)) == 1), 3
    )
    arcs = (_shortest_arc(_singer_set(q), q * q + q + 1, d, range(1, q * q // 2)) for q in orders)
    marks = min(arcs, key=max)
    return marks, _PUBLISHED if marks[-1] == _GOLOMB_SPANS.get(
        d
    ) else f"Singer's construction, {_UNKNOWN}"


def _wichmann(r: int, s: int) -> tuple[int, ...]:
    gaps = [1] * r + [r + 1] + [2 * r + 1] * r + [4 * r + 3] * s + [2 * r + 2] * (r + 1) + [1] * r
    return tuple(itertools.accumulate(gaps, initial=0))


@cache
def _gapless(d: int) -> tuple[tuple[int, ...], str]:
    pairs = d * (d - 1) // 2
    if d < len(_GAPLESS[0]):
        return next(
            filter(None, (search(d, pairs - spare, spare) for spare in itertools.count()))
        ), _SEARCHED
    if stored := [marks for marks in _GAPLESS if len(marks) == d]:
        return stored[0], _PUBLISHED if d <= 10 else f"a stored ruler, {_UNKNOWN}"
    r = max(range((d - 3) // 4 + 1), key=lambda r: 4 * r * (d - 3 * r - 1) + 3 * (d - 4 * r - 2))
    return _wichmann(r, d - 4 * r - 3), f"Wichmann's construction, {_UNKNOWN}"


def _read_marks(d: Any) -> int:
    if (count := read_count(d, "d")) > MAX_MARKS:
        raise TooLarge(
            f"A ruler has up to {MAX_MARKS} marks; got {shown(count)}. ternary has no gaps at any size."
        )
    return count


def golomb(d: int, layers: Any = 1, growth: Any = 1) -> Ruler:
    """d whole eigenvalues with no repeated frequency but 0, over the shortest span. It is known to be so up to d = 28.

    >>> golomb(4)
    Encoding({0, 1, 4, 6}; proved optimal by search)
    """
    return _ruler(*_golomb(_read_marks(d)), layers, growth)


def gapless(d: int, layers: Any = 1, growth: Any = 1) -> Ruler:
    """d whole eigenvalues whose spectrum has the longest run 0 … K with no gap. It is known to be so up to d = 10.

    >>> gapless(7)
    Encoding({0, 2, 7, 13, 16, 17, 25}; proved optimal by search)
    """
    return _ruler(*_gapless(_read_marks(d)), layers, growth)
