"""The language of dimension-free formulas: vectors `x` and `y` of R^d, and `dot`, `norm` and `angle` of vectors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from hsym._core.errors import InputError
from hsym._core.graph import Node, make
from hsym._core.walk import fresh_name, transform
from hsym._language.lift import lift
from hsym._language.reading import read_expression

X, Y = sp.symbols("x y", real=True)
DIMENSION = sp.Symbol("d", real=True)
Coordinates = Sequence[sp.Expr]


class _OfVectors(sp.Function):  # type: ignore[misc]
    is_real = True
    _template: str

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        shown = self._template % ", ".join(printer._print(a) for a in self.args)
        return shown if exp is None else f"{shown}^{{{exp}}}"


class dot(_OfVectors):
    """The inner product of two vectors."""

    nargs = 2
    _template = r"\left\langle %s \right\rangle"


class norm(_OfVectors):
    """The Euclidean length of a vector."""

    nargs = 1
    is_nonnegative = True
    _template = r"\left\| %s \right\|"


class angle(_OfVectors):
    """The angle between two non-zero vectors, from 0 to π."""

    nargs = 2
    is_nonnegative = True
    _template = r"\theta\left(%s\right)"


class patch(_OfVectors):
    """`patch(x, i, j, ...)` is the vector of the coordinates i, j, ... of x, counted from 0."""

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        shown = f"{{{printer._print(self.args[0])}}}_{{[{', '.join(map(str, self.args[1:]))}]}}"
        return shown if exp is None else f"{shown}^{{{exp}}}"


DECLARATIONS = ("dot(u, v)", "norm(u)", "angle(u, v)")
OF_VECTORS = ("dot", "norm", "angle")


def with_calls(root: Node) -> Node:
    """`root` with the SymPy functions above as the plain calls that text gives."""

    def rule(node: Node) -> Node:
        ours = node.op == "foreign" and node.data in (dot, norm, angle, patch)
        return make("call", *node.args, data=node.data.__name__) if ours else node

    return transform(root, rule)


def exact_number(value: Any, name: str) -> sp.Expr:
    """A number, text or a SymPy expression, exactly. A float is read as the decimal that it prints as."""
    if isinstance(value, float | np.floating | sp.Float):
        if not math.isfinite(value):
            raise InputError(f"{name} is {value}. Give a finite number.")
        return sp.Rational(repr(float(value)))
    if isinstance(value, Integral):
        return sp.Integer(int(value))
    return value if isinstance(value, sp.Expr) else lift(read_expression(value))


def positive_number(value: Any, name: str, *, or_zero: bool = False) -> sp.Expr:
    number = exact_number(value, name)
    if number.is_real is False or number.is_negative or (number.is_zero and not or_zero):
        raise InputError(f"{name} is {value}. Give a number that is {'0 or more' if or_zero else 'positive'}.")
    return number


def unused_symbol(stem: str, *beside: sp.Basic) -> sp.Symbol:
    """A symbol to bind, whose name is in none of `beside`."""
    taken = {symbol.name for expression in beside for symbol in expression.atoms(sp.Symbol)}
    return sp.Symbol(fresh_name(stem, taken) if stem in taken else stem, real=True)


def inner_product(x: Coordinates, y: Coordinates) -> sp.Expr:
    return sp.Add(*(a * b for a, b in zip(x, y, strict=True)))
