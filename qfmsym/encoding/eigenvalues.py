"""The eigenvalues of a Hermitian matrix: exact where its entries are, and otherwise rounded."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import flint
import numpy as np
import sympy
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qfmsym.core.errors import Cost, QfmsymError, TooLarge
from qfmsym.core.rationals import as_fmpq, longest_rational
from qfmsym.encoding.diagonalization import precise_eigenvalues
from qfmsym.encoding.numbers.balls import BITS, approximate, ball, real_roots
from qfmsym.encoding.numbers.floats import ROUNDING_UNITS, Float, Inexact, Precise, has_floats, log2
from qfmsym.encoding.numbers.reading import Number, NumberReader, simplest
from qfmsym.encoding.weak_couplings import UNRESOLVED, SmallGaps, float_values, has_weak_coupling
from qfmsym.encoding.weak_terms import weak_strength

Entries = dict[tuple[int, int], tuple[Number, Number]]
"""The real and imaginary parts of a matrix's non-zero entries."""

MAX_EXACT_BLOCK = 512
_MAX_FACTORED_BLOCK = 256
_MAX_SYMPY_BLOCK = 16
_MAX_PLAIN_BLOCK = 4
_MAX_SYMPY_BITS = 48
_MAX_NAMED_ROOTS = 32
_MAX_COEFFICIENT_BITS = 8000
_LEAST_BITS = 512
_SAFE_GAP = 100  # floats resolve a gap of this many times their error
_MAX_WORK = MAX_EXACT_BLOCK**3 * 1200  # rows³ times bits


class _Submatrix(NamedTuple):
    """A Hermitian matrix of ``size`` rows: ``entries``, plus ``shift`` on the diagonal."""

    entries: Entries
    size: int
    shift: Number = 0

    @property
    def parts(self) -> sympy.Tuple:
        """The distinct real and imaginary parts of the entries."""
        return sympy.Tuple(*{part for parts in self.entries.values() for part in parts})

    @property
    def is_rational(self) -> bool:
        return all(part.is_Rational for part in self.parts)

    @property
    def bits(self) -> int:
        """The precision for eigenvalues with no closed form.

        It grows with the range of the entries and with the number n of qubits, since a weak
        coupling g splits levels by as little as gⁿ.
        """
        sizes = [log2(approximate(part)) for part in self.parts if part != 0]
        height = max(longest_rational(self.parts), int(max(sizes) - min(sizes)))
        return _LEAST_BITS + 2 * self.size.bit_length() * height

    def at(self, values: dict[sympy.Expr, sympy.Rational]) -> "_Submatrix":
        """Put values in the place of floats."""
        new = {simplest(part): simplest(part.xreplace(values)) for part in self.parts}
        entries = {}
        for index, (real, imaginary) in self.entries.items():
            entries[index] = new[real], new[imaginary]
        return self._replace(entries=entries)

    def diagonal_entry(self, row: int) -> Number:
        real, _ = self.entries.get((row, row), (0, 0))
        return real

    def without_shift(self) -> "_Submatrix":
        """Take out what the diagonal shares, like a uniform field, if the rest is rational."""
        corner = self.diagonal_entry(0)
        if not isinstance(corner, sympy.Expr):
            return self
        shift = corner.as_coeff_Add(rational=True)[1]
        entries = dict(self.entries)
        for i in range(self.size):
            entries[i, i] = simplest(self.diagonal_entry(i) - shift), 0
        shifted = _Submatrix(entries, self.size, shift)
        return shifted if shifted.is_rational else self


def exact_eigenvalues(entries: Entries, size: int, reader: NumberReader) -> list[Number]:
    """Return the eigenvalues, block by block. A diagonal matrix keeps its order."""
    blocks = _blocks(entries, size)
    shifted = [block.without_shift() for block in blocks]
    is_symbolic = bool(_Submatrix(entries, size).parts.free_symbols)
    if not is_symbolic and any(_needs_floats(block, reader) for block in shifted):
        # Read as one list, the eigenvalues of different blocks show their relations.
        return _rounded_eigenvalues(entries, blocks, reader)
    known: dict[frozenset, list[Number]] = {}
    values = []
    for block in shifted:
        key = frozenset(block.entries.items())
        if key not in known:
            known[key] = _block_eigenvalues(block, name_roots=size <= _MAX_NAMED_ROOTS)
        values += [simplest(value + block.shift) for value in known[key]]
    return values


