"""The search for a proof that an expression has given signs throughout a region.

Every goal speaks only of the points at which its expression is defined, so hypotheses can always be dropped.
Samples veto false goals early; `depth` bounds how many derivatives are taken in a row.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from hsym._core.deadline import Deadline
from hsym._core.definedness import domain
from hsym._core.graph import BINDERS, ONE, Node, const, negate, topological, var
from hsym._core.problem import Point
from hsym._core.walk import free_names, operators, replace
from hsym._numeric.exact import Undefined
from hsym._prover.smooth import changes, monotone, special
from hsym._prover.smooth.boxes import branch_and_bound
from hsym._prover.smooth.derivative import domain_literals
from hsym._prover.smooth.fibres import Fibres, fibres, shadow, solve
from hsym._prover.smooth.kinks import branches, kinks
from hsym._prover.smooth.proof import Note, Proof, every
from hsym._prover.smooth.region import Region, Workspace, factors_of, moderate
from hsym._prover.smooth.ring import Product, TooLarge
from hsym._prover.smooth.sampling import Sample
from hsym._prover.smooth.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Literal,
    cases,
    raised,
    scaled,
    size,
)
from hsym._prover.smooth.solving import difficulty, exponentiated
from hsym._prover.smooth.sweep import sweep

Trail = Sequence[tuple[dict[str, Node], Region]]
Listener = Callable[[Point, Trail, bool], None]

_MOST_NESTED_GOALS = 60
_ABSURD = Literal(ONE, NEGATIVE)


class _False(Exception):
    """The goal in hand has a counterexample."""


class Prover:
    """`listen` hears of each point at which a subgoal seems to fail, with the substitutions that led to that subgoal."""

    def __init__(self, deadline: Deadline, listen: Listener = lambda point, trail, subtle: None) -> None:
        self.space = Workspace(deadline)
        self.listen = listen
        self._trail: list[tuple[dict[str, Node], Region]] = []
        self._nesting = 0
        self._proved: dict[tuple[Literal, Region], Proof] = {}
        self._failed: dict[tuple[Literal, Region], float] = {}
        self._fibres: dict[tuple[Region, str], Fibres] = {}
        self._spent: dict[tuple[str, Region], float] = {}

    def contradict(self, literals: Sequence[Literal], region: Region, depth: int) -> Proof | None:
        """No point of the region makes all the literals defined and true."""
        return self.prove(literals[-1].opposite if literals else _ABSURD, region.where(*literals[:-1]), depth)

    def defined(self, node: Node, region: Region) -> Proof | None:
        proof = every(self.contradict(case, region, 0) for case in cases(negate(domain(node))))
        return proof and Proof(solver=proof.solver)

    def fibres(self, region: Region, name: str) -> Fibres:
        if (region, name) not in self._fibres:
            self._fibres[region, name] = fibres(region, name)
        return self._fibres[region, name]

    def is_false(self, goal: Literal, region: Region) -> bool:
        return self._failed.get((goal, region)) == math.inf

    def prove(self, goal: Literal, region: Region, depth: int) -> Proof | None:
        key = (goal, region)
        if key in self._proved or self._failed.get(key, -1) >= depth or self._nesting > _MOST_NESTED_GOALS:
            return self._proved.get(key)
        self.space.ring.deadline.check()
        before, self._failed[key] = self._failed.get(key, -1), depth  # a goal cannot be its own subgoal
        self._nesting += 1
        try:
            proof = self._attempt(goal, region, depth)
        except _False:
            proof, self._failed[key] = None, math.inf
        except BaseException:
            self._failed[key] = before
            raise
        finally:
            self._nesting -= 1
        if proof:
            self._proved[key] = proof
        return proof

    def prove_at(
        self, values: dict[str, Node], goal: Literal, region: Region, depth: int, outer: Region | None = None
    ) -> Proof | None:
        """Prove a goal that came from substituting `values`, so that a counterexample can be carried back."""
        self._trail.append((values, outer or region))
        try:
            return self.prove(goal, region, depth)
        finally:
            self._trail.pop()

    def _report(self, point: Point | Sample, region: Region, *, subtle: bool = True) -> None:
        exact = {name: x if isinstance(x, Node) else const(moderate(x.mid()) or 0) for name, x in point.items()}
        self.listen(exact, [*self._trail, ({}, region)], subtle)

    def _worth_trying(self, method: str, region: Region, depth: int) -> bool:
        if self._spent.get((method, region), -1) >= depth:
            return False
        self._spent[method, region] = depth
        return True

    # ---- Steps that lose nothing ----

    def _attempt(self, goal: Literal, region: Region, depth: int) -> Proof | None:
        region = region.where(*domain_literals(goal.node))
        if region.empty:
            return Proof()
        if region.span(goal.node).signs <= goal.signs:
            return Proof((Note("Interval arithmetic gives", formula=goal.formula),) if free_names(goal.node) else ())
        if (point := region.violation(goal)) is not None:
            self._report(point, region, subtle=False)
            raise _False
        for literal in region.literals:
            for name in sorted(free_names(literal.node)) if literal.signs == NULL else ():
                if found := solve(region, literal, name):
                    values = {name: found.at}
                    proof = self.prove_at(values, *changes.substituted(goal, region, values), depth, region)
                    return every([proof], Note("Put {} = {}.", (var(name), found.at)))
        if found_kinks := kinks(goal.node):
            return self._with_kinks(goal, region, found_kinks, depth)
        try:
            return self._normalised(goal, region, depth)
        except Undefined:
            return Proof() if self._nowhere_defined(goal.node, region) else None
        except TooLarge:
            if len(free_names(goal.node)) == 1:
                return self._sweep(goal, shadow(region, free_names(goal.node)), depth)
            return self._boxes(goal, region, depth)

    @staticmethod
    def _nowhere_defined(node: Node, region: Region) -> bool:
        try:
            region.algebra.form(node)
        except (Undefined, TooLarge) as error:
            return isinstance(error, Undefined)
        return False

    def _with_kinks(self, goal: Literal, region: Region, found: list[Node], depth: int) -> Proof | None:
        if len(found) > 2 and len(found) <= 12:
            try:
                if region.algebra.signs(region.algebra.form(goal.node)) <= goal.signs:
                    return Proof((Note("The normal form shows", formula=goal.formula),))
            except (TooLarge, Undefined):
                pass
        if len(found) > 5 and (proof := self._boxes(goal, region, 1)):
            return proof
        return self._split_kink(goal, region, found[0], depth)

    def _split_kink(self, goal: Literal, region: Region, kink: Node, depth: int) -> Proof | None:
        def proofs() -> Iterator[Proof | None]:
            for conditions, value in branches(kink):
                changed = [literal for literal in region.literals if kink in topological(literal.node)]
                part = self.space.exactly(literal for literal in region.literals if literal not in changed)
                part = part.where(*conditions, *(Literal(replace(node, {kink: value}), s) for node, s in changed))
                yield self.prove(Literal(replace(goal.node, {kink: value}), goal.signs), part, depth)

        return every(proofs(), Note("Split into the cases of {}.", (kink,)))

    def _split(self, goal: Literal, region: Region, node: Node, depth: int) -> Proof | None:
        """`node` is defined wherever the goal is."""
        parts = (region.where(Literal(node, signs)) for signs in (POSITIVE, NEGATIVE, NULL))
        return every((self.prove(goal, part, depth) for part in parts), Note("Split by the sign of {}.", (node,)))

    def _normalised(self, goal: Literal, region: Region, depth: int) -> Proof | None:
        algebra = region.algebra
        whole = algebra.form(goal.node)
        product, signs = region.reduce(whole, goal.signs)
        reduced = Literal(algebra.node(product), signs)
        if algebra.signs(product) <= signs or (signs & NULL and special.is_zero_angle(algebra, whole)):
            return Proof((Note("The normal form shows", formula=goal.formula),) if free_names(goal.node) else ())
        if kinks(algebra.node(whole)):
            return self.prove(Literal(algebra.node(whole), goal.signs), region, depth)
        nodes = topological(
            reduced.node, *region.known, stop=lambda n: n.op in ("call", "piecewise") or n.op in BINDERS
        )
        if calls := [node for node in nodes if node.op == "call" or node.op in BINDERS]:
            fresh = changes.fresh_names(free_names(goal.node) | region.names)
            return self.prove(*changes.generalised(reduced, region, dict(zip(calls, fresh, strict=False))), depth)
        if not {base for base, _ in product.factors} <= {base for base, _ in whole.factors}:
            return every(
                [self.prove(reduced, region, depth)], Note("It is equivalent to show", formula=reduced.formula)
            )
        names = free_names(reduced.node)
        if not free_names(goal.node) <= names:
            shared = Product(Fraction(1), frozenset(pair for pair in whole.factors if free_names(pair[0]) <= names))
            direction = min(algebra.signs(Product(whole.coefficient, whole.factors - shared.factors)), default=1)
            return self.prove(Literal(algebra.node(shared), scaled(goal.signs, direction)), region, depth)
        return next((proof for proof in self._methods(goal, region, product, reduced, depth) if proof), None)

    # ---- Methods ----

    def _methods(
        self, goal: Literal, region: Region, product: Product, reduced: Literal, depth: int
    ) -> Iterator[Proof | None]:
        names = free_names(reduced.node)
        if not region.names <= names and names:
            smaller = shadow(region, names)
            if smaller.names <= names and not smaller.violation(reduced):
                yield self.prove_at({}, goal, smaller, depth, region)
        if found := kinks(*region.known):
            yield self._split_kink(goal, region, found[0], depth)
            return
        if len(names | region.names) == 1 and not (goal.signs == NULL and depth < 2):
            yield self._sweep(reduced, region, depth)
        if undecided := self._undecided_hypothesis(region):
            yield self._split(goal, region, undecided, depth)
            return
        if not region.samples(names):
            yield from self._contrapositives(region, _ABSURD, depth)
        if goal.signs in (NULL, NONZERO):
            yield from self._two_sided(goal, region, depth)
        elif len(product.factors) > 1:
            yield from self._by_factors(goal, region, product, reduced, depth)
        elif product.factors and reduced.signs not in (NULL, NONZERO):
            yield from self._one_factor(goal, region, reduced, depth)
        yield self._solver(reduced, region, depth)
        if depth:
            yield from self._contrapositives(region, goal, depth - 1)
        bounded = all(name in region.box and region.box[name].bounded for name in names)
        if len(names) > 1 and depth > (0 if bounded else 2):
            yield self._boxes(goal, region, depth - (1 if bounded else 3))

    def _undecided_hypothesis(self, region: Region) -> Node | None:
        """A factor whose sign would make a hypothesis simpler."""
        for node, signs in region.literals:
            if signs == NONZERO and len(region.base_signs(node)) > 1:
                return node
            for base in sorted(factors_of(node), key=size):
                if len(region.base_signs(base)) > 1:
                    return base
        return None

    def _contrapositives(self, region: Region, goal: Literal, depth: int) -> Iterator[Proof | None]:
        """Deny the goal, and refute a hypothesis that is harder than it."""
        for literal in reversed(region.literals):
            if difficulty(literal.node) > difficulty(goal.node) and literal.signs != NULL:
                others = self.space.exactly(other for other in region.literals if other != literal)
                yield self.prove(literal.opposite, others.where(goal.opposite), depth)

    def _two_sided(self, goal: Literal, region: Region, depth: int) -> Iterator[Proof | None]:
        if goal.signs == NULL:
            yield every(self.prove(Literal(goal.node, signs), region, depth) for signs in (NONNEGATIVE, NONPOSITIVE))
        elif (seen := region.seen_signs(goal.node)) in (POSITIVE, NEGATIVE):
            yield self.prove(Literal(goal.node, seen), region, depth)
        else:
            yield self.prove(_ABSURD, region.where(goal.opposite), depth)

    def _by_factors(
        self, goal: Literal, region: Region, product: Product, reduced: Literal, depth: int
    ) -> Iterator[Proof | None]:
        factors = sorted(product.factors, key=lambda pair: size(pair[0]))
        whole = dict(region.algebra.form(goal.node).factors)
        needed, total = [], POSITIVE
        for base, exponent in factors:
            seen = region.seen_signs(base) - NULL
            signs = ANY if exponent == 2 or len(seen) != 1 else seen | NULL
            nonzero = 0 not in reduced.signs
            needed.append(Literal(base, signs - NULL if nonzero and whole[base] > 0 else signs))
            total = frozenset(a * b for a in total for b in raised(signs - NULL if nonzero else signs, exponent))
        if total <= reduced.signs:
            yield every(
                (self.prove(factor, region, depth) for factor in needed), Note("Factor it:", formula=reduced.formula)
            )
        changing = [base for base, exponent in factors if exponent == 1 and region.seen_signs(base) >= NONZERO]
        yield self._split(goal, region, (changing or [factors[0][0]])[0], depth)

    def _one_factor(self, goal: Literal, region: Region, reduced: Literal, depth: int) -> Iterator[Proof | None]:
        base = reduced.node
        if not difficulty(base):
            yield self._solver(reduced, region, depth)
        for change in (*changes.of_arguments(goal, region), *self._first(changes.of_symmetries(goal, region, base))):
            if isinstance(change, Node):
                yield self._split(goal, region, change, depth)
            else:
                note = Note(
                    "Put " + " and ".join(["{} = {}"] * len(change.new)) + ".",
                    tuple(n for u, e in change.new.items() for n in (var(u), e)),
                )
                yield every([self.prove_at(change.old, change.goal, change.region, depth, region)], note)
        cleared = exponentiated(region.algebra, base)
        without_logs = cleared and Literal(region.algebra.node(cleared), reduced.signs)
        if without_logs and "log" in operators(without_logs.node):
            without_logs = None
        if without_logs:
            yield every([self.prove(without_logs, region, 0)], Note("Exponentiate."))
        if not operators(base) & {"log", "erf", "asin", "atan"}:
            yield self._solver(reduced, region, 0)
        for attempt in monotone.attempts(self, goal, region, base, depth)[: 2 + depth] if depth else ():
            yield attempt()
        if without_logs and depth > 1:
            yield every([self.prove(without_logs, region, depth - 1)], Note("Exponentiate."))

    @staticmethod
    def _first(found: Iterator[changes.Change | Node]) -> list[changes.Change | Node]:
        options = list(found)
        return sorted(options, key=lambda option: isinstance(option, Node))[:1]

    def _sweep(self, goal: Literal, region: Region, depth: int) -> Proof | None:
        failing = region.where(goal.opposite)
        if len(failing.names) != 1 or not self._worth_trying("sweep", failing, depth):
            return Proof() if failing.empty else None
        (name,) = failing.names
        result = sweep(failing, name, depth)
        if result.point is not None:
            self._report({name: result.point}, region)
            raise _False
        text = f"Bisection in {{}} with Taylor forms ({result.cells} intervals)"
        text += ", and expansions at " + ", ".join(["{}"] * len(result.expanded_at)) + "," if result.expanded_at else ""
        return Proof((Note(f"{text} shows", (var(name), *result.expanded_at), goal.formula),)) if result.empty else None

    def _solver(self, goal: Literal, region: Region, depth: int) -> Proof | None:
        failing = region.where(goal.opposite)
        if failing.empty or not self._worth_trying("solver", failing, depth // 2):
            return Proof() if failing.empty else None

        from hsym._prover.smooth.abstraction import examine

        answer = examine(failing, self.space.ring.deadline.share(0.3, 0.25 * 4 ** (depth // 2)))
        if answer.point is not None:
            self._spent["solver", failing] = math.inf
            self._report(answer.point, region, subtle=answer.faithful)
        if answer.faithful:
            raise _False
        note = Note("With each function as an unknown, z3 shows", formula=goal.formula)
        return Proof((note,), solver=True) if answer.empty else None

    def _boxes(self, goal: Literal, region: Region, depth: int) -> Proof | None:
        if not free_names(goal.node) or not self._worth_trying(f"boxes {goal.node.digest.hex()}", region, depth):
            return None
        result = branch_and_bound(goal, region, 10_000 * 6**depth)
        if isinstance(result, dict):
            self._report(result, region)
            raise _False
        return Proof((Note(f"Branch and bound ({result} boxes) shows", formula=goal.formula),)) if result else None
