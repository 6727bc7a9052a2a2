"""Removes the integrals, sums, limits and derivatives from an expression or a formula, innermost first."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Callable, Iterator
from fractions import Fraction

from hsym._calculus.binders import Calculator
from hsym._calculus.case import Divergent, Undefined, Work
from hsym._calculus.derivatives import expand_derivative, without_convention
from hsym._calculus.fold import fold, region_with_values
from hsym._calculus.names import LOCAL, localised, printable, with_written_names
from hsym._calculus.oracle import RELATION_OF_SIGN
from hsym._calculus.parameters import Leaf, Parameters, Tree, UnsolvedCase, explore, leaves
from hsym._calculus.present import present, relation
from hsym._calculus.rotation import chained
from hsym._calculus.simplify import expression_of, prune, simplify, surely
from hsym._calculus.symmetry import SWITCHES, free_angle, rotated, with_parts_named, within_one_turn
from hsym._calculus.terms import Expr, Unsolved
from hsym._calculus.veto import veto
from hsym._core.deadline import Deadline, OutOfTime
from hsym._core.definedness import domain, truth
from hsym._core.graph import (
    BINDERS,
    FALSE,
    FORMULAS,
    INFINITY,
    MINUS_INFINITY,
    ONE,
    RANGES,
    TRUE,
    ZERO,
    Node,
    affine,
    all_of,
    compare,
    conjuncts,
    make,
    mul,
    negate,
    rebuild,
    topological,
    var,
)
from hsym._core.problem import ClosedForm, Problem, Step, merge_trusts
from hsym._core.rows import text_of
from hsym._core.walk import free_names, operators, replace, substitute, transform, variables
from hsym._prover.integers import is_whole

_MOST_KINKS_TO_SPLIT = 6  # in a derivative, where cases give a shorter answer than the chain rule
_CONTINUOUS = frozenset({"const", "var", "pi", "affine", "mul", "ipow", "abs", "relu", "max", "min"})
_LARGEST_SIMPLIFIED = 1500
_MOST_ROWS = 16
_VETO_SHARE, _LONGEST_VETO = 0.05, 1.5


def derive(problem: Problem, deadline: Deadline) -> ClosedForm:
    """A closed form of `problem.subject`.

    Where a binder has no value, the conditions of an expression exclude the point, and a formula is undefined.
    """
    return closed_form(problem, deadline, lambda deriver: deriver.finish(deriver.close(problem.subject, deriver.case)))


def closed_form(problem: Problem, deadline: Deadline, compute: Callable[[Deriver], ClosedForm]) -> ClosedForm:
    deadline.attempt("splitting at the kinks")
    try:
        return compute(Deriver(problem, deadline))
    except Unsolved as unsolved:
        path = unsolved.path if isinstance(unsolved, UnsolvedCase) else ()
        where = " and ".join(text_of(relation(RELATION_OF_SIGN[sign], f)) for f, sign in path)
        hint = f" The first such case is where {where[:300]}." if where else ""
        return ClosedForm(None, reason=printable(f"No closed form was found: {unsolved}.{hint}"))
    except RecursionError:
        return ClosedForm(None, reason="No closed form was found: the expression is nested too deeply.")


def _without_value(node: Node, kind: str, causes: list[Undefined], *, is_subject: bool) -> ClosedForm:
    """The answer for a binder that has no finite value at any point that meets the hypotheses."""
    causes = [cause for cause in causes if cause.args] or [Undefined("no point meets the hypotheses")]
    directions = {cause.direction if isinstance(cause, Divergent) else 0 for cause in causes}
    if is_subject and kind == node.op == "limit" and directions in ({1}, {-1}):
        return ClosedForm(
            INFINITY if directions == {1} else MINUS_INFINITY, reason=f"The limit is infinite: {causes[0]}."
        )
    divergent = all(isinstance(cause, Divergent) for cause in causes)
    verb = (
        "has no value"
        if not divergent
        else "has no finite value"
        if kind not in ("integral", "sum")
        else "is divergent"
    )
    verb = "does not exist" if kind == "limit" and divergent and directions == {0} else verb
    return ClosedForm(None, reason=printable(f"The {kind} {verb}: {causes[0]}."), divergent=divergent)


class Deriver:
    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        given = conjuncts(*problem.given)
        whole = {h.args[0].data for h in given if h.op == "integer" and h.args[0].op == "var"}
        self.work = Work(deadline, problem.integers | whole, is_claim=problem.subject.op in FORMULAS)
        self.conditions: list[Node] = []
        self.steps: list[Step] = []
        self._guards: set[Node] = set()
        self._sure: set[Node] = set()  # defined wherever the hypotheses hold, and their guard if they have one
        self._free = frozenset(variables(problem.subject, *given))
        facts = [truth(h) for h in given if h.op != "integer" and BINDERS.isdisjoint(operators(h))]
        self.case = Parameters(tuple(facts), self.work)
        self._subject = localised(problem.subject)
        self._failures: list[ClosedForm] = []
        self._assume_ranges(self._subject)
        self._integrals = {n for n in topological(self._subject) if n.op == "integral" and free_names(n) <= self._free}
        self._veto_seconds = min(_VETO_SHARE * deadline.remaining, _LONGEST_VETO)

    def _assume_ranges(self, subject: Node) -> None:
        """A closed form for a sum is one for whole ends that are in order, and the conditions say so."""
        for node in topological(subject):
            ends = [end for end in node.args[2:] if end.op != "inf"] if node.op in RANGES else []
            if not ends or not self._free.issuperset(variables(*ends)) or not BINDERS.isdisjoint(operators(*ends)):
                continue
            for name in variables(*(end for end in ends if not is_whole(end, self.work.integers))):
                if name not in self.work.integers:
                    self.conditions.append(make("integer", var(name)))
                    self.work.integers |= {name}
            gap = expression_of(ends[-1] - ends[0] + 1, self.case)
            if len(ends) == 2 and gap.names and len(self.case.signs(gap)) > 1 and -1 in self.case.signs(gap):
                self.conditions.append(relation("ge", gap))
                self.case = self.case.region(truth(self.conditions[-1]))

    def close(self, root: Node, case: Parameters) -> Node:
        """`root` without binders. Where a binder has no value, neither has what stands for it."""
        root = localised(root)
        known = self._free | free_names(root)
        inside = {link for node in topological(root) for link in chained(node)[1:] if not free_names(link) <= known}
        image: dict[Node, Node] = {}

        def is_whole_unit(node: Node) -> bool:
            # A branch is only read where it is taken, and a derivative needs its body near the point.
            return (node.op == "piecewise" or node.op == "derivative") and free_names(node) <= known

        for node in topological(root, stop=is_whole_unit):
            if node.op == "piecewise" and is_whole_unit(node):
                image[node] = self._close_branches(node, case)
            elif is_whole_unit(node):
                image[node] = self._close_derivative(node, case)
            else:
                args = [image[a] for a in node.args]
                if node.op == "derivative":
                    args[0] = without_convention(node.args[0], args[0], args[1].data, is_claim=self.work.is_claim)
                image[node] = new = rebuild(node, args)
                if new.op == "integral" and node not in inside and (turned := rotated(new, case, self.close)):
                    image[node] = turned
                elif new.op in BINDERS and free_names(new) <= known:
                    image[node] = self._close_binder(new, case)
                if node in self._integrals:
                    self._veto(node, image[node], case)
        return image[root]

    def _veto(self, integral: Node, value: Node, case: Parameters) -> None:
        """All the integrals of a question share one allowance of time."""
        started = time.monotonic()
        veto(integral, value, case, self.work.deadline.share(0.2, self._veto_seconds))
        self._veto_seconds -= time.monotonic() - started

    def _close_branches(self, node: Node, case: Parameters) -> Node:
        if BINDERS.isdisjoint(operators(node)):
            return node
        rows: list[Node] = []
        for value, condition in zip(node.args[::2], node.args[1::2], strict=True):
            condition = self.close(condition, case)
            taken, case = case.region(truth(condition)), case.region(truth(negate(condition)))
            rows += [self.close(value, taken) if taken.oracle.may_hold(TRUE) else ZERO, condition]
        return make("piecewise", *rows)

    def _close_derivative(self, node: Node, case: Parameters) -> Node:
        body, x, point = node.args
        point = self.close(point, case)
        # A strict inequality that holds at the point holds near it.
        strict = [h for h in conjuncts(*case.facts) if h.op in ("lt", "gt", "ne")]
        nearby = [substitute(h, {point.data: x}) for h in strict if point.op == "var" and _is_continuous(h)]
        body = without_convention(body, self.close(body, case.region(*nearby)), x.data, is_claim=self.work.is_claim)
        node = make("derivative", body, x, point, data=node.data)
        may_cancel = False

        def never(cancelling: Node) -> bool:
            nonlocal may_cancel
            may_cancel = not surely(negate(truth(cancelling)), case)
            return not may_cancel

        expanded = expand_derivative(node, never)
        few_kinks = sum(part.op in ("relu", "abs") for part in topological(body)) <= _MOST_KINKS_TO_SPLIT
        if BINDERS.isdisjoint(operators(expanded)) and not (may_cancel and few_kinks):
            self.steps.append(
                Step("The chain rule gives the derivative. Where there is none, it takes relu'(0) = abs'(0) = 0.")
            )
            if expanded.op == "piecewise" and len(expanded.args) == 2:
                return self._guarded(*expanded.args)
            return expanded
        return self._close_binder(node, case)

    def _close_binder(self, node: Node, case: Parameters) -> Node:
        if (angle := free_angle(node, case)) is not None:
            return within_one_turn(node, angle, case, self.close)
        failures = len(self._failures)
        if (named := with_parts_named(node, case, self.close)) is not None:
            self._record(node, node.op, [], named)
            self._sure.update([named] if case is self.case else [])
            return named
        del self._failures[failures:]
        if len(parts := list(_kinked_terms(node))) > 1:
            with contextlib.suppress(Unsolved):
                trees = [(c, part, _explore(part, case)) for c, part in parts]
                if all(isinstance(leaf.result, Expr) for _, _, tree in trees for leaf in leaves(tree)):
                    return affine((c, self.folded(part, tree)) for c, part, tree in trees)
        return self.folded(node, _explore(node, case))

    def folded(self, node: Node, tree: Tree[Expr], kind: str = "") -> Node:
        kind = kind or node.op
        value = fold(tree)
        if value is None:
            causes = [leaf.result for leaf in leaves(tree) if isinstance(leaf.result, Undefined)]
            self._failures.append(_without_value(node, kind, causes, is_subject=self._is_subject(node)))
            self.steps.append(Step(self._failures[-1].reason))
            return _NOWHERE
        if free_names(node) <= self._free:
            self._record(node, kind, list(itertools.islice(_rows(tree, (), tree.case), _MOST_ROWS + 1)), value)
        guarded = self._guarded(value, region_with_values(tree))
        if tree.case is self.case:
            self._sure.add(guarded)
        return guarded

    def _is_subject(self, node: Node) -> bool:
        return self._subject.op in BINDERS and node.args[1:2] == self._subject.args[1:2]

    def _guarded(self, value: Node, condition: Node) -> Node:
        if condition is TRUE:
            return value
        guarded = make("piecewise", value, condition)
        self._guards.add(guarded)
        return guarded

    def _record(self, node: Node, kind: str, rows: list[tuple[str, str]], value: Node) -> None:
        if 1 < len(rows) <= _MOST_ROWS:
            self.steps.append(Step(f"The {kind} splits into cases:", table=[("where", "value"), *rows]))
        elif len(rows) > 1:
            self.steps.append(Step(f"The {kind} splits into more than {_MOST_ROWS} cases."))
        equation = compare("eq", with_written_names(node), value) if node.op == kind else value
        if len(topological(equation)) < _LARGEST_SIMPLIFIED and free_names(node) <= self._free:
            lead = "Folded back into one formula:" if len(rows) > 1 else "In closed form:"
            self.steps.append(Step(lead, equation, text_of(equation)))

    def finish(self, result: Node) -> ClosedForm:
        if not self.work.is_claim:
            defined = self._domain(result)
            result = transform(result, lambda node: node.args[0] if node in self._guards else node)
            needed = self._unimplied(defined)
            if needed is None:
                reason = "The expression has no value at any point that meets the hypotheses."
                failure = self._failures[0] if self._failures else ClosedForm(None, reason=reason)
                return dataclasses.replace(failure, trusts=merge_trusts(self.work.trusts))
            self.conditions += needed
            result = self._tidy(result, self.case.region(*map(truth, needed)) if needed else self.case)
        steps = (*map(Step, self.work.notes), *self.steps)
        return ClosedForm(result, tuple(dict.fromkeys(self.conditions)), merge_trusts(self.work.trusts), "", steps)

    def _domain(self, result: Node) -> Node:
        hidden, values = {}, {}
        for node in self._sure:
            stand_in = var(f"{LOCAL}{node.digest.hex()}")
            guarded = node in self._guards
            values[stand_in.data] = node.args[0] if guarded else node
            hidden[node] = make("piecewise", stand_in, node.args[1]) if guarded else stand_in
        return substitute(domain(replace(result, {n: h for n, h in hidden.items() if n.op != "const"})), values)

    def _unimplied(self, defined: Node) -> list[Node] | None:
        """The parts of `defined` that the hypotheses do not give. None if they rule it out."""
        case, kept = self.case, []
        for part in conjuncts(defined):
            if not surely(part, case):
                if not case.oracle.may_hold(part):
                    return None
                kept.append(part)
                case = case.region(part)
        return kept

    def _tidy(self, result: Node, case: Parameters) -> Node:
        if len(topological(result)) > _LARGEST_SIMPLIFIED:
            return result
        whole, self.work.deadline = self.work.deadline, self.work.deadline.share(0.3, 10)
        try:
            return prune(result, case) if result.op == "piecewise" else simplify(result, case)
        except OutOfTime:
            return result
        finally:
            self.work.deadline = whole


_NOWHERE = make("piecewise", ZERO, FALSE)


def _is_continuous(comparison: Node) -> bool:
    return operators(*comparison.args) <= _CONTINUOUS and domain(comparison.args[0] - comparison.args[1]) is TRUE


def _explore(node: Node, case: Parameters) -> Tree[Expr]:
    return explore(lambda narrower: Calculator(narrower).value(node), case)


def _kinked_terms(node: Node) -> Iterator[tuple[Fraction, Node]]:
    """An integral of a sum as one for each term, if ordering the kinks of all the terms at once would be costly."""
    body = node.args[0]
    if node.op != "integral" or len(free_names(node)) < 2:
        return
    factors = body.args if body.op == "mul" else (body,)
    sums = [f for f in factors if f.op == "affine" and len(f.args) > 1 and not SWITCHES.isdisjoint(operators(f))]
    if len(sums) == 1:
        others = list(factors)
        others.remove(sums[0])
        pending = [(Fraction(1), sums[0])]
        while pending:
            c, term = pending.pop()
            if term.op == "affine":
                pending += [(c * d, a) for d, a in zip(term.data[0], term.args, strict=True)]
                pending += [(c * term.data[1], ONE)] if term.data[1] else []
            else:
                yield c, make("integral", mul(term, *others), *node.args[1:])


def _rows(tree: Tree[Expr], path: tuple[Node, ...], start: Parameters) -> Iterator[tuple[str, str]]:
    """Each case, without the comparisons that a later one makes needless, and its value."""
    if isinstance(tree, Leaf):
        result, where = tree.result, " and ".join(map(text_of, path))
        if isinstance(result, Expr):
            yield where, text_of(present(result))[:160]
        elif result.args:
            yield where, printable(f"none: {result}")
        return
    for sign, branch in tree.branches.items():
        last = relation(RELATION_OF_SIGN[sign], tree.factor)
        kept = [
            earlier
            for earlier in path
            if free_names(earlier) != free_names(last) or start.oracle.may_hold(all_of(last, negate(earlier)))
        ]
        yield from _rows(branch, (*kept, last), start)
