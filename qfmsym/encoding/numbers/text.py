"""Numbers typed as text, like ``-1/2`` or ``1 + sqrt(2)``. It is parsed, never evaluated."""

import ast
import operator
import re
from decimal import Decimal, InvalidOperation
from typing import Any

import sympy
from sympy.core.alphabets import greeks

from qfmsym.core.errors import QfmsymError, shown
from qfmsym.symbolic.sizes import MAX_ARGUMENT_BITS, bits, power_bits, terms

MAX_LENGTH = 10_000
MAX_BITS = 100_000
MAX_TERMS = 2_000

_TOO_LARGE = "its value is too large to write out"

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS = {
    "exp": sympy.exp,
    "log": sympy.log,
    "ln": sympy.log,
    "sin": sympy.sin,
    "cos": sympy.cos,
}
_ROOTS = {"sqrt": sympy.Rational(1, 2), "cbrt": sympy.Rational(1, 3)}
_CONSTANTS = {
    "pi": sympy.pi,
    "e": sympy.E,
    "i": sympy.I,
    "nan": sympy.nan,
    "inf": sympy.oo,
    "oo": sympy.oo,
}
# Only names that look like mathematics are symbols, so that a mistyped word is an error.
_SYMBOL = re.compile(rf"([^\W\d_]|{'|'.join(greeks)})_?\d*")


class _Refused(Exception):
    """The reason why a text is no number."""


def parse(text: str) -> Any:
    """Return the SymPy expression, or the tuple of them, that ``text`` spells.

    A decimal of up to 17 digits becomes a ``Float``, to be read like that literal in Python.

    >>> parse("1 + sqrt(8)"), parse("(2^10, -a/2)")
    (1 + 2*sqrt(2), (1024, -a/2))
    """
    source = " ".join(text.split()).replace("^", "**").replace("−", "-").replace("π", "pi")
    source = re.sub(r"\blambda\b", "λ", source)  # a keyword of Python's
    source = re.sub(r"√(\w+(?:\.\d+)?)", r"sqrt(\1)", source).replace("√", "sqrt")
    try:
        if len(source) > MAX_LENGTH:
            raise _Refused(f"it is longer than {MAX_LENGTH} characters")
        tree = ast.parse(source, mode="eval").body
        if isinstance(tree, ast.Tuple):
            return tuple(_value(item, source) for item in tree.elts)
        return _value(tree, source)
    except _Refused as refusal:
        reason = str(refusal)
    except ZeroDivisionError:  # of floats; SymPy's exact 1/0 is infinite
        reason = "it divides by zero"
    except InvalidOperation:
        reason = "its exponent is too large"
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # ast.parse raises all four
        reason = "it is not a well-formed expression"
    raise QfmsymError(
        f"Cannot read {shown(text)} as a number: {reason}. "
        "Write it like 3, -1/2, 0.25 or 2*sqrt(2)."
    )


def _segment(node: ast.expr, source: str) -> str:
    """Return the text of ``node``, far faster than ``ast.get_source_segment`` does."""
    return source.encode()[node.col_offset : node.end_col_offset].decode()


def _value(node: ast.expr, source: str) -> sympy.Expr:
    """Build the value of a node, if it is of a kind that is known to be safe."""
    match node:
        case ast.Constant(value=value) if type(value) is int:
            return sympy.Integer(value)
        case ast.Constant(value=float()):
            return _decimal(Decimal(_segment(node, source)))
        case ast.Constant(value=complex()):
            raise _Refused("it is complex, and must be real")
        case ast.Name(id=name) if name.lower() in _CONSTANTS:
            return _CONSTANTS[name.lower()]
        case ast.Name(id=name) if _SYMBOL.fullmatch(name):
            return sympy.Symbol(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, source)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _value(operand, source)
        case ast.BinOp(left=left, op=ast.Pow(), right=right):
            return _power(_value(left, source), _value(right, source))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            operation = _OPERATORS[type(op)]
            return _bounded(operation(_value(left, source), _value(right, source)))
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _ROOTS:
            return _power(_value(argument, source), _ROOTS[name])
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _FUNCTIONS:
            inner = _value(argument, source)
            return _power(sympy.E, inner) if name == "exp" else _applied(name, inner)
    raise _Refused(f"{shown(_segment(node, source))} is no number, symbol or known function")


def _applied(name: str, argument: sympy.Expr) -> sympy.Expr:
    if argument.has(sympy.oo, -sympy.oo):  # SymPy's sine of it is an interval
        raise _Refused(f"the argument of {name} is not finite")
    if bits(argument, expanded=True) > MAX_ARGUMENT_BITS:
        raise _Refused(f"the argument of {name} is too long")
    return _FUNCTIONS[name](argument)


def _decimal(literal: Decimal) -> sympy.Expr:
    """Return a decimal as a float if one holds all its digits, and otherwise exactly."""
    if abs(literal.adjusted()) > MAX_BITS / 4:
        raise _Refused("its exponent is too large")
    if len(literal.as_tuple().digits) <= 17 and abs(literal.adjusted()) < 300:
        return sympy.Float(float(literal), precision=53)
    return sympy.Rational(*literal.as_integer_ratio())


def _bounded(expr: sympy.Expr) -> sympy.Expr:
    """Return ``expr`` if it is small enough to multiply out."""
    if bits(expr, expanded=True) > MAX_BITS or terms(expr, expanded=True) > MAX_TERMS:
        raise _Refused(_TOO_LARGE)
    # A product of roots becomes one root, whose radicand SymPy tries to factor anew.
    for part in sympy.Mul.make_args(expr):
        is_root = part.is_Pow and not part.exp.is_Integer
        if is_root and bits(part.base, expanded=True) > MAX_ARGUMENT_BITS:
            raise _Refused(_TOO_LARGE)
    return expr


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """Return a power, if it is small enough to build."""
    if power_bits(base, exponent, expanded=True) > MAX_BITS:
        raise _Refused(_TOO_LARGE)
    if not exponent.is_Integer:
        # SymPy tries to factor a radicand, and works with the root's degree.
        work = max(bits(base, expanded=True), 50 * bits(exponent, expanded=True))
        if work > MAX_ARGUMENT_BITS:
            raise _Refused(_TOO_LARGE)
    return _bounded(base**exponent)
