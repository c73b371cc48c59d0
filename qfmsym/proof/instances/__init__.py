"""The search for a counterexample among the instances of a claim, which are values of its symbols.

`search` leads it: first the small points of `grid`, then thresholds and far values, and for an
inequality the `descent` to its smallest gap. A `trial` keeps the score and confirms a witness.
"""

from qfmsym.proof.instances.grid import points, thresholds
from qfmsym.proof.instances.point import Point, described, shown_values, specialized, values_at
from qfmsym.proof.instances.search import on_instances
from qfmsym.proof.instances.space import admissible, holding

__all__ = [
    "Point",
    "admissible",
    "described",
    "holding",
    "on_instances",
    "points",
    "shown_values",
    "specialized",
    "thresholds",
    "values_at",
]
