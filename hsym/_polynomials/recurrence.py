"""Counts the monomials of a pyramid from its shape alone, as if nothing cancelled.

Call the *level* of a monomial the least m for which it occurs in P^m. If P has a constant term, each power holds
the monomials of the one before. If not, and P is built from parts on disjoint variables, it is homogeneous for some
grading, so that different powers share no monomial. Either way the number of monomials at each level tells the
number in every power, and

- in a sum on disjoint variables, levels add, by the binomial theorem: the counts by level are convolved;
- in a product on disjoint variables, the counts of the m-th powers multiply.

`cancellation.py` says when the true count is this one. It is an upper bound in any case.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from typing import Any, NamedTuple

from flint import fmpz_poly

from hsym._core.graph import Node
from hsym._core.limits import limits
from hsym._polynomials.circuit import Circuit


class _Tree(NamedTuple):
    """A shape with its variables' names erased, so that the nodes of one layer are counted once."""

    kind: str
    parts: tuple[tuple[int, int], ...]  # a tree's index, and its multiplicity in a sum or exponent in a product
    has_constant: bool


class _Shape(NamedTuple):
    """What is left of a gate when coefficients are forgotten, and so `P + P` is `P`."""

    kind: str
    parts: dict[int, int]  # a shape's index, and its exponent
    names: frozenset[str]
    tree: int | None  # None if two parts, here or below, share a variable


class Shapes:
    def __init__(self, circuit: Circuit) -> None:
        self._shapes: list[_Shape] = []
        self._trees: list[_Tree] = []
        self._shape_index: dict[Any, int] = {}
        self._tree_index: dict[_Tree, int] = {}
        self._counts: dict[int, int | None] = {}
        self._of: dict[Node, int] = {}
        for gate in circuit.order:
            self._of[gate] = self._shape_of(gate, circuit)

    def count(self, gate: Node) -> int | None:
        """The monomials that `gate` has if nothing cancels. None if it is no pyramid."""
        tree = self._shapes[self._of[gate]].tree
        if tree is not None and tree not in self._counts:
            self._counts[tree] = self._count(tree)
        return None if tree is None else self._counts[tree]

    def _shape_of(self, gate: Node, circuit: Circuit) -> int:
        if circuit.is_coefficient(gate):
            return self._intern("product", {})
        if gate.op == "var":
            return self._intern("variable", {}, frozenset([gate.data]))
        kind = "sum" if gate in circuit.sums else "product"
        parts: dict[int, int] = {}
        for part in circuit.parts(gate):
            shape = self._shapes[self._of[part]]
            for inner, power in (shape.parts if shape.kind == kind else {self._of[part]: 1}).items():
                parts[inner] = 1 if kind == "sum" else parts.get(inner, 0) + power * circuit.products[gate][part]
        return next(iter(parts)) if list(parts.values()) == [1] else self._intern(kind, parts)

    def _intern(self, kind: str, parts: dict[int, int], own: frozenset[str] = frozenset()) -> int:
        key = (kind, frozenset(parts.items()), own)
        if key not in self._shape_index:
            inner = [self._shapes[part] for part in parts]
            names = own.union(*(shape.names for shape in inner))
            trees = [shape.tree for shape in inner if shape.tree is not None]
            disjoint = len(trees) == len(inner) and len(names) == len(own) + sum(len(s.names) for s in inner)
            self._shape_index[key] = len(self._shapes)
            tree = self._intern_tree(kind, trees, list(parts.values())) if disjoint else None
            self._shapes.append(_Shape(kind, parts, names, tree))
        return self._shape_index[key]

    def _intern_tree(self, kind: str, trees: list[int], powers: list[int]) -> int:
        parts = Counter(trees).items() if kind == "sum" else zip(trees, powers, strict=True)
        constants = [self._trees[part].has_constant for part in trees]
        tree = _Tree(kind, tuple(sorted(parts)), all(constants) if kind == "product" else any(constants))
        if tree not in self._tree_index:
            self._tree_index[tree] = len(self._trees)
            self._trees.append(tree)
        return self._tree_index[tree]

    def _count(self, root: int) -> int | None:
        highest = {root: 1}  # the highest power of each tree that matters
        for index in range(root, -1, -1):
            tree = self._trees[index]
            for part, power in tree.parts if index in highest else ():
                highest[part] = max(highest.get(part, 0), highest[index] * (power if tree.kind == "product" else 1))
        if max(highest.values()) > limits.exponent:
            return None
        in_power: dict[int, list[int]] = {}
        for index in sorted(highest):
            tree, length = self._trees[index], highest[index] + 1
            if tree.kind == "sum":
                in_power[index] = self._powers_of_sum(tree, in_power, length)
            else:
                in_power[index] = [math.prod(in_power[p][e * m] for p, e in tree.parts) for m in range(length)]
        return in_power[root][1]

    def _powers_of_sum(self, tree: _Tree, in_power: dict[int, list[int]], length: int) -> list[int]:
        by_level = fmpz_poly([1])
        for part, multiplicity in tree.parts:
            counts = in_power[part][:length]
            if self._trees[part].has_constant:
                counts = [after - before for before, after in itertools.pairwise([0, *counts])]
            by_level = by_level.mul_low(fmpz_poly(counts).pow_trunc(multiplicity, length), length)
        counts = [int(by_level[m]) for m in range(length)]
        return list(itertools.accumulate(counts)) if tree.has_constant else counts
