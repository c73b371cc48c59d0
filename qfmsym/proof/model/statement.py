"""A claim as a chain of relations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import sympy

from qfmsym.core.errors import QfmsymError
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.results import Typeset
from qfmsym.proof.model.limit import Limit

RELATIONS = {
    "=": "=",
    "~": r"\sim",
    "to": r"\to",
    "<": "<",
    "<=": r"\le",
    ">": ">",
    ">=": r"\ge",
    "!=": r"\ne",
}
RELATIONS["subset"] = r"\subseteq"

Link = tuple[sympy.Basic, str, sympy.Basic]


@dataclass(frozen=True, repr=False)
class Statement(Typeset):
    """``sides`` with ``relations`` between them, where ``domain`` holds and in the ``limit``."""

    sides: tuple[sympy.Basic, ...]
    relations: tuple[str, ...]
    domain: sympy.Basic = sympy.true
    limit: Limit | None = None

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        return set(sympy.Tuple(*self.sides).free_symbols)

    def links(self) -> Iterator[Link]:
        for (lhs, rhs), relation in zip(pairwise(self.sides), self.relations):
            are_sets = [isinstance(side, sympy.Set) for side in (lhs, rhs)]
            if are_sets[0] != are_sets[1] or relation not in (
                ("=", "subset") if are_sets[0] else set(RELATIONS) - {"subset"}
            ):
                raise QfmsymError(
                    f"Sets are compared with sets, by = or as a subset; got {self!r}."
                )
            yield lhs, relation, rhs

    def xreplace(self, values: Mapping[sympy.Basic, sympy.Basic]) -> "Statement":
        limit = self.limit and Limit(self.limit.variable.xreplace(values), self.limit.point)
        sides = tuple(side.xreplace(values) for side in self.sides)
        return replace(self, sides=sides, domain=self.domain.xreplace(values), limit=limit)

    def __repr__(self) -> str:
        signs = ("", *(f" {sign.replace('to', '->')} " for sign in self.relations))
        return "".join(sign + as_text(side, 60) for sign, side in zip(signs, self.sides))

    def latex(self, short: bool) -> str:
        signs = ("", *(f" {RELATIONS[sign]} " for sign in self.relations))
        return "".join(
            sign + as_latex(side, 60 if short else None) for sign, side in zip(signs, self.sides)
        )
