"""Formulas in `dot`, `norm` and `angle`: which variables are vectors, and the formula in coordinates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hsym._core.errors import InputError
from hsym._core.graph import BINDERS, Node, add, make, rebuild, topological
from hsym._core.rows import text_of
from hsym._core.walk import free_names, linear_form, substitute, transform
from hsym.kernels._symbols import OF_VECTORS


def takes_vectors(node: Node) -> bool:
    return node.op == "call" and node.data in OF_VECTORS


def vector_names(*roots: Node, pairs: Sequence[tuple[str, str]], known: Sequence[str] = ()) -> frozenset[str]:
    """The variables that are vectors: the `known` ones, and the terms of an argument of `dot`, `norm` or `angle`.

    A function inside such an argument acts on each coordinate. `pairs` has the names of the two points, part by
    part. A vector anywhere else is an error.
    """
    nodes = topological(*roots)
    arguments = [a for node in nodes if takes_vectors(node) for a in node.args]
    names = {term.data for a in arguments for term in linear_form(a)[0] if term.op == "var"}
    names |= {*known, *(name for a in arguments for name in bare_names(a) if len(pairs) == 1 and name in pairs[0])}
    names |= {name for pair in pairs if names.intersection(pair) for name in pair}
    for argument in arguments:
        terms, constant = linear_form(argument)
        if constant or any(names.isdisjoint(bare_names(term)) and not _has_bare_function(term) for term in terms):
            raise InputError(f"{text_of(argument)} holds a number where dot, norm and angle need a vector.")
    bound = {node.args[1].data for node in nodes if node.op in BINDERS}
    if misused := sorted(names & bound.union(*map(bare_names, roots))):
        raise InputError(
            f"{misused[0]} is a vector in one place and a number in another. Use it only inside dot, norm and angle."
        )
    return frozenset(names)


def _outside_calls(root: Node) -> list[Node]:
    return topological(root, stop=lambda node: node.op == "call")


def bare_names(root: Node) -> set[str]:
    return {node.data for node in _outside_calls(root) if node.op == "var"}


def _has_bare_function(root: Node) -> bool:
    return any(node.op == "call" and not takes_vectors(node) for node in _outside_calls(root))


def without_angles(root: Node) -> Node:
    def rule(node: Node) -> Node:
        if not (takes_vectors(node) and node.data == "angle"):
            return node
        first, second = (make("call", a, data="norm") for a in node.args)
        return make("acos", make("call", *node.args, data="dot") / (first * second))

    return transform(root, rule)


def in_coordinates(root: Node, vectors: Mapping[str, Sequence[Node]]) -> Node:
    """`root` with the given coordinates in place of its vectors."""
    dimension = len(next(iter(vectors.values()), ()))
    image: dict[Node, Node] = {}
    for node in topological(without_angles(root)):
        image[node] = result = rebuild(node, [image[a] for a in node.args])
        if takes_vectors(node) and not free_names(node).isdisjoint(vectors):
            sides = [
                [substitute(a, {n: v[k] for n, v in vectors.items()}) for k in range(dimension)] for a in result.args
            ]
            if node.data == "dot":
                image[node] = add(*(a * b for a, b in zip(*sides, strict=True)))
            else:
                image[node] = make("abs", *sides[0]) if dimension == 1 else make("sqrt", add(*(a**2 for a in sides[0])))
    return image[without_angles(root)]


def coordinate_pairs(names: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The coordinates of the two points among `names`: x and y, or x1, x2, ... and y1, y2, ..."""
    endings = {
        name[1:] for name in names if name[0] in "xy" and (len(name) == 1 or name[1:].removeprefix("_").isdecimal())
    }
    ordered = sorted(endings, key=lambda ending: (len(ending), ending))
    return tuple(f"x{ending}" for ending in ordered), tuple(f"y{ending}" for ending in ordered)
