"""Derivatives on the graph, and the conditions under which they exist."""

from __future__ import annotations

from collections.abc import Callable

from hsym._core.definedness import own_condition
from hsym._core.graph import ONE, PI, SMOOTH, ZERO, Node, add, affine, conjuncts, const, make, mul, power, topological
from hsym._core.walk import free_names
from hsym._prover.smooth.signs import NULL, OF_RELATION, Literal, literal_of

_SLOPES: dict[str, Callable[[Node, Node], Node]] = {
    "exp": lambda u, f: f,
    "log": lambda u, f: 1 / u,
    "sqrt": lambda u, f: 1 / (2 * f),
    "sigmoid": lambda u, f: f * make("sigmoid", -u),
    "softplus": lambda u, f: make("sigmoid", u),
    "erf": lambda u, f: 2 * make("exp", -(u**2)) / make("sqrt", PI),
    "sin": lambda u, f: make("cos", u),
    "cos": lambda u, f: -make("sin", u),
    "tan": lambda u, f: 1 + f**2,
    "asin": lambda u, f: 1 / make("sqrt", 1 - u**2),
    "acos": lambda u, f: -1 / make("sqrt", 1 - u**2),
    "atan": lambda u, f: 1 / (1 + u**2),
    "sinh": lambda u, f: make("cosh", u),
    "cosh": lambda u, f: make("sinh", u),
    "tanh": lambda u, f: 1 - f**2,
    "asinh": lambda u, f: 1 / make("sqrt", 1 + u**2),
    "atanh": lambda u, f: 1 / (1 - u**2),
}
_DIFFERENTIABLE = SMOOTH | {"var", "affine", "mul", "div", "ipow"}


def moving_nodes(root: Node, name: str) -> list[Node]:
    """The nodes of `root` that depend on a variable, arguments first."""
    return [n for n in topological(root, stop=lambda n: name not in free_names(n)) if name in free_names(n)]


def is_smooth(root: Node, name: str) -> bool:
    """Whether `root` is built, as a function of `name`, from operations that are continuous on their domains."""
    return all(n.op in _DIFFERENTIABLE or (n.op == "pow" and n.args[1].op == "const") for n in moving_nodes(root, name))


def derivative(root: Node, name: str) -> Node:
    """The derivative of a node that `is_smooth`. It is right wherever the `regularity` conditions hold."""
    slopes: dict[Node, Node] = {}
    for node in moving_nodes(root, name):
        args, inner = node.args, [slopes.get(a, ZERO) for a in node.args]
        match node.op:
            case "var":
                slope = ONE
            case "affine":
                slope = affine(zip(node.data[0], inner, strict=True))
            case "mul":
                slope = add(*(mul(d, *args[:i], *args[i + 1 :]) for i, d in enumerate(inner) if d is not ZERO))
            case "div":
                slope = (inner[0] if inner[1] is ZERO else inner[0] - node * inner[1]) / args[1]
            case "ipow" | "pow":
                n = node.data if node.op == "ipow" else args[1].data
                slope = mul(const(n), power(args[0], const(n - 1)), inner[0]) if n else ZERO
            case op:
                slope = _SLOPES[op](args[0], node) * inner[0]
        slopes[node] = slope
    return slopes.get(root, ZERO)


def domain_literals(root: Node) -> list[Literal]:
    """Literals that hold wherever `root` is defined."""
    nodes = topological(root, stop=lambda n: n.op == "piecewise")
    conditions = conjuncts(*(own_condition(node) for node in nodes))
    return [literal_of(condition) for condition in conditions if condition.op in OF_RELATION]


def regularity(root: Node, name: str) -> list[Literal]:
    """What must hold for each operation of a smooth `root` that depends on `name` to be inside its open domain."""
    conditions = conjuncts(*(own_condition(node) for node in moving_nodes(root, name)))
    return [Literal(node, signs - NULL) for node, signs in map(literal_of, conditions)]
