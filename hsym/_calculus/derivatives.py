"""Derivatives on the graph, by the chain rule.

Where a function has a derivative, that is the value. Where it has none, `relu` and `abs` count as having slope 0 at 0.
At any other kink, and for higher orders, the derivative is the limit of the difference quotient, and is undefined
where that does not exist.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from hsym._calculus.terms import Unsolved
from hsym._core.definedness import domain, foreign_name
from hsym._core.graph import (
    BINDERS,
    FORMULAS,
    ONE,
    PI,
    RELATIONS,
    TRUE,
    ZERO,
    Node,
    affine,
    all_of,
    compare,
    make,
    mul,
    topological,
    var,
)
from hsym._core.walk import free_names, fresh_name, substitute, transform


def expand_derivative(node: Node, never: Callable[[Node], bool] = lambda formula: False) -> Node:
    """A graph for a `derivative` node. It holds a limit if the body has kinks that no convention covers.

    `never` may know that a formula holds nowhere, which saves a branch.
    """
    body, x, point = node.args
    name, order = x.data, node.data
    moving = [n for n in topological(body, stop=lambda n: name not in free_names(n)) if name in free_names(n)]
    result = body
    for _ in range(order):
        result = _chain_rule(result, name)
    if order == 1 and sum(n.op in ("relu", "abs") for n in moving) > 1:
        # Two kinks may cancel, as in relu(x) - relu(-x), whose slope at 0 is not the 0 of the chain rule.
        right, left = _chain_rule(body, name, 1), _chain_rule(body, name, -1)
        cancel = all_of(compare("eq", right, left), compare("ne", right, result))
        if not never(substitute(cancel, {name: point})):
            result = make("piecewise", right, cancel, result, TRUE)
    edges = dict.fromkeys(edge for n in moving for edge in _edges(n, order) if name in free_names(edge))
    smooth = all_of(domain(body), *(all_of(domain(edge), compare("ne", edge, 0)) for edge in edges))
    if not edges:
        return substitute(result if smooth is TRUE else make("piecewise", result, smooth), {name: point})
    h = var(fresh_name("h", free_names(body) | free_names(point)))

    def lower_order(at: Node) -> Node:
        return make("derivative", body, x, at, data=order - 1) if order > 1 else substitute(body, {name: at})

    quotient = make("limit", (lower_order(point + h) - lower_order(point)) / h, h, ZERO, data="+-")
    return make("piecewise", substitute(result, {name: point}), substitute(smooth, {name: point}), quotient, TRUE)


def _edges(node: Node, order: int) -> Iterator[Node]:
    """What is zero wherever the chain rule may fail at `node`."""
    op, args = node.op, node.args
    if op in ("sign", "step", "sqrt", "pow") or (op in ("relu", "abs") and order > 1):
        yield args[0]
    elif op in ("asin", "acos"):
        yield 1 - args[0] ** 2
    elif op in RELATIONS:
        yield args[0] - args[1]
    elif op in ("max", "min"):
        yield from (a - b for i, a in enumerate(args) for b in args[:i])
    elif op == "integer":
        raise Unsolved("a derivative is taken of a test for whole numbers")


def _chain_rule(body: Node, name: str, side: int = 0) -> Node:
    """At the kink of a relu or abs, the slope is that to the right (side 1), to the left (-1), or 0."""
    slopes: dict[Node, Node] = {}
    for node in topological(body, stop=lambda n: name not in free_names(n) or n.op in BINDERS):
        constant = name not in free_names(node) or node.op in FORMULAS
        if node.op in BINDERS and not constant:
            raise Unsolved(f"a derivative is taken of an inner {node.op} that has no closed form")
        slopes[node] = ZERO if constant else _slope(node, [slopes[a] for a in node.args])
        if side and not constant and node.op in ("relu", "abs"):
            u = node.args[0]
            at_kink = side * make(node.op, side * slopes[u])
            slopes[node] = make("piecewise", at_kink, compare("eq", u, 0), slopes[node], TRUE)
    return slopes[body]


def _sum(terms: Iterator[tuple[Node, Node]]) -> Node:
    return affine((1, mul(partial, slope)) for partial, slope in terms if slope is not ZERO)


def _slope(node: Node, slopes: list[Node]) -> Node:
    args = node.args
    match node.op:
        case "var":
            return ONE
        case "affine":
            return affine((c, s) for c, s in zip(node.data[0], slopes, strict=True) if s is not ZERO)
        case "mul":
            return _sum((mul(*args[:i], *args[i + 1 :]), s) for i, s in enumerate(slopes))
        case "div":
            return _sum(zip((1 / args[1], -args[0] / args[1] ** 2), slopes, strict=True))
        case "pow":
            return _sum(zip((args[1] * args[0] ** (args[1] - 1), node * make("log", args[0])), slopes, strict=True))
        case "max" | "min":
            rows = (part for a, s in zip(args, slopes, strict=True) for part in (s, compare("eq", a, node)))
            return make("piecewise", *rows)
        case "piecewise":
            return make("piecewise", *(slopes[i] if i % 2 == 0 else a for i, a in enumerate(args)))
        case "sign" | "step":
            return ZERO
        case "ipow" if not node.data:
            return ZERO
    return _sum(iter([(_outer_slope(node), slopes[0])]))


def _outer_slope(node: Node) -> Node:
    u = node.args[0]
    match foreign_name(node) if node.op == "foreign" else node.op:
        case "ipow":
            return node.data * u ** (node.data - 1) if node.data != 1 else ONE
        case "relu":
            return make("sign", node)
        case "abs":
            return make("sign", u)
        case "exp":
            return node
        case "log":
            return 1 / u
        case "sqrt":
            return 1 / (2 * node)
        case "sigmoid":
            return node * (1 - node)
        case "softplus":
            return make("sigmoid", u)
        case "erf" | "erfc":
            return (2 if node.op == "erf" else -2) * make("exp", -(u**2)) / make("sqrt", PI)
        case "sin" | "sinh" | "cosh":
            return make({"sin": "cos", "sinh": "cosh", "cosh": "sinh"}[node.op], u)
        case "cos":
            return -make("sin", u)
        case "tan" | "tanh":
            return 1 + node**2 if node.op == "tan" else 1 - node**2
        case "asin" | "acos":
            return (1 if node.op == "asin" else -1) / make("sqrt", 1 - u**2)
        case "atan" | "atanh":
            return 1 / (1 + u**2 if node.op == "atan" else 1 - u**2)
        case "asinh":
            return 1 / make("sqrt", 1 + u**2)
    raise Unsolved(f"no derivative is known for {getattr(node.data, '__name__', node.data)}")


def without_convention(written: Node, closed: Node, name: str, *, is_claim: bool) -> Node:
    """`closed`, the closed form of `written`, with its kinks as maxima if they may have come from a binder.

    The convention at 0 is for a relu that the user wrote, not for one that happens to express an integral.
    """
    outside = [n for n in topological(written, stop=lambda n: n.op in BINDERS) if name in free_names(n)]
    if not any(n.op in BINDERS for n in outside):
        return closed

    def rule(node: Node) -> Node:
        if node.op not in ("relu", "abs") or name not in free_names(node):
            return node
        return make("max", node.args[0], ZERO if node.op == "relu" else -node.args[0])

    if is_claim and any(n.op in ("relu", "abs") for n in outside):
        raise Unsolved("one derivative is taken of both a relu or abs and an inner operator; take it of each apart")
    return transform(closed, rule)
