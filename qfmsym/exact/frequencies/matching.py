"""The frequency of an encoding that a user's ω stands for. Whatever takes an ω asks here."""

from collections.abc import Sequence

from qfmsym.core.errors import MAX_BYTES, QfmsymError, TooLarge
from qfmsym.core.types import Frequency
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.lattice import Vector
from qfmsym.encoding.numbers.reading import simplest
from qfmsym.exact.frequencies import lookup
from qfmsym.exact.frequencies.packing import packed
from qfmsym.exact.frequencies.spectrum import spectrum
from qfmsym.printing.formulas import as_text


def _extent(encoding: Encoding, queries: Sequence[lookup.Query]) -> lookup.Extent | None:
    """Measure the spectrum, if it has a size and that can matter for the match."""
    is_rational = all(unit.is_Rational for unit in encoding.product.lattice.units)
    is_whole = all(type(query.number) is int and not query.given for query in queries)
    if (is_rational and is_whole) or not encoding.product.is_numeric:
        return None
    packing, _ = packed(encoding)
    return lookup.Extent(packing.reach, packing.size_bound)


def _written(queries: Sequence[lookup.Query]) -> str:
    """Return a frequency as the user wrote it, for a message."""
    parts = [query.given.text if query.given else as_text(query.number, 20) for query in queries]
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def matching_vector(
    encoding: Encoding, queries: Sequence[lookup.Query], max_bytes: float = MAX_BYTES
) -> Vector | None:
    """Return the lattice vector of a frequency with no variable, or ``None`` if none is found."""
    lattice = encoding.product.lattice
    extent = _extent(encoding, queries)
    vector = lookup.vector_of(lattice, queries, extent)
    if vector is not None or extent is None or not lookup.needs_listing(lattice, queries, extent):
        return vector
    try:
        frequencies = spectrum(encoding, max_bytes)
    except TooLarge:
        raise TooLarge(
            f"{_written(queries)} is no simple sum of this encoding's independent frequencies, "
            "and the spectrum is too large to search for it. "
            "Write it exactly, in terms of encoding.basis."
        ) from None
    found = frequencies.matching(queries)
    if len(found) > 1:
        raise QfmsymError(
            f"{_written(queries)} is within rounding of several frequencies. "
            "Write it exactly, in terms of encoding.basis."
        )
    return frequencies.vector_at(found[0]) if found else None


def listed_vector(encoding: Encoding, omega: Frequency, max_bytes: float) -> Vector | None:
    """Return the lattice vector of a numeric ω, or ``None`` if it is plainly no frequency."""
    return matching_vector(encoding, lookup.read_frequency(omega, encoding.features), max_bytes)


def matched_frequency(
    encoding: Encoding, omega: Frequency, max_bytes: float = MAX_BYTES
) -> list[lookup.Query]:
    """Read ω, and replace each float in it by the exact frequency that it matches, if any."""
    queries = lookup.read_frequency(omega, encoding.features)
    if not any(query.given for query in queries):
        return queries
    fixed = [lookup.Query(0, None) if query.symbols else query for query in queries]
    vector = matching_vector(encoding, fixed, max_bytes)
    if vector is None:
        return queries
    point = encoding.product.lattice.point(vector)
    for feature, value in enumerate(point):
        if queries[feature].given:
            queries[feature] = lookup.Query(simplest(value), None)
    return queries
