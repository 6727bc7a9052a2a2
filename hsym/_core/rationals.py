"""Between Python's rationals and FLINT's, which neither convert nor compare equal by themselves."""

from __future__ import annotations

from fractions import Fraction

from flint import fmpq


def to_fmpq(value: Fraction | int) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def from_fmpq(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))
