"""The direct ways to expand a profile with python-flint."""

from flint import fmpz_poly


def _coefficients(gate):
    exponents = [0, gate] if isinstance(gate, int) else gate
    lowest = min(exponents)
    coefficients = [0] * (max(exponents) - lowest + 1)
    for exponent in exponents:
        coefficients[exponent - lowest] += 1
    return coefficients


def _product(factors):
    """Multiply in a balanced tree."""
    while len(factors) > 1:
        products = [a * b for a, b in zip(factors[::2], factors[1::2])]
        unpaired = factors[2 * len(products) :]
        factors = products + unpaired
    return factors[0]


def _mirror(polynomial):
    return fmpz_poly(polynomial.coeffs()[::-1])


def _powers(gates):
    """Return pairs (f, L), where gates with equal L are multiplied first."""
    grouped = {}
    for gate, layers in gates:
        grouped.setdefault(layers, []).append(fmpz_poly(_coefficients(gate)))
    return [(_product(factors), layers) for layers, factors in grouped.items()]


def _power_of_both_sides(gates):
    return _product([(f * _mirror(f)) ** layers for f, layers in _powers(gates)])


def _times_its_mirror(gates):
    one_side = _product([f**layers for f, layers in _powers(gates)])
    return one_side * _mirror(one_side)


def _double_power(gates):
    powers = _powers(gates)
    if len(powers) == 1:
        return powers[0][0] ** (2 * powers[0][1])
    return _product([f**layers for f, layers in powers]) ** 2


def spellings(gates):
    """Return each spelling that is valid for these gates, as a function of the gates."""
    found = {"(f·f̄)^L": _power_of_both_sides, "f^L × mirror": _times_its_mirror}
    polynomials = [_coefficients(gate) for gate, _ in gates]
    if all(coefficients == coefficients[::-1] for coefficients in polynomials):
        found["f^(2L)"] = _double_power
    return found


def integers(polynomial):
    return list(map(int, polynomial.coeffs()))
