"""Walks the regions on which every unit has one polynomial value, from the inputs to the outputs.

The linear programs have one column for each variable, however many units there are. That suits deep claims in few
variables, and it is the only search that sees polynomial pieces.
"""

from __future__ import annotations

from hsym._checker.polynomials import Poly, combine, is_constant, substitute
from hsym._checker.theory import MIRRORED, NEGATIVE, POSITIVE, ZERO
from hsym._prover.certify.cases import Cases, Search
from hsym._prover.certify.deductions import NONZERO, Deduction, resolve
from hsym._prover.certify.domains import Equations, Fact, Line, Polyhedron, constant_conflict
from hsym._prover.certify.task import Task

Literals = tuple[int, ...]


class Regions(Cases):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.domain = Line(task, *task.variables) if len(task.variables) == 1 else Polyhedron(task)
        self._values: dict[int, tuple[Poly, Equations]] = {}  # of the units decided in this branch
        self._waits: dict[int, int] = {}

    def search(self) -> Search:
        return self.refute_goals(self.explore)

    def explore(self, pending: Literals, decided: int = 0, case: tuple[int, int] | None = None) -> Search:
        """Refute the `pending` literals, which are assumed. If a `case` of a unit is given, its condition is too."""
        task, mark, pushed = self.task, len(self.trail), 0
        if case:
            self._decide(*case)
        result: Deduction | None = None
        ready, needed = self._next(pending, decided)
        while result is None:
            task.effort += 10
            if ready is not None:
                pending = tuple([literal for literal in pending if literal != ready])
                parts = task.theory.subjects[ready >> 3]
                if isinstance(parts, dict) and ready & 7 != NONZERO:
                    result = self.domain.push(self._fact(ready))
                    pushed += 1
                elif isinstance(parts, tuple) and (ready & POSITIVE or not parts):
                    result = self.open_conjunction(ready, parts)
                    pending += parts
                else:
                    result = yield from self._split_literal(ready, pending, decided)
            elif undecided := needed & ~decided:
                task.deadline.check()
                bit = undecided & -undecided
                decided |= bit
                atom = task.order[bit.bit_length() - 1]
                if not self._is_settled(atom):
                    result = yield from self._split_unit(atom, pending, decided)
            else:
                result = self.domain.settle()
            if result is None:
                ready, needed = self._next(pending, decided)
        for _ in range(pushed):
            self.domain.pop()
        return self.retract(mark, result)

    def _next(self, pending: Literals, decided: int) -> tuple[int | None, int]:
        """A literal that waits for no unit, if any, and else the units that the literals wait for."""
        needed, branching = 0, None
        for literal in pending:
            waits = self._waits.get(literal)
            if waits is None:
                waits = self._waits[literal] = self._waits_for(literal)
            if not waits & ~decided:
                is_gate = isinstance(self.task.theory.subjects[literal >> 3], tuple)
                if (literal & POSITIVE) if is_gate else (literal & 7 != NONZERO):
                    return literal, 0
                branching = branching or literal
            needed |= waits
        return branching, needed

    def _waits_for(self, literal: int) -> int:
        """A disjunction is split early only if that spares some case some units."""
        parts = self.task.theory.subjects[literal >> 3]
        if isinstance(parts, tuple) and (literal & POSITIVE or len({self.task.support(p >> 3) for p in parts}) > 1):
            return 0
        return self.task.support(literal >> 3)

    def _split_literal(self, literal: int, pending: Literals, decided: int) -> Search:
        def search(way: int) -> Search:
            return self.explore((way, *pending), decided)

        parts = self.task.theory.subjects[literal >> 3]
        if isinstance(parts, tuple):
            return (yield from self.split_disjunction(literal, parts, search))
        return (yield from self.split([literal ^ POSITIVE, literal ^ NEGATIVE], search))

    # ---- Units ----

    def _fact(self, literal: int) -> Fact:
        return Fact(literal, *self._reduce(self.task.theory.polynomial(literal >> 3)))

    def _reduce(self, p: Poly) -> tuple[Poly, Equations]:
        """`p` in the variables alone."""
        values, terms = self._values, []
        uses: Equations = frozenset()
        for monomial, c in p.items():
            if len(monomial) > 1 and (inside := [atom for atom in dict.fromkeys(monomial) if atom in values]):
                terms.append((c, substitute({monomial: 1}, [(a, values[a][0]) for a in inside], self.task.budget())))
                uses = uses.union(*[values[atom][1] for atom in inside])
            elif monomial and monomial[0] in values:
                value, more = values[monomial[0]]
                terms.append((c, value))
                uses |= more
            else:
                terms.append((c, {monomial: 1}))
        self.task.effort += 3 + len(p)
        return combine(terms), uses

    def _is_settled(self, atom: int) -> bool:
        """Decide a ramp whose argument keeps one sign here."""
        unit = self.task.units[atom]
        if not unit.is_ramp:
            return False
        fact = self._fact(unit.condition)
        if is_constant(fact.value):
            side = NEGATIVE if fact.value.get((), 0) > 0 else POSITIVE
            side = side if fact.value else unit.condition & 7
            missing = (side, conflict) if (conflict := constant_conflict(fact.with_signs(side))) else None
        else:
            missing = self.domain.missing_side(fact)
        if missing is not None:
            self._decide(atom, int(missing[0] == unit.condition & 7), missing[1], fact)
        return missing is not None

    def _split_unit(self, atom: int, pending: Literals, decided: int) -> Search:
        unit = self.task.units[atom]
        on, off = unit.condition, unit.condition ^ 7
        if unit.is_ramp:  # closed cases, so that neither is a mere face of the region
            on |= ZERO
            off = on & ~7 | MIRRORED[on & 7]
        return self.split([off, on], lambda way: self.explore((way, *pending), decided, (atom, int(way == off))))

    def _decide(self, atom: int, case: int, because: Deduction | None = None, argument: Fact | None = None) -> None:
        """Give a unit its value `then` (case 0) or `otherwise` (case 1), whose condition holds by `because`."""
        unit = self.task.units[atom]
        unless, equation = self.task.theory.axioms[unit.first_axiom + case]
        reason = self.task.axiom(unless, equation)
        self.imply(equation, resolve(because, unless >> 3, reason) if because else reason)
        if argument and not case:
            value = argument.value if unit.condition & POSITIVE else {m: -c for m, c in argument.value.items()}
            uses = argument.uses
        else:
            value, uses = self._reduce(unit.otherwise if case else unit.then)
        self._values[atom] = value, uses | {(atom, equation >> 3)}
