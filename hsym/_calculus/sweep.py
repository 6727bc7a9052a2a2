"""Walks a variable of integration from left to right, one smooth piece at a time."""

from __future__ import annotations

import contextlib

from hsym._calculus import elementary as fn
from hsym._calculus.case import Case, Split, Undefined
from hsym._calculus.parameters import Parameters
from hsym._calculus.signs import Reasoner
from hsym._calculus.terms import ZERO, Atom, Expr, Unsolved, depends, linear
from hsym._core.graph import Node, compare


class Inner(Reasoner):
    """A case of one more variable, `x`. What is free of it is the business of the outer case."""

    def __init__(self, outer: Case, x: Atom) -> None:
        super().__init__()
        self.outer, self.x, self.work, self.depth = outer, x, outer.work, outer.depth + 1

    def varies(self, a: Atom) -> bool:
        return depends(a, self.x)

    def constant_sign(self, e: Expr) -> int:
        return self.outer.sign(e)

    def signs(self, e: Expr) -> frozenset[int]:
        return frozenset({self.sign(e)}) if depends(e, self.x) else self.outer.signs(e)

    def solution(self, name: str) -> Node | None:
        return self.outer.solution(name)

    def region(self, *facts: Node) -> Case:
        region = self.outer.region(*facts)
        region.depth = self.depth
        return region


class Piece(Inner):
    """The open interval left < x < right, where None is an infinite end.

    Each question of sign moves `right` down to the next zero, so all the answers hold on the final interval, and
    whatever was built in this case is smooth there.
    """

    def __init__(self, outer: Case, left: Expr | None, right: Expr | None) -> None:
        super().__init__(outer, outer.bind())
        self.left, self.right = left, right

    def above(self, a: Atom, level: Expr) -> int | None:
        if a is not self.x:
            return super().above(a, level)
        if self.left is not None and self.outer.sign(level - self.left) <= 0:
            return 1
        if self.right is None or self.outer.sign(level - self.right) < 0:
            self.right = level
        return -1

    def factor_sign(self, f: Expr) -> int:
        solved = self.solved_sign(f)
        return self._unchanging_sign(f) if solved is None else solved

    def _unchanging_sign(self, f: Expr) -> int:
        region = self.region()
        with contextlib.suppress(Split):
            return region.sign(f)
        for sign in sorted(region.signs(f) - {0}):
            against = region.region(compare("le" if sign > 0 else "ge", f.node, 0))
            if isinstance(against, Parameters) and against.is_empty():
                return sign
        raise Unsolved("the zeros of a kink or a denominator could not be solved for")

    def region(self, *facts: Node) -> Case:
        ends = [("lt", self.left), ("gt", self.right)]
        return super().region(*(compare(op, end.node, self.x.node) for op, end in ends if end is not None), *facts)

    def floor(self, e: Expr) -> Expr:
        if not depends(e, self.x):
            return self.outer.floor(e)
        if (line := linear(e, self.x)) and not self.outer.is_zero(line[0]) and self._open_ended():
            raise Unsolved("the integrand has infinitely many kinks")
        guess = ZERO
        if self.left is not None:
            with contextlib.suppress(Undefined):
                guess = self.outer.floor(fn.substitute(e, self.x, self.left, self.outer))
        return self.step_to_floor(e, guess)

    def _open_ended(self) -> bool:
        return self.left is None or self.right is None
