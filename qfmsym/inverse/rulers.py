"""The named optima: `golomb` and `gapless`.

A ruler is a set of whole eigenvalues, which are its marks. Its distances are the frequencies.
"""

import itertools
import math
import random
from functools import cache

import numpy as np
import sympy
from flint import fmpz_poly, fq_default, fq_default_ctx

from qfmsym.core.arguments import read_count
from qfmsym.core.errors import TooLarge, shown
from qfmsym.core.types import Count, Scalar
from qfmsym.encoding.encoding import Encoding
from qfmsym.printing.escaping import escaped

MAX_MARKS = 10_000
_MAX_SEARCHED = 8
_MAX_PUBLISHED_GAPLESS = 10
_MAX_SINGER = 128

_Marks = tuple[int, ...]

# Published optimal Golomb rulers (OEIS A003022). Singer's construction gives the others up to 28.
_GOLOMB: tuple[_Marks, ...] = (
    (0, 1, 5, 12, 25, 27, 35, 41, 44),
    (0, 1, 6, 10, 23, 26, 34, 41, 53, 55),
    (0, 1, 4, 13, 28, 33, 47, 54, 64, 70, 72),
    (0, 2, 6, 24, 29, 40, 43, 55, 68, 75, 76, 85),
    (0, 2, 5, 25, 37, 43, 59, 70, 85, 89, 98, 99, 106),
    (0, 4, 6, 20, 35, 52, 59, 77, 78, 86, 89, 99, 122, 127),
    (0, 4, 20, 30, 57, 59, 62, 76, 100, 111, 123, 136, 144, 145, 151),
    (0, 1, 4, 11, 26, 32, 56, 68, 76, 115, 117, 134, 150, 163, 168, 177),
    (0, 5, 7, 17, 52, 56, 67, 80, 81, 100, 122, 138, 159, 165, 168, 191, 199),
    (0, 1, 9, 14, 43, 70, 106, 122, 124, 128, 159, 179, 204, 223, 253, 263, 270, 291, 330, 341,
     353, 356),
)  # fmt: skip
_GOLOMB_SPANS = dict(enumerate((216, 246, 283, 333, 356, 372, 425, 480, 492, 553, 585), start=18))
# These have the runs 29, 37, 45 and 58. The first two are known to be the longest.
_GAPLESS = (
    (0, 1, 3, 6, 13, 20, 24, 28, 29),
    (0, 7, 22, 27, 28, 31, 39, 41, 57, 64),
    (0, 18, 19, 22, 31, 42, 48, 56, 58, 63, 91),
    (0, 1, 2, 3, 27, 32, 36, 40, 44, 48, 52, 55, 58),
)
_SEARCHED = "proved optimal by search"
_PUBLISHED = "a published optimum"
_UNKNOWN = "not known to be optimal"


class Ruler(Encoding):
    """An encoding that says where its eigenvalues come from.

    Attributes
    ----------
    optimal
        Whether the ruler is known to be optimal as one layer.
    source
        The search, publication or construction that gave it.
    """

    optimal: bool
    source: str

    def __repr__(self) -> str:
        return f"{super().__repr__().removesuffix(')')}; {self.source})"

    def latex_rows(self, short: bool) -> list[tuple[str, str]]:
        """Return the rows of the encoding's display, and one more for the source."""
        return [*super().latex_rows(short), (escaped("ruler:"), escaped(self.source))]


def _ruler(marks: _Marks, source: str, layers: Count, growth: Scalar) -> Ruler:
    ruler = Ruler(marks, layers, growth)
    if ruler.depth != 1:
        source = f"as one layer, {source}"
    ruler.__dict__.update(optimal=not source.endswith(_UNKNOWN), source=source)  # it is frozen
    return ruler


