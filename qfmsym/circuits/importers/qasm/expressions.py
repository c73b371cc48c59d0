"""Find what an expression stands for: a number, or some qubits or bits."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

import sympy
from openqasm3 import ast, dumps

from qfmsym.core.errors import QfmsymError, shown


class TypedNumber(NamedTuple):
    """A value has a type in the language. A gate's "argument" is an angle that never overflows."""

    value: sympy.Expr
    kind: Literal["int", "float", "argument", "angle"]


class Register(NamedTuple):
    """A register lists qubits or bits by position. If it ``is_single``, it is not an array."""

    members: tuple[int, ...]
    kind: Literal["qubit", "bit"]
    is_single: bool


class Turns(sympy.Dummy):
    """This is the unknown number of whole turns that an ``angle`` input loses by overflow."""


Scope: TypeAlias = Mapping[str, TypedNumber | Register]

_PROMOTION = ("int", "float", "argument", "angle")  # a result has the later of its operands' types
_CONSTANTS = {
    "pi": math.pi,
    "π": math.pi,
    "tau": math.tau,
    "τ": math.tau,
    "euler": math.e,
    "ℇ": math.e,
}


def source(node: ast.QASMNode) -> str:
    """Return the first line of the text of ``node``, for a message."""
    first_line, _, _ = dumps(node).strip().partition("\n")
    return shown(first_line)


def _looked_up(name: str, scope: Scope) -> TypedNumber | Register:
    if name in scope:
        return scope[name]
    if name in _CONSTANTS:
        return TypedNumber(sympy.Float(_CONSTANTS[name]), "float")
    raise QfmsymError(f"{shown(name)} is not declared. A gate's body sees only its own arguments.")


def _quotient(top: TypedNumber, bottom: TypedNumber, node: ast.Expression) -> sympy.Expr:
    if bottom.value.is_zero:
        raise QfmsymError(f"{source(node)} divides by zero.")
    quotient = top.value / bottom.value
    if top.kind == bottom.kind == "int" and not quotient.is_Integer:
        raise QfmsymError(
            f"{source(node)} divides integers, so it would be rounded down. "
            "Write one as a float, as in 1.0/2."
        )
    if {top.kind, bottom.kind} <= {"argument", "angle"}:
        raise QfmsymError(
            f"{source(node)} divides angles, so it would be rounded down. "
            "Divide float inputs, outside any gate."
        )
    return quotient


def _combined(left: TypedNumber, right: TypedNumber, node: ast.BinaryExpression) -> TypedNumber:
    match node.op.name:
        case "+":
            value = left.value + right.value
        case "-":
            value = left.value - right.value
        case "*":
            value = left.value * right.value
        case _:
            value = _quotient(left, right, node)
    return TypedNumber(value, max(left.kind, right.kind, key=_PROMOTION.index))


def _may_overflow(left: sympy.Expr, operator: str, right: sympy.Expr) -> bool:
    """Tell whether an operation can take an angle out of [0, 2π). Scaling it down cannot."""
    if operator == "*":
        return not any(side.is_number and 0 <= side <= 1 for side in (left, right))
    if operator == "/":
        return not (right.is_number and right >= 1)
    return True


def _wrapped(result: TypedNumber) -> TypedNumber:
    """Return ``result`` modulo 2π, if its type is ``angle``."""
    if result.kind == "angle":
        return result._replace(value=result.value + 2 * sympy.pi * Turns(integer=True))
    return result


