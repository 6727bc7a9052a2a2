"""Reads integrals, sums, limits and derivatives in a case, to any depth."""

from __future__ import annotations

from hsym._calculus.case import Case
from hsym._calculus.derivatives import expand_derivative
from hsym._calculus.evaluate import Evaluator
from hsym._calculus.integrals import End, integrate
from hsym._calculus.limits import one_sided, two_sided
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
            (point,) = ends
            if not isinstance(point, Expr):
                return one_sided(body, None, point, case)
            return (
                two_sided(body, point, case)
                if node.data == "+-"
                else one_sided(body, point, int(f"{node.data}1"), case)
            )
        lower, upper = ends
        if node.op in ("maximum", "minimum"):
            if not isinstance(lower, Expr) or not isinstance(upper, Expr):
                raise Unsolved("a Maximum or Minimum is over an infinite range")
            return extreme(body, lower, upper, 1 if node.op == "maximum" else -1, case)
        return {"integral": integrate, "sum": summation, "product": multiplication}[node.op](body, lower, upper, case)

    def _end(self, node: Node) -> End:
        return int(node.data) if node.op == "inf" else self.value(node)
