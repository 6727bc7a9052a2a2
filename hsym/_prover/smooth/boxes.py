"""Branch and bound in several variables, on the graph as it was written."""

from __future__ import annotations

import heapq
import itertools
from fractions import Fraction
from typing import NamedTuple

from flint import arb

from hsym._core.graph import BINDERS, Node, topological
from hsym._core.walk import free_names
from hsym._numeric.ball import to_ball, to_fraction
from hsym._prover.smooth import intervals
from hsym._prover.smooth.constants import middle
from hsym._prover.smooth.derivative import derivative, is_smooth, regularity
from hsym._prover.smooth.intervals import LINE, Enclosures, Span
from hsym._prover.smooth.region import Region, moderate
from hsym._prover.smooth.sampling import Sample, sure_sign
from hsym._prover.smooth.signs import Literal

Box = dict[str, Span]

_FARTHEST = 2**40


class Cell(NamedTuple):
    box: Box
    span: Span
    centre: Sample
    widest: str


def _cut(span: Span) -> arb:
    low, high = moderate(span.low), moderate(span.high)
    if low is not None and high is not None:
        return to_ball(middle(low, high)).mid() if low < high else span.low
    if high is not None:
        return to_ball(Fraction(0) if high > 0 else 4 * high - 1).mid()
    return to_ball(Fraction(0) if low is None or low < 0 else 4 * low + 1).mid()


def _width(span: Span) -> float:
    """An unbounded side counts as narrower the farther out it starts."""
    if span.bounded:
        return float((span.high - span.low) / (1 + span.low.abs_lower().min(span.high.abs_lower())))
    end = span.low if span.low.is_finite() else -span.high
    return 8 / float(1 + end.max(arb(0))) ** 0.25 if end.is_finite() else 1e9


class Subdivision:
    """Encloses one node over boxes, by the plain and the mean value form."""

    def __init__(self, node: Node, region: Region) -> None:
        self._node, self._region = node, region
        self.names = sorted(free_names(node) | region.names)
        smooth = all(is_smooth(node, name) for name in self.names)
        self._slopes = {name: derivative(node, name) for name in free_names(node)} if smooth else {}
        self._regular = list(dict.fromkeys(c for name in self._slopes for c in regularity(node, name)))
        self._order = topological(node, stop=lambda n: n.op in BINDERS)
        self._slope_order = topological(*self._slopes.values(), *(c.node for c in self._regular))

    def whole(self) -> Cell | None:
        return self.cell({name: self._region.box.get(name, LINE) for name in self.names})

    def cell(self, box: Box) -> Cell | None:
        """None if the box misses the region."""
        self._region.ring.deadline.check()
        enclose = Enclosures(box)
        if any(not enclose(node).signs & signs for node, signs in self._region.literals):
            return None
        enclose.evaluate(self._order)
        span, centre = enclose.spans[self._node], {name: _cut(side) for name, side in box.items()}
        weights = {name: _width(side) for name, side in box.items()}
        if self._slopes and all(side.bounded for side in box.values()):
            enclose.evaluate(self._slope_order)
            if all(enclose(node).signs <= signs for node, signs in self._regular):
                total = intervals.around(self.value(centre))
                for name, slope in self._slopes.items():
                    offset = intervals.plus(box[name], intervals.around(-centre[name]))
                    change = intervals.product(enclose(slope), offset)
                    total = intervals.plus(total, change)
                    if self._region.names <= self._slopes.keys():
                        weights[name] = float(change.high - change.low) + weights[name] * 1e-3
                span = intervals.meet(span, total)
        return Cell(box, span, centre, max(weights, key=lambda name: weights[name]))

    def value(self, point: Sample) -> arb:
        return self._region.space.programs[self._node](point)

    def contains(self, point: Sample) -> bool:
        programs = self._region.space.programs
        return all(sure_sign(programs[node](point)) in signs for node, signs in self._region.literals)

    def halves(self, cell: Cell) -> list[Cell] | None:
        """None if the cell is too thin, or too far out, to be cut."""
        name, side = cell.widest, cell.box[cell.widest]
        cut = cell.centre[name]
        if not side.low < cut < side.high or (not side.bounded and abs(to_fraction(cut)) > _FARTHEST):
            return None
        parts = (Span(side.low, cut, side.low_open, False), Span(cut, side.high, False, side.high_open))
        return [child for part in parts if (child := self.cell(cell.box | {name: part}))]


def branch_and_bound(goal: Literal, region: Region, effort: int) -> int | Sample | None:
    """The number of boxes that prove the goal, or a point that seems to break it, or None. `effort` counts nodes."""
    subdivision = Subdivision(goal.node, region)
    cost = sum(1 + len(node.args) for node in topological(goal.node)) * (1 + len(subdivision.names))
    queue: list[tuple[float, int, Cell]] = []
    serial = itertools.count()
    cells = [cell] if (cell := subdivision.whole()) else []
    for count in range(1, effort // cost + 2):
        for cell in cells:
            if not cell.span.signs <= goal.signs:
                if sure_sign(subdivision.value(cell.centre)) in goal.opposite.signs and subdivision.contains(
                    cell.centre
                ):
                    return cell.centre
                heapq.heappush(
                    queue, (float(cell.span.low if 1 in goal.signs else -cell.span.high), next(serial), cell)
                )
        if not queue:
            return count
        if (halves := subdivision.halves(heapq.heappop(queue)[2])) is None:
            return None
        cells = halves
    return None
