"""A question as the engines see it, together with how the user wrote it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hsym._core.graph import FORMULAS, TRUE, Node, var
from hsym._core.problem import Point, Problem
from hsym._core.rows import statement_of, text_of
from hsym._core.walk import transform


@dataclass(frozen=True)
class Wording:
    """The same question with every definition and network left under its name. Only for display."""

    subject: Node
    given: tuple[Node, ...] = ()
    definitions: tuple[tuple[Node, Node], ...] = ()


@dataclass(frozen=True)
class Question:
    problem: Problem = field(default_factory=lambda: Problem(TRUE))
    wording: Wording | None = None
    symbols: Mapping[str, Any] = field(default_factory=dict)

    def headline(self) -> str:
        wording = self.wording or Wording(self.problem.subject, self.problem.given)
        constants = {head: var(head.data) for head, _ in wording.definitions if not head.args}

        def shown(root: Node) -> str:
            return text_of(transform(root, lambda node: constants.get(node, node)) if constants else root, quoted=False)

        claim = Problem(wording.subject, wording.given, self.problem.integers)
        text = shown(statement_of(claim) if self._is_claim else wording.subject)
        named = ", ".join(f"{shown(head)} = {shown(body)}" for head, body in wording.definitions)
        return text if not named else f"{text}, {named}" if " where " in text else f"{text} where {named}"

    @property
    def _is_claim(self) -> bool:
        return self.problem.subject.op in FORMULAS

    def lift(self, node: Node) -> Any:
        """`node` in SymPy, with the user's own symbols."""
        from hsym._language.lift import lift

        return lift(node, self.symbols)

    def lift_point(self, point: Point | None) -> Assignment | None:
        return (
            None if point is None else Assignment({self.lift(var(n)): self.lift(v) for n, v in sorted(point.items())})
        )


class Assignment(dict[Any, Any]):
    """Values by symbol, ready for `subs`. A name works as a key too."""

    def _symbol(self, key: object) -> object:
        name = key if isinstance(key, str) else getattr(key, "name", None)
        return next((symbol for symbol in self if symbol.name == name), key)

    def __getitem__(self, key: object) -> Any:
        return super().__getitem__(self._symbol(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._symbol(key))

    def get(self, key: object, default: Any = None) -> Any:
        return super().get(self._symbol(key), default)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, dict):
            return NotImplemented
        return len(self) == len(other) and all(key in self and self[key] == value for key, value in other.items())

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = None
