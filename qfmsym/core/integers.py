"""Integers too long for Python's int-to-text limit."""

import sys
from decimal import Decimal

import gmpy2


class LongInt(int):
    """An ``int`` that prints whatever its length.

    >>> len(str(LongInt(10**5000))), f"{LongInt(10**5000):.1e}"
    (5001, '1.0e+5000')
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return digits(self)

    def __format__(self, spec: str) -> str:
        if spec.endswith(tuple("boxX")):
            return super().__format__(spec)
        return format(Decimal(digits(self)), spec.removesuffix("d"))


def printable_bits() -> int:
    """Return the bit length up to which Python prints every plain ``int``."""
    max_digits = sys.get_int_max_str_digits() or sys.int_info.default_max_str_digits
    return int(max_digits * 3.3219)  # just under log₂ 10


def printable(value: int) -> int:
    """Return ``value`` as a plain ``int``, or as a `LongInt` where that would not print."""
    if value.bit_length() > printable_bits():
        return LongInt(value)
    return int(value)


def digits(value: int) -> str:
    """Return all decimal digits of ``value``."""
    return str(gmpy2.mpz(value))


def leading_digits(value: int, limit: int) -> tuple[str, int | None]:
    """Return ``(digits, None)``, or past ``limit`` digits a cut mantissa and its power of ten.

    >>> leading_digits(123, 8), leading_digits(-(2**100), 8)
    (('123', None), ('-1.26765', 30))
    """
    # Dividing first avoids converting megabytes of digits only to drop them.
    least_digits = int(abs(value).bit_length() * 0.30102999)  # just under log₁₀ 2
    dropped = max(0, least_digits - limit - 8)
    text = digits(abs(value) // gmpy2.mpz(10) ** dropped)
    sign = "-" if value < 0 else ""
    if len(text) <= limit:
        return sign + text, None
    return f"{sign}{text[0]}.{text[1:6]}", dropped + len(text) - 1


def abridged(value: int, limit: int = 24) -> str:
    """Return ``value`` in full, or like ``1.26765…e30`` when it has over ``limit`` digits."""
    mantissa, exponent = leading_digits(value, limit)
    return mantissa if exponent is None else f"{mantissa}…e{exponent}"
