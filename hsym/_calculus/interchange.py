"""Moves a limit inside an integral, where dominated convergence allows it."""

from __future__ import annotations

from hsym._calculus.rotation import factors_of
from hsym._core.definedness import domain
from hsym._core.graph import BINDERS, Node, make, mul, topological
from hsym._core.walk import free_names, operators

_BOUNDED = frozenset({"tanh", "sigmoid", "erf", "atan", "sin", "cos", "sign", "step"})
_KEEP_BOUNDED = frozenset({"const", "pi", "affine", "mul", "max", "min", "relu", "abs", "exp"})


def limit_inside(limit: Node) -> tuple[Node, Node] | None:
    """For the limit of an integral of weight * bounded: the integral of the limit, and that of |weight|.

    The first equals `limit` wherever both have a value.
    """
    integral, x, point = limit.args
    if integral.op != "integral" or any(x.data in free_names(end) for end in integral.args[2:]):
        return None
    body, *rest = integral.args
    moving = [f for f in factors_of(body) if x.data in free_names(f)]
    if rest[0].data in free_names(point) or not all(map(_is_bounded, moving)):
        return None
    weight = mul(*(f for f in factors_of(body) if f not in moving))
    inner = make("limit", mul(*moving), x, point, data=limit.data)
    return make("integral", weight * inner, *rest), make("integral", make("abs", weight), *rest)


def _is_bounded(node: Node) -> bool:
    outside = topological(node, stop=lambda n: n.op in _BOUNDED)
    plain = all(n.op in _BOUNDED | _KEEP_BOUNDED or (n.op == "ipow" and n.data >= 0) for n in outside)
    return plain and BINDERS.isdisjoint(operators(node)) and not free_names(domain(node))
