"""Run a graph on mpmath numbers, to the precision in force at the call."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import mpmath
from flint import arb

from hsym._core.errors import InputError
from hsym._core.graph import BINDERS, FORMULAS, RANGES, RATIONAL, RELATIONS, Node, topological
from hsym._core.limits import require
from hsym._core.rationals import to_fmpq
from hsym._core.walk import operators
from hsym._numeric.ball import ball_value
from hsym._numeric.compile_balls import accurate_ball
from hsym._numeric.compile_binders import DERIVE_FIRST, written_out
from hsym._numeric.exact import NotRational, Undefined, exact_value

_SPARE_BITS = 20_000


class MpmathFunction:
    """Each value comes from the first that applies: exact rationals, ball arithmetic, or mpmath with guard digits."""

    def __init__(self, names: Sequence[str], roots: Sequence[Node]) -> None:
        self._names, self._roots = list(names), written_out(list(roots))
        self._operators = [operators(root) for root in self._roots]
        if any("integral" in found for found in self._operators):
            raise InputError(f'Quadrature needs modules="numpy". {DERIVE_FIRST}')
        for node in topological(*self._roots):
            if node.op == "foreign":
                _foreign(node)

    @staticmethod
    def matrix(rows: list[Any]) -> Any:
        return mpmath.matrix(rows)

    def __call__(self, *values: Any) -> list[Any]:
        if len(values) != len(self._names):
            raise InputError(f"The function takes {len(self._names)} arguments, and was given {len(values)}.")
        point = {name: _number(value, name) for name, value in zip(self._names, values, strict=True)}
        return [_value(root, found, point) for root, found in zip(self._roots, self._operators, strict=True)]


def _number(value: Any, name: str) -> Any:
    """An exact Fraction, or an mpf that is infinite, nan, or too large or small to write out."""
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    try:
        if getattr(value, "is_number", False):
            value = value.evalf(mpmath.mp.dps + 20)
        number = mpmath.mp.make_mpf(value._mpf_) if hasattr(value, "_mpf_") else mpmath.mpmathify(value, strings=False)
        if isinstance(number, mpmath.mpf):
            negative, mantissa, exponent, _ = number._mpf_
            if not mpmath.isfinite(number) or abs(exponent) > 100_000:
                return number
            return (-1) ** negative * int(mantissa) * Fraction(2) ** exponent
    except (TypeError, ValueError):
        if isinstance(value, str):
            try:
                return _number(mpmath.mpf(value), name)
            except ValueError:
                pass
    raise InputError(f'The value for {name} is not one real number. For arrays, use modules="numpy".')


def _mpf(value: Any) -> Any:
    if not isinstance(value, Fraction):
        return value
    return mpmath.mp.make_mpf(mpmath.libmp.from_rational(value.numerator, value.denominator, mpmath.mp.prec, "n"))


def _from_ball(ball: Any) -> Any:
    return mpmath.mpf(tuple(map(int, ball.mid().man_exp())))


def _value(root: Node, found: set[str], point: Mapping[str, Any]) -> Any:
    if all(isinstance(value, Fraction) for value in point.values()) and not found & BINDERS:
        if found <= RATIONAL:
            try:
                return _mpf(exact_value(root, point))
            except Undefined:
                return False if root.op in FORMULAS else mpmath.nan
            except NotRational:
                pass
        if root.op not in FORMULAS:
            exact = {name: to_fmpq(value) for name, value in point.items()}
            ball = accurate_ball(root, lambda: {n: arb(q) for n, q in exact.items()}, mpmath.mp.prec + 4, _SPARE_BITS)
            if ball.is_finite() and ball.rel_accuracy_bits() >= mpmath.mp.prec:
                return _from_ball(ball)
            if ball.is_finite() and ball.abs_upper() < arb(2) ** (-_SPARE_BITS // 2):
                return mpmath.mpf(0)
    with mpmath.workprec(2 * mpmath.mp.prec + 100):
        result = _evaluate(root, {name: _mpf(value) for name, value in point.items()})
    return result == 1 if root.op in FORMULAS else +result


def _evaluate(root: Node, point: Mapping[str, Any]) -> Any:
    """Undefined numbers are nan. A formula's value is 1 if true, 0 if false and 1/2 if undefined."""
    values: dict[Node, Any] = {}
    for node in topological(root, stop=lambda n: n.op in RANGES):
        if node.op == "var":
            value = point[node.data]
        elif node.op in RANGES:
            value = _over_range(node, point)
        else:
            args = [values[a] for a in node.args]
            try:
                spoiled = node.op != "piecewise" and any(map(mpmath.isnan, args))
                value = (0.5 if node.op in FORMULAS else mpmath.nan) if spoiled else _apply(node, args)
            except (ZeroDivisionError, ValueError):
                value = mpmath.nan
        values[node] = mpmath.nan if isinstance(value, mpmath.mpc) else mpmath.mpf(value)
    return values[root]


