"""Polynomials over numbered atoms. A monomial lists its atoms, newest first, and no coefficient is 0."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from hsym._checker.reading import Budget, Number

Monomial = tuple[int, ...]
Poly = dict[Monomial, Any]  # of `Number`s; integers stay integers, which is several times faster


def constant(value: Number) -> Poly:
    return {(): value} if value else {}


def is_constant(p: Poly) -> bool:
    return not any(p)


def degree(p: Poly) -> int:
    return max(map(len, p), default=0)


def combine(terms: Iterable[tuple[Number, Poly]]) -> Poly:
    total: Poly = {}
    for weight, p in terms:
        for m, c in p.items():
            total[m] = total[m] + weight * c if m in total else weight * c
    return {m: c for m, c in total.items() if c}


def multiply(p: Poly, q: Poly, budget: Budget) -> Poly:
    budget.allow_exponent(highest := degree(p) + degree(q))
    budget.arithmetic(len(p) * len(q) * (4 + highest // 4), [*p.values(), *q.values()])
    total: Poly = {}
    for m, c in p.items():
        budget.poll()
        for n, d in q.items():
            key = tuple(sorted(m + n, reverse=True))
            total[key] = total.get(key, 0) + c * d
    return {m: c for m, c in total.items() if c}


def power(p: Poly, n: int, budget: Budget) -> Poly:
    budget.spend(n**3 // 32 if len(p) > 1 else 0)  # less than it will cost, but refuses a huge power at once
    result = p if n else constant(1)
    for bit in f"{n:b}"[1:]:
        result = multiply(result, result, budget)
        if bit == "1":
            result = multiply(result, p, budget)
    return result


def primitive(p: Poly) -> tuple[Number, Poly]:
    """(scale, q) with p = scale*q, where q has coprime integer coefficients, positive at its greatest monomial."""
    below = math.lcm(*[c.denominator for c in p.values()])
    whole = {m: c.numerator * (below // c.denominator) for m, c in p.items()}
    above = math.gcd(*whole.values()) * (1 if p[max(p)] > 0 else -1)
    return above if below == 1 else Fraction(above, below), {m: c // above for m, c in whole.items()}


def solve(p: Poly) -> tuple[int, Poly] | None:
    """(atom, value), where p = 0 means atom = value, for the newest atom that p holds only as a linear term."""
    entangled = {atom for m in p if len(m) > 1 for atom in m}
    lead = max([m for m in p if len(m) == 1 and m[0] not in entangled], default=None)
    if lead is None:
        return None
    factor = -p[lead] if abs(p[lead]) == 1 else Fraction(-1, p[lead])
    return lead[0], {m: factor * c for m, c in p.items() if m != lead}


def substitute(p: Poly, solutions: Iterable[tuple[int, Poly]], budget: Budget) -> Poly:
    """`p` with each atom in turn replaced by its value."""
    p, linear = dict(p), degree(p) <= 1
    for atom, value in solutions:
        for m in [(atom,)] if linear else [m for m in p if atom in m]:
            if c := p.pop(m, 0):
                budget.allow_bits((c.numerator * c.denominator).bit_length())
                image = value
                if len(m) > 1:
                    rest = {tuple(a for a in m if a != atom): 1}
                    image = multiply(rest, power(value, m.count(atom), budget), budget)
                for n, d in image.items():
                    p[n] = p[n] + c * d if n in p else c * d
                    if len(n) > 1:
                        linear = False
    return {m: c for m, c in p.items() if c}
