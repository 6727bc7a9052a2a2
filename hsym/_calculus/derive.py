"""Removes the integrals, sums, limits and derivatives from an expression or a formula, innermost first."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from fractions import Fraction

from hsym._calculus.binders import Calculator
from hsym._calculus.case import Divergent, Split, Undefined, Work
from hsym._calculus.derivatives import expand_derivative
from hsym._calculus.fold import fold, region_with_values
from hsym._calculus.oracle import RELATION_OF_SIGN
from hsym._calculus.parameters import Leaf, Parameters, Tree, UnsolvedCase, explore, leaves
from hsym._calculus.present import present, relation
from hsym._calculus.rotation import NormalMean, chained, directions, dot, in_plane, on_sphere
from hsym._calculus.simplify import expression_of, prune, simplify
from hsym._calculus.terms import HALF, Expr, Unsolved, atom_node
from hsym._core.deadline import Deadline, OutOfTime
from hsym._core.definedness import domain, truth
from hsym._core.graph import (
    BINDERS,
    FALSE,
    FORMULAS,
    INFINITY,
    KINKED,
    MINUS_INFINITY,
    ONE,
    PI,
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
from hsym._core.walk import free_names, linear_form, operators, replace, substitute, transform, variables
from hsym._prover.integers import is_whole

_LOCAL = "\N{INVISIBLE SEPARATOR}"  # marks a bound variable, so that no hypothesis is taken to be about it
_CONTINUOUS = frozenset({"const", "var", "pi", "affine", "mul", "ipow", "abs", "relu", "max", "min"})
_SWITCHES = KINKED | {"max", "min", "piecewise"}
_LARGEST_SIMPLIFIED = 1500
_MOST_ROWS = 16


class _NoValue(Exception):
    """A binder has no value at any point that meets the hypotheses."""

    def __init__(self, node: Node, kind: str, causes: list[Undefined]) -> None:
        self.node, self.kind, self.causes = node, kind, causes


def derive(problem: Problem, deadline: Deadline) -> ClosedForm:
    """A closed form of `problem.subject`.

    Where a binder has no value, the conditions of an expression exclude the point, and a formula is undefined.
    """
    return closed_form(problem, deadline, lambda deriver: deriver.finish(deriver.close(problem.subject)))


def closed_form(problem: Problem, deadline: Deadline, compute: Callable[[Deriver], ClosedForm]) -> ClosedForm:
    deadline.attempt("splitting at the kinks")
    try:
        return compute(Deriver(problem, deadline))
    except _NoValue as failure:
        return _without_value(failure, problem.subject)
    except Unsolved as unsolved:
        path = unsolved.path if isinstance(unsolved, UnsolvedCase) else ()
        where = " and ".join(text_of(relation(RELATION_OF_SIGN[sign], f)) for f, sign in path)
        hint = f" That is where {where[:300]}; a hypothesis can rule it out." if where else ""
        return ClosedForm(None, reason=_plain(f"No closed form was found: {unsolved}.{hint}"))
    except RecursionError:
        return ClosedForm(None, reason="No closed form was found: the expression is nested too deeply.")


def _plain(text: str) -> str:
    return text.replace(_LOCAL, "_")


def _without_value(failure: _NoValue, subject: Node) -> ClosedForm:
    causes = [cause for cause in failure.causes if cause.args] or [Undefined("no point meets the hypotheses")]
    directions = {cause.direction if isinstance(cause, Divergent) else 0 for cause in causes}
    trusts = ("intervals", "solver", "algebra")
    if subject.op == failure.kind == "limit" and directions in ({1}, {-1}) and _is_outermost(failure.node, subject):
        return ClosedForm(INFINITY if directions == {1} else MINUS_INFINITY, trusts=trusts)
    divergent = all(isinstance(cause, Divergent) for cause in causes)
    verb = "has no value" if not divergent else "does not exist" if failure.kind == "limit" else "is divergent"
    return ClosedForm(None, (), trusts, _plain(f"The {failure.kind} {verb}: {causes[0]}."), divergent=divergent)


def _is_outermost(node: Node, subject: Node) -> bool:
    return node.args[1] is _localised(subject).args[1]


def _localised(root: Node) -> Node:
    """`root` with each bound variable marked, and told apart from those of the binders inside it."""
    heights: dict[Node, int] = {}

    def rule(node: Node) -> Node:
        if node.op in BINDERS:
            body, x, *rest = node.args
            height = 1 + max((heights.get(n, 0) for n in topological(body, stop=heights.__contains__)), default=0)
            local = var(f"{x.data.partition(_LOCAL)[0]}{_LOCAL}{height}")
            if local is not x:
                while local.data in free_names(body):
                    local = var(f"{local.data}'")
                node = make(node.op, substitute(body, {x.data: local}), local, *rest, data=node.data)
            heights[node] = height
        return node

    return transform(root, rule)


def _shown(root: Node) -> Node:
    """`root` with the user's names for its bound variables, where they are free to use."""

    def rule(node: Node) -> Node:
        if node.op not in BINDERS:
            return node
        body, x, *rest = node.args
        name = x.data.partition(_LOCAL)[0]
        while name in free_names(body) - {x.data}:
            name += "_"
        return make(node.op, substitute(body, {x.data: var(name)}), var(name), *rest, data=node.data)

    return transform(root, rule)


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
        self._assume_ranges(_localised(problem.subject))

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

    def close(self, root: Node, case: Parameters | None = None) -> Node:
        """`root` without binders. Where a binder has no value, neither has what stands for it."""
        case, root = case or self.case, _localised(root)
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
                image[node] = new = rebuild(node, [image[a] for a in node.args])
                if new.op == "integral" and node not in inside and (rotated := self._rotated(new, case)):
                    image[node] = rotated
                elif new.op in BINDERS and free_names(new) <= known:
                    image[node] = self._close_binder(new, case)
        return image[root]

    def _close_branches(self, node: Node, case: Parameters) -> Node:
        if BINDERS.isdisjoint(operators(node)):
            return node
        rows: list[Node] = []
        for value, condition in zip(node.args[::2], node.args[1::2], strict=True):
            condition = self.close(condition, case)
            taken, case = case.region(truth(condition)), case.region(truth(negate(condition)))
            try:
                rows += [self.close(value, taken) if taken.oracle.may_hold(TRUE) else ZERO, condition]
            except _NoValue:
                rows += [_NOWHERE, condition]
        return make("piecewise", *rows)

    def _close_derivative(self, node: Node, case: Parameters) -> Node:
        body, x, point = node.args
        point = self.close(point, case)
        # A strict inequality that holds at the point holds near it.
        strict = [h for h in conjuncts(*case.facts) if h.op in ("lt", "gt", "ne")]
        nearby = [substitute(h, {point.data: x}) for h in strict if point.op == "var" and _is_continuous(h)]
        try:
            body = self.close(body, case.region(*nearby))
        except _NoValue:
            body = _NOWHERE
        node = make("derivative", body, x, point, data=node.data)
        expanded = expand_derivative(node)
        if BINDERS.isdisjoint(operators(expanded)):
            self.steps.append(Step("The chain rule gives the derivative, with relu'(0) = abs'(0) = 0."))
            if expanded.op == "piecewise" and len(expanded.args) == 2:
                return self._guarded(*expanded.args)
            return expanded
        return self._close_binder(node, case)

    def _rotated(self, node: Node, case: Parameters) -> Node | None:
        def read(part: Node) -> Expr:
            return expression_of(part, case)

        with contextlib.suppress(Undefined, Split):
            mean = NormalMean.of(node, read)
            if mean and (unit := mean.without_length()):
                self.steps.append(Step("The sphere's symmetry removes the length of the weight vector."))
                return self.close(on_sphere(unit, read), case)
            if mean and (radial := mean.in_radius(read)):
                return self.close(radial, case)
            forms = mean.linear_forms(read) if mean else None
            found = directions(forms) if forms else None
            if mean and found and found[0] and all(sum(map(bool, vector)) > 1 for vector in found[0]):
                return self._in_plane(mean, *found, case)
        return None

    def _in_plane(
        self, mean: NormalMean, basis: list[list[Expr]], combinations: dict[Node, list[Fraction]], case: Parameters
    ) -> Node:
        """Only the lengths of one or two directions, and the angle between them, matter to a normal vector."""
        self.steps.append(Step("A normal vector is turned so that the integrand depends on at most two coordinates."))
        squares = [dot(vector, vector) for vector in basis]
        *sizes, cosine = (
            var(f"{stem}{_LOCAL}{mean.body.digest.hex()[:6]}") for stem in ("a", "b", "r")[-len(basis) - 1 :]
        )
        vanishing = [square for square in squares if 0 in case.signs(expression_of(square, case))]
        facts = [
            compare("ge" if square in vanishing else "gt", size, 0) for size, square in zip(sizes, squares, strict=True)
        ]
        general = self.close(
            in_plane(mean, combinations, sizes, cosine),
            case.region(*facts, compare("le", cosine, 1), compare("ge", cosine, -1)),
        )
        lengths = {size.data: make("sqrt", square) for size, square in zip(sizes, squares, strict=True)}
        regular = substitute(general, lengths | {cosine.data: dot(basis[0], basis[-1]) / mul(*lengths.values())})
        if not vanishing or cosine.data not in free_names(general):
            return regular
        degenerate = substitute(general, lengths | {cosine.data: ZERO})
        return make("piecewise", regular, all_of(*(compare("gt", square, 0) for square in vanishing)), degenerate, TRUE)

    def _close_binder(self, node: Node, case: Parameters) -> Node:
        if (angle := _free_angle(node, case)) is not None:
            return self._within_one_turn(node, angle, case)
        if len(parts := list(_kinked_terms(node))) > 1:
            with contextlib.suppress(Unsolved):
                trees = [(c, part, _explore(part, case)) for c, part in parts]
                if all(isinstance(leaf.result, Expr) for _, _, tree in trees for leaf in leaves(tree)):
                    return affine((c, self.folded(part, tree)) for c, part, tree in trees)
        return self.folded(node, _explore(node, case))

    def _within_one_turn(self, node: Node, angle: Node, case: Parameters) -> Node:
        """The value has period 2*pi in `angle`, so it is found for one turn and then repeated."""
        near = var(f"{angle.data}{_LOCAL}turn")
        one_turn = case.region(compare("ge", near, -PI), compare("le", near, PI))
        value = self._close_binder(substitute(node, {angle.data: near}), one_turn)
        size = make("acos", make("cos", angle))
        waves = {"cos": make("cos", angle), "sin": make("abs", make("sin", angle))}
        value = replace(value, {make(op, make("abs", near)): wave for op, wave in waves.items()})
        even = replace(
            value,
            {make("abs", near): size, make("relu", near): (size + near) / 2, make("relu", -near): (size - near) / 2},
        )
        return substitute(
            even, {near.data: angle - 2 * PI * atom_node("floor", [angle / (2 * PI) + Fraction(1, 2)], None)}
        )

    def folded(self, node: Node, tree: Tree[Expr], kind: str = "") -> Node:
        kind = kind or node.op
        value = fold(tree)
        if value is None:
            if self.work.is_claim:
                self.steps.append(Step(_plain(f"The {kind} has no value: {next(leaves(tree)).result}.")))
                return _NOWHERE
            raise _NoValue(node, kind, [leaf.result for leaf in leaves(tree) if isinstance(leaf.result, Undefined)])
        if free_names(node) <= self._free:
            self._record(node, kind, tree, value)
        guarded = self._guarded(value, region_with_values(tree))
        if tree.case is self.case:
            self._sure.add(guarded)
        return guarded

    def _guarded(self, value: Node, condition: Node) -> Node:
        if condition is TRUE:
            return value
        guarded = make("piecewise", value, condition)
        self._guards.add(guarded)
        return guarded

    def _record(self, node: Node, kind: str, tree: Tree[Expr], value: Node) -> None:
        rows = list(_rows(tree, ()))
        if 1 < len(rows) <= _MOST_ROWS:
            self.steps.append(Step(f"The {kind} splits into cases:", table=[("where", "value"), *rows]))
        elif len(rows) > 1:
            self.steps.append(Step(f"The {kind} splits into {len(rows)} cases."))
        equation = compare("eq", _shown(node), value) if node.op == kind else value
        if len(topological(equation)) < _LARGEST_SIMPLIFIED:
            lead = "Folded back into one formula:" if len(rows) > 1 else "On smooth pieces:"
            self.steps.append(Step(lead, equation, text_of(equation)))

    def finish(self, result: Node) -> ClosedForm:
        if not self.work.is_claim:
            defined = self._domain(result)
            result = transform(result, lambda node: node.args[0] if node in self._guards else node)
            needed = self._unimplied(defined)
            if needed is None:
                return ClosedForm(None, reason="The expression has no value at any point that meets the hypotheses.")
            self.conditions += needed
            result = self._tidy(result, self.case.region(*map(truth, needed)) if needed else self.case)
        steps = (*map(Step, self.work.notes), *self.steps)
        return ClosedForm(result, tuple(dict.fromkeys(self.conditions)), merge_trusts(self.work.trusts), "", steps)

    def _domain(self, result: Node) -> Node:
        hidden, values = {}, {}
        for node in self._sure:
            stand_in = var(f"{_LOCAL}{node.digest.hex()}")
            guarded = node in self._guards
            values[stand_in.data] = node.args[0] if guarded else node
            hidden[node] = make("piecewise", stand_in, node.args[1]) if guarded else stand_in
        return substitute(domain(replace(result, {n: h for n, h in hidden.items() if n.op != "const"})), values)

    def _unimplied(self, defined: Node) -> list[Node] | None:
        """The parts of `defined` that the hypotheses do not give. None if they rule it out."""
        case, kept = self.case, []
        for part in conjuncts(defined):
            if part is FALSE or (not _surely(part, case) and not case.oracle.may_hold(part)):
                return None
            if not _surely(part, case):
                kept.append(part)
                case = case.region(part)
        return kept

    def _tidy(self, result: Node, case: Parameters) -> Node:
        if len(topological(result)) > _LARGEST_SIMPLIFIED:
            return result
        whole, self.work.deadline = self.work.deadline, self.work.deadline.share(0.4, 3)
        try:
            return prune(result, case) if result.op == "piecewise" else simplify(result, case)
        except OutOfTime:
            return result
        finally:
            self.work.deadline = whole