def _over_range(node: Node, point: Mapping[str, Any]) -> Any:
    body, index, *ends = node.args
    low, high = (_evaluate(end, point) for end in ends)
    if not (mpmath.isint(low) and mpmath.isint(high)) or high < low - (node.op in ("sum", "product")):
        return mpmath.nan
    require("expansion_terms", int(high - low), "A range of terms")
    terms = [_evaluate(body, {**point, index.data: mpmath.mpf(i)}) for i in range(int(low), int(high) + 1)]
    combine: Any = {"sum": mpmath.fsum, "product": mpmath.fprod, "maximum": max, "minimum": min}[node.op]
    return mpmath.nan if any(map(mpmath.isnan, terms)) else combine(terms)


_OPERATIONS: dict[str, Any] = {
    **{op: getattr(operator, op) for op in RELATIONS},
    "pi": lambda: +mpmath.pi,
    "mul": lambda *args: mpmath.fprod(args),
    "div": operator.truediv,
    "pow": operator.pow,
    "max": max,
    "min": min,
    "abs": abs,
    "relu": lambda x: max(x, 0),
    "step": lambda x: (mpmath.sign(x) + 1) / 2,
    "softplus": lambda x: max(x, 0) + mpmath.log1p(mpmath.exp(-abs(x))),
    "integer": mpmath.isint,
    "and": lambda *args: min(args, default=1),
    "or": lambda *args: max(args, default=0),
    "not": lambda a: 1 - a,
    "implies": lambda a, b: 1 if a != 1 else b,
}


def _apply(node: Node, args: list[Any]) -> Any:
    match node.op:
        case "const":
            return _mpf(node.data)
        case "inf":
            return node.data * mpmath.inf
        case "root":
            return _from_ball(ball_value(node, {}, bits=mpmath.mp.prec))
        case "affine":
            return mpmath.fdot([_mpf(c) for c in (*node.data[0], node.data[1])], [*args, 1])
        case "ipow":
            return args[0] ** node.data
        case "piecewise":
            value, condition = next(((v, c) for v, c in zip(args[::2], args[1::2], strict=True) if c), (0, 0))
            return value if condition == 1 else mpmath.nan
        case "foreign":
            return _foreign(node)(*args)
    return (_OPERATIONS.get(node.op) or getattr(mpmath, node.op))(*args)


def _foreign(node: Node) -> Any:
    from sympy.utilities.lambdify import MPMATH_TRANSLATIONS

    name = MPMATH_TRANSLATIONS.get(node.data.__name__, node.data.__name__)
    if name == "Mod":
        return operator.mod
    if (node.data.__module__ or "").startswith("sympy.") and hasattr(mpmath, name):
        return getattr(mpmath, name)
    raise InputError(f"mpmath has no {node.data.__name__}. Rewrite the expression with other functions.")
