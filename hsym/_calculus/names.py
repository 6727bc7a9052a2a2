"""Names for bound variables that cannot be mistaken for the user's free ones."""

from __future__ import annotations

from hsym._core.graph import BINDERS, Node, make, topological, var
from hsym._core.walk import free_names, substitute, transform

LOCAL = "\N{INVISIBLE SEPARATOR}"  # marks a bound variable, so that no hypothesis is taken to be about it


def printable(text: str) -> str:
    return text.replace(LOCAL, "_")


def localised(root: Node) -> Node:
    """`root` with each bound variable marked, and told apart from those of the binders inside it."""
    heights: dict[Node, int] = {}

    def rule(node: Node) -> Node:
        if node.op in BINDERS:
            body, x, *rest = node.args
            height = 1 + max((heights.get(n, 0) for n in topological(body, stop=heights.__contains__)), default=0)
            local = var(f"{x.data.partition(LOCAL)[0]}{LOCAL}{height}")
            if local is not x:
                while local.data in free_names(body):
                    local = var(f"{local.data}'")
                node = make(node.op, substitute(body, {x.data: local}), local, *rest, data=node.data)
            heights[node] = height
        return node

    return transform(root, rule)


def with_written_names(root: Node) -> Node:
    """`root` with the user's names for its bound variables, where they are free to use."""

    def rule(node: Node) -> Node:
        if node.op not in BINDERS:
            return node
        body, x, *rest = node.args
        name = x.data.partition(LOCAL)[0]
        while name in free_names(body) - {x.data}:
            name += "_"
        return make(node.op, substitute(body, {x.data: var(name)}), var(name), *rest, data=node.data)

    return transform(root, rule)
