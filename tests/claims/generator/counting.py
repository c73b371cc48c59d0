"""Formulas for the redundancy r_ω of small encodings."""

from fractions import Fraction

from .evaluator import counts
from .rewriting import slipped
from .trees import (
    INFINITY,
    PI,
    ZERO,
    absolute,
    binomial,
    compare,
    equal,
    exp,
    node,
    number,
    sqrt,
    symbol,
    total,
)

OMEGA = symbol("omega")
LAYERS = symbol("L")


def _redundancy(draft, eigenvalues, layers):
    """Give the draft its encoding, and return the function that writes r_ω."""
    shift = draft.rng.randint(-9, 9)  # it changes no difference of eigenvalues
    eigenvalues = tuple(eigenvalue + shift for eigenvalue in eigenvalues)
    if layers == LAYERS:
        draft.encoding = (eigenvalues, "L")
        draft.pools["L"] = [number(k) for k in range(1, 5)]
        draft.tacit.append(node("in", LAYERS, "N"))
    else:
        draft.encoding = (eigenvalues, int(layers.args[0]))
    draft.pools["omega"] = [number(k) for k in range(-6, 7)]
    return lambda frequency: node("count", eigenvalues, layers, frequency)


def _some_layers(draft):
    return draft.pick(LAYERS, LAYERS, number(draft.rng.randint(1, 5)))


def _some_eigenvalues(draft):
    return sorted([0, 1, *draft.rng.choices(range(-6, 13), k=draft.pick(1, 2, 2, 3))])


def _variance(eigenvalues):
    mean = Fraction(sum(eigenvalues), len(eigenvalues))
    return sum((eigenvalue - mean) ** 2 for eigenvalue in eigenvalues) / len(eigenvalues)


def redundancy_formulas(draft):
    layers = _some_layers(draft)
    k = symbol("k")
    gap = draft.rng.randint(2, 7)
    size = draft.rng.randint(2, 30)
    on_lattice = node("residue", OMEGA, 0, gap)
    trinomial = total(
        k, 0, 2 * layers, binomial(2 * layers, k) * binomial(2 * layers - k, k + OMEGA)
    )
    eigenvalues, layers, formula = draft.pick(
        ([0, 1], layers, binomial(2 * layers, layers - OMEGA)),
        ([0, 0, 1, 1], layers, 4**layers * binomial(2 * layers, layers + OMEGA)),
        ([0, 1, 1, 2], layers, binomial(4 * layers, 2 * layers - OMEGA)),
        (
            [0, gap],
            layers,
            node("cases", binomial(2 * layers, layers - OMEGA / gap), on_lattice, 0),
        ),
        ([0, 1, 2], layers, trinomial),
        (range(size), number(1), node("max", size - absolute(OMEGA), 0)),
    )
    r = _redundancy(draft, eigenvalues, layers)
    draft.assume(node("in", OMEGA, "Z"))
    draft.try_at(OMEGA, 0, 1, size + 1)
    if not draft.is_true and draft.chance(0.3):
        return [equal(r(OMEGA), formula), equal(r(1), r(-1) + draft.pick(1, r(0)))]
    return equal(r(OMEGA), draft.either(formula, slipped(draft.rng, formula)))


def redundancy_tables(draft):
    """The formula lists every count. The near miss has one wrong row, or lacks one."""
    eigenvalues = _some_eigenvalues(draft)
    r = _redundancy(draft, eigenvalues, number(1))
    draft.tacit.append(node("in", OMEGA, "Z"))
    table = {
        frequency: ways
        for frequency, ways in counts(tuple(eigenvalues), 1).items()
        if frequency >= 0
    }
    chosen = draft.rng.choice(sorted(table))
    draft.try_at(OMEGA, chosen, -chosen)
    if not draft.is_true:
        table[chosen] += draft.pick(1, -table[chosen])
    rows = []
    for frequency, ways in sorted(table.items()):
        if ways:
            rows += [ways, equal(absolute(OMEGA), frequency)]
    return equal(r(OMEGA), node("cases", *rows, ZERO))


def redundancy_laws(draft):
    eigenvalues = _some_eigenvalues(draft)
    layers = _some_layers(draft)
    r = _redundancy(draft, eigenvalues, layers)
    size = len(eigenvalues)
    width = eigenvalues[-1] - eigenvalues[0]
    at_edge = eigenvalues.count(eigenvalues[0]) * eigenvalues.count(eigenvalues[-1])
    spectrum = node("spectrum", OMEGA, tuple(eigenvalues), layers)
    lhs, rhs = draft.pick(
        (node("sum", spectrum, r(OMEGA)), size ** (2 * layers)),
        (
            node("sum", spectrum, OMEGA**2 * r(OMEGA)),
            2 * _variance(eigenvalues) * layers * size ** (2 * layers),
        ),
        (r(width * layers), at_edge**layers),
        (r(width * layers + 1) + r(2), r(-2)),
    )
    return draft.identity(lhs, rhs)


def redundancy_bounds(draft):
    """For one qubit, r_1/r_0 is L/(L + 1), so a bound below 1 fails only for many layers."""
    r = _redundancy(draft, [0, 1], LAYERS)
    most = draft.rng.randint(2, 250)
    draft.try_at(LAYERS, most, most + 1)
    if draft.is_true or draft.chance(0.5):
        draft.assume(compare(LAYERS, "<=", draft.either(most, most + 1)))
    return compare(r(draft.pick(1, -1)), "<=", number(most, most + 1) * r(0))


def redundancy_asymptotics(draft):
    """For many layers r_ω is a Gaussian, by the local limit theorem."""
    levels = draft.pick([0, 1], [0, 1, 2], [0, 0, 1], [0, 1, 1, 2], [0, 1, 2, 3])
    r = _redundancy(draft, levels, LAYERS)
    spread = 4 * _variance(levels) * LAYERS
    gaussian = len(levels) ** (2 * LAYERS) / sqrt(PI * spread)
    frequency = draft.pick(OMEGA, number(draft.rng.randint(-2, 2)))
    if frequency == OMEGA:
        draft.pools["omega"] = [number(k) for k in range(-2, 3)]
        draft.assume(node("in", OMEGA, "Z"))
        gaussian = gaussian * exp(-(OMEGA**2 / spread))
    rhs = draft.either(gaussian, slipped(draft.rng, gaussian))
    return node("equivalent", r(frequency), rhs, LAYERS, INFINITY, "")


TOPICS = [
    redundancy_formulas,
    redundancy_tables,
    redundancy_laws,
    redundancy_bounds,
    redundancy_asymptotics,
]
