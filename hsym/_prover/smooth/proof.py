"""What a successful argument rests on, and its outline."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hsym._core.graph import Node
from hsym._core.walk import free_names
from hsym._prover.smooth.signs import Literal

_MOST_NOTES = 14


class Note(NamedTuple):
    """A sentence whose `{}` stand for `parts`, and the formula that it leads to."""

    text: str
    parts: tuple[Node, ...] = ()
    formula: Node | None = None


class Proof(NamedTuple):
    notes: tuple[Note, ...] = ()
    solver: bool = False


Attempt = Callable[[], Proof | None]


def shown_by(method: str, goal: Literal) -> Proof:
    """Facts about constants, such as 2 >= 0 under a root, go without saying."""
    return Proof((Note(f"{method} shows", formula=goal.formula),) if free_names(goal.node) else ())


def every(proofs: Iterable[Proof | None], note: Note | None = None) -> Proof | None:
    """The proofs as one. It stops at the first that is missing, so pass a generator."""
    notes, solver = [note] if note else [], False
    for proof in proofs:
        if proof is None:
            return None
        notes += proof.notes
        solver |= proof.solver
    return Proof(tuple(dict.fromkeys(notes))[:_MOST_NOTES], solver)
