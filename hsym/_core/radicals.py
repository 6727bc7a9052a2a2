"""Quadratic irrationals, written as people read them."""

from __future__ import annotations

from fractions import Fraction

from hsym._core.graph import Node, affine, const, make


def with_radical(node: Node) -> Node:
    """A `root` of a quadratic, with a square root. Any other node is returned as it is."""
    if node.op != "root" or len(node.data[0]) != 3:
        return node
    c, b, a = node.data[0]
    radicand, outside = b * b - 4 * a * c, 1
    for factor in range(2, 1000):
        while radicand and radicand % (factor * factor) == 0:
            radicand, outside = radicand // (factor * factor), outside * factor
    scale = Fraction(outside if node.data[1] else -outside, 2 * abs(a))
    return affine([(scale, make("sqrt", const(radicand)))], Fraction(-b, 2 * a))
