"""Rotations and evolutions for ``sympy.physics.quantum``, which has none. As there, qubit 0 is the rightmost bit.

>>> from sympy.physics.quantum import Dagger, qapply
>>> from sympy.physics.quantum.qubit import Qubit
>>> x = sympy.Symbol("x", real=True)
>>> qapply(Dagger(RYGate(0, x)) * Qubit("0"))
-sin(x/2)*|1> + cos(x/2)*|0>
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy
from sympy.physics.quantum.gate import Gate
from sympy.physics.quantum.hilbert import ComplexSpace
from sympy.physics.quantum.matrixutils import to_numpy, to_scipy_sparse

from qfmsym.circuits.gates import evolution
from qfmsym.circuits.model.exact_matrices import entries_of, exact_projectors
from qfmsym.circuits.model.gate import read_qubits
from qfmsym.circuits.model.generators import projectors
from qfmsym.circuits.model.operations import Evolution
from qfmsym.core.errors import QfmsymError


class _Gate(Gate):
    """Its first argument is its targets. The first of them is the most significant bit of its matrix."""

    @classmethod
    def _eval_args(cls, args: Sequence[Any]) -> tuple[Any, ...]:
        others = (
            sympy.ImmutableMatrix(a)
            if isinstance(a, list | np.ndarray | sympy.MatrixBase)
            else sympy.sympify(a, strict=True)
            for a in args[1:]
        )
        return sympy.Tuple(*read_qubits(args[0])), *others

    @classmethod
    def _eval_hilbert_space(cls, args: Sequence[Any]) -> Any:
        return ComplexSpace(2) ** (max(args[0]) + 1)

    @property
    def targets(self) -> tuple[Any, ...]:
        return tuple(self.args[0])[::-1]  # SymPy takes the first for the least significant

    def _eval_inverse(self) -> Any:
        return self._eval_adjoint()

    def _represent_ZGate(self, basis: Any, **options: Any) -> Any:
        """SymPy's own is right for one target only."""
        if (qubits := options.get("nqubits", 0)) < self.min_qubits:
            raise QfmsymError(
                f"represent needs nqubits= of at least {self.min_qubits} for {self}; got {qubits}."
            )
        masks = [
            sum(1 << int(q) for bit, q in enumerate(self.targets) if k >> bit & 1)
            for k in range(2 ** len(self.targets))
        ]
        local, rest = (
            self.get_target_matrix().todok(),
            [k for k in range(2**qubits) if not k & masks[-1]],
        )
        entries = {
            (k | masks[i], k | masks[j]): value for k in rest for (i, j), value in local.items()
        }
        matrix = sympy.Matrix(sympy.SparseMatrix(2**qubits, 2**qubits, entries))
        return {"numpy": to_numpy, "scipy.sparse": to_scipy_sparse}.get(
            options.get("format", ""), lambda m: m
        )(matrix)

    def _sympystr(self, printer: Any, *_: Any) -> str:
        shown = (printer._print(a) for a in (*self.args[0], *self.args[1:]) if not a.is_Matrix)
        return f"{self.gate_name}({', '.join(shown)})"

    def _pretty(self, printer: Any, *_: Any) -> Any:
        return printer._print(sympy.Symbol(str(self)))

    def _latex(self, printer: Any, *_: Any) -> str:
        angles = "".join(
            rf"\left({printer._print(a)}\right)" for a in self.args[1:] if not a.is_Matrix
        )
        return f"{self.gate_name_latex}^{{({','.join(map(str, self.args[0]))})}}{angles}"


class UnitaryGate(_Gate):
    """``UnitaryGate(targets, matrix)``. Unlike ``UGate``, it has an adjoint and may have several targets."""

    gate_name = gate_name_latex = "U"

    def get_target_matrix(self, format: str = "sympy") -> Any:
        return self.args[1]

    def _eval_adjoint(self) -> Any:
        return UnitaryGate(self.args[0], self.args[1].H)


class EvolutionGate(_Gate):
    """``EvolutionGate(targets, angle, H)`` is exp(−i·angle·H), for a real angle and a Hermitian matrix of numbers."""

    gate_name = gate_name_latex = "E"

    def get_target_matrix(self, format: str = "sympy") -> Any:
        (step,) = evolution(
            self.args[2], sympy.Dummy(real=True), range(len(self.targets))
        ).operations
        assert isinstance(step, Evolution)
        parts = exact_projectors(step.generator) or map(entries_of, projectors(step.generator)[1])
        terms = (
            sympy.exp(-sympy.I * self.args[1] * v) * sympy.SparseMatrix(*self.args[2].shape, part)
            for v, part in zip(step.generator.values, parts)
        )
        return sympy.Matrix(sum(terms, sympy.zeros(self.args[2].rows)))

    def _eval_adjoint(self) -> Any:
        return self.func(self.args[0], -self.args[1], *self.args[2:])


class _Rotation(EvolutionGate):
    axis: Any

    def get_target_matrix(self, format: str = "sympy") -> Any:
        half = self.args[1] / 2
        return sympy.cos(half) * sympy.eye(2) - sympy.I * sympy.sin(half) * sympy.Matrix(self.axis)


class RXGate(_Rotation):
    """``RXGate(target, angle)`` is exp(−i·angle·X/2)."""

    gate_name, gate_name_latex, axis = "RX", "R_X", ((0, 1), (1, 0))


class RYGate(_Rotation):
    """``RYGate(target, angle)`` is exp(−i·angle·Y/2)."""

    gate_name, gate_name_latex, axis = "RY", "R_Y", ((0, -sympy.I), (sympy.I, 0))


class RZGate(_Rotation):
    """``RZGate(target, angle)`` is exp(−i·angle·Z/2)."""

    gate_name, gate_name_latex, axis = "RZ", "R_Z", ((1, 0), (0, -1))
