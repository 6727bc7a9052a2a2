"""Proves that no monomial cancels, without expanding.

Scaling a variable by a complex number changes no support, and a coefficient that is non-zero at one complex value
of the parameters is non-zero. So it is enough to find scalings and values under which every gate is a *phase* times
a polynomial with positive coefficients. A variable or parameter that is read once can take any phase, and so can the
gates above it until they meet a fixed one. What is read twice is pinned: a variable at +1, a coefficient at its
sign for sample values of the parameters.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction

from hsym._core.graph import Node, affine, var
from hsym._core.walk import variables
from hsym._numeric.ball import ball_values, precision, to_ball
from hsym._polynomials.circuit import Circuit

_FREE = 0  # the other phases are +1 and -1, so that multiplying phases is multiplying these numbers
_BITS = 256


def sample_values(names: Iterable[str], attempt: int = 0) -> dict[str, Fraction]:
    """Distinct small values with no simple relation among them. Only the third attempt has negative ones."""
    scale = (1, Fraction(1, 997), -1, 101)[attempt]
    return {name: scale * Fraction(1009 + 31 * k + pow(7, k + 5, 29), 1024) for k, name in enumerate(sorted(names))}


def signs_at_sample(coefficients: Sequence[Node], attempt: int = 0) -> dict[Node, int | None]:
    """The sign of each coefficient at sample values of its parameters. None if it may be zero or undefined there."""
    with precision(_BITS):
        point = {name: to_ball(value) for name, value in sample_values(variables(*coefficients), attempt).items()}
        balls = ball_values(coefficients, point)
    return {node: 1 if balls[node] > 0 else -1 if balls[node] < 0 else None for node in coefficients}


def nothing_cancels(circuit: Circuit) -> bool:
    readers = Counter(part for gate in circuit.order for part in circuit.parts(gate))
    readers.update(map(var, variables(*(leaf for leaf in circuit.leaves if leaf.op != "var"))))  # as a is by exp(a)
    constant_terms = {
        gate: affine((c, part) for part, c in terms.items() if circuit.is_coefficient(part))
        for gate, terms in circuit.sums.items()
    }
    signs = signs_at_sample([*filter(circuit.is_coefficient, circuit.order), *constant_terms.values()])
    phases: dict[Node, int | None] = {}
    for gate in circuit.order:
        if gate in circuit.products:
            phase = _phase_of_product([(phases[part], power) for part, power in circuit.products[gate].items()])
        elif gate in circuit.sums:
            terms = circuit.sums[gate]
            found = [_times(phases[part], c) for part, c in terms.items() if not circuit.is_coefficient(part)]
            if constants := {phases[part] for part in terms if circuit.is_coefficient(part)}:
                found.append(_FREE if constants == {_FREE} else signs[constant_terms[gate]])
            phase = _phase_of_sum(found)
        else:
            phase = _FREE if gate.op == "var" else signs[gate]
        if phase == _FREE and readers[gate] > 1:
            phase = signs.get(gate, 1)
        phases[gate] = phase
    return phases[circuit.root] is not None


def _times(phase: int | None, weight: Fraction) -> int | None:
    return phase if phase is None or weight > 0 else -phase


def _phase_of_product(factors: list[tuple[int | None, int]]) -> int | None:
    known = [phase ** (2 - power % 2) for phase, power in factors if phase is not None]
    return math.prod(known) if len(known) == len(factors) else None


def _phase_of_sum(phases: list[int | None]) -> int | None:
    fixed = set(phases) - {_FREE}
    return None if not phases or len(fixed) > 1 else fixed.pop() if fixed else _FREE
