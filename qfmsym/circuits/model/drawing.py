"""A circuit as a picture in text, or as a product in LaTeX."""

from collections.abc import Sequence

from qfmsym.circuits.model.constants import exact
from qfmsym.circuits.model.gate import Gate
from qfmsym.printing.escaping import escaped
from qfmsym.printing.formulas import as_latex

_WIDTH = 110
_MAX_LABEL = 28
_MAX_LINES = 60


def columns(gates: Sequence[Gate]) -> list[list[Gate]]:
    """Each gate as far left as it can go. It takes up the wires between its qubits too."""
    found: list[list[Gate]] = []
    free: dict[int, int] = {}
    for gate in (gate for gate in gates if gate.qubits):
        wires = range(min(gate.qubits), max(gate.qubits) + 1)
        column = max(free.get(wire, 0) for wire in wires)
        found += [[]] * (column == len(found))
        found[column].append(gate)
        free |= dict.fromkeys(wires, column + 1)
    return found


def marks(gate: Gate) -> dict[int, str]:
    """What stands on each wire that it takes up."""
    label = " ".join(gate.label.split())
    label = (
        "⊕"
        if label == "x" and gate.controls
        else label
        if len(label) <= _MAX_LABEL
        else f"{label[: _MAX_LABEL - 1]}…"
    )
    found = dict.fromkeys(range(min(gate.qubits), max(gate.qubits) + 1), "┼")
    found |= {qubit: "●" if value else "○" for qubit, value in gate.controls}
    if len(gate.targets) < 2:
        return found | dict.fromkeys(gate.targets or gate.qubits[-1:], label)
    ends = {min(gate.targets): "╭", max(gate.targets): "╰"}
    return found | {qubit: ends.get(qubit, "├") + label for qubit in gate.targets}


def text(gates: Sequence[Gate], qubits: int, observable: str, short: bool = False) -> str:
    """Folded to the width of a screen. A ``short`` one stops after a few folds."""
    shown = min(qubits, _MAX_LINES) if short else qubits
    names = [f"{qubit:>{len(str(shown - 1))}}: " for qubit in range(shown)]
    folds, rows = [], names
    for column in columns(gates):
        cells = {wire: mark for gate in column for wire, mark in marks(gate).items()}
        width = max(map(len, cells.values()))
        if len(rows[0]) + width > _WIDTH:
            folds.append("\n".join(f"{row}─…" for row in rows))
            rows = names
            if short and (len(folds) + 1) * shown > _MAX_LINES:
                return "\n\n".join([*folds, f"{len(gates)} gates in all; print() shows every one."])
        rows = [f"{row}─{cells.get(wire, ''):─^{width}}" for wire, row in enumerate(rows)]
    last = (
        "\n".join(f"{row}─┤" for row in rows)
        + f"  ⟨{observable}⟩"
        + f"\n⋮ {qubits} qubits in all" * (shown < qubits)
    )
    return "\n\n".join([*folds, last])


def latex(gates: Sequence[Gate]) -> str:
    """The gates in the order in which they act."""

    def typeset(gate: Gate) -> str:
        name = escaped(
            "c" * len(gate.controls) + gate.name.rstrip("†")
        ) + r"^{\dagger}" * gate.name.endswith("†")
        qubits = [
            *(f"{q}" if value else rf"\overline{{{q}}}" for q, value in gate.controls),
            *map(str, gate.targets),
        ]
        angles = ", ".join(as_latex(exact(angle)) for angle in gate.angles)
        return f"{name}_{{{','.join(qubits)}}}" + f"({angles})" * bool(angles)

    return r" \to ".join(map(typeset, gates)) or "1"