def number(node: ast.Expression, scope: Scope) -> TypedNumber:
    """Return the value of an arithmetic expression."""
    match node:
        case ast.IntegerLiteral():
            return TypedNumber(sympy.Integer(node.value), "int")
        case ast.FloatLiteral() if math.isfinite(node.value):
            return TypedNumber(sympy.Float(node.value), "float")
        case ast.Identifier():
            found = _looked_up(node.name, scope)
            if isinstance(found, TypedNumber):
                return found
        case ast.UnaryExpression() if node.op.name == "-":
            inner = number(node.expression, scope)
            return _wrapped(inner._replace(value=-inner.value))
        case ast.BinaryExpression() if node.op.name in ("+", "-", "*", "/"):
            left = number(node.lhs, scope)
            right = number(node.rhs, scope)
            result = _combined(left, right, node)
            if _may_overflow(left.value, node.op.name, right.value):
                return _wrapped(result)
            return result
    raise QfmsymError(
        f"A number is made of finite literals, inputs, pi and + - * /; got {source(node)}."
    )


def integer(node: ast.Expression, scope: Scope) -> int:
    """Return the value of an expression that must have the type ``int``."""
    found = number(node, scope)
    if found.kind != "int":
        raise QfmsymError(f"An integer is needed; got {source(node)}.")
    return int(found.value)


def _position(node: ast.Expression, size: int, scope: Scope) -> int:
    """Return the position that an index names. A negative index counts from the end."""
    index = integer(node, scope)
    if not -size <= index < size:
        raise QfmsymError(f"The index {shown(index)} lies outside a register of size {size}.")
    return index % size


def _range(node: ast.RangeDefinition, size: int, scope: Scope) -> range:
    """Return the positions of start:step:end, which includes both ends."""
    step = 1 if node.step is None else integer(node.step, scope)
    if step == 0:
        raise QfmsymError("The step of a range cannot be 0.")
    start = 0 if step > 0 else size - 1
    end = size - 1 if step > 0 else 0
    if node.start is not None:
        start = _position(node.start, size, scope)
    if node.end is not None:
        end = _position(node.end, size, scope)
    past_end = end + 1 if step > 0 else end - 1
    return range(start, past_end, step)


def _indexed(
    whole: Register, index: ast.DiscreteSet | list[ast.Expression], scope: Scope
) -> Register:
    """Return the part of a register that one pair of square brackets selects."""
    if whole.is_single:
        raise QfmsymError(f"A single {whole.kind} cannot be indexed.")
    size = len(whole.members)
    match index:
        case ast.DiscreteSet():
            positions = [_position(each, size, scope) for each in index.values]
        case [ast.RangeDefinition() as bounds]:
            positions = list(_range(bounds, size, scope))
        case [single]:
            member = whole.members[_position(single, size, scope)]
            return Register((member,), whole.kind, is_single=True)
        case _:
            raise QfmsymError("A register takes one index. For several members, write q[{0, 2}].")
    if not positions:
        raise QfmsymError(
            "A range of indices cannot be empty. To count downwards, write q[2:-1:0]."
        )
    return whole._replace(members=tuple(whole.members[position] for position in positions))


def register(node: ast.QASMNode, scope: Scope) -> Register:
    """Return the qubits or bits that a name, a slice or a concatenation refers to."""
    match node:
        case ast.Identifier():
            found = _looked_up(node.name, scope)
            if isinstance(found, Register):
                return found
        case ast.IndexedIdentifier():
            part = register(node.name, scope)
            for index in node.indices:
                part = _indexed(part, index, scope)
            return part
        case ast.IndexExpression():
            return _indexed(register(node.collection, scope), node.index, scope)
        case ast.Concatenation():
            left = register(node.lhs, scope)
            right = register(node.rhs, scope)
            if left.kind == right.kind and set(left.members).isdisjoint(right.members):
                return Register(left.members + right.members, left.kind, is_single=False)
            raise QfmsymError(
                f"Only separate registers of one type can be joined; got {source(node)}."
            )
    raise QfmsymError(f"A qubit or a register is needed; got {source(node)}.")


def qubits(node: ast.QASMNode, scope: Scope) -> Register:
    """Return the register that ``node`` refers to, which must hold qubits."""
    found = register(node, scope)
    if found.kind != "qubit":
        raise QfmsymError(f"A qubit is needed; got the classical {source(node)}.")
    return found
