"""`design`: the encoding whose profile is nearest to a target."""

import heapq
import math
import time
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from qfmsym.core import worker
from qfmsym.core.arguments import read_count, read_positive
from qfmsym.core.errors import Cost, QfmsymError, TooLarge, magnitude, shown
from qfmsym.core.progress import progress_bar
from qfmsym.encoding import families
from qfmsym.encoding.combine import stack
from qfmsym.encoding.encoding import Encoding
from qfmsym.encoding.numbers.reading import NumberReader, public
from qfmsym.exact.profile import redundancy
from qfmsym.inverse.annealing import annealing
from qfmsym.inverse.bounds import bounding, first_ceiling
from qfmsym.inverse.exhaustion import exhaustion
from qfmsym.inverse.realize import solutions
from qfmsym.inverse.solver import solving, suits_solver
from qfmsym.inverse.spaces import Best, Space
from qfmsym.inverse.targets import MAX_TOP, Target, read_target
from qfmsym.printing.escaping import escaped
from qfmsym.printing.formulas import as_latex, as_text
from qfmsym.printing.results import Typeset
from qfmsym.printing.tables import Table

MAX_DIMENSION = 4096
_MAX_QUBITS = 64
_MAX_SHOWN = 24  # eigenvalues
_QUICK_SECONDS = 0.2
_SLOWNESS = 1, 4, 1  # the bounds get a quarter of the time of the annealing or the proof


@dataclass(frozen=True, eq=False, repr=False)
class Design(Typeset):
    """``distance`` is the total variation between the profile of ``encoding`` and ``target``, both normalised.

    No encoding of its kind, with layers that span at most ``max_span``, is nearer than ``lower_bound``.
    """

    encoding: Encoding
    distance: Any
    lower_bound: Any
    optimal: bool
    target: Target
    max_span: Any
    interrupted: bool

    @property
    def weights(self) -> list[list[Any]]:
        """The Pauli weights of each layer, for a design that chose those."""
        layers = [
            self.encoding.layer_at(position).factors for position in range(self.encoding.depth)
        ]
        if any(factor.length != 2 for factors in layers for factor in factors):
            raise QfmsymError(
                "Only a design with pauli=True has weights. Use encoding.eigenvalues(layer)."
            )
        return [
            [public(abs(f.points[0][0] - f.points[1][0])) for f in factors for _ in range(f.copies)]
            for factors in layers
        ]

    @property
    def status(self) -> str:
        cut = f"; target cut off at ±{self.target.spectrum[-1]}" if self.target.is_cut else ""
        if self.distance == 0:
            return "exact" + cut
        claim = (
            "optimal"
            if self.optimal
            else "interrupted; " * self.interrupted + f"at least {self.lower_bound:.6g}"
        )
        return f"{claim} for spans up to {self.max_span}{cut}"

    def __repr__(self) -> str:
        return f"Design({self.encoding!r}, distance {float(self.distance):.6g}, {self.status})"

    def latex_rows(self, short: bool) -> list[tuple[str, str]]:
        value = f"{float(self.distance):.6g}"
        is_fraction = (
            self.target.is_exact and self.distance.q > 1 and len(as_text(self.distance, 30)) < 25
        )
        distance = rf"{as_latex(self.distance)} \approx " * is_fraction + escaped(
            f"{value}, {self.status}"
        )
        return [
            *self.encoding.latex_rows(short and self.encoding.layers[0].dimension > _MAX_SHOWN),
            (escaped("distance:"), distance),
        ]

    def latex(self, short: bool) -> str:
        return Table(self.latex_rows(short), columns="rl").array()


def _slots(dimension: int, pauli: bool) -> int:
    if pauli and (dimension < 2 or dimension & dimension - 1):
        raise QfmsymError(
            f"With Pauli weights the dimension is 2ⁿ for n qubits, from 2 up; got {shown(dimension)}."
        )
    if dimension > (2**_MAX_QUBITS if pauli else MAX_DIMENSION):
        raise TooLarge(
            f"A design has up to {MAX_DIMENSION} eigenvalues, or {_MAX_QUBITS} qubits with pauli=True; "
            f"got the dimension "
            f"{shown(dimension)}."
        )
    return dimension.bit_length() - 1 if pauli else dimension


