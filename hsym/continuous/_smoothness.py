"""Proves how smooth a function is along a path. Every rate of convergence rests on that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from hsym._core.definedness import domain
from hsym._core.graph import BINDERS, ONE, TRUE, ZERO, Node, all_of, compare, make, negate, topological
from hsym._core.walk import free_names, substitute, transform
from hsym.continuous._facts import Facts
from hsym.continuous._transfer import MAY_JUMP

Grade = Literal["smooth", "kinked", "rough"]  # analytic; continuous and piecewise analytic; neither was shown
_KINKS = frozenset({"relu", "abs", "max", "min"})


@dataclass(frozen=True)
class Graded:
    formula: Node  # with the kinks that are never crossed taken out
    grade: Grade


def graded(function: Node, variable: Node, facts: Facts, value: Node | None = None) -> Graded:
    """How `function` depends on `variable`, which takes every `value` that the facts allow (by default, itself)."""
    along: Mapping[str, Node] = {} if value is None else {variable.data: value}

    def holds(claim: Node) -> bool:
        return claim is TRUE or facts.prove(substitute(claim, along))

    def varies(node: Node) -> bool:
        return variable.data in free_names(node)

    def resolved(node: Node) -> Node:
        if varies(node):
            for branch, condition in _branches(node):
                if holds(condition):
                    return branch
        return node

    if any(node.op in BINDERS for node in topological(function)):
        return Graded(function, "rough")
    formula = transform(function, resolved)
    varying = [node for node in topological(formula) if varies(node)]
    used = {node.op for node in varying}
    if used & MAY_JUMP or not holds(all_of(domain(function), *map(_inside_domain, varying))):
        return Graded(formula, "rough")
    return Graded(formula, "kinked" if used & _KINKS else "smooth")


def _branches(node: Node) -> list[tuple[Node, Node]]:
    """The smooth formulas that `node` switches between, each with a condition under which it is the only one."""
    if node.op in ("relu", "abs"):
        (x,) = node.args
        return [(x, compare("ge", x, 0)), (ZERO if node.op == "relu" else -x, compare("le", x, 0))]
    if node.op in ("sign", "step"):
        (x,) = node.args
        return [(ONE, compare("gt", x, 0)), (ZERO if node.op == "step" else -ONE, compare("lt", x, 0))]
    if node.op in ("max", "min"):
        relation = "ge" if node.op == "max" else "le"
        return [(a, all_of(*(compare(relation, a, b) for b in node.args if b is not a))) for a in node.args]
    if node.op == "piecewise":
        values, conditions = node.args[::2], node.args[1::2]
        return [(value, all_of(*map(negate, conditions[:k]), conditions[k])) for k, value in enumerate(values)]
    return []


def _inside_domain(node: Node) -> Node:
    """Off the edge of a closed domain, where the slope is infinite."""
    if node.op in ("sqrt", "pow"):
        return compare("gt", node.args[0], 0)
    return compare("lt", make("abs", node.args[0]), 1) if node.op in ("asin", "acos") else TRUE
