"""What a successful argument rests on, and its outline."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hsym._core.graph import Node

_MOST_NOTES = 14


class Note(NamedTuple):
    """A sentence whose `{}` stand for `parts`, and the formula that it leads to."""

    text: str
    parts: tuple[Node, ...] = ()
    formula: Node | None = None


class Proof(NamedTuple):
    notes: tuple[Note, ...] = ()
    solver: bool = False

    def after(self, note: Note) -> Proof:
        return Proof((note, *self.notes)[:_MOST_NOTES], self.solver)


Attempt = Callable[[], Proof | None]


def every(proofs: Iterable[Proof | None], note: Note | None = None) -> Proof | None:
    """The proofs as one. It stops at the first that is missing, so pass a generator."""
    notes, solver = [note] if note else [], False
    for proof in proofs:
        if proof is None:
            return None
        notes += proof.notes
        solver |= proof.solver
    return Proof(tuple(dict.fromkeys(notes))[:_MOST_NOTES], solver)
