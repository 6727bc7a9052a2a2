"""Expands a circuit with FLINT, after bounding the cost. Every leaf is a generator."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from flint import fmpq_mpoly_ctx

from hsym._core.graph import ONE, Node
from hsym._core.rationals import to_fmpq
from hsym._polynomials.circuit import Circuit
from hsym._polynomials.recurrence import Shapes

_HUGE = 10**30  # bounds saturate here
_PRODUCTS_PER_TERM = 50  # multiplying this many pairs of terms costs about as much as storing one


class _Size(NamedTuple):
    terms: int
    lowest: int
    degree: int
    bits: int
    leaves: frozenset[Node]


def cost(circuit: Circuit) -> int:
    """An upper estimate of the dearest step, in terms. Long coefficients and many products count as more terms."""
    leaves = circuit.leaves
    # The shapes know nothing of the terms in parameters.
    shapes = None if any(map(circuit.is_coefficient, leaves)) else Shapes(circuit)
    sizes: dict[Node, _Size] = {}
    dearest = 0
    for gate in circuit.order:
        size = _size(circuit, gate, sizes)
        if shapes and size.terms > 1000:
            size = size._replace(terms=min(size.terms, shapes.count(gate) or _HUGE))
        sizes[gate] = size
        dearest = max(dearest, _step_cost(circuit, gate, sizes, len(leaves)))
        if dearest >= _HUGE:
            break
    return dearest


def expand(circuit: Circuit) -> Any:
    """The polynomial in `circuit.leaves`, whatever it costs."""
    values = _generators(circuit)
    for gate in circuit.order:
        if gate not in values:
            values[gate] = _step(circuit, gate, values)
    return values[circuit.root]


def expand_within(circuit: Circuit, budget: int) -> Any | None:
    """As `expand`, but bounding each step from the true size of its parts, which cancellation may have made small."""
    values = _generators(circuit)
    generators = len(values)
    sizes: dict[Node, _Size] = {}
    for gate in circuit.order:
        sizes[gate] = _size(circuit, gate, sizes)
        budget -= _step_cost(circuit, gate, sizes, generators)
        if budget < 0:
            return None
        if gate not in values:
            values[gate] = _step(circuit, gate, values)
        sizes[gate] = sizes[gate]._replace(terms=max(1, len(values[gate])))
        if len(values[gate]) <= 100:
            heights = [c.height_bits() - 1 for c in values[gate].coeffs()]
            sizes[gate] = sizes[gate]._replace(bits=max(heights, default=0) + (len(heights) - 1).bit_length())
    return values[circuit.root]


def _generators(circuit: Circuit) -> dict[Node, Any]:
    leaves = circuit.leaves
    ring = fmpq_mpoly_ctx.get(("g", max(1, len(leaves))), "lex")
    return {ONE: ring.constant(1)} | dict(zip(leaves, ring.gens(), strict=False))


def _step(circuit: Circuit, gate: Node, values: Mapping[Node, Any]) -> Any:
    one = values[ONE]
    if gate in circuit.sums:
        terms = circuit.sums[gate].items()
        return sum((to_fmpq(c) * values[part] for part, c in terms), 0 * one)
    return math.prod((values[part] ** power for part, power in circuit.products[gate].items()), start=one)


def _choose(n: int, k: int) -> int:
    value = 1
    for i in range(min(k, n - k)):
        value = value * (n - i) // (i + 1)
        if value >= _HUGE:
            return _HUGE
    return value


def _size(circuit: Circuit, gate: Node, sizes: Mapping[Node, _Size]) -> _Size:
    parts = [sizes[part] for part in circuit.parts(gate)]
    if gate in circuit.sums:
        weights = [(abs(c.numerator) * c.denominator - 1).bit_length() for c in circuit.sums[gate].values()]
        terms = max(1, sum(part.terms for part in parts))
        lowest, degree = min((p.lowest for p in parts), default=0), max((p.degree for p in parts), default=0)
        bits = max((p.bits for p in parts), default=0) + max(weights, default=0) + (len(parts) - 1).bit_length()
    elif gate in circuit.products:
        factors = list(zip(parts, circuit.products[gate].values(), strict=True))
        terms = math.prod(_choose(p.terms + power - 1, power) for p, power in factors)
        lowest, degree = sum(p.lowest * power for p, power in factors), sum(p.degree * power for p, power in factors)
        bits = sum(p.bits * power for p, power in factors)
    else:
        return _Size(1, 1, 1, 0, frozenset([gate]))
    leaves = frozenset().union(*(part.leaves for part in parts))
    dimension = max(0, len(leaves) - (lowest == degree))
    return _Size(min(terms, _choose(dimension + degree, degree)), lowest, degree, bits, leaves)


def _step_cost(circuit: Circuit, gate: Node, sizes: Mapping[Node, _Size], generators: int) -> int:
    size = sizes[gate]
    products, so_far = 0, 1
    for part, power in circuit.products.get(gate, {}).items():
        base = sizes[part].terms
        raised = min(size.terms, _choose(base + power - 1, power))
        products += (0 if power == 1 else base * base if power == 2 else base * raised) + so_far * raised
        so_far = min(size.terms, so_far * raised)
    if len(size.leaves) <= 3:  # FLINT then multiplies densely, in time near the size of the result
        products = min(products, _PRODUCTS_PER_TERM * (size.degree + 1) ** len(size.leaves))
    return max(size.terms, products // _PRODUCTS_PER_TERM) * max(1, size.bits // 256, generators // 64)