def search(d: int, top: int, spare: int) -> _Marks | None:
    """Find d marks whose distances all differ and are at most ``top``, but for ``spare`` pairs.

    A set of distances is held in the bits of an integer. A gap above ``top`` could be narrowed at
    no loss, so none is tried.
    """
    wanted = (2 << top) - 2  # the distances 1 … top

    def extended(marks: _Marks, behind: int, used: int, spare: int) -> _Marks | None:
        """Complete ``marks``, whose distances from the last one are ``behind``."""
        if len(marks) == d:
            return marks
        to_come = d - len(marks)
        least_extension = to_come * (to_come - 1) // 2  # by different gaps after the next mark
        for gap in range(1, top + 1):
            mark = marks[-1] + gap
            distances = behind << gap
            # Later marks lie still further out, so each loses the pairs that are too long here.
            too_long = (distances >> (top + 1)).bit_count()
            if too_long * to_come > spare:
                break
            if not spare and mark + least_extension > top:
                break
            new = distances & wanted & ~used
            spare_left = spare - (len(marks) - new.bit_count())
            if spare_left >= 0:
                found = extended((*marks, mark), distances | 1, used | new, spare_left)
                if found:
                    return found
        return None

    return extended((0,), 1, 0, spare)


def _singer_set(q: int) -> np.ndarray:
    """Return q + 1 residues that have all differences modulo q² + q + 1, for a prime power q.

    They are the zeros of a cubic recurrence over GF(q) with the longest period, found by trial.
    """
    ((prime, degree),) = sympy.factorint(q).items()
    field = fq_default_ctx(prime, degree)
    modulus = q * q + q + 1
    generator = random.Random(0)

    def random_element() -> fq_default:
        return field(fmpz_poly([generator.randrange(prime) for _ in range(degree)]))

    while True:
        a, b, c = random_element(), random_element(), random_element()
        x, y, z = field(0), field(0), field(1)
        zeros = []
        for position in range(modulus):
            if x.is_zero():
                zeros.append(position)
            x, y, z = y, z, a * x + b * y + c * z
        if len(zeros) == q + 1:
            differences = np.subtract.outer(zeros, zeros) % modulus
            if len(np.unique(differences)) == modulus:
                return np.array(zeros)


def _shortest_arc(residues: np.ndarray, modulus: int, d: int, multipliers: range) -> _Marks:
    """Cut the shortest Golomb ruler of d marks out of a modular one.

    A modular ruler has its marks, the ``residues``, on a circle, with all differences distinct
    modulo its length. That stays so under any multiplier prime to the modulus, and any d of its
    marks in a row are a Golomb ruler.
    """
    coprime = [multiplier for multiplier in multipliers if math.gcd(multiplier, modulus) == 1]
    circles = np.sort(np.outer(coprime, residues) % modulus, axis=1)  # a row for each multiplier
    # An arc may pass 0, so the first marks are repeated one turn later.
    unrolled = np.hstack([circles, circles[:, : d - 1] + modulus])
    last_marks = unrolled[:, d - 1 :]  # of the arc that starts at each mark
    spans = last_marks - circles
    row, start = divmod(int(spans.argmin()), len(residues))
    arc = unrolled[row, start : start + d]
    return tuple((arc - arc[0]).tolist())


