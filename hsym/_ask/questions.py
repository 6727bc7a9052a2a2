"""Turns the arguments of a public call into a `Question`."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from hsym._ask.recursions import closed_recursions
from hsym._core.errors import HsymError, InputError
from hsym._core.graph import BINDERS, RELATIONS, Node, compare, const, make, topological
from hsym._core.problem import Problem
from hsym._core.walk import free_names, linear_form, operators, transform, variables
from hsym._language.reading import read_expression, read_formula, refuse_two_meanings_of_e, with_functions_of
from hsym._language.scope import Scope
from hsym._logic.terms import own_sizes, sizes
from hsym._logic.unroll import unroll
from hsym._prover.decide import with_integers
from hsym._results.question import Question, Wording

_PERIODIC = frozenset({"sin", "cos", "tan", "foreign"})


def listed(items: Any) -> list[Any]:
    """One item, None or any collection, as a list."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str | bytes) else [items]


def seconds_of(timeout: Any) -> float:
    if timeout is None:
        return math.inf
    if isinstance(timeout, bool) or not isinstance(timeout, numbers.Real) or not float(timeout) > 0:
        raise InputError(f"`timeout` is {timeout!r}. Give a positive number of seconds, or None for no limit.")
    return float(timeout)


def ask(
    subject: Any, given: Any, let: Any, networks: Mapping[str, Any] | None, *, claim: bool
) -> tuple[Question, Scope]:
    scope, hypotheses = with_functions_of(subject, Scope.build(listed(let), networks)), listed(given)
    refuse_two_meanings_of_e([subject, *hypotheses], scope)
    read = read_formula if claim else read_expression
    written = Wording(read(subject, scope), tuple(read_formula(h, scope) for h in hypotheses))
    weights = [symbol for network in (networks or {}).values() for symbol in getattr(network, "_symbols", {}).values()]
    assumed, integers, symbols = _assumptions([subject, *hypotheses, *weights])

    recursions, roots = closed_recursions(scope.recursions, [written.subject, *written.given, *assumed])
    roots = [_without_infinity(unroll(root, recursions), claim and i == 0) for i, root in enumerate(roots)]
    problem = with_integers(Problem(roots[0], tuple(dict.fromkeys(roots[1:])), integers, recursions))
    counters = problem.integers | {name for name, symbol in symbols.items() if symbol.is_integer}
    if counters and "limit" in operators(*roots):
        subject_node, *given_nodes = (_along_whole_numbers(f, counters) for f in (problem.subject, *problem.given))
        problem = replace(problem, subject=subject_node, given=tuple(given_nodes))
    problem = replace(problem, integers=(problem.integers | _size_names(roots, problem)) & set(variables(*roots)))

    if let or networks or (isinstance(subject, str) and "expectation" in subject.lower()):
        try:
            named = scope.unexpanded()
            shown = tuple(read_formula(h, named) for h in hypotheses)
            stated = read(subject, named)
            written = Wording(stated, shown, _definitions_used([stated, *shown], scope))
        except HsymError:
            pass  # the expanded form is then shown
    shown_given = with_integers(Problem(written.subject, (*written.given, *assumed))).given
    return Question(problem, replace(written, given=shown_given), symbols), scope


def _definitions_used(roots: list[Node], scope: Scope) -> tuple[tuple[Node, Node], ...]:
    definitions = scope.definitions_shown()
    used: set[str] = set()
    while fresh := {node.data for node in topological(*roots) if node.op == "call"} - used:
        used |= fresh
        roots = [body for head, body in definitions if head.data in fresh]
    return tuple((head, body) for head, body in definitions if head.data in used)


def _assumptions(values: list[Any]) -> tuple[tuple[Node, ...], frozenset[str], dict[str, Any]]:
    objects = [value for value in values if hasattr(value, "free_symbols")]
    if not objects:
        return (), frozenset(), {}

    from hsym._language.lower import assumptions

    return assumptions(*objects)


def _size_names(roots: list[Node], problem: Problem) -> frozenset[str]:
    """A variable that counts terms or layers, such as n in Sum(k, (k, 1, n + 1)), is whole without saying."""
    if not sizes(roots, problem.recursions):
        return frozenset()
    names: dict[Node, frozenset[str]] = {}
    for node in topological(*roots):
        parts = [names[a] for a in node.args]
        if node.op in BINDERS:  # a bound variable is not the free one of its name
            parts[0] -= {node.args[1].data}
        for terms, constant in map(linear_form, own_sizes(node, problem.recursions)):
            if len(terms) == 1 and constant.denominator == 1:
                parts.append(frozenset(t.data for t, c in terms.items() if t.op == "var" and c.denominator == 1))
        names[node] = frozenset().union(*parts)
    return frozenset().union(*(names[root] for root in roots))


def _along_whole_numbers(root: Node, counters: frozenset[str]) -> Node:
    """The limit of a sequence may exist where that over the reals does not, if a wave or a floor comes into it."""

    def rule(node: Node) -> Node:
        if node.op != "limit" or node.args[2].op != "inf" or node.args[1].data not in counters:
            return node
        body, n, point = node.args
        if not any(part.op in _PERIODIC and n.data in free_names(part) for part in topological(body)):
            return node
        return make("limit", body + 0 * const(-1) ** n, n, point, data=node.data)  # defined at whole numbers only

    return transform(root, rule)


def _without_infinity(root: Node, is_claim: bool) -> Node:
    """`x < oo` says that x has a value. Only a whole claim may say that an integral, sum or limit is infinite."""
    if "inf" not in operators(root):
        return root

    def rule(node: Node) -> Node:
        if node.op in RELATIONS and [a.op for a in node.args].count("inf") == 1:
            left_is_infinite = node.args[0].op == "inf"
            infinity, other = node.args if left_is_infinite else reversed(node.args)
            other_is_less = (infinity.data > 0) != left_is_infinite
            if node.op == "ne" or (node.op != "eq" and (node.op[0] == "l") == other_is_less):
                return (
                    compare("eq", other, other) if node.op[1] != "e" or operators(other).isdisjoint(BINDERS) else node
                )
            if operators(other).isdisjoint(BINDERS):
                return compare("ne", other, other)
        return node

    result = transform(root, rule)
    for node in topological(result):
        may_be_infinite = (
            node.args[2:]
            if node.op in BINDERS
            else node.args
            if is_claim and node is result and node.op == "eq"
            else ()
        )
        if sum(a.op == "inf" for a in node.args) > sum(a.op == "inf" for a in may_be_infinite):
            raise InputError(
                "oo is not a real number. It can stand as an end of an Integral or a Sum, as the point of a Limit, "
                "in `x < oo`, or in a whole claim such as `Limit(...) == oo`."
            )
    return result
