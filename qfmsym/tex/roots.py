"""Names that are defined only by their squares, as in s² = 1/4, and so have two values."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import sympy

from qfmsym.core.errors import QfmsymError
from qfmsym.tex.formulas.definitions import Definition
from qfmsym.tex.formulas.expressions import Reader
from qfmsym.tex.formulas.notation import Notation, Shape
from qfmsym.tex.guards import while_reading
from qfmsym.tex.parsing.syntax import written

_MAX_OPEN_SIGNS = 4


def _squared_definitions(notation: Notation) -> Iterator[Definition]:
    for function in notation.functions.values():
        if isinstance(function, Definition) and function.root_sign is not None:
            yield function


def _is_nonnegative(shape: Shape, notation: Notation, given: Notation) -> bool:
    if shape in given.functions:  # a letter of the paper, such as the deviation s
        return True
    if shape.name in given.symbols and given.symbols[shape.name].is_nonnegative:
        return True
    facts = notation.facts.get(shape.name, {})
    return "positive" in facts or "nonnegative" in facts


def with_each_root(notation: Notation, given: Notation) -> Iterator[Notation]:
    """Yield the notation once for each choice of signs that its definitions leave open.

    ``given`` is the notation as it was before any clause.
    """
    definitions = _squared_definitions(notation)
    unsigned = [each for each in definitions if not _is_nonnegative(each.shape, notation, given)]
    if len(unsigned) > _MAX_OPEN_SIGNS:
        raise QfmsymError(
            f"At most {_MAX_OPEN_SIGNS} names may be defined by their squares alone. "
            "Give their signs."
        )
    for signs in product([1, -1], repeat=len(unsigned)):
        chosen = {each.shape: replace(each, root_sign=sign) for each, sign in zip(unsigned, signs)}
        yield replace(notation, functions=notation.functions | chosen)


def _is_evidently_nonnegative(value: sympy.Expr) -> bool:
    termwise = value.replace(lambda part: isinstance(part, sympy.Sum), lambda part: part.function)
    return bool(termwise.is_nonnegative)


def conditions_for_real_roots(reader: Reader) -> Iterator[sympy.Basic]:
    """Yield the condition that each such square is not negative, unless its name is complex."""
    for definition in _squared_definitions(reader.notation):
        with while_reading(written(definition.body)):
            square = definition.given(reader)
            is_real = "complex" not in reader.notation.facts.get(definition.shape.name, {})
            if is_real and not _is_evidently_nonnegative(square):
                yield square >= 0
