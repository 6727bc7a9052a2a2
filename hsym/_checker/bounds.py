"""Upper bounds for linear forms in the atoms of a ramp network on a box, in integer arithmetic.

All rests on one inequality. If low <= z <= high and low < 0 < high, then for any w and any multiplier m,

    w*relu(z) <= m*z + max(-m*low, 0, (w - m)*high),

since the difference is linear on each side of 0. A poor multiplier gives a loose bound, never a wrong one.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import compress
from operator import mul
from typing import Any, NamedTuple

from hsym._checker.polynomials import Poly, degree
from hsym._checker.reading import require
from hsym._checker.theory import NEGATIVE, POSITIVE, Theory, Unit, bits

SCALE = 1 << 64  # an end of an interval is stored as an integer multiple of 1/SCALE
PRECISION = 30  # the bits of a slope


class Layer(NamedTuple):
    """Ramps that read only earlier layers. `columns` has each source atom's weights; atom -1 is the constant 1."""

    ramps: list[int]
    columns: list[tuple[int, list[int]]]


class Network:
    """The atoms of a theory, in layers."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.arguments = {atom: unit.then for atom, unit in enumerate(theory.atoms) if isinstance(unit, Unit)}
        self.variables = [-1, *(atom for atom in range(len(theory.atoms)) if atom not in self.arguments)]
        self.by_subject: dict[int, tuple[int, int]] = {}  # a ramp, and the sign of the subject where the ramp is on
        depth, groups = dict.fromkeys(self.variables, 0), dict[int, list[int]]()
        for atom, unit in enumerate(theory.atoms):
            if isinstance(unit, Unit):
                require(unit.is_ramp and degree(unit.then) == 1, "bounds need every unit to be a linear ramp")
                self.by_subject[unit.condition >> 3] = atom, unit.condition & 7
                depth[atom] = 1 + max(depth[m[0]] for m in unit.then if m)
                groups.setdefault(depth[atom], []).append(atom)
        self.layers = []
        for _, ramps in sorted(groups.items()):
            rows = [self.arguments[atom] for atom in ramps]
            sources = sorted(set().union(*rows))
            theory.budget.spend(len(rows) * len(sources))
            self.layers.append(Layer(ramps, [(m[0] if m else -1, [row.get(m, 0) for row in rows]) for m in sources]))


class Bounds:
    """Intervals for each variable and each ramp's argument. They hold at every point where `unless` is false."""

    def __init__(
        self, network: Network, parent: Bounds | None, literals: Iterable[int], tightened: Iterable[int]
    ) -> None:
        self.network = network
        unknown = [None] * len(network.theory.atoms)
        # ends[0] holds upper bounds of the negated values, ends[1] of the values.
        self.ends: list[list[Any]] = (
            [e.copy() for e in parent.ends] if parent else [[*unknown, -SCALE], [*unknown, SCALE]]
        )
        self.unless: int = parent.unless if parent else 0
        for literal in literals:
            self._assume(literal)
        require(
            all(ends[atom] is not None for ends in self.ends for atom in network.variables), "a variable is unbounded"
        )
        wanted = set(tightened)
        self._layers: list[tuple[list[tuple[int, int, int, int, int]], list[tuple[int, list[int]]]]] = []
        for layer in network.layers:
            for atom in layer.ramps:
                for side in (0, 1):
                    if parent is None or 2 * atom + side in wanted:
                        weight = (2 * side - 1) << PRECISION
                        scaled = self.upper({m: weight * c for m, c in network.arguments[atom].items()}, {})
                        self._narrow(atom, side, -(-scaled >> PRECISION))
            self._admit(layer)

    def _narrow(self, atom: int, side: int, end: int) -> None:
        if self.ends[side][atom] is None or end < self.ends[side][atom]:
            self.ends[side][atom] = end

    def _assume(self, literal: int) -> None:
        self.unless |= bits(literal ^ 7)
        p = self.network.theory.polynomial(literal >> 3)
        ramp, on = self.network.by_subject.get(literal >> 3, (None, 0))
        lead = max(p)
        for side, sign in ((0, NEGATIVE), (1, POSITIVE)):
            if not literal & sign:
                if ramp is not None:
                    self._narrow(ramp, int(sign == on), 0)
                if len(lead) == 1 and p.keys() <= {lead, ()} and lead[0] not in self.network.arguments:
                    self._narrow(lead[0], side, -((2 * side - 1) * p.get((), 0) * SCALE // p[lead]))

    def _admit(self, layer: Layer) -> None:
        """Keep, of a layer whose intervals are final, what `upper` needs: all but the ramps that are 0 throughout."""
        below, above = self.ends
        alive = [above[atom] > 0 for atom in layer.ramps]
        ramps = []
        for atom in compress(layer.ramps, alive):
            low, high = -below[atom], above[atom]
            chord = (high << PRECISION) // (high - min(low, 0))
            support = min(max(4 * chord - (3 << PRECISION - 1), 0), 1 << PRECISION)
            ramps.append((atom, low, high, chord, support))
        is_ramp = self.network.arguments
        columns = [(a, list(compress(c, alive))) for a, c in layer.columns if a not in is_ramp or above[a] > 0]
        self._layers.append((ramps, columns))

    def upper(self, p: Poly, multipliers: Mapping[int, int]) -> int:
        """An upper bound of SCALE*p, for a linear `p` with integer coefficients."""
        self.network.theory.budget.poll()
        weights, total = [0] * len(self.ends[0]), 0
        for monomial, c in p.items():
            weights[monomial[0] if monomial else -1] = c
        for ramps, columns in reversed(self._layers):
            chosen = []
            for atom, low, high, chord, support in ramps:
                m = w = weights[atom]
                if low < 0:
                    m = multipliers[atom] if atom in multipliers else w * (chord if w > 0 else support) >> PRECISION
                    total += max(-m * low, 0, (w - m) * high)
                chosen.append(m)
            for source, column in columns:
                weights[source] += sum(map(mul, column, chosen))
        below, above = self.ends
        return total + sum(
            [max(weights[atom] * above[atom], -weights[atom] * below[atom]) for atom in self.network.variables]
        )