def _singer(d: int) -> _Marks:
    """Return the shortest ruler from the three smallest Singer sets that have d marks."""
    prime_powers = (q for q in itertools.count(d - 1) if len(sympy.factorint(q)) == 1)
    rulers = []
    for q in itertools.islice(prime_powers, 3):
        rulers.append(_shortest_arc(_singer_set(q), q * q + q + 1, d, range(1, q * q // 2)))
    return min(rulers, key=max)


def _ruzsa(d: int) -> _Marks:
    """Return a ruler from Ruzsa's modular one, which is quick to make at any size."""
    prime = int(sympy.nextprime(d))
    root = int(sympy.primitive_root(prime))
    modulus = prime * (prime - 1)
    residues = [(prime * i + (prime - 1) * pow(root, i, prime)) % modulus for i in range(1, prime)]
    return _shortest_arc(np.array(residues), modulus, d, range(1, 10**6 // d))


@cache
def _golomb(d: int) -> tuple[_Marks, str]:
    """Return the shortest Golomb ruler that is known here, and its source."""
    if d <= _MAX_SEARCHED:
        attempts = (search(d, top, 0) for top in itertools.count())
        return next(marks for marks in attempts if marks), _SEARCHED
    for marks in _GOLOMB:
        if len(marks) == d:
            return marks, _PUBLISHED
    if d > _MAX_SINGER:
        return _ruzsa(d), f"Ruzsa's construction, {_UNKNOWN}"
    marks = _singer(d)
    if marks[-1] == _GOLOMB_SPANS.get(d):
        return marks, _PUBLISHED
    return marks, f"Singer's construction, {_UNKNOWN}"


def _wichmann(d: int) -> _Marks:
    """Return the longest of Wichmann's rulers W(r, s), which have 4r + s + 3 marks."""

    def length(r: int) -> int:
        return 4 * r * (d - 3 * r - 1) + 3 * (d - 4 * r - 2)

    r = max(range((d - 3) // 4 + 1), key=length)
    s = d - 4 * r - 3
    gaps = [1] * r + [r + 1] + [2 * r + 1] * r + [4 * r + 3] * s + [2 * r + 2] * (r + 1) + [1] * r
    return tuple(itertools.accumulate(gaps, initial=0))


@cache
def _gapless(d: int) -> tuple[_Marks, str]:
    """Return the ruler with the longest run that is known here, and its source."""
    if d <= _MAX_SEARCHED:
        pairs = d * (d - 1) // 2
        attempts = (search(d, pairs - spare, spare) for spare in itertools.count())
        return next(marks for marks in attempts if marks), _SEARCHED
    for marks in _GAPLESS:
        if len(marks) == d:
            if d <= _MAX_PUBLISHED_GAPLESS:
                source = _PUBLISHED
            else:
                source = f"a stored ruler, {_UNKNOWN}"
            return marks, source
    return _wichmann(d), f"Wichmann's construction, {_UNKNOWN}"


def _read_marks(d: int) -> int:
    count = read_count(d, "d")
    if count > MAX_MARKS:
        raise TooLarge(
            f"A ruler has up to {MAX_MARKS} marks; got {shown(count)}. "
            "ternary has no gaps at any size."
        )
    return count


def golomb(d: int, layers: Count = 1, growth: Scalar = 1) -> Ruler:
    """Encode with whole eigenvalues that repeat no frequency but 0, over the shortest span.

    The span is known to be the shortest up to d = 28.

    Parameters
    ----------
    d
        The number of eigenvalues, up to 10,000.
    layers
        The number of layers: a whole number or a SymPy symbol.
    growth
        Layer l = 0, 1, … is scaled by ``growth**l``.

    Returns
    -------
    Ruler
        An encoding that also has the attributes ``optimal`` and ``source``.

    See Also
    --------
    gapless : The longest run of frequencies with no gap.

    Examples
    --------
    >>> golomb(4)
    Encoding({0, 1, 4, 6}; proved optimal by search)
    """
    marks, source = _golomb(_read_marks(d))
    return _ruler(marks, source, layers, growth)


def gapless(d: int, layers: Count = 1, growth: Scalar = 1) -> Ruler:
    """Encode with whole eigenvalues whose spectrum has the longest run 0 … K with no gap.

    The run is known to be the longest up to d = 10.

    Parameters
    ----------
    d, layers, growth
        As for `golomb`.

    Returns
    -------
    Ruler
        An encoding that also has the attributes ``optimal`` and ``source``.

    See Also
    --------
    golomb : No repeated frequency.

    Examples
    --------
    >>> gapless(7)
    Encoding({0, 2, 7, 13, 16, 17, 25}; proved optimal by search)
    """
    marks, source = _gapless(_read_marks(d))
    return _ruler(marks, source, layers, growth)
