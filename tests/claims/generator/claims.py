"""The claim that belongs to a seed.

A topic takes a `Draft` and returns a relation, or a list of equations. One that is meant to be true
is so by construction, and is spot-checked here. One that is meant to be false is kept only if the
evaluator confirms a counterexample.
"""

import random
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from . import algebra, calculus, conditions, counting, sums
from .draft import Draft
from .evaluator import DIGITS, Undefined, holds
from .spelling import Speller
from .trees import Tree, names

TOPICS = [*algebra.TOPICS, *conditions.TOPICS, *sums.TOPICS, *calculus.TOPICS, *counting.TOPICS]
_SPOT_CHECKS = 3  # besides one for each hint
_ATTEMPTS = 200


class GeneratorFault(Exception):
    """The generator and its evaluator disagree, so one of them needs mending."""


@dataclass(frozen=True)
class Claim:
    """A text with its ``where`` clauses, and the trees that say what it means."""

    seed: int
    topic: str
    text: str
    where: tuple[str, ...]
    encoding: tuple | None
    relations: tuple[Tree, ...]
    hypotheses: tuple[Tree, ...]
    counterexample: dict[str, Tree] | None

    @property
    def is_true(self):
        return self.counterexample is None


def is_violated(relations, point, digits=DIGITS):
    return not all(holds(relation, point, digits) for relation in relations)


def _trials(draft, relations):
    """Yield each point that meets the hypotheses, and whether the claim fails there."""
    for point in draft.points(40):
        with suppress(Undefined):
            if all(holds(hypothesis, point) for hypothesis in draft.tacit + draft.stated):
                # A failure is confirmed with more digits, in case a large term hid a small one.
                yield (
                    point,
                    is_violated(relations, point) and is_violated(relations, point, 2 * DIGITS),
                )


def _is_equation(condition):
    return condition.op == "compare" and condition.args[1] == "="


def _spelled(rng, relations, hypotheses):
    """Return the text and its ``where`` clauses. Some clauses go into the text, after a comma."""
    speller = Speller(rng)
    comma = speller.pick(", ", r", \quad ", r", \qquad ")
    text = comma.join(map(speller.clause, relations))
    clauses = [*map(speller.clause, hypotheses), *speller.limit_clauses(relations[0])]
    clauses += speller.definitions.values()
    # After a comma, a constraint such as a² + b² = 1 would be one more claim.
    if speller.chance(0.35) and not any(map(_is_equation, hypotheses)):
        text = comma.join([text, *clauses])
        clauses = []
    elif clauses and speller.chance(0.3):
        clauses = [", ".join(clauses)]
    frame = speller.pick(*["TEXT"] * 7, "TEXT .", "$TEXT$", r"\begin{equation} TEXT \end{equation}")
    return frame.replace("TEXT", text), tuple(clauses)


def _relevant(hypotheses, relations):
    """Leave out the hypotheses on symbols that a topic drew and then did not use."""
    used = set().union(*map(names, relations)) - {"k"}  # a family is declared with this index
    return [hypothesis for hypothesis in hypotheses if names(hypothesis) & used]


def _counterexample(draft, relations):
    """Return a point where the claim fails or else None, or raise `Undefined` if none was tried."""
    count = len(draft.hints) + _SPOT_CHECKS if draft.pools else 1
    has_tried = False
    for point, has_failed in islice(_trials(draft, relations), count):
        if has_failed:
            return point
        has_tried = True
    if not has_tried:
        raise Undefined
    return None


def claim_for(seed):
    """Return the claim of a seed. Consecutive seeds go through all topics."""
    rng = random.Random(seed)
    topic = TOPICS[seed % len(TOPICS)]
    is_true = rng.random() < 0.5
    for _ in range(_ATTEMPTS):
        draft = Draft(rng, is_true)
        made = topic(draft)
        relations = (made,) if isinstance(made, Tree) else tuple(made)
        try:
            counterexample = _counterexample(draft, relations)
        except Undefined:
            continue
        stated = _relevant(draft.stated, relations)
        text, where = _spelled(rng, relations, stated)
        if is_true and counterexample is not None:
            raise GeneratorFault(f"Seed {seed}: {text} with {where} fails at {counterexample}.")
        if is_true == (counterexample is None):
            hypotheses = (*draft.tacit, *stated)
            return Claim(
                seed,
                topic.__name__,
                text,
                where,
                draft.encoding,
                relations,
                hypotheses,
                counterexample,
            )
    raise GeneratorFault(f"Seed {seed}: the evaluator confirmed no claim of {topic.__name__}.")