def _blocks(entries: Entries, size: int) -> list[_Submatrix]:
    """Split a matrix into the sets of rows that its entries connect."""
    rows, columns = np.array(list(entries) or [(0, 0)]).T
    links = coo_array((np.ones(len(rows)), (rows, columns)), (size, size))
    _, labels = connected_components(links)
    sizes = [0] * (labels.max() + 1)
    local = []  # the position of each row in its block
    for label in labels:
        local.append(sizes[label])
        sizes[label] += 1
    blocks = [_Submatrix({}, block_size) for block_size in sizes]
    for (row, column), value in entries.items():
        blocks[labels[row]].entries[local[row], local[column]] = value
    return blocks


def _needs_floats(block: _Submatrix, reader: NumberReader) -> bool:
    """Tell whether a block has floats that stay so, or is large and was given in floats."""
    if block.size > _MAX_FACTORED_BLOCK and reader.readings:
        return True
    return block.size > 1 and has_floats(block.parts)


def _suits_sympy(block: _Submatrix) -> bool:
    """Tell whether to seek radicals, for which SymPy may factor long integers for minutes."""
    if block.size <= _MAX_PLAIN_BLOCK:
        return True
    has_other_route = not block.parts.free_symbols and not has_floats(block.parts)
    if has_other_route and longest_rational(block.parts) > _MAX_SYMPY_BITS:
        return False
    return block.size <= _MAX_SYMPY_BLOCK


def _block_eigenvalues(block: _Submatrix, name_roots: bool) -> list[Number]:
    """Return the eigenvalues of one block in the most exact form that can be found quickly."""
    if block.size == 1:
        return [block.diagonal_entry(0)]
    if block.is_rational and block.size <= _MAX_FACTORED_BLOCK:
        return _rational_eigenvalues(block, name_roots)
    if _suits_sympy(block) and (values := _radical_eigenvalues(block)):
        return values
    if block.parts.free_symbols or has_floats(block.parts):
        raise QfmsymError(
            f"A {block.size}×{block.size} block of this symbolic matrix has eigenvalues with no "
            "form in square roots. Give its symbols values, or pass the eigenvalues to Encoding."
        )
    ascending, radius = _diagonalized(block, block.bits)
    return _as_constants(ascending, radius)


