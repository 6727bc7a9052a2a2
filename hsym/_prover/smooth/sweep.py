"""Shows that literals in one variable have no common point, or finds one.

Bisection with Taylor forms covers the line, except near infinity and near exact zeros, which expansions cover.
"""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from flint import arb, fmpq, fmpq_poly

from hsym._core.graph import INFINITY, MINUS_INFINITY, PI, Node, const, make, var
from hsym._core.walk import free_names, operators, substitute
from hsym._numeric.ball import ball_value, precision, real_roots, to_ball, to_fraction
from hsym._numeric.exact import Undefined
from hsym._prover.smooth.expansion import LENGTHS, Expansion
from hsym._prover.smooth.intervals import LINE, Enclosures, between
from hsym._prover.smooth.region import Region, moderate
from hsym._prover.smooth.ring import Product, TooLarge, atom
from hsym._prover.smooth.sampling import sure_sign
from hsym._prover.smooth.scales import Scales, Stuck
from hsym._prover.smooth.signs import ANY, Signs, raised, sign, size, times
from hsym._prover.smooth.solving import crossing
from hsym._prover.smooth.taylor import Taylor

_STARTS = (4, 8, 16, 64, 256, *(2**k for k in (10, 13, 16, 20, 28, 40, 64, 100, 160, 256, 512, 1024, 4096, 16000)))
_FIRST_BITS, _MOST_BITS = 128, 4096
_DEEPEST = 700
_UNSETTLED_TAIL, _UNSETTLED_RADIUS = 2**12, 2**24


@dataclass
class Sweep:
    """`empty` is proved. A `point` is only a strong hint."""

    empty: bool = False
    point: Node | None = None
    cells: int = 0
    expanded_at: list[Node] = field(default_factory=list)


class _Found(Exception):
    def __init__(self, point: Node) -> None:
        self.point = point


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest_between(-high, -low)
    (p0, q0), (p1, q1) = (0, 1), (1, 0)
    while math.ceil(low) > high:
        whole = math.floor(low)
        (p0, q0), (p1, q1) = (p1, q1), (p0 + whole * p1, q0 + whole * q1)
        low, high = 1 / (high - whole), 1 / (low - whole)
    return Fraction(p0 + math.ceil(low) * p1, q0 + math.ceil(low) * q1)


