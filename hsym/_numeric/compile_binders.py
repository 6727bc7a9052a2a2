"""Sums, derivatives and integrals in compiled code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

from hsym._core.errors import InputError
from hsym._core.graph import (
    BINDERS,
    KINKED,
    ONE,
    RANGES,
    RELATIONS,
    ZERO,
    Node,
    add,
    const,
    make,
    mul,
    rebuild,
    topological,
    var,
)
from hsym._core.walk import free_names, operators, substitute, transform, variables

Compiler = Callable[[Sequence[str], Sequence[Node]], Callable[..., list[Any]]]

DERIVE_FIRST = "Find its closed form with hsym.derive, and compile that."
_LARGEST_UNROLLED = 20_000  # nodes
_MOST_SPLITTERS = 2_000


def written_out(roots: list[Node]) -> list[Node]:
    """Derivatives taken and short ranges unrolled. What has no numerical meaning is refused."""
    return [transform(root, _write_out) if operators(root) & BINDERS else root for root in roots]


def _write_out(node: Node) -> Node:
    if node.op == "limit":
        raise InputError(f"A limit cannot be compiled. {DERIVE_FIRST}")
    if node.op == "derivative":
        return _derivative(node)
    if node.op not in RANGES:
        return node
    body, index, low, high = node.args
    if "inf" in (low.op, high.op):
        raise InputError(f"An infinite {node.op} cannot be compiled. {DERIVE_FIRST}")
    if not all(end.op == "const" and end.data.denominator == 1 for end in (low, high)):
        return node
    count = int(high.data - low.data) + 1
    if count == 0 and node.op in ("sum", "product"):
        return ZERO if node.op == "sum" else ONE
    if count < 1 or count * len(topological(body)) > _LARGEST_UNROLLED:
        return node
    terms = [substitute(body, {index.data: const(low.data + k)}) for k in range(count)]
    if node.op in ("sum", "product"):
        return add(*terms) if node.op == "sum" else mul(*terms)
    return make(node.op[:3], *terms) if count > 1 else terms[0]


def _derivative(node: Node) -> Node:
    import sympy

    from hsym._language.lift import lift
    from hsym._language.lower import lower

    body, bound, point = node.args
    derivative = sympy.diff(lift(body), lift(bound), node.data)
    if derivative.has(sympy.Derivative, sympy.DiracDelta):
        raise InputError(f"This derivative passes through a jump, and cannot be compiled. {DERIVE_FIRST}")
    return substitute(lower(derivative), {bound.data: point})


def with_routines(roots: list[Node], compiler: Compiler) -> list[Node]:
    """Each outermost binder as a `routine` node: a function of its two ends and its body's other variables."""
    from hsym._numeric.compile_quadrature import Quadrature, Reduction

    image: dict[Node, Node] = {}
    for node in topological(*roots):
        if node.op not in BINDERS:
            image[node] = rebuild(node, [image[a] for a in node.args])
            continue
        body, bound, low, high = node.args
        others = [name for name in variables(body) if name != bound.data]
        names = [bound.data, *others]
        routine: Any
        if node.op == "integral":
            splitters = [compiler(names, [splitter]) for splitter in _splitters(body, bound.data)]
            routine = Quadrature(compiler(names, [body]), splitters)
        else:
            routine = Reduction(node.op, compiler(names, [body]))
        image[node] = make("routine", image[low], image[high], *map(var, others), data=routine)
    return [image[root] for root in roots]


def _splitters(body: Node, name: str) -> list[Node]:
    """Functions whose zeros are the kinks, poles, peaks and steep places of `body`, innermost first."""
    found: list[Node] = []
    for node in topological(body, stop=lambda n: n.op in BINDERS):
        if node.op in KINKED | {"sqrt", "log", "pow", "sigmoid", "softplus", "tanh", "erf", "ipow"}:
            found.append(node.args[0])
        elif node.op == "div":
            found.append(node.args[1])
        elif node.op in RELATIONS | {"max", "min"}:
            found += [a - b for a, b in combinations(node.args, 2)]
        elif node.op == "foreign" and node.data.__name__ in ("floor", "ceiling"):
            found.append(make("sin", node.args[0] * make("pi")))
    found = [node for node in dict.fromkeys(found) if name in free_names(node)]
    if len(found) > _MOST_SPLITTERS:
        raise InputError(f"This integrand has too many kinks for quadrature. {DERIVE_FIRST}")
    return found
