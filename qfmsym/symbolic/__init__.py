"""Named formulas, the normal form, and closed forms for sums and integrals."""
