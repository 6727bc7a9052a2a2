"""How far a discretised network is from the continuous one: bounds, and the leading term of the error."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from fractions import Fraction

import sympy as sp

from hsym._core.errors import InputError
from hsym._core.graph import ZERO, Node, add, make, var
from hsym._core.rows import text_of
from hsym._core.walk import collect, free_names, substitute, variables
from hsym._language.lower import lower
from hsym._numeric.exact import fold
from hsym.continuous._facts import Facts
from hsym.continuous._paths import Curve, Path, T, at, preactivation
from hsym.continuous._smoothness import Graded, graded
from hsym.continuous._transfer import ARGUMENT, apply, derivative, lipschitz_constant, transfer_text

N = var("n")
_LAST_ORDER = 4
_SAMPLED_AT = {"left": sp.S.Zero, "midpoint": sp.S.Half}


def _size(node: Node) -> Node:
    return make("abs", node)


def distance_bound(first: Path, second: Path, transfer: Node, inputs: Sequence[Node], facts: Facts) -> Node:
    """L ∫ |w| |z - z^| dt + ∫ |w - w^| |g(z^)| dt, where z = v·x and the hat marks the second path."""
    constant = lipschitz_constant(transfer, facts)
    # One integral a piece is easier, exactly and numerically, than one over a long Piecewise.
    finer = max(second, first, key=lambda path: len(path.segments))
    parts = []
    for segment in finer.segments:
        one, other = (segment, second) if finer is first else (first, segment)
        z, other_z = preactivation(one.v, inputs), preactivation(other.v, inputs)
        body = constant * _size(one.w) * _size(z - other_z)
        if (gap := collect(fold(one.w - other.w))) is not ZERO:
            body = body + _size(gap) * _size(apply(transfer, other_z))
        parts.append(segment.integral(body))
    return add(*parts)


def rule_bound(path: Path, rule: str, transfer: Node, inputs: Sequence[Node], facts: Facts) -> Node:
    """A bound c/n or c/n² that holds for every n, and at every input that the facts allow."""
    constant = lipschitz_constant(transfer, facts)
    along = facts.between(path.lower, T, path.upper)
    z, w = graded(preactivation(path.v, inputs), T, along), graded(path.w, T, along)
    if z.grade == "rough" or (rule == "affine" and (z.grade != "smooth" or w.grade == "rough")):
        raise InputError(
            f"A bound for the {rule} rule needs a path that is {'smooth' if rule == 'affine' else 'Lipschitz'} on the "
            "closed interval, which was not shown. Pass the discretised network in place of the rule."
        )

    @functools.cache
    def greatest(function: Graded, order: int) -> Node:
        expression = derivative(function.formula, T, order) if order else function.formula
        if (found := along.greatest_size(expression)) is None:
            raise InputError(f"Found no finite bound on {text_of(expression)}. Bound its variables with given=[...].")
        return found

    length = path.upper - path.lower
    w_varies = T.data in free_names(w.formula)
    if rule == "affine":
        bend = greatest(w, 0) * greatest(z, 2) / 12
        if w_varies:  # a piece replaces w by its mean
            bend = bend + greatest(w, 1) * greatest(z, 1) / 8
        return constant * bend * length**3 / N**2
    if rule == "midpoint" and z.grade == "smooth" and w.grade != "rough":
        g = graded(transfer, ARGUMENT, along, z.formula)
        curvature = facts.greatest_size(derivative(g.formula, ARGUMENT, 2)) if g.grade == "smooth" else None
        if curvature is not None:
            # The linear part of g(z(t)) cancels about the midpoint, but for the slope of w.
            bend = greatest(w, 0) * (curvature * greatest(z, 1) ** 2 + constant * greatest(z, 2)) / 24
            if w_varies:
                bend = bend + constant * greatest(w, 1) * greatest(z, 1) / 12
            return bend * length**3 / N**2
    # The mean distance to the sampled point is a half or a quarter of a piece.
    return Fraction(1, 2 if rule == "left" else 4) * constant * greatest(w, 0) * greatest(z, 1) * length**2 / N


def leading_error(path: Path, rule: str, transfer: Node, inputs: Sequence[Node], facts: Facts) -> Node:
    """The first term of f^ - f in powers of 1/n that is not seen to vanish, or 0."""
    along = facts.between(path.lower, T, path.upper)
    z, w = graded(preactivation(path.v, inputs), T, along), graded(path.w, T, along)
    if _is_its_own_discretization(rule, z, w):
        return ZERO
    g = graded(transfer, ARGUMENT, along, z.formula)
    last = _last_order(rule, z, w, g, transfer)
    curve = Curve(w.formula, (z.formula,), path.lower, path.upper)
    for order in range(1, last + 1):
        coefficient = facts.closed_form(
            (path.upper - path.lower) ** order * _coefficient(curve, g.formula, rule, order)
        )
        if coefficient is not ZERO:
            return coefficient / N**order
    return ZERO


def _is_its_own_discretization(rule: str, z: Graded, w: Graded) -> bool:
    if z.grade != "smooth" or w.grade != "smooth":
        return False
    straight = rule == "affine" and T.data not in free_names(w.formula) and derivative(z.formula, T, 2) is ZERO
    return straight or derivative(z.formula, T) is ZERO


def _last_order(rule: str, z: Graded, w: Graded, g: Graded, transfer: Node) -> int:
    """How far the expansion is valid. The piece that holds a kink adds an error that swings with n."""
    for part, name in ((z, "v·x"), (w, "w"), (g, transfer_text(transfer))):
        harmless = rule == "left" or (rule == "affine" and part is g)
        if part.grade == "rough" or (part.grade == "kinked" and not harmless):
            raise InputError(
                f"The {rule} rule has a leading term c/n^k where {name} is smooth along the closed interval, which was "
                "not shown. At a kink or a jump the error swings with n. Narrow the inputs with given=[...], or use "
                "measured_error."
            )
    return _LAST_ORDER if z.grade == w.grade == g.grade == "smooth" else 1 if rule == "left" else 2


def _coefficient(curve: Curve, transfer: Node, rule: str, order: int) -> Node:
    """Of h^order in the error, where h is the length of a piece."""
    (z,) = curve.v
    if rule in _SAMPLED_AT and T.data not in free_names(curve.w):
        # The integrand below is then a derivative, and Euler-Maclaurin gives its integral from the ends.
        factor = lower(sp.bernoulli(order, _SAMPLED_AT[rule]) / sp.factorial(order))
        if factor is ZERO:
            return ZERO
        slope = derivative(apply(transfer, z), T, order - 1) if order > 1 else apply(transfer, z)
        return factor * curve.w * (at(slope, curve.upper) - at(slope, curve.lower))
    density = _error_density(rule, order)
    jets: dict[str, Node] = {}
    for name in variables(density):
        function, variable = {"g": (transfer, ARGUMENT), "z": (z, T), "w": (curve.w, T)}[name[0]]
        slope = derivative(function, variable, int(name[1:])) if int(name[1:]) else function
        jets[name] = apply(slope, z) if name[0] == "g" else slope
    return ZERO if density is ZERO else curve.integral(substitute(density, jets))


@functools.cache
def _error_density(rule: str, order: int) -> Node:
    """The function of t whose integral is the coefficient of h^order. Its variable gk is g's k-th derivative at z(t),
    and zk and wk are those of z and w at t.

    A piece with the centre t gives h F(t, h), where F is the mean of w times the mean of g along the rule's path.
    By Euler-Maclaurin the pieces sum to Σ_j B_j(1/2) h^j / j! ∫ ∂^j F / ∂t^j dt.
    """
    h, u = sp.symbols("h u")
    g, z, w = (sp.symbols(f"{name}:{order + 2}", real=True) for name in "gzw")

    def taylor(jet: Sequence[sp.Expr], step: sp.Expr) -> sp.Expr:
        return sp.Add(*(jet[k] * step**k / sp.factorial(k) for k in range(order + 1)))

    def mean(polynomial: sp.Expr) -> sp.Expr:
        antiderivative = sp.Poly(polynomial, u).integrate()
        return antiderivative.eval(sp.S.Half) - antiderivative.eval(-sp.S.Half)

    def d_dt(term: sp.Expr) -> sp.Expr:
        chains = ((g, z[1]), (z, 1), (w, 1))
        return sp.Add(*(term.diff(jet[k]) * jet[k + 1] * inner for jet, inner in chains for k in range(order + 1)))

    start, end = taylor(z, -h / 2), taylor(z, h / 2)
    moved = {"left": start, "midpoint": z[0], "affine": (start + end) / 2 + u * (end - start)}[rule] - z[0]
    piece = sp.Poly(mean(taylor(w, u * h)), h) * sp.Poly(mean(taylor(g, sp.expand(moved))), h)
    density = sp.S.Zero
    for j in range(0, order + 1, 2):
        term = piece.coeff_monomial(h ** (order - j))
        for _ in range(j):
            term = d_dt(term)
        density += sp.bernoulli(j, sp.S.Half) / sp.factorial(j) * term
    return lower(sp.expand(density))
