"""Case splits that remove a kink."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from hsym._core.definedness import truth
from hsym._core.graph import KINKED, ONE, ZERO, Node, const, make, negate, topological
from hsym._core.walk import replace
from hsym._prover.smooth.region import Region, factors_of
from hsym._prover.smooth.signs import NEGATIVE, NONNEGATIVE, NONZERO, NULL, POSITIVE, Literal, cases, size

_KINKS = KINKED | {"max", "min", "piecewise"}


def kinks(*roots: Node) -> list[Node]:
    """Innermost first. Each is defined wherever the roots are, since the branches of a `piecewise` are not entered."""
    return [node for node in topological(*roots, stop=lambda n: n.op == "piecewise") if node.op in _KINKS]


def branches(kink: Node) -> Iterator[tuple[tuple[Literal, ...], Node]]:
    """Conditions that cover the kink's domain, each with the kink's value there."""
    u = kink.args[0]
    match kink.op:
        case "relu" | "abs":
            yield (Literal(u, NONNEGATIVE),), u
            yield (Literal(u, NEGATIVE),), ZERO if kink.op == "relu" else -u
        case "sign" | "step":
            yield (Literal(u, POSITIVE),), ONE
            yield (Literal(u, NEGATIVE),), -ONE if kink.op == "sign" else ZERO
            yield (Literal(u, NULL),), ZERO if kink.op == "sign" else const(Fraction(1, 2))
        case "max" | "min":
            for i, chosen in enumerate(kink.args):
                gaps = [(chosen - other if kink.op == "max" else other - chosen) for other in kink.args]
                yield (
                    tuple(Literal(gap, POSITIVE if j < i else NONNEGATIVE) for j, gap in enumerate(gaps) if j != i),
                    chosen,
                )
        case _:
            condition, rest = kink.args[1], kink.args[2:]
            yield from ((case, u) for case in cases(truth(condition)))
            if rest:
                yield from ((case, make("piecewise", *rest)) for case in cases(truth(negate(condition))))


def open_hypothesis(region: Region) -> Node | None:
    """A node whose sign would turn a product or a `!=` among the hypotheses into plain inequalities."""
    for node, signs in region.literals:
        for base in [node] if signs == NONZERO else sorted(factors_of(node), key=size):
            if len(region.base_signs(base)) > 1:
                return base
    return None


def pieces(node: Node, region: Region) -> Iterator[tuple[Node, Region]]:
    """Smooth expressions on regions without kinks or holes, which together are `node` on `region`."""
    stack = [(node, region)]
    while stack:
        region.ring.deadline.check()
        node, region = stack.pop()
        if region.empty:
            continue
        if found := kinks(node, *region.known):
            for conditions, value in branches(found[0]):
                rest = [Literal(replace(n, {found[0]: value}), signs) for n, signs in region.literals]
                stack.append((replace(node, {found[0]: value}), region.space.region([*conditions, *rest])))
        elif loose := open_hypothesis(region):
            stack += [(node, region.where(Literal(loose, signs))) for signs in (POSITIVE, NEGATIVE, NULL)]
        else:
            yield node, region
