"""The expansion engine: the coefficients of Π (f(z) f(1/z))^count for integer polynomials f.

`engine` is the entry point. It splits the product into `blocks`, and `routes` picks for each the cheapest of
`adds`, `stream`, `tree` and `sparse`.
"""