def _rational_eigenvalues(block: _Submatrix, name_roots: bool) -> list[Number]:
    """Return the ascending roots of the characteristic polynomial of a rational block."""
    # A + iB has the eigenvalues of the real matrix [[A, −B], [B, A]], each half as often.
    size = block.size
    repeats = 2 if any(imaginary for _, imaginary in block.entries.values()) else 1
    matrix = flint.fmpq_mat(repeats * size, repeats * size)
    for (i, j), parts in block.entries.items():
        real, imaginary = map(as_fmpq, parts)
        matrix[i, j] = real
        if repeats == 2:
            matrix[i + size, j + size] = real
            matrix[i + size, j] = imaginary
            matrix[i, j + size] = -imaginary
    values = []
    for factor, multiplicity in matrix.charpoly().numer().factor()[1]:
        coefficients = tuple(map(int, factor.coeffs()))
        if factor.degree() <= 2 or name_roots:
            numerical = real_roots(coefficients, _LEAST_BITS)
            roots = _named_roots(factor)
        else:
            bits = block.bits
            numerical = real_roots(coefficients, bits)
            roots = [Precise.near(root, abs(root) / 2**bits) for root in numerical]
        values += list(zip(numerical, roots)) * (multiplicity // repeats)
    return [root for _, root in sorted(values, key=lambda pair: pair[0])]


def _named_roots(irreducible: flint.fmpz_poly) -> list[Number]:
    """Return the roots of a polynomial, which are all real, in SymPy's exact forms."""
    if irreducible.degree() > 1 and irreducible.height_bits() > _MAX_COEFFICIENT_BITS:
        raise TooLarge(
            "Exact irrational eigenvalues need a characteristic polynomial with coefficients of "
            f"up to {_MAX_COEFFICIENT_BITS} bits; got {irreducible.height_bits()}. "
            "Use shorter entries."
        )
    polynomial = sympy.Poly([int(c) for c in reversed(irreducible.coeffs())], sympy.Symbol("x"))
    return [simplest(root) for root in polynomial.real_roots()]


def _slow_constants(block: _Submatrix) -> set[sympy.Expr]:
    """List the constants to hide behind symbols, since rational polynomials factor quickly."""
    floats = set(block.parts.atoms(Inexact))
    terms = {term for part in block.parts for term in part.as_coefficients_dict()}
    constants = {term for term in terms if term.is_number and not term.is_Rational}
    is_real = all(imaginary == 0 for _, imaginary in block.entries.values())
    are_square_roots = all((constant**2).is_Rational for constant in constants)
    is_one_square_root = len(constants) == 1 and are_square_roots
    if block.size <= _MAX_PLAIN_BLOCK or (is_real and is_one_square_root):
        return floats
    return floats | constants


def _radical_eigenvalues(block: _Submatrix) -> list[Number] | None:
    """Return the eigenvalues if square roots suffice for them."""
    entries = {index: re + sympy.I * im for index, (re, im) in block.entries.items()}
    matrix = sympy.SparseMatrix(block.size, block.size, entries)
    placeholders = {constant: sympy.Dummy() for constant in _slow_constants(block)}
    polynomial = matrix.xreplace(placeholders).charpoly(sympy.Dummy())
    roots = sympy.roots(polynomial, cubics=False, quartics=False, multiple=True)
    if len(roots) < block.size or any(root.has(sympy.I, sympy.Piecewise) for root in roots):
        return None
    restore = {dummy: constant for constant, dummy in placeholders.items()}
    values = [root.xreplace(restore) for root in roots]
    if all(value.is_number for value in values):
        values.sort(key=float)
    else:
        values.sort(key=sympy.default_sort_key)
    return list(map(simplest, values))


def _diagonalized(block: _Submatrix, bits: int) -> tuple[list[Fraction], Fraction]:
    """Return the eigenvalues of an exact block to hundreds of bits, and their error."""
    if block.size > MAX_EXACT_BLOCK or block.size**3 * bits > _MAX_WORK:
        raise TooLarge(
            f"Eigenvalues are found beyond float precision for blocks of up to {MAX_EXACT_BLOCK} "
            f"rows, and fewer if the entries are long; got {block.size} rows that need {bits} "
            "bits. If floats resolve its levels, find them with numpy.linalg.eigvalsh and pass "
            "them to Encoding."
        )
    entries = {}
    for index, (real, imaginary) in block.entries.items():
        entries[index] = approximate(real, bits + 32), approximate(imaginary, bits + 32)
    return precise_eigenvalues(entries, block.size, bits)


def _as_constants(ascending: Sequence[Fraction], radius: Fraction) -> list[Number]:
    """Turn values with the error ``radius`` into rationals if they are, or else `Precise`."""
    values: list[Number] = []
    for i, value in enumerate(ascending):
        longest = 2 ** (_LEAST_BITS // 4)
        rational = value.limit_denominator(longest)
        if i > 0 and value - ascending[i - 1] <= radius:
            values.append(values[-1])
        elif abs(rational - value) <= radius and abs(rational.numerator) < longest:
            values.append(rational)
        else:
            values.append(Precise.near(value, radius))
    return values


def _rounded_eigenvalues(
    entries: Entries, blocks: Sequence[_Submatrix], reader: NumberReader
) -> list[Number]:
    """Diagonalise a matrix's blocks in floats, unless those would hide weak splittings."""
    parts = {part for block in blocks for parts in block.entries.values() for part in parts}
    balls = {part: ball(part) for part in parts}
    matrices = []
    for block in blocks:
        require_dense(block.size)
        matrix = np.zeros((block.size, block.size), complex)
        for index, (real, imaginary) in block.entries.items():
            matrix[index] = complex(balls[real].value, balls[imaginary].value)
        matrices.append(matrix)
    largest = max(abs(number.value) for number in balls.values())
    epsilon = float(max(number.radius for number in balls.values()) / largest / ROUNDING_UNITS)
    folded = {}
    for index, (real, imaginary) in entries.items():
        folded[index] = balls[real].value - balls[imaginary].value
    noise = largest / 2 ** (BITS - 16)  # that of evaluating the entries
    strength = weak_strength(folded, sum(map(len, matrices)), epsilon, noise)
    if strength or has_weak_coupling(matrices, epsilon):
        values = _split_eigenvalues(blocks, epsilon, strength or 1)
        if values is not None:
            return values
    return float_eigenvalues(matrices, epsilon, reader)


def _split_eigenvalues(
    blocks: Sequence[_Submatrix], epsilon: float, strength: float
) -> list[Number] | None:
    """Return precise eigenvalues if they have real gaps that floats would close.

    ``strength`` is the relative size of the weakest term, or 1 if that is not known.
    """
    parts = sympy.Tuple(*(block.parts for block in blocks))
    qubits = sum(block.size for block in blocks).bit_length()
    bits = max(_LEAST_BITS, int(-2 * qubits * math.log2(strength)))
    as_given = float_values(parts, moved=False)
    results = [_diagonalized(block.at(as_given), bits) for block in blocks]
    values = [value for own, _ in results for value in own]
    zero = max(radius for _, radius in results)
    small = Fraction(_SAFE_GAP * _solver_error(len(values), epsilon)) * max(map(abs, values))
    gaps = SmallGaps(values, zero, small)
    if not gaps.exist:
        return None

    as_moved = float_values(parts, moved=True)
    moved_values = []
    for block in blocks:
        moved_values += _diagonalized(block.at(as_moved), bits)[0]
    are_real = gaps.are_steady(moved_values)
    # The gaps that rounding opens can hide those of a term whose very square is unresolved.
    may_hide_real_gaps = strength**2 < UNRESOLVED * epsilon
    if not are_real.any() and not may_hide_real_gaps:
        return None
    if not are_real.all():
        raise QfmsymError(
            "A weak term of this Hamiltonian splits its levels by as little as the rounding of its "
            "floats does. Give the coefficients exactly, as Fractions or SymPy numbers."
        )
    return [value for own, _ in results for value in _as_constants(own, zero)]


def _solver_error(size: int, epsilon: float) -> float:
    """Bound the error of LAPACK's eigenvalues, relative to the largest of them.

    The errors of the entries, each of the relative size ``epsilon``, mostly cancel.
    """
    return float(ROUNDING_UNITS * epsilon + np.finfo(float).eps * (16 + 2 * size**0.5))


def require_dense(size: int) -> None:
    """Refuse a dense matrix of ``size`` rows if it does not fit in memory."""
    Cost(100 * size**2).require(
        f"Diagonalising a {size}×{size} matrix",
        "Pass its eigenvalues to Encoding, or use tensor on its parts.",
    )


def float_eigenvalues(
    blocks: Sequence[np.ndarray], epsilon: float, reader: NumberReader
) -> list[Number]:
    """Return the eigenvalues of blocks whose entries have the relative error ``epsilon``."""
    values = []
    for block in blocks:
        matrix = block.astype(complex) if block.imag.any() else block.real.astype(float)
        values += np.linalg.eigvalsh(matrix).tolist()
    error = _solver_error(max(map(len, blocks)), epsilon) * max(map(abs, values))
    bits = 24 if epsilon > 1e-7 else 53
    floats = [Float.of(value)._replace(bits=bits) for value in values]
    return reader.floats(floats, Fraction(error))
