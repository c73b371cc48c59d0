"""Rewriting an integral that has no closed form, so that quadrature can do it."""

import sympy


def on_finite_range(
    integrand: sympy.Expr, x: sympy.Symbol, low: sympy.Expr, high: sympy.Expr
) -> tuple[sympy.Expr, sympy.Expr, sympy.Expr]:
    """Return the integrand and the ends of an equal integral over a finite range.

    The substitution x = t/(1 − t²) maps the line to (−1, 1). A quotient of polynomials whose
    integral converges stays finite there.
    """
    old_x = x / (1 - x**2)
    integrand = sympy.cancel(integrand.subs(x, old_x) * old_x.diff(x))
    return integrand, _mapped_end(low), _mapped_end(high)


def _mapped_end(end: sympy.Expr) -> sympy.Expr:
    if end.is_infinite:
        return sympy.sign(end)
    return 2 * end / (1 + sympy.sqrt(1 + 4 * end**2))


def with_sincs(integrand: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """Write each sin(ax) as ax·sinc(ax), so that a quotient of sines has no 0/0 at x = 0."""
    replacements = {}
    for sine in integrand.atoms(sympy.sin):
        angle = sine.args[0]
        if not (angle / x).has(x):
            replacements[sine] = angle * sympy.sinc(angle)
    return integrand.xreplace(replacements)


def suits_quadrature(integral: sympy.Integral) -> bool:
    """Tell whether an integral has one variable, and a finite range or a rational integrand."""
    if len(integral.limits) > 1:
        return False
    x, low, high = integral.limits[0]
    if low.is_infinite or high.is_infinite:
        return bool(integral.function.is_rational_function(x))
    return True