def _usual_span(target: Target, dimension: int, layers: int, identical: bool) -> int:
    """Room for eigenvalues beyond the target in one layer, and for the widest layer that has its variance."""
    masses = target.masses
    top = int(np.searchsorted(np.cumsum(masses), 1 - 1e-6))
    if layers == 1:
        return min(2 * top, MAX_TOP)
    widest = math.sqrt(
        masses @ np.arange(len(masses), dtype=float) ** 2 * magnitude(dimension) / layers
    )
    return min(top, math.ceil(2 * widest), 4 * top // layers + 2) if identical else top


def _exact_state(
    target: Target, dimension: int, layers: int, pauli: bool, seconds: float
) -> tuple[int, ...] | None:
    """The one layer whose repeats meet the target, if its shares are those of whole counts."""
    total, counts = dimension ** (2 * layers), {}
    for key, weight in target.weights.items():
        counts[key] = (2 * weight * total + target.total) // (2 * target.total)
        if (
            abs(counts[key] * target.total - weight * total) * 10**9
            > (not target.is_exact) * weight * total
        ):
            return None
    found: Any = []
    try:
        found = solutions(counts, layers, pauli, _QUICK_SECONDS)
    except TooLarge:
        # Factoring cannot be stopped in this process, and some profiles take far longer than predicted.
        with suppress(TooLarge, worker.Stopped):
            found = worker.run(0.8 * seconds, solutions, counts, layers, pauli, 10 * seconds)
    return next((row for row in found if len(row) == _slots(dimension, pauli)), None)


def _search(space: Space, best: Best, seed: int, end: float, report: Callable[[], None]) -> None:
    """The three searches take turns by their predicted time, so a search that ends does so alike on any machine."""
    # The solver keeps its turn to the end, so it starts once the others have had a while.
    proof, start = (solving, 0.3) if suits_solver(space) else (exhaustion, 0.002)
    works = (
        annealing(space, best, np.random.default_rng(seed)),
        bounding(space, best),
        proof(space, best),
    )
    queue = [(0.0, 0), (0.0, 1), (start, 2)]
    with closing(works[2]):
        while not best.is_proved and (best.overlap < 0 or time.monotonic() < end):
            spent, turn = heapq.heappop(queue)
            if (more := next(works[turn], None)) is not None:
                heapq.heappush(queue, (spent + more * _SLOWNESS[turn], turn))
            report()


def _encoding(space: Space, state: np.ndarray, unit: Any) -> Encoding:
    rows = np.sort(state, 1).tolist()
    if not space.pauli:
        rows = [
            min([mark - row[0] for mark in row], [row[-1] - mark for mark in reversed(row)])
            for row in rows
        ]
    build = families.pauli if space.pauli else Encoding
    return stack(
        *(
            build([unit * value for value in row], space.repeats)
            for row in sorted(rows, key=lambda row: row[::-1])
        )
    )


def _read_span(max_span: Any) -> Fraction | None:
    if max_span is not None and not (
        isinstance(span := NumberReader().number(max_span, "max_span"), int | Fraction)
        and span >= 0
    ):
        raise QfmsymError(
            f"max_span must be a number of at least 0, or None; got {shown(max_span)}."
        )
    return None if max_span is None else Fraction(span)


def design(
    target: Any,
    dimension: int,
    layers: int = 1,
    max_span: Any = None,
    seconds: float = 10,
    seed: int = 0,
    pauli: bool = False,
    identical: bool = True,
    progress: bool | Callable[[float], None] = True,
) -> Design:
    """The encoding with whole eigenvalues whose normalised profile is nearest to ``target`` in total variation.

    The target is a mapping, an array from −K to K, a SymPy expression in ω, or `flat`. Each layer has the ``dimension``
    and spans at most ``max_span``. ``pauli=True`` chooses the weights of log₂(dimension) rotations, and
    ``identical=False`` lets the layers differ. The search ends with a proof, after ``seconds``, or on Ctrl-C.

    >>> from qfmsym import flat
    >>> design(flat(6), 4)
    Design(Encoding({0, 1, 4, 6}), distance 0.173077, optimal for spans up to 12)
    """
    start, seconds, seed = (
        time.monotonic(),
        read_positive(seconds, "seconds"),
        read_count(seed, "seed", 0),
    )
    dimension, layers, limit = (
        read_count(dimension, "dimension"),
        read_count(layers, "layers"),
        _read_span(max_span),
    )
    slots, wanted = (
        _slots(dimension, pauli),
        read_target(target, None if limit is None else int(limit * layers)),
    )
    span = (
        _usual_span(wanted, dimension, layers, identical)
        if limit is None
        else int(limit / wanted.unit)
    )
    kinds, bits = 1 if identical else layers, 2 * magnitude(layers) * math.log2(dimension)
    Cost(bits * len(wanted.weights)).require("The counts of this design", "Use fewer layers.")
    try:
        row, interrupted = _exact_state(wanted, dimension, layers, pauli, seconds), False
    except KeyboardInterrupt:
        row, interrupted, seconds = None, True, 1e-9
    if is_met := row is not None and (limit is None or max(wanted.weights) <= span * layers):
        span, kinds = max(span, max(wanted.weights) // layers), 1
    space = Space(wanted.masses, slots, kinds, layers // kinds, span, pauli)
    best = Best(np.array([row]) if is_met else np.zeros((kinds, slots), int))
    if is_met or not span or dimension == 1:
        best.overlap = best.ceiling
    else:
        _require_room(space, bits)
        best.ceiling = first_ceiling(space)
        with nullcontext(progress) if progress is not True else progress_bar("Designing") as report:
            try:
                _search(
                    space,
                    best,
                    seed,
                    start + seconds,
                    lambda: (
                        report(min(1, (time.monotonic() - start) / seconds))
                        if callable(report)
                        else None
                    ),
                )
            except KeyboardInterrupt:
                interrupted = True
    profile = redundancy(_encoding(space, best.state, 1))
    distance = wanted.distance(profile, profile.total)
    optimal = bool(best.is_proved or distance == 0)
    bound = distance if optimal else max(0.0, min(float(distance), 1 - best.ceiling - 1e-10))
    return Design(
        _encoding(space, best.state, wanted.unit),
        distance,
        bound,
        optimal,
        wanted,
        public(span * wanted.unit),
        interrupted,
    )


def _require_room(space: Space, bits: float) -> None:
    if space.reach > MAX_TOP:
        raise TooLarge(
            f"A search reaches up to {MAX_TOP} steps from 0, and layers·max_span is {shown(space.reach)}. "
            f"Lower max_span."
        )
    rated = 0 if space.is_one_layer else 24 * space.points * (space.slots + space.kinds)
    Cost(rated + space.reach * bits / 4).require(
        "This search", "Lower max_span, or use fewer layers."
    )
