"""Rotations and evolutions for ``sympy.physics.quantum``, which has none.

As there, qubit 0 is the rightmost bit. The first of a gate's targets is the most significant bit
of its own matrix.

>>> from sympy.physics.quantum import Dagger, qapply
>>> from sympy.physics.quantum.qubit import Qubit
>>> x = sympy.Symbol("x", real=True)
>>> qapply(Dagger(RYGate(0, x)) * Qubit("0"))
-sin(x/2)*|1> + cos(x/2)*|0>
"""

from collections.abc import Sequence

import numpy as np
import sympy
from sympy.physics.quantum.gate import Gate
from sympy.physics.quantum.hilbert import ComplexSpace, HilbertSpace
from sympy.physics.quantum.matrixutils import to_numpy, to_scipy_sparse
from sympy.printing.printer import Printer

from qfmsym.circuits.model.evolutions import matrix_generator
from qfmsym.circuits.model.exact_matrices import sympy_projectors
from qfmsym.circuits.model.gate import read_qubits
from qfmsym.core.errors import QfmsymError

_CONVERTERS = {"numpy": to_numpy, "scipy.sparse": to_scipy_sparse}


def _as_argument(given: object) -> sympy.Basic:
    """Turn an angle or a matrix into something that a SymPy expression can hold."""
    if isinstance(given, list | np.ndarray | sympy.MatrixBase):
        return sympy.ImmutableMatrix(given)
    return sympy.sympify(given, strict=True)


class _Gate(Gate):
    """The first argument of this gate is its targets. The others are angles and matrices."""

    @classmethod
    def _eval_args(cls, args: Sequence[object]) -> tuple[sympy.Basic, ...]:
        targets, *others = args
        return sympy.Tuple(*read_qubits(targets)), *map(_as_argument, others)

    @classmethod
    def _eval_hilbert_space(cls, args: Sequence[sympy.Basic]) -> HilbertSpace:
        return ComplexSpace(2) ** (max(args[0]) + 1)

    @property
    def targets(self) -> tuple[sympy.Integer, ...]:
        """The targets from the least significant, which is the order that SymPy expects."""
        return tuple(self.args[0])[::-1]

    @property
    def _angles(self) -> list[sympy.Expr]:
        return [argument for argument in self.args[1:] if not argument.is_Matrix]

    def _eval_inverse(self) -> Gate:
        return self._eval_adjoint()

    def _represent_ZGate(
        self, basis: object, nqubits: int = 0, format: str = "sympy", **options: object
    ) -> object:
        """Return the matrix on all qubits. SymPy's own method is right for one target only."""
        if nqubits < self.min_qubits:
            raise QfmsymError(
                f"represent needs nqubits= of at least {self.min_qubits} for {self}; got {nqubits}."
            )
        # Index k of the gate's own matrix sets the bits masks[k] in an index of the whole.
        masks = [0]
        for qubit in self.targets:
            masks += [mask | 1 << int(qubit) for mask in masks]
        size = 2**nqubits
        other_bits = [index for index in range(size) if index & masks[-1] == 0]

        entries = {}
        for (row, column), value in self.get_target_matrix().todok().items():
            for others in other_bits:
                entries[others | masks[row], others | masks[column]] = value
        matrix = sympy.Matrix(sympy.SparseMatrix(size, size, entries))
        return _CONVERTERS[format](matrix) if format in _CONVERTERS else matrix

    def _sympystr(self, printer: Printer, *_: object) -> str:
        arguments = map(printer._print, [*self.args[0], *self._angles])
        return f"{self.gate_name}({', '.join(arguments)})"

    def _pretty(self, printer: Printer, *_: object) -> object:
        return printer._print(sympy.Symbol(str(self)))

    def _latex(self, printer: Printer, *_: object) -> str:
        targets = ",".join(map(str, self.args[0]))
        angles = "".join(rf"\left({printer._print(angle)}\right)" for angle in self._angles)
        return f"{self.gate_name_latex}^{{({targets})}}{angles}"


