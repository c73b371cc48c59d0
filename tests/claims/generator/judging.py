"""The package's verdict on a generated claim, set against the truth."""

import random
from contextlib import suppress
from dataclasses import dataclass

import sympy

import qfmsym as qf

from .claims import Claim, is_violated
from .evaluator import DIGITS, Undefined, holds, is_inexact_tie
from .spelling import Speller
from .trees import IMAGINARY, names, nodes, number

KINDS = ("passed", "refuted", "undecided", "refused", "wrong")


@dataclass(frozen=True)
class Outcome:
    """One of `KINDS`, with what the package said. A wrong outcome names its ``fault``."""

    claim: Claim
    kind: str
    answer: str
    fault: str = ""

    def __str__(self):
        claim = self.claim
        lines = [f"seed {claim.seed}, {claim.topic}: {self.kind}", f"  claim: {claim.text}"]
        if claim.where:
            lines.append(f"  where: {' ; '.join(claim.where)}")
        if claim.encoding:
            lines.append(f"  eigenvalues and layers: {claim.encoding}")
        lines.append(f"  truth: {_truth(claim)}")
        lines.append(f"  answer: {self.answer}")
        if self.fault:
            lines.append(f"  fault: {self.fault}")
        return "\n".join(lines)


def _truth(claim):
    if claim.is_true:
        return "true"
    speller = Speller(random.Random(0))
    used = set().union(*map(names, claim.relations))
    values = []
    for name, tree in claim.counterexample.items():
        if name.partition("[")[0] in used:
            values.append(f"{name} = {speller.text(tree)}")
    return ", ".join(["false", *values])


def _verdict(claim, seconds):
    where = list(claim.where)
    if claim.encoding is None:
        return qf.check_identity(claim.text, where=where, seconds=seconds)
    eigenvalues, layers = claim.encoding
    if layers == "L":
        layers = sympy.Symbol("L")
    return qf.check(
        claim.text, qf.Encoding(list(eigenvalues), layers), where=where, seconds=seconds
    )


def plain_point(witness):
    """Return those values of a witness whose real and imaginary parts are rational."""
    point = {}
    for name, found in witness.values.items():
        if not getattr(found, "is_number", False):
            continue
        real, imaginary = found.as_real_imag()
        if real.is_Rational and imaginary.is_Rational:
            point[str(name)] = number(real.p, real.q) + number(imaginary.p, imaginary.q) * IMAGINARY
    return point


def _is_moderate(point):
    sizes = [
        abs(part.args[0]) for tree in point.values() for part in nodes(tree) if part.op == "number"
    ]
    return all(size == 0 or 1e-3 <= size <= 15 for size in sizes)


def witness_fault(claim, point):
    """Return what is wrong with a witness, or "" if nothing is or the evaluator cannot tell."""
    for hypothesis in claim.hypotheses:
        with suppress(Undefined):
            if not holds(hypothesis, point, 10 * DIGITS):
                return "the witness breaks a hypothesis"
    # A witness may show a tiny gap, but quadrature is too slow for many digits.
    has_integral = any(
        part.op == "integral" for relation in claim.relations for part in nodes(relation)
    )
    precisions = [DIGITS, 3 * DIGITS] if has_integral else [DIGITS, 12 * DIGITS]
    with suppress(Undefined):
        if any(is_violated(claim.relations, point, digits) for digits in precisions):
            return ""
        # Far out, a term such as exp(x) may hide a gap from any precision.
        if _is_moderate(point) or not any(
            is_inexact_tie(each, point, precisions[-1]) for each in claim.relations
        ):
            return "the claim holds at the witness"
    return ""


def outcome_of(claim, verdict):
    answer = str(verdict)
    if verdict.status == "undecided":
        return Outcome(claim, "undecided", answer)
    if verdict.status != "refuted":
        if claim.is_true:
            return Outcome(claim, "passed", answer)
        return Outcome(claim, "wrong", answer, "a false claim passed")
    if claim.is_true:
        return Outcome(claim, "wrong", answer, "a true claim was refuted")
    if verdict.witness and (fault := witness_fault(claim, plain_point(verdict.witness))):
        return Outcome(claim, "wrong", answer, fault)
    return Outcome(claim, "refuted", answer)


def judge(claim, seconds=None):
    """Return the outcome of checking a claim within a time budget, or with none."""
    try:
        verdict = _verdict(claim, seconds)
    except qf.QfmsymError as refusal:
        return Outcome(claim, "refused", str(refusal))
    except Exception as error:
        return Outcome(claim, "wrong", repr(error), "an error of Python or a library leaked")
    return outcome_of(claim, verdict)
