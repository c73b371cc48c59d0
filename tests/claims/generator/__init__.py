"""Seeded claims whose truth is known without the package.

`claims.claim_for(seed)` makes a claim, and `judging.judge` sets the package's verdict against it.
Only `judging` imports the package and SymPy, to put the question.

| module | job |
|---|---|
| trees | formulas and conditions as small trees |
| evaluator | their values, in fractions and mpmath |
| spelling | their LaTeX, in one of many spellings |
| rewriting | random formulas, rewrites that keep a value, and slips that change it |
| draft | the symbols and hypotheses of a claim in the making |
| algebra, conditions, sums, calculus, counting | the topics that claims are about |
"""
