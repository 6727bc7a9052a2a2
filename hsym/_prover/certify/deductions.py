"""Proofs under construction: each clause with the step that derives it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from hsym._checker.polynomials import Poly
from hsym._checker.printer import number
from hsym._checker.reading import Number
from hsym._checker.theory import NEGATIVE, POSITIVE, bits

NONZERO = NEGATIVE | POSITIVE

Product = tuple[Number, Sequence[int], Poly]  # weight * facts * factor^2, as in the rule `products`


class Found(Exception):
    """Ends a search with a likely counterexample: values of atoms, among them the variables."""

    def __init__(self, point: dict[int, Fraction]) -> None:
        self.point = point


class Stuck(Exception):
    """Ends a search that can go no further. The message is the reason to report."""


@dataclass(slots=True, eq=False)
class Deduction:
    """`clause` follows by `rule` from `parts`. For the rule "axiom", the one part is the axiom's number."""

    clause: int
    rule: str
    parts: Sequence[Any]


@dataclass(slots=True, eq=False)
class Intervals:
    """An entry of a certificate's `bounds`."""

    parent: Intervals | None
    literals: Sequence[int]
    tightened: Sequence[int]
    unless: int


def denial(literals: Iterable[int], equations: Iterable[int] = ()) -> int:
    """The clause that some literal fails, or some subject among `equations` is not 0."""
    clause = 0
    for literal in literals:
        clause |= bits(literal ^ 7)
    for subject in equations:
        clause |= NONZERO << 3 * subject
    return clause


def resolve(first: Deduction, subject: int, second: Deduction) -> Deduction:
    a, b = first.clause, second.clause
    return Deduction((a | b) & ~(7 << 3 * subject) | a & b, "resolve", (first, subject, second))


def linear(literals: Sequence[int], weights: Sequence[Number], equations: Sequence[int] = ()) -> Deduction:
    return Deduction(denial(literals, equations), "linear", (literals, weights, equations))


def products(terms: Sequence[Product], equations: Sequence[int] = ()) -> Deduction:
    return Deduction(denial([f for term in terms for f in term[1]], equations), "products", (terms, equations))


def roots(literals: Sequence[int], equations: Sequence[int] = ()) -> Deduction:
    return Deduction(denial(literals, equations), "roots", (literals, equations))


def written(p: Poly) -> list[Any]:
    return [[number(c), list(monomial)] for monomial, c in p.items()]


def write_steps(proof: Deduction, axioms: int) -> tuple[list[Any], list[Any]]:
    """The `bounds` and the `steps` of a certificate: only what `proof` rests on, each chain of resolutions as one."""
    shared = _used_twice(proof)
    places: dict[Deduction, int] = {}
    bounds: dict[Intervals, int] = {}
    steps: list[Any] = []
    stack = [proof]
    while stack:
        top = stack[-1]
        if top in places:
            stack.pop()
        elif top.rule == "axiom":
            places[top] = top.parts[0]
        else:
            chain = _chain(top, shared) if top.rule == "resolve" else []
            if missing := [premise for premise in chain[::2] if premise not in places]:
                stack += reversed(missing)
                continue
            chain[::2] = [places[premise] for premise in chain[::2]]
            places[top] = axioms + len(steps)
            steps.append([top.rule, *(chain or _leaf_parts(top, bounds))])
    entries = [[bounds[b.parent] if b.parent else None, list(b.literals), list(b.tightened)] for b in bounds]
    return entries, steps


def _used_twice(proof: Deduction) -> set[Deduction]:
    seen: set[Deduction] = set()
    shared: set[Deduction] = set()
    stack = [proof]
    while stack:
        top = stack.pop()
        if top in seen:
            shared.add(top)
        elif top.rule == "resolve":
            seen.add(top)
            stack += top.parts[::2]
    return shared


def _chain(last: Deduction, shared: set[Deduction]) -> list[Any]:
    backwards: list[Any] = []
    while last.rule == "resolve" and not (backwards and last in shared):
        last, subject, second = last.parts
        backwards += [second, subject]
    return [last, *reversed(backwards)]


def _leaf_parts(leaf: Deduction, bounds: dict[Intervals, int]) -> list[Any]:
    match leaf.rule, leaf.parts:
        case "linear", (literals, weights, equations):
            return [list(literals), [number(w) for w in weights], list(equations)]
        case "products", (terms, equations):
            return [[[number(w), list(facts), written(factor)] for w, facts, factor in terms], list(equations)]
        case "relax", (intervals, literals, weights, multipliers):
            lineage = [intervals]
            while lineage[-1].parent and lineage[-1] not in bounds:
                lineage.append(lineage[-1].parent)
            for entry in reversed(lineage):
                bounds.setdefault(entry, len(bounds))
            pairs = [[atom, number(m)] for atom, m in multipliers]
            return [bounds[intervals], list(literals), [number(w) for w in weights], pairs]
    return [list(part) for part in leaf.parts]
