"""Kernels made from a distance |u(x) - u(y)|: Brownian motion and its bridge, and Pólya's criterion."""

from __future__ import annotations

from hsym._core.graph import ONE, RELATIONS, ZERO, Node, all_of, compare, conjuncts, make, var
from hsym._core.walk import substitute
from hsym.kernels._definite.context import Argument, Context, Side, because, joined
from hsym.kernels._definite.expansion import Expander
from hsym.kernels._definite.normal import call, is_call


def embedding(node: Node, expand: Expander) -> Node | None:
    """u(x), if `node` is the distance from u(x) to u(y), on the line or between vectors."""
    return expand.difference(node.args[0]) if node.op == "abs" or is_call(node, "norm") else None


def remainders(distance: Node, exponent: Node, expand: Expander) -> list[tuple[Node, Argument]]:
    """Sums of products R such that K - R is a kernel, where K = -distance^exponent is conditionally positive."""
    context, u = expand.context, embedding(distance, expand)
    if u is None:
        return []
    v = context.mirror(u)
    size = make("abs", u) if distance.op == "abs" else call("norm", u)
    anchored = -(size**exponent) - context.mirror(size) ** exponent
    text = "Pinned to 0 at the origin, a conditionally positive kernel is positive semidefinite:"
    found = [(anchored, because(text, -(distance**exponent) - anchored))]
    if distance.op != "abs" or exponent is not ONE:
        return found
    ends = [_end(u, context), _end(-u, context)]
    for end, (a, b) in zip(ends, ((u, v), (-u, -v)), strict=True):
        if end is not None:
            rest = 2 * end[0] - a - b
            motion = because(
                "Twice the overlap of two intervals is an integral of products of features:", -distance - rest
            )
            found.append((rest, joined(end[1], motion) or motion))
    if ends[0] is not None and ends[1] is not None:
        low, length = ends[0][0], -ends[1][0] - ends[0][0]
        rest = 2 * (u - low) * (v - low) / length - (u - low) - (v - low)
        bridge = because("The Brownian bridge is an integral of products of centred steps:", -distance - rest)
        if argument := joined(ends[0][1], ends[1][1], context.holds(compare("gt", length, 0)), bridge):
            found.append((rest, argument))
    return found


def _end(u: Node, context: Context) -> tuple[Node, Argument] | None:
    """The greatest lower bound of u(x) among the numbers that the hypotheses name."""
    named = [a for h in conjuncts(*context.given) if h.op in RELATIONS for a in h.args if not context.side(a)]
    best = None
    for candidate in dict.fromkeys([ZERO, -ONE, *named, *(-a for a in named)]):
        if best is not None and context.holds(compare("ge", candidate, best[0])) is None:
            continue
        if (argument := context.holds(compare("ge", u, candidate))) is not None:
            best = candidate, argument
    return best


def polya(kernel: Node, context: Context) -> Argument | None:
    """Pólya's criterion on the line. A monotone function that is convex at midpoints is convex."""
    if len(context.left) != 1:
        return None
    x, y = var(context.left[0]), var(context.right[0])
    s = context.fresh("s", kernel)
    t = context.fresh("t", kernel, s)

    def profile(distance: Node) -> Node:
        return substitute(kernel, {x.data: distance, y.data: ZERO})

    if context.side(kernel) is not Side.BOTH or not (
        radial := context.holds(compare("eq", kernel, profile(make("abs", x - y))))
    ):
        return None
    shape = all_of(
        compare("ge", profile(t), 0),
        compare("ge", profile(s), profile(t)),
        compare("ge", profile(s) + profile(t), 2 * profile((s + t) / 2)),
    )
    text = "By Pólya's criterion: the kernel is a non-negative, falling, convex function of the distance s,"
    convex = context.assuming([compare("le", 0, s), compare("le", s, t)]).holds(shape)
    return joined(radial, convex, because(text, profile(s), cited=True))
