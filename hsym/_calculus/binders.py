"""Reads integrals, sums, limits and derivatives in a case, to any depth."""

from __future__ import annotations

import contextlib

from hsym._calculus.case import Body, Case, Undefined
from hsym._calculus.derivatives import expand_derivative
from hsym._calculus.evaluate import Evaluator
from hsym._calculus.integrals import End, integrate
from hsym._calculus.interchange import limits_inside, riemann_integral
from hsym._calculus.limits import one_sided, two_sided
from hsym._calculus.parameters import Parameters
from hsym._calculus.sums import extreme, multiplication, summation
from hsym._calculus.terms import Expr, Unsolved
from hsym._core.graph import Node


class Calculator(Evaluator):
    def binder(self, node: Node) -> Expr:
        if node.op == "derivative":
            return self.value(expand_derivative(node))
        case, name = self.case, node.args[1].data

        def body(inner: Case, value: Expr) -> Expr:
            return Calculator(inner, {**self.bound, name: value}).value(node.args[0])

        ends = [self._end(end) for end in node.args[2:]]
        if node.op == "limit":
            return self._limit(node, body, ends[0])
        lower, upper = ends
        if node.op in ("maximum", "minimum"):
            if not isinstance(lower, Expr) or not isinstance(upper, Expr):
                raise Unsolved("a Maximum or Minimum is over an infinite range")
            return extreme(body, lower, upper, 1 if node.op == "maximum" else -1, case)
        return {"integral": integrate, "sum": summation, "product": multiplication}[node.op](body, lower, upper, case)

    def _limit(self, node: Node, body: Body, point: End) -> Expr:
        try:
            if not isinstance(point, Expr):
                return one_sided(body, None, point, self.case)
            if node.data == "+-":
                return two_sided(body, point, self.case)
            return one_sided(body, point, 1 if node.data == "+" else -1, self.case)
        except Unsolved:
            if (value := self._limit_as_integral(node)) is not None:
                return value
            raise

    def _limit_as_integral(self, node: Node) -> Expr | None:
        notes = self.case.work.notes
        for inside, dominating in limits_inside(node):
            with contextlib.suppress(Undefined, Unsolved):
                for part in dominating:
                    self.value(part)
                value = self.value(inside)
                notes["The limit passes under the integral, by dominated convergence."] = None
                return value
        if isinstance(self.case, Parameters) and not self.bound:
            with contextlib.suppress(Undefined):
                if (integral := riemann_integral(node, self.case)) is not None:
                    notes["The limit runs over whole numbers, and is that of a Riemann sum."] = None
                    return self.value(integral)
        return None

    def _end(self, node: Node) -> End:
        return int(node.data) if node.op == "inf" else self.value(node)
