"""The expansion engine: the coefficients of Π (f(z) f(1/z))^count for integer polynomials f.

`engine` is the entry point. It splits the product into `blocks`. For each block `routes` offers
`adds`, `stream`, `tree` and `sparse`, and `costs` predicts which of them is cheapest.
"""
