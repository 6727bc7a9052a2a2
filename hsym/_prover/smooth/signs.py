"""Sets of possible signs, and the statement that an expression has one of them."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from hsym._core.graph import FALSE, ONE, TRUE, Node, compare, topological

Signs = frozenset[int]

POSITIVE, NEGATIVE, NULL = frozenset({1}), frozenset({-1}), frozenset({0})
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | NULL, NEGATIVE | NULL, POSITIVE | NEGATIVE
ANY = NONZERO | NULL
ONE_SIDED = (POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE)

OF_RELATION = {"lt": NEGATIVE, "le": NONPOSITIVE, "gt": POSITIVE, "ge": NONNEGATIVE, "eq": NULL, "ne": NONZERO}
_RELATION = {signs: op for op, signs in OF_RELATION.items()}


class Literal(NamedTuple):
    """`node` has one of `signs`. A hypothesis also says that it is defined; a goal speaks only of where it is."""

    node: Node
    signs: Signs

    @property
    def opposite(self) -> Literal:
        return Literal(self.node, ANY - self.signs)

    @property
    def formula(self) -> Node:
        if self.signs in _RELATION:
            return compare(_RELATION[self.signs], self.node, 0)
        return TRUE if self.signs else FALSE


ABSURD = Literal(ONE, NEGATIVE)  # as a goal, it says that the region is empty


def sign(value: Fraction | int) -> int:
    return (value > 0) - (value < 0)


def scaled(signs: Signs, factor: int) -> Signs:
    return frozenset(factor * s for s in signs)


def times(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


def raised(signs: Signs, exponent: Fraction | int) -> Signs:
    """The signs of a power, where it is defined."""
    if exponent < 0:
        signs -= NULL
    if exponent.denominator != 1:
        return signs - NEGATIVE
    return signs if exponent % 2 else frozenset(map(abs, signs))


def size(*nodes: Node) -> int:
    return sum(1 + len(node.args) for node in topological(*nodes))


def cases(formula: Node) -> Iterator[tuple[Literal, ...]]:
    """Conjunctions of literals that cover a two-valued formula. `integer` tests are dropped, which only widens them."""
    stack: list[tuple[tuple[Literal, ...], tuple[tuple[Node, bool], ...]]] = [((), ((formula, True),))]
    while stack:
        found, pending = stack.pop()
        if not pending:
            yield tuple(dict.fromkeys(found))
            continue
        (node, wanted), rest = pending[0], pending[1:]
        if node.op in OF_RELATION:
            literal = literal_of(node)
            stack.append(((*found, literal if wanted else literal.opposite), rest))
        elif node.op == "integer":
            stack.append((found, rest))
        elif node.op == "not":
            stack.append((found, ((node.args[0], not wanted), *rest)))
        else:
            parts = [(a, wanted != (node.op == "implies" and i == 0)) for i, a in enumerate(node.args)]
            if (node.op == "and") == wanted:
                stack.append((found, (*parts, *rest)))
            else:
                stack.extend((found, (part, *rest)) for part in reversed(parts))


def literal_of(relation: Node) -> Literal:
    return Literal(relation.args[0] - relation.args[1], OF_RELATION[relation.op])