_NOWHERE = make("piecewise", ZERO, FALSE)


def _surely(formula: Node, case: Parameters) -> bool:
    with contextlib.suppress(Split, Unsolved):
        return Calculator(case).holds(formula) is True
    return not case.oracle.may_hold(negate(formula))


def _is_continuous(comparison: Node) -> bool:
    return operators(*comparison.args) <= _CONTINUOUS and domain(comparison.args[0] - comparison.args[1]) is TRUE


def _explore(node: Node, case: Parameters) -> Tree[Expr]:
    return explore(lambda narrower: Calculator(narrower).value(node), case)


def _free_angle(node: Node, case: Parameters) -> Node | None:
    """A parameter with no bound that only shifts the phase of waves under a kink, by whole multiples of itself."""
    if node.op != "integral" or _SWITCHES.isdisjoint(operators(node)):
        return None
    outside = topological(node, stop=lambda n: n.op in ("sin", "cos"))
    phases = [linear_form(n.args[0])[0] for n in outside if n.op in ("sin", "cos")]
    for angle in map(var, sorted(free_names(node))):
        holding = [phase for phase in phases if angle.data in variables(*phase)]
        whole = all(phase.get(angle, HALF).denominator == 1 for phase in holding)
        alone = all(angle.data not in variables(*(set(phase) - {angle})) for phase in holding)
        shifts = any(node.args[1] in phase for phase in holding)
        if (
            angle not in outside
            and whole
            and alone
            and shifts
            and case.oracle.may_hold(compare("gt", make("abs", angle), 20))
        ):
            return angle
    return None


def _kinked_terms(node: Node) -> Iterator[tuple[Fraction, Node]]:
    """An integral of a sum as one for each term, if ordering the kinks of all the terms at once would be costly."""
    body = node.args[0]
    if node.op != "integral" or len(free_names(node)) < 2:
        return
    factors = body.args if body.op == "mul" else (body,)
    sums = [f for f in factors if f.op == "affine" and len(f.args) > 1 and not _SWITCHES.isdisjoint(operators(f))]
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


def _rows(tree: Tree[Expr], path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(tree, Leaf):
        result = tree.result
        if isinstance(result, Expr) or result.args:
            yield (
                " and ".join(path),
                text_of(present(result))[:160] if isinstance(result, Expr) else _plain(f"none: {result}"),
            )
        return
    for sign, branch in tree.branches.items():
        yield from _rows(branch, (*path, text_of(relation(RELATION_OF_SIGN[sign], tree.factor))))
