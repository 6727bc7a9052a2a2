"""What a successful argument rests on, and its outline."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hsym._core.graph import TRUE, Node, all_of
from hsym._core.walk import free_names
from hsym._prover.smooth.signs import Literal

MOST_NOTES = 20


class Note(NamedTuple):
    """A sentence whose `{}` stand for `parts`, and the formula that it leads to."""

    text: str
    parts: tuple[Node, ...] = ()
    formula: Node | None = None
    routine: bool = False


class Proof(NamedTuple):
    notes: tuple[Note, ...] = ()
    solver: bool = False


Attempt = Callable[[], Proof | None]


def shown_by(method: str, goal: Literal, *, routine: bool = False) -> Proof:
    """Facts about constants, such as 2 >= 0 under a root, go without saying."""
    return Proof((Note(f"{method} shows", (), goal.formula, routine),) if free_names(goal.node) else ())


def briefly(proof: Proof | None) -> Proof | None:
    """Without its outline, if that is all routine."""
    return Proof(solver=proof.solver) if proof and all(note.routine for note in proof.notes) else proof


def under(conditions: Iterable[Literal], proof: Proof | None) -> Proof | None:
    """The proof of one case, headed by its conditions."""
    formula = all_of(*(condition.formula for condition in conditions))
    return (
        every([proof], Note("Take the case", formula=formula))
        if proof and proof.notes and formula is not TRUE
        else proof
    )


def every(proofs: Iterable[Proof | None], note: Note | None = None) -> Proof | None:
    """The proofs as one. It stops at the first that is missing, so pass a generator."""
    notes, solver = [note] if note else [], False
    for proof in proofs:
        if proof is None:
            return None
        notes += proof.notes
        solver |= proof.solver
    return Proof(tuple(notes[: MOST_NOTES + 1]), solver)
