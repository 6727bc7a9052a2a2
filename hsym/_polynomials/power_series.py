"""What a power series sums to, found from the ratio of its coefficients."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy as sp

from hsym._core.errors import InputError
from hsym._core.graph import Node, topological
from hsym._core.walk import free_names, linear_form
from hsym._language.lift import lift
from hsym._numeric.exact import NotRational, Undefined, exact_value
from hsym._polynomials.arguments import expression_of, name_of, symbols_in
from hsym._results.notation import lines, tex


@dataclass(frozen=True)
class PowerSeries:
    """`Sum(c(n)*u^n, (n, 0, oo))` is `value` for `|u| < radius`. `ratio` is `c(n + 1)/c(n)`."""

    value: Any
    radius: Any
    ratio: Any
    trusts: tuple[str, ...] = ("algebra",)

    def _repr_latex_(self) -> str:
        return lines(rf"{tex(self.value)}, \quad\text{{with radius of convergence }} {tex(self.radius)}")


def sum_series(coefficient: Any, *, index: Any = "n", variable: Any = "u") -> PowerSeries:
    """Sum `c(n)*u^n` over n >= 0, for a product `c` of powers, factorials, binomials and rational functions of n.

    If `(n + 1)*c(n + 1) = (a*n + b)*c(n)`, the sum solves `(1 - a*u)*f' = b*f` with `f(0) = c(0)`, and so is a
    power of `1 - a*u` or an exponential. Any other rational ratio gives a hypergeometric function.

    >>> sum_series("binomial(2*n, n)").value
    1/sqrt(1 - 4*u)
    """
    node, name = expression_of(coefficient), name_of(index)
    if others := free_names(node) - {name}:
        raise InputError(f"The coefficient depends on {min(others)}. It may depend only on the index, {name}.")
    for k in range(_regular_from(node, name) + 1):
        _require_term(node, name, k)
    n = sp.Symbol(name, integer=True, nonnegative=True)
    u = lift(expression_of(variable), symbols_in(variable))
    term = lift(node, {name: n})
    ratio = sp.hypersimp(term, n)
    if ratio is None or not all(c.is_Rational for part in sp.fraction(ratio) for c in sp.Poly(part, n).coeffs()):
        raise InputError(
            f"The ratio of successive coefficients is not a rational function of {name} over the rationals."
        )
    top, bottom = (sp.Poly(part, n) for part in sp.fraction(sp.cancel(ratio * (n + 1))))
    if any(root.is_Integer and root >= 0 for root in (top * bottom).ground_roots()):
        raise InputError("Some coefficient is zero or undefined. Shift the index, so that the series starts after it.")
    first, scale, excess = term.subs(n, 0), top.LC() / bottom.LC(), top.degree() - bottom.degree()
    radius = sp.oo if excess < 1 else 1 / abs(scale) if excess == 1 else sp.Integer(0)
    if radius == 0:
        raise InputError("The coefficients grow like a factorial, so the series diverges except at 0.")
    if bottom.degree() == 0:
        a, b = (top.coeff_monomial(power) / bottom.LC() for power in (n, 1))
        value = (1 - a * u) ** (-b / a) if a else sp.exp(b * u)
    else:
        value = sp.hyper([-root for root in top.all_roots()], [-root for root in bottom.all_roots()], scale * u)
    return PowerSeries(first * value, radius, sp.factor(ratio).subs(n, lift(expression_of(index), symbols_in(index))))


def _regular_from(node: Node, name: str) -> int:
    """An index past which no linear factor, and no argument of a factorial, changes sign."""
    last = 2
    parts = topological(node)
    differences = [p.args[0] - p.args[1] for p in parts if p.op == "foreign" and len(p.args) == 2]
    for part in (*parts, *differences):
        if part.op not in ("const", "var", "affine", "mul", "div", "ipow", "pow", "foreign") and free_names(part):
            raise InputError(f"The coefficient holds {part.op}. Write it with powers, factorials and binomials.")
        terms, constant = linear_form(part)
        if [term.data for term in terms if term.op == "var"] == [name] and len(terms) == 1:
            last = max(last, int(-constant / next(iter(terms.values()))) + 2)
    if last > 1000:
        raise InputError("The coefficients change their form after the first 1,000. Split the series there.")
    return last


def _require_term(node: Node, name: str, k: int) -> None:
    try:
        if exact_value(node, {name: Fraction(k)}) == 0:
            raise InputError(f"The coefficient is zero at {name} = {k}. Shift the index, or sum the finite series.")
    except Undefined:
        raise InputError(f"The coefficient is undefined at {name} = {k}, so the series has no sum.") from None
    except NotRational:
        raise InputError(f"The coefficient is not a rational at {name} = {k}. Take irrational factors out.") from None
