"""An independent route to linear regions: half-spaces in Fractions, with vertices found by trying every subset."""

import itertools
from fractions import Fraction

from flint import fmpq, fmpq_mat

from hsym._core.graph import topological


def at(form, point):
    return sum(c * x for c, x in zip(form, (*point, 1), strict=True))


def vertices(halfspaces, d):
    found = set()
    for chosen in itertools.combinations([[fmpq(c.numerator, c.denominator) for c in h] for h in halfspaces], d):
        matrix = fmpq_mat([h[:-1] for h in chosen])
        if matrix.det():
            solution = matrix.solve(fmpq_mat([[-h[-1]] for h in chosen])).entries()
            found.add(tuple(Fraction(int(x.p), int(x.q)) for x in solution))
    return frozenset(p for p in found if all(at(h, p) >= 0 for h in halfspaces))


def clip(halfspaces, corners, forms):
    """The part of a polytope where every form is non-negative, or None if it has no interior."""
    for form in forms:
        heights = [at(form, p) for p in corners]
        if min(heights) < 0:
            if max(heights) <= 0:
                return None
            corners = vertices([*halfspaces, form], len(form) - 1)
            halfspaces = [h for h in (*halfspaces, form) if any(at(h, p) == 0 for p in corners)]
    return halfspaces, corners


def slow_regions(roots, names, box):
    """{vertices: the affine form of each root} for every activation region."""
    d = len(names)

    def unit(k, scale=1, constant=0):
        return (*(Fraction(scale * (i == k)) for i in range(d)), Fraction(constant))

    def mix(weights, forms, constant=0):
        return tuple(
            sum(w * f[i] for w, f in zip(weights, forms, strict=True)) + constant * (i == d) for i in range(d + 1)
        )

    walls = [h for k, (low, high) in enumerate(box) for h in (unit(k, 1, -low), unit(k, -1, high))]
    cells = [(walls, vertices(walls, d), {})]
    for node in topological(*roots):
        following = []
        for halfspaces, corners, forms in cells:
            args = [forms[a] for a in node.args]
            match node.op:
                case "var":
                    options = [unit(names.index(node.data))]
                case "const":
                    options = [unit(None, 0, node.data)]
                case "affine":
                    options = [mix(node.data[0], args, node.data[1])]
                case "relu" | "abs":
                    options = [args[0], mix([-(node.op == "abs")], args)]
                case "max" | "min":
                    options = args
            sign = -1 if node.op == "min" else 1
            for option in set(options):
                if part := clip(halfspaces, corners, [mix([sign, -sign], [option, other]) for other in options]):
                    following.append((*part, forms | {node: option}))
        cells = following
    return {corners: tuple(forms[root] for root in roots) for _, corners, forms in cells}