def middle(low: Fraction, high: Fraction) -> Fraction:
    """A short dyadic near the middle; by magnitude, if the ends are far apart."""
    if high <= 0:
        return -middle(-high, -low)
    if low < 0 and high - low > 16:
        return Fraction(0)
    floor = low if low > 0 else Fraction(1)
    if low >= 0 and high > 16 * floor:
        return Fraction(2) ** ((_log2(floor) + _log2(high)) // 2)
    unit = Fraction(2) ** (_log2(high - low) - 3)
    return round((low + high) / 2 / unit) * unit


def _log2(value: Fraction) -> int:
    return value.numerator.bit_length() - value.denominator.bit_length()


def exact_zeros(region: Region, factor: Node, name: str) -> list[Node]:
    """The real zeros of a polynomial, or the one zero of a factor that can be solved."""
    poly, x = region.ring.poly(factor), var(name)
    degrees = [dict(monomial).get(x, 0) for monomial in poly]
    if any(base is not x for m in poly for base, _ in m) or not all(
        d.denominator == 1 and 0 <= d <= 64 for d in degrees
    ):
        found = crossing(region.algebra, atom(factor), name)
        return [found.at] if found else []
    dense = [fmpq(0)] * (int(max(degrees)) + 1)
    for degree, c in zip(degrees, poly.values(), strict=True):
        dense[int(degree)] = fmpq(c.numerator, c.denominator)
    whole = tuple(int(c) for c in fmpq_poly(dense).numer().coeffs())
    if len(whole) == 2:
        return [const(Fraction(-whole[0], whole[1]))]
    if len(whole) == 3:
        c, b, a = whole
        return [(s * make("sqrt", const(b * b - 4 * a * c)) - b) / (2 * a) for s in (-1, 1) if b * b >= 4 * a * c]
    return [make("root", data=(whole, index)) for index in range(len(real_roots(whole)))]


def guesses(low: Fraction, high: Fraction, ops: set[str]) -> Iterator[Node]:
    """Short constants in an interval, of the kinds that the functions in `ops` have as special points."""
    yield const(simplest_between(low, high))
    kinds: list[tuple[Callable[[arb], arb], Callable[[Node], Node]]] = []
    if ops & {"sin", "cos", "tan", "pi"}:
        kinds.append((lambda x: x / arb.pi(), lambda q: q * PI))
    if ops & {"exp", "sigmoid", "tanh", "softplus"} and max(abs(low), abs(high)) < 10:
        kinds.append((arb.exp, lambda q: make("log", q)))
    if "log" in ops and low > 0:
        kinds.append((arb.log, lambda q: make("exp", q)))
    if low * high > 0:
        kinds.append((lambda x: x * x, lambda q: sign(low) * make("sqrt", q)))
    for forward, back in kinds:
        value = simplest_between(*sorted(to_fraction(forward(to_ball(end)).mid()) for end in (low, high)))
        if value.denominator <= 100 and abs(value.numerator) <= 1000:
            yield back(const(value))


def sweep(region: Region, name: str, most_cells: int) -> Sweep:
    """`region` has no variable but `name`."""
    if region.empty:
        return Sweep(empty=True)
    sweeper = _Sweeper(region, name)
    try:
        sweeper.run(most_cells)
    except _Found as found:
        return Sweep(point=found.point)
    return sweeper.result


class _Sweeper:
    def __init__(self, region: Region, name: str) -> None:
        self._space, self._name = region.space, name
        self._span = region.box.get(name, LINE)
        self._outside = region.space.everywhere
        self._literals = [(self._factored(node), signs) for node, signs in region.literals]
        self._ops = operators(*region.known)
        self._taylor = {base: Taylor(base) for product, _ in self._literals for base, _ in product.factors}
        self._zeros: dict[Node, list[tuple[Node, arb]]] = {}
        self._tried: set[tuple[Node, Node]] = set()
        self._covered: list[tuple[Fraction, Fraction]] = []
        self.result = Sweep(empty=True)

    def _factored(self, node: Node) -> Product:
        try:
            return self._outside.algebra.form(node)
        except (TooLarge, Undefined):
            return atom(node)

    def _judge(self, signs_of: Callable[[Node], Signs]) -> tuple[bool | None, list[Node]]:
        """Whether the literals all hold, given what is known of their factors' signs; and the factors left open."""
        known: dict[Node, Signs] = {}
        sure = True
        for product, wanted in self._literals:
            for base, _ in product.factors:
                if base not in known:
                    known[base] = signs_of(base)
            possible = _product_signs(product, known)
            if not possible & wanted:
                return False, []
            sure = sure and possible <= wanted
        open_factors = [base for base, signs in known.items() if len(signs) > 1]
        if sure or len(open_factors) > 3:
            return sure or None, open_factors
        for choice in itertools.product(*(known[base] for base in open_factors)):
            chosen = known | {base: frozenset({s}) for base, s in zip(open_factors, choice, strict=True)}
            if all(_product_signs(product, chosen) & wanted for product, wanted in self._literals):
                return None, open_factors
        return False, []

    # ---- Bisection ----

    def run(self, most_cells: int) -> None:
        low, high = moderate(self._span.low), moderate(self._span.high)
        low = Fraction(-self._cover_side(MINUS_INFINITY, 1)) if low is None else low
        high = Fraction(self._cover_side(INFINITY, -1)) if high is None else high
        cells = deque([(low, high, _FIRST_BITS, 0)] if low <= high else [])
        while cells:
            self._space.ring.deadline.check()
            low, high, bits, depth = cells.popleft()
            if hole := next(
                ((a, b) for a, b in self._covered if (a < high and low < b) or a <= low == high <= b), None
            ):
                cells.extend((a, b, bits, depth) for a, b in ((low, hole[0]), (hole[1], high)) if a < b)
                continue
            self.result.cells += 1
            if self.result.cells > most_cells or depth > _DEEPEST:
                self.result.empty = False
                return
            if low < high:
                bits = max(bits, min(_MOST_BITS, 64 * (2 + (_log2(max(-low, high)) - _log2(high - low)) // 32)))
            with precision(bits):
                cells.extend(self._examine(low, high, bits, depth))

    def _examine(
        self, low: Fraction, high: Fraction, bits: int, depth: int
    ) -> list[tuple[Fraction, Fraction, int, int]]:
        span = between(low, high)
        enclose = Enclosures({self._name: span})

        def over_cell(base: Node) -> Signs:
            signs = enclose(base).signs
            if len(signs) > 1 and (s := sure_sign(self._taylor[base].enclose(span.ball, 10 if bits <= 128 else 20))):
                return frozenset({s})
            return signs

        holds, open_factors = self._judge(over_cell)
        if holds is False:
            return []
        centre = middle(low, high) if low < high else low
        at_centre = {
            base: sure_sign(self._space.programs[base]({self._name: to_ball(centre)})) for base in self._taylor
        }
        if None not in at_centre.values() and self._judge(lambda base: frozenset({at_centre[base] or 0}))[0]:
            raise _Found(const(centre))
        if point := self._special_point(low, high, open_factors, depth):
            self._cover_point(point)
            return [(low, high, bits, depth + 1)]
        if any(at_centre[base] is None and enclose(base).bounded for base in open_factors):
            bits = min(2 * bits, _MOST_BITS)
        return [(a, b, bits, depth + 1) for a, b in dict.fromkeys([(low, centre), (centre, high)])]

    def _special_point(self, low: Fraction, high: Fraction, factors: list[Node], depth: int) -> Node | None:
        """A point of the cell at which a factor seems to be exactly zero, or not to be analytic."""
        cell = between(low, high).ball
        for base in factors:
            if base not in self._zeros:
                self._zeros[base] = [
                    (z, ball_value(z, bits=1024)) for z in exact_zeros(self._outside, base, self._name)
                ]
            for zero, ball in self._zeros[base]:
                if ball.is_finite() and cell.overlaps(ball) and zero not in self.result.expanded_at:
                    return zero
        for guess in guesses(low, high, self._ops) if depth < 40 or depth % 16 == 0 else ():
            for base in factors:
                if (base, guess) not in self._tried and guess not in self.result.expanded_at:
                    self._tried.add((base, guess))
                    if all(self._seems_special(base, guess, bits) for bits in (_FIRST_BITS, _MOST_BITS // 2)):
                        return guess
        return None

    def _seems_special(self, base: Node, point: Node, bits: int) -> bool:
        with precision(bits):
            value = self._space.programs[base]({self._name: ball_value(point)})
        return not sure_sign(value) and (value.is_finite() or abs(ball_value(point)) < 100)

    # ---- Expansions ----

    def _cover_point(self, point: Node) -> None:
        def exactly(base: Node) -> Signs:
            try:
                return self._outside.algebra.signs(self._outside.algebra.form(substitute(base, {self._name: point})))
            except Undefined:
                return frozenset()
            except TooLarge:
                return ANY

        holds, _ = self._judge(exactly)
        if holds:
            raise _Found(point)
        self.result.empty &= holds is False
        below, above = (Fraction(1, self._cover_side(point, side)) for side in (-1, 1))
        low, high = _rational_ends(point, min(below, above))
        self._covered.append((high - below, low + above))

    def _cover_side(self, point: Node, side: int) -> int:
        """A start from which on no t gives a common point. If there is none, the sweep can no longer prove anything."""
        if point not in self.result.expanded_at:
            self.result.expanded_at.append(point)
        scales, starts = Scales(self._outside.algebra), [_STARTS[0]]

        def eventually(base: Node) -> Signs:
            found, start = self._eventual_sign(scales, base, point, side)
            starts.append(start)
            return ANY if found is None else frozenset({found})

        with precision(2 * _FIRST_BITS):
            holds, _ = self._judge(eventually)
        start = max(starts)
        if holds and point.op == "inf":
            raise _Found(const(point.data * start))
        if holds:
            step = Fraction(side, 4 * start)
            centre = _rational_ends(point, abs(step))[0]
            raise _Found(const(simplest_between(*sorted((centre + 2 * step, centre + 3 * step)))))
        if holds is None:
            self.result.empty = False
            return _UNSETTLED_TAIL if point.op == "inf" else _UNSETTLED_RADIUS
        return start

    def _eventual_sign(self, scales: Scales, base: Node, point: Node, side: int) -> tuple[int | None, int]:
        if not free_names(base):
            signs = self._outside.base_signs(base)
            return min(signs) if len(signs) == 1 else None, 0
        for length in LENGTHS if size(base) < 150 else LENGTHS[:2]:
            try:
                for start in _STARTS:
                    expansion = Expansion(scales, self._name, point, side, length, start)
                    series = expansion.of(base)
                    if (found := expansion.sign(series)) is not None:
                        return found, start
                    if series.terms:
                        scales.strict_sign(series.terms[0][1])
                    elif start >= 64 or not self._ops & {"sin", "cos"}:
                        break
            except (Stuck, TooLarge, Undefined):
                continue
        return None, 0


def _product_signs(product: Product, known: dict[Node, Signs]) -> Signs:
    signs = frozenset({sign(product.coefficient)})
    for base, exponent in product.factors:
        signs = times(signs, raised(known[base], exponent))
    return signs


def _rational_ends(point: Node, radius: Fraction) -> tuple[Fraction, Fraction]:
    """Rationals on either side of a constant, much closer to it than `radius`."""
    if point.op == "const":
        return point.data, point.data
    bits = _FIRST_BITS - _log2(radius)
    while not (ball := ball_value(point, bits=bits)).rad() < to_ball(radius / 16):
        bits *= 2
    with precision(bits):
        return to_fraction(ball.lower()), to_fraction(ball.upper())
