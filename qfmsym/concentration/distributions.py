"""Features as affine functions of independent random variables, and the characteristic functions of those."""

import cmath
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sympy
from sympy.stats import Covariance, Expectation, Probability, Variance, crv_types, density
from sympy.stats.frv import FinitePSpace, SingleFiniteDistribution
from sympy.stats.rv import RandomSymbol

from qfmsym.circuits.model.constants import exact, read_angle
from qfmsym.core.errors import QfmsymError, shown

_MAX_FLOAT_ANGLE = 100


class Features(NamedTuple):
    """Feature i is ``offsets[i]`` plus the sum of share·variable over ``shares[i]``, with variables by position."""

    variables: list[RandomSymbol]
    offsets: list[sympy.Expr]
    shares: list[dict[int, sympy.Expr]]


def read_features(data: Any, count: int) -> Features:
    """One variable stands for independent copies of itself, one for each feature."""
    is_copied = isinstance(data, sympy.Expr) and not data.is_Matrix
    given: Sequence[Any] = [data] * count if is_copied else list(data)
    if len(given) != count:
        raise QfmsymError(
            f"The circuit has {count} inputs, so it needs a random variable for each; got {len(given)}."
        )
    random = [each for each in given if isinstance(each, sympy.Basic) and each.has(RandomSymbol)]
    if not is_copied and len(set(random)) < len(random):
        raise QfmsymError(
            "The same random variable stands for two features, which makes them equal. For independent ones, give them "
            "different names or pass one variable alone. For equal ones, use one input twice in the circuit."
        )
    places: dict[tuple[int, RandomSymbol], int] = {}
    offsets, shares = [], []
    for i, feature in enumerate(given):
        own = {feature: sympy.S.One} if isinstance(feature, RandomSymbol) else _affine(feature)
        offsets.append(own.pop(sympy.S.One, sympy.S.Zero))
        shares.append(
            {places.setdefault((i * is_copied, v), len(places)): share for v, share in own.items()}
        )
    return Features([variable for _, variable in places], offsets, shares)


def _affine(feature: Any) -> dict[sympy.Expr, sympy.Expr]:
    if not isinstance(feature, sympy.Basic) or not feature.has(RandomSymbol):
        return {sympy.S.One: exact(read_angle(feature))}
    dummies = {
        variable: sympy.Dummy(real=True)
        for variable in sorted(feature.atoms(RandomSymbol), key=str)
    }
    if feature.has(Expectation, Variance, Covariance, Probability):
        raise QfmsymError(
            f"A feature must have its moments worked out; got {shown(feature)}. Call doit() on it."
        )
    plain = exact(feature.xreplace(dummies))
    shares = {variable: plain.diff(dummy) for variable, dummy in dummies.items()}
    if not plain.is_polynomial(*dummies.values()) or sympy.Tuple(*shares.values()).has(
        *dummies.values()
    ):
        raise QfmsymError(
            f"A feature must be affine in its random variables; got {shown(feature)}. Pass samples of it."
        )
    parts = shares | {sympy.S.One: plain.xreplace(dict.fromkeys(dummies.values(), 0))}
    return {variable: read_angle(share) for variable, share in parts.items()}


def phase(angle: Any, library: Any = sympy) -> Any:
    return library.cos(angle) + library.sqrt(-1) * library.sin(angle)


@lru_cache(maxsize=256)
def _outcomes(variable: RandomSymbol, distribution: Any) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """The parameters are made exact first, as rounded probabilities would outweigh a tiny sum."""
    if isinstance(distribution, SingleFiniteDistribution) and all(
        isinstance(a, sympy.Expr) for a in distribution.args
    ):
        outcomes = distribution.func(*map(exact, distribution.args))
    else:
        outcomes = density(variable)
    if not isinstance(outcomes := getattr(outcomes, "dict", outcomes), dict | sympy.Dict):
        raise QfmsymError(f"The outcomes of {variable} cannot be listed. Give its size a value.")
    pairs = [(read_angle(exact(sympy.S(x))), exact(sympy.S(p))) for x, p in outcomes.items()]
    if (total := sympy.Add(*(p for _, p in pairs))).is_number and abs(total.evalf() - 1) > 1e-9:
        raise QfmsymError(
            f"SymPy's probabilities for {variable} add up to {total.evalf(6)}. "
            "Give it distinct outcomes, or pass samples of it."
        )
    return pairs


def _normal(mean: Any, deviation: Any, omega: Any, library: Any = sympy) -> Any:
    return library.exp(-((omega * deviation) ** 2) / 2) * phase(omega * mean, library)


def _uniform(left: Any, right: Any, omega: Any, library: Any = sympy) -> Any:
    half = omega * (right - left) / 2
    return (library.sin(half) / half if half != 0 else 1) * phase(
        omega * (left + right) / 2, library
    )


_STABLE: dict[type, Callable[..., Any]] = {
    crv_types.NormalDistribution: _normal,
    crv_types.UniformDistribution: _uniform,
}


def float_characteristic(variable: RandomSymbol, omega: sympy.Expr) -> complex | None:
    """With no expression built, which is most of the work. ``None`` unless floats are as good as the exact value."""
    distribution: Any = getattr(variable.pspace, "distribution", None)
    if not (formula := _STABLE.get(type(distribution))) or not variable.symbol.is_Symbol:
        return None
    given = (*distribution.args, omega)
    if not all(each.is_Rational or (each.is_Float and each._prec == 53) for each in given):
        return None
    first, second, rate = map(float, given)
    return (
        formula(first, second, rate, cmath)
        if (abs(first) + abs(second)) * abs(rate) < _MAX_FLOAT_ANGLE
        else None
    )


def characteristic(variable: RandomSymbol, omega: sympy.Expr) -> sympy.Expr:
    """E exp(iωx)."""
    if omega == 0:
        return sympy.S.One
    distribution: Any = getattr(variable.pspace, "distribution", None)
    if isinstance(variable.pspace, FinitePSpace):
        return sympy.Add(*(p * phase(omega * x) for x, p in _outcomes(variable, distribution)))
    if (
        not variable.symbol.is_Symbol
        or not hasattr(distribution, "_characteristic_function")
        or distribution.has(RandomSymbol)
    ):
        raise QfmsymError(
            f"{variable} must be a single variable whose parameters are not random. Pass samples of it."
        )
    if (value := _characteristic(distribution, omega)) is None:
        raise QfmsymError(
            f"SymPy has no closed form for the characteristic function of {distribution}. Pass samples of it."
        )
    return value


@lru_cache(maxsize=4096)
def _characteristic(distribution: Any, omega: sympy.Expr) -> sympy.Expr | None:
    distribution = distribution.func(*map(exact, distribution.args))
    if formula := _STABLE.get(type(distribution)):
        return formula(*distribution.args, omega)
    if isinstance(
        distribution, crv_types.TriangularDistribution
    ):  # SymPy's is 0/0 if the mode is at an end
        a, b, mode = distribution.args
        return (
            2 * sympy.I * (_uniform(a, mode, omega) - _uniform(mode, b, omega)) / (omega * (b - a))
        )
    if isinstance(distribution, crv_types.QuadraticUDistribution):  # SymPy's is wrong
        a, b = distribution.args
        h = omega * (b - a) / 2
        return (
            3
            * ((h**2 - 2) * sympy.sin(h) + 2 * h * sympy.cos(h))
            / h**3
            * phase(omega * (a + b) / 2)
        )
    # Its public method would search for an integral where there is no closed form, perhaps for ever.
    try:
        return distribution._characteristic_function(omega)
    except NotImplementedError:
        return None
