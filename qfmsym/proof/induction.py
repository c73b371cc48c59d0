"""Proving an identity with finite sums by induction on their length."""

import sympy

from qfmsym.proof.normal_form import is_zero

_MAX_WRITTEN = 200


def written_out(expr: sympy.Expr) -> sympy.Expr:
    """``expr`` with each short sum and product of numeric length replaced by its terms."""

    def is_short(node: sympy.Basic) -> bool:
        if not isinstance(node, sympy.Sum | sympy.Product):
            return False
        _, low, high = node.limits[-1]
        return bool((high - low).is_Integer and -1 <= high - low < _MAX_WRITTEN)

    def terms(node: sympy.Expr) -> sympy.Expr:
        index, low, high = node.limits[-1]
        inner = node.func(node.function, *node.limits[:-1]) if len(node.limits) > 1 else node.function
        values = (written_out(inner.subs(index, low + k)) for k in range(high - low + 1))
        return (sympy.Add if isinstance(node, sympy.Sum) else sympy.Mul)(*values)

    return expr.replace(is_short, terms)


def _advanced(total: sympy.Sum, n: sympy.Symbol) -> sympy.Expr | None:
    """The sum at n + 1, as the sum at n and the terms that it gains."""
    if len(total.limits) > 1 or total.function.has(n):
        return None
    ((k, low, high),) = total.limits
    down, up = low - low.subs(n, n + 1), high.subs(n, n + 1) - high
    if not all(gain.is_Integer and 0 <= gain < _MAX_WRITTEN for gain in (down, up)):
        return None
    gained = [*(low - i - 1 for i in range(down)), *(high + i + 1 for i in range(up))]
    return total + sympy.Add(*(total.function.subs(k, index) for index in gained))


def by_induction(difference: sympy.Expr) -> sympy.Symbol | None:
    """The symbol n, if ``difference`` vanishes at the least n and does not change from n to n + 1."""
    sums = difference.atoms(sympy.Sum)
    counters = sympy.Tuple(*(total.limits for total in sums)).free_symbols & difference.free_symbols
    for n in sorted(counters, key=sympy.default_sort_key):
        advanced = {total: _advanced(total, n) for total in sums if total.has(n)}
        if None in advanced.values() or (n.is_integer and not n.is_nonnegative):
            continue
        after = difference.xreplace({**advanced, n: n + 1})
        if is_zero(written_out(difference.subs(n, int(bool(n.is_positive))))) and is_zero(after - difference):
            return n
    return None
