"""Runs the searches that suit a claim side by side, and has the checker replay the first proof found."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from hsym._checker import FORMAT, Rejected, TooLarge
from hsym._checker.reading import Budget, read_rows
from hsym._core.deadline import Deadline
from hsym._core.graph import Node, const
from hsym._core.limits import limits
from hsym._core.problem import Lemma, Outcome, Problem
from hsym._core.rows import rows_of, statement_of
from hsym._prover.certify.cases import Driver
from hsym._prover.certify.certificates import checked, embed, how_to_raise, is_rational, write_rows
from hsym._prover.certify.deductions import Deduction, Found, Stuck, write_steps, written
from hsym._prover.certify.explain import explain
from hsym._prover.certify.learning import Learning
from hsym._prover.certify.regions import Regions
from hsym._prover.certify.task import Task

_SLICE = 2000  # of effort
_FEW_UNITS = 24  # past this, a claim is treated as a network


class Engine(Protocol):
    def advance(self, until: int) -> Deduction | None:
        """The empty clause, or None once the task's effort reaches `until`. May raise `Found` or `Stuck`."""


@dataclass
class _Entrant:
    start: Callable[[], Engine]
    share: float
    delay: int = 0  # the effort to spend on others first
    engine: Engine | None = None
    spent: int = 0


def certify(problem: Problem, deadline: Deadline, instances: Sequence[tuple[Lemma, dict[str, Node]]] = ()) -> Outcome:
    """Prove a rational claim with a checked certificate, or find a rational point where it fails."""
    deadline.attempt("a search for a certificate")
    try:
        return _certify(problem, deadline, instances)
    except Stuck as stuck:
        return Outcome("unknown", reason=str(stuck) or "No certificate was found")
    except TooLarge as error:
        return Outcome("unknown", reason=f"No certificate was found: {error}. {how_to_raise(error)}")
    except Rejected as error:
        return Outcome("unknown", reason=f"The checker rejected the certificate found, which is a bug in hsym: {error}")


def _certify(problem: Problem, deadline: Deadline, instances: Sequence[tuple[Lemma, dict[str, Node]]]) -> Outcome:
    statement = statement_of(problem)
    usable = [(lemma.certificate, at) for lemma, at in instances if lemma.certificate and "steps" in lemma.certificate]
    rows, place = rows_of(statement, *(at[name] for _, at in usable for name in sorted(at)))
    if not is_rational(rows):
        raise Stuck("Certificates cover rational claims only")
    lemmas, numbers = embed(certificate for certificate, _ in usable)
    budget = Budget(limits.exponent, limits.number_bits, limits.expansion_terms, deadline.check)
    lemma_rows = {number: read_rows(lemmas[number]["rows"], budget) for number in set(numbers)}
    applied = [
        (number, {name: place[at[name]] for op, _, name in lemma_rows[number] if op == "var" and name in at})
        for number, (_, at) in zip(numbers, usable, strict=True)
    ]
    task = Task(rows, place[statement], [(lemma_rows[n], lemmas[n]["claim"], at) for n, at in applied], deadline)
    try:
        proof = _race(task)
    except Found as found:
        return _refuted(task, found.point)
    bounds, steps = write_steps(proof, len(task.theory.axioms))
    certificate = {
        "format": FORMAT,
        "lemmas": lemmas,
        "rows": write_rows(rows),
        "claim": place[statement],
        "instances": [list(instance) for instance in applied],
        "cuts": [written(task.theory.polynomial(s)) for s in range(task.first_cut, len(task.theory.subjects))],
        "bounds": bounds,
        "steps": steps,
    }
    checked(certificate, deadline)
    return Outcome("proved", ("checker",), steps=explain(task, problem, place, certificate), certificate=certificate)


def _refuted(task: Task, values: Mapping[int, Fraction]) -> Outcome:
    if not task.meets_goals(values):
        raise Stuck("No certificate was found over the real numbers")
    point = {name: const(values.get(atom, 0)) for atom, name in task.variables.items()}
    return Outcome("refuted", ("checker",), point=point)


def _race(task: Task) -> Deduction:
    for goal in task.goals:
        if not task.axiom(goal).clause:
            return task.axiom(goal)
    entrants, reason = _entrants(task), ""
    while entrants:
        entrant = min(entrants, key=lambda e: e.delay + e.spent / e.share)
        before = task.effort
        try:
            entrant.engine = entrant.engine or entrant.start()
            if proof := entrant.engine.advance(task.effort + _SLICE):
                return proof
        except Stuck as stuck:
            entrants.remove(entrant)
            reason = str(stuck) or reason
        entrant.spent += task.effort - before
    raise Stuck(reason)


def _entrants(task: Task) -> list[_Entrant]:
    """Each search with its share of the effort. The number of regions grows as a power of the number of variables."""
    units, is_linear, inputs = task.needed_units(task.goals), task.is_linear(), len(task.variables)
    learning = _Entrant(lambda: Learning(task, units, exact=is_linear), 0.1 if inputs == 1 else 1)
    regions = _Entrant(
        lambda: Driver(task, Regions(task).search()), 1 if inputs == 1 or not is_linear else 1 / inputs**2
    )
    return [learning, regions]
