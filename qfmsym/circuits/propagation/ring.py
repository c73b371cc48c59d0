"""Polynomials for exact series: in cosines and sines of the weights, in exp(iωx), and in the constants that occur."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import flint
import sympy

from qfmsym.circuits.model.frequencies import common_unit, split_angle
from qfmsym.core.rationals import as_fmpq, as_rational
from qfmsym.encoding.lattice import Vector

_MAX_MULTIPLE = 32
_MAX_DENOMINATOR = 64  # of the multiples of π that are written over one cosine


def _atoms(constant: sympy.Expr) -> Iterable[sympy.Expr]:
    if constant.is_Add or constant.is_Mul:
        return (atom for part in constant.args for atom in _atoms(part))
    return () if constant.is_Rational or constant is sympy.I else (constant,)


class Ring:
    """It has room for the phases of ``angles``, for ``constants``, and for frequencies on ``axes`` axes.

    Its normal form is unique, unless it ``is_opaque``: then its constants may have relations that it does not know.
    """

    def __init__(
        self, angles: Iterable[sympy.Expr], constants: Iterable[sympy.Expr], axes: int
    ) -> None:
        shares = defaultdict(set)
        for term, share in (item for angle in angles for item in split_angle(angle).items()):
            shares[term].add(abs(share))
        turn = common_unit([sympy.S.Half, *shares.get(sympy.pi, ())])
        self._turn = turn if turn.q <= _MAX_DENOMINATOR and shares.pop(sympy.pi, None) else None
        self._units: dict[
            Any, Any
        ] = {}  # for each (term, share), the angle of which it is a small multiple
        for term, own in shares.items():
            unit = common_unit(own)
            self._units |= {
                (term, s): (unit if term.free_symbols and max(own) <= _MAX_MULTIPLE * unit else s)
                for s in own
            }
        bases = list(dict.fromkeys(term * unit for (term, _), unit in self._units.items()))
        atoms = list(dict.fromkeys(atom for constant in constants for atom in _atoms(constant)))
        self.meanings = [sympy.I, 2 * sympy.cos(sympy.pi * (self._turn or 1)), *atoms]
        self.constants = len(self.meanings)
        self.meanings += [function(base) for base in bases for function in (sympy.sin, sympy.cos)]
        self.is_opaque = bool(atoms) or not all(
            base.is_Symbol or base.as_coeff_Mul()[1].is_Symbol for base in bases
        )
        self.is_opaque |= any(
            len(set(map(self._units.get, ((t, s) for s in own)))) > 1 for t, own in shares.items()
        )
        context = flint.fmpq_mpoly_ctx.get(("g", len(self.meanings) + axes))
        self.one, generators = context.constant(1), context.gens()
        self.i, self._cosine = generators[:2]
        self._atoms = dict(zip(atoms, generators[2:]))
        self._pairs = {
            base: generators[self.constants + 2 * k :][:2] for k, base in enumerate(bases)
        }
        self._powers = generators[len(self.meanings) :]
        # Each relation lowers the powers of one generator, whose position is its key.
        self._relations = {0: self.i**2 + 1}
        if self._turn:
            minimal = flint.fmpz_poly.cos_minpoly(2 * self._turn.q).coeffs()
            self._relations[1] = sum(int(c) * self._cosine**k for k, c in enumerate(minimal))
        for k, (atom, generator) in enumerate(self._atoms.items(), 2):
            if (atom**2).is_Rational:
                self._relations[k] = generator**2 - as_fmpq(atom**2)
        self._relations |= {
            self.constants + 2 * k: s**2 + c**2 - 1 for k, (s, c) in enumerate(self._pairs.values())
        }
        self.constant = cache(self._constant)

    def reduced(self, polynomial: Any, relations: Iterable[int] | None = None) -> Any:
        for position in self.involved([polynomial]) if relations is None else relations:
            polynomial %= self._relations[position]
        return polynomial

    def involved(self, factors: Iterable[Any]) -> list[int]:
        """The relations that a product with one of ``factors`` may need."""
        used = {k for factor in factors for k, degree in enumerate(factor.degrees()) if degree > 0}
        return sorted(used & self._relations.keys())

    def _constant(self, value: sympy.Expr) -> Any:
        if value.is_Rational:
            return self.one * as_fmpq(value)
        if value.is_Add:
            return sum(map(self.constant, value.args))
        if value.is_Mul:
            return self.reduced(sympy.prod(map(self.constant, value.args), self.one))
        return self.i if value is sympy.I else self._atoms[value]

    def _cosine_of(self, multiple: int) -> Any:
        """Of a multiple of the smallest angle, by Chebyshev's polynomial."""
        coefficients = flint.fmpz_poly.chebyshev_t(abs(multiple)).coeffs()
        return self.reduced(
            sum(int(c) * (self._cosine / 2) ** k for k, c in enumerate(coefficients))
        )

    def phase(self, angle: sympy.Expr) -> Any:
        """exp(i·angle)."""
        result = self.one
        for term, share in split_angle(angle).items():
            if term is sympy.pi and self._turn:
                quarter = self._turn.q // 2
                multiple = int(share / self._turn) % (4 * quarter)
                factor = self._cosine_of(multiple) + self.i * self._cosine_of(multiple - quarter)
            else:
                unit = self._units[term, abs(share)]
                sine, cosine = self._pairs[term * unit]
                factor = (cosine + (1 if share > 0 else -1) * self.i * sine) ** int(
                    abs(share) / unit
                )
            result = self.reduced(result * factor)
        return result

    def wave(self, vector: Sequence[int]) -> Any:
        """exp(iωx) for the frequency with this lattice vector, whose coordinates must not be negative."""
        return sympy.prod((z**c for c, z in zip(vector, self._powers)), self.one)

    def by_frequency(
        self, polynomial: Any, offset: Vector
    ) -> dict[Vector, dict[Vector, list[tuple[Vector, Any]]]]:
        """Its terms by their frequency less ``offset``, and then by their powers of sines and cosines."""
        found: dict[Vector, dict[Vector, list[tuple[Vector, Any]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        end = len(self.meanings)
        for given, coefficient in polynomial.terms():
            powers = tuple(map(int, given))
            vector = tuple(power - shift for power, shift in zip(powers[end:], offset))
            found[vector][powers[self.constants : end]].append(
                (powers[: self.constants], coefficient)
            )
        return found

    def expression(self, terms: dict[Vector, list[tuple[Vector, Any]]]) -> sympy.Expr:
        @cache
        def constant(powers: Vector) -> sympy.Expr:
            return sympy.Mul(
                *(meaning**k for meaning, k in zip(self.meanings, powers) if k)
            ).expand()

        summands = []
        for powers, parts in terms.items():
            factor = sympy.Add(*(as_rational(share) * constant(own) for own, share in parts))
            summands.append(
                sympy.Mul(
                    factor, *(m**k for m, k in zip(self.meanings[self.constants :], powers) if k)
                )
            )
        return sympy.Add(*summands)
