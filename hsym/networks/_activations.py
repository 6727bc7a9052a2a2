"""The activations that model files name, as bodies of units."""

from __future__ import annotations

from fractions import Fraction

from hsym._core.graph import PI, Node, Rational, const, make
from hsym.networks._layers import RELU, slot

Z = slot(0)


def clip(value: Node, lower: Rational | None, upper: Rational | None) -> Node:
    if lower is not None:
        value = make("relu", value) if lower == 0 else make("max", value, const(lower))
    return value if upper is None else make("min", value, const(upper))


def elu(alpha: Rational, width: Rational = 1) -> Node:
    # Without a Piecewise, exp never sees a large positive number.
    return RELU + alpha * (make("exp", -make("relu", -Z) / width) - 1)


def hard_sigmoid(slope: Rational, offset: Rational) -> Node:
    return clip(slope * Z + offset, 0, 1)


def gelu(approximate: str) -> Node | None:
    if approximate == "none":
        return Z * (1 + make("erf", Z / make("sqrt", const(2)))) / 2
    inner = make("sqrt", 2 / PI) * (Z + Fraction("0.044715") * Z**3)
    return Z * (1 + make("tanh", inner)) / 2 if approximate == "tanh" else None


def threshold(level: Rational, below: Rational = 0) -> Node:
    return make("piecewise", Z, make("gt", Z, const(level)), const(below), make("and"))


def shrink(level: Rational, bias: Rational) -> Node:
    low, high = make("lt", Z, const(-level)), make("gt", Z, const(level))
    return make("piecewise", Z + bias, low, Z - bias, high, const(0), make("and"))


SOFTSIGN = Z / (1 + make("abs", Z))
MISH = Z * make("tanh", make("softplus", Z))
HARD_SWISH = Z * hard_sigmoid(Fraction(1, 6), Fraction(1, 2))
