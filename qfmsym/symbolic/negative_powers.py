"""Powers of a negative number that SymPy would misjudge.

SymPy takes (−1)^(m/2) to be imaginary for every whole m, even ones too. It then simplifies its
real part to 0, and (−1)^(m/2) = 1 to false. It judges the equal exp(iπm/2) rightly.
"""

import sympy


def is_misjudged(node: sympy.Basic) -> bool:
    """Tell whether this is such a power, or would be one if its symbols were declared whole."""
    if not node.is_Pow or not node.base.is_negative or node.exp.is_number or node.exp.is_integer:
        return False
    whole = {symbol: sympy.Dummy(integer=True) for symbol in node.exp.free_symbols}
    return not node.exp.xreplace(whole).is_integer


def with_safe_powers(expr: sympy.Basic) -> sympy.Basic:
    """Return ``expr`` with each such power as a positive one times a phase.

    >>> m = sympy.Symbol("m", integer=True)
    >>> with_safe_powers((-2) ** (m / 2))
    2**(m/2)*exp(I*pi*m/2)
    """

    def with_phase(power: sympy.Pow) -> sympy.Expr:
        return (-power.base) ** power.exp * sympy.exp(sympy.I * sympy.pi * power.exp)

    return expr.replace(is_misjudged, with_phase)