class UnitaryGate(_Gate):
    """A fixed unitary. Unlike SymPy's ``UGate``, it has an adjoint and may have several targets.

    Parameters
    ----------
    targets
        The qubits on which it acts.
    matrix
        Its matrix on those.

    Examples
    --------
    >>> UnitaryGate(0, [[1, 0], [0, sympy.I]]).adjoint().get_target_matrix()
    Matrix([
    [1,  0],
    [0, -I]])
    """

    gate_name = gate_name_latex = "U"

    def get_target_matrix(self, format: str = "sympy") -> sympy.MatrixBase:
        """Return its matrix on the targets. That is a SymPy matrix for every ``format``."""
        return self.args[1]

    def _eval_adjoint(self) -> "UnitaryGate":
        targets, matrix = self.args
        return UnitaryGate(targets, matrix.H)


class EvolutionGate(_Gate):
    r"""The evolution :math:`e^{-i \theta H}`.

    Parameters
    ----------
    targets
        The qubits on which it acts.
    angle
        The real angle θ.
    generator
        The Hermitian matrix H, which holds numbers only.

    Examples
    --------
    >>> x = sympy.Symbol("x", real=True)
    >>> EvolutionGate(0, x, [[0, 0], [0, 3]]).get_target_matrix()
    Matrix([
    [1,           0],
    [0, exp(-3*I*x)]])
    """

    gate_name = gate_name_latex = "E"

    def get_target_matrix(self, format: str = "sympy") -> sympy.MatrixBase:
        """Return its matrix on the targets. That is a SymPy matrix for every ``format``."""
        targets, angle, matrix = self.args
        generator = matrix_generator(matrix, len(targets))
        total = sympy.zeros(matrix.rows)
        for value, projector in zip(generator.values, sympy_projectors(generator)):
            phase = sympy.exp(-sympy.I * angle * value)
            total += phase * sympy.SparseMatrix(*matrix.shape, projector)
        return sympy.Matrix(total)

    def _eval_adjoint(self) -> "EvolutionGate":
        targets, angle, *generator = self.args
        return self.func(targets, -angle, *generator)


class _Rotation(EvolutionGate):
    """This gate rotates one qubit. Its generator is half the Pauli matrix ``axis``."""

    axis: tuple[tuple[sympy.Expr, ...], ...]

    def get_target_matrix(self, format: str = "sympy") -> sympy.MatrixBase:
        half = self.args[1] / 2
        return sympy.cos(half) * sympy.eye(2) - sympy.I * sympy.sin(half) * sympy.Matrix(self.axis)


class RXGate(_Rotation):
    r"""The rotation :math:`e^{-i \theta X / 2}`.

    Parameters
    ----------
    target
        The qubit on which it acts.
    angle
        The real angle θ.

    Examples
    --------
    >>> RXGate(0, sympy.pi).adjoint()
    RX(0, -pi)
    """

    gate_name = "RX"
    gate_name_latex = "R_X"
    axis = ((0, 1), (1, 0))


class RYGate(_Rotation):
    r"""The rotation :math:`e^{-i \theta Y / 2}`.

    Parameters
    ----------
    target
        The qubit on which it acts.
    angle
        The real angle θ.

    Examples
    --------
    >>> RYGate(0, sympy.pi).adjoint()
    RY(0, -pi)
    """

    gate_name = "RY"
    gate_name_latex = "R_Y"
    axis = ((0, -sympy.I), (sympy.I, 0))


class RZGate(_Rotation):
    r"""The rotation :math:`e^{-i \theta Z / 2}`.

    Parameters
    ----------
    target
        The qubit on which it acts.
    angle
        The real angle θ.

    Examples
    --------
    >>> RZGate(0, sympy.pi).adjoint()
    RZ(0, -pi)
    """

    gate_name = "RZ"
    gate_name_latex = "R_Z"
    axis = ((1, 0), (0, -1))
