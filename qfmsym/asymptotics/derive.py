"""The derivation of an encoding's asymptotics, step by step, with its measured error."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from qfmsym.asymptotics.exact_steps import cauchy_step, generating_step, maxima_step
from qfmsym.asymptotics.family import Family, family_of
from qfmsym.asymptotics.gaussian import read_order
from qfmsym.asymptotics.limit_steps import corrections_step, gaussian_step, growth_step, series_step
from qfmsym.asymptotics.measurement import TOLERANCE, Errors, Threshold
from qfmsym.asymptotics.walk import walk_of
from qfmsym.core.arguments import require_reporter
from qfmsym.core.errors import QfmsymError, TooLarge
from qfmsym.encoding.encoding import Encoding, require_encoding
from qfmsym.exact.frequencies.variables import fresh_symbols
from qfmsym.printing.formulas import as_latex, scientific
from qfmsym.proof.model.derivation import Derivation

MAX_RANK = 12
MAX_ORDER = 6


@dataclass(frozen=True, repr=False, eq=False)
class AsymptoticDerivation(Derivation):
    """``errors`` maps a depth to the relative error of each order at ω = 0. ``depth`` is the one from which the
    leading term is within 1% there, or ``None`` if no such depth was found."""

    errors: Mapping[int, Sequence[float]]
    depth: int | None


def _introduction(encoding: Encoding, family: Family) -> str:
    rows = "; ".join(rf"${label}\ {formula}$" for label, formula in encoding.latex_rows(short=True))
    text = f"The encoding, by its eigenvalues, is {rows}."
    depth = as_latex(family.depths[0])
    if family.own_depth is not None:
        whole = family.encoding.depth == family.depths[0]
        repeated = (
            "layers"
            if whole
            else f"repetitions of its block, for ${as_latex(family.encoding.depth)}$ layers in all"
        )
        text += f" We derive the limit for ${depth}$ {repeated}; its own is ${depth} = {as_latex(family.own_depth, 20)}$."
    elif len(family.depths) > 1 or depth != "L":
        text += f" The depth $L$ stands for ${' = '.join(map(as_latex, family.depths))}$."
    if family.example:
        values = ", ".join(
            f"${as_latex(symbol)} = {value}$" for symbol, value in family.example.items()
        )
        text += f" The example for numerical checks and errors has {values}."
    return text


def _conclusion(
    family: Family, errors: Errors, threshold: Threshold, measured: Mapping[int, Sequence[float]]
) -> str:
    depth, deepest = threshold
    reach = f"{deepest}" if deepest < 10**6 else f"10^{{{int(math.log10(deepest))}}}"
    text = r"The table has the relative errors at $\omega = 0$, against exact values. "
    if depth is not None:
        text += rf"The leading term is within 1\% from $L = {depth}$ on, at every depth tried up to $L = {reach}$."
        text += " Its error does not tend to zero, however." * (family.growth != 1)
    elif family.growth != 1:
        text += rf"There is no depth from which the leading term is within 1\%: it was measured up to $L = {reach}$."
    else:
        text += rf"The leading term is not yet within 1\% at $L = {reach}$, and deeper exact values are too costly."
        last, before = errors.leading(deepest), errors.leading(max(1, deepest // 2))
        if last and before and abs(last) < 0.2 and 1.7 < before / last < 2.3:
            estimate = round(abs(last) * deepest / TOLERANCE)
            text += rf" Its error falls as $1/L$ there, which would bring it within 1\% at about $L = {estimate}$."
    if family.own_depth and family.own_depth in measured:
        error = abs(measured[family.own_depth][0])
        size = f"{100 * error:.3g}" if 1e-5 < error < 9 else f"${scientific(100 * error)}$"
        text += rf" At this encoding's own depth it is off by {size}\%"
        if error > TOLERANCE:
            return f"{text}, so the Gaussian does not apply there to that accuracy."
        return (
            f"{text}."
            if depth and family.own_depth >= depth
            else f"{text}, but it is further off at greater depths."
        )
    return text


def derive(
    encoding: Encoding, order: int = 2, progress: Callable[[float], None] | None = None
) -> AsymptoticDerivation:
    """Laplace's method for this encoding, up to the correction of ``order``, with a `Verdict` on every step.

    It ends with the measured errors, and the ``depth`` from which the Gaussian is within 1% at ω = 0.
    ``progress`` is called now and then with the fraction of the work that is done.

    >>> from qfmsym import Encoding
    >>> derivation = derive(Encoding([1, 2, 5, 7], layers=4))
    >>> [step.verdict.status for step in derivation], derivation.depth
    (['proved', 'checked', 'proved', 'proved', 'proved', 'checked'], 11)
    """
    require_reporter(progress)
    if not 1 <= (order := read_order(order)) <= MAX_ORDER:
        raise QfmsymError(f"A derivation has corrections of order 1 to {MAX_ORDER}; got {order}.")
    family = family_of(require_encoding(encoding))
    if family.encoding.rank > MAX_RANK and not family.example:
        raise TooLarge(
            f"A derivation takes up to {MAX_RANK} independent frequencies; got {encoding.rank}. "
            "Use laplace with strict=False."
        )
    errors, report = Errors(family), progress or (lambda _: None)
    if family.growth != 1:
        steps = [generating_step(family), cauchy_step(family), growth_step(family)]
    else:
        walk = walk_of(family.encoding)
        position = fresh_symbols("x", walk.rank, family.encoding.free_symbols, real=True)
        last, order = corrections_step(family, walk, errors, order)
        report(0.2)
        steps = [generating_step(family), cauchy_step(family), maxima_step(family, walk, position)]
        report(0.4)
        steps += [series_step(family, walk, order), gaussian_step(family, walk, position), last]
    report(0.6)
    threshold = errors.threshold()
    report(0.8)
    measured = errors.table(threshold, order)
    header = [
        "$L$",
        "leading term",
        *(f"order {k}" for k in range(1, max(map(len, measured.values()), default=1))),
    ]
    rows = (
        [f"${as_latex(depth, 20)}$", *(f"${scientific(e)}$" for e in row)]
        for depth, row in measured.items()
    )
    return AsymptoticDerivation(
        title="Asymptotics of the frequency redundancies",
        introduction=_introduction(encoding, family),
        steps=tuple(steps),
        conclusion=_conclusion(family, errors, threshold, measured),
        table=(header, *rows),
        errors={depth: tuple(row) for depth, row in measured.items()},
        depth=threshold.depth,
    )
