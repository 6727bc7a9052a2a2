"""A round on `is_kernel`, judged by the eigenvalues of Gram matrices."""

from fractions import Fraction

import numpy as np
from campaign.claims import SECONDS
from campaign.drawing import CLASSES, NUMBERS, ONE, ZERO, expression, height
from campaign.trees import put, real, text

from hsym.kernels import is_kernel


def _symmetric(chance, size):
    """A symmetric formula, made by operations that keep kernels and by others that look as if they did."""
    if size == 0:
        u = expression(chance, ["x"], CLASSES["smooth"], chance.choice([0, 0, 1]))
        v = put(u, "x", "y")
        gap = "abs", ("-", u, v)
        return chance.choice([("*", u, v), ("min", u, v), ("max", u, v), ("+", u, v), gap, ("-", ZERO, gap)])
    inner, c = _symmetric(chance, size - 1), chance.choice(NUMBERS)
    return chance.choice(
        [
            (chance.choice("+-*"), inner, _symmetric(chance, 0)),
            (chance.choice(["exp", "exp", "cos", "cosh", "relu", "abs", "tanh"]), ("*", c, inner)),
            ("+", abs(c), inner),
            ("**", ("+", ONE, ("abs", inner)), c),
            ("exp", ("-", ZERO, ("**", ("abs", inner), abs(c)))),
            ("relu", ("-", abs(c), inner)),
            ("-", ZERO, ("log", ("+", abs(c), ("abs", inner)))),
        ]
    )


def kernel(chance):
    formula, conditional = _symmetric(chance, chance.choice([1, 1, 2])), chance.random() < 0.3
    low = chance.choice([0, 0, -1, 1])
    verdict = is_kernel(text(formula), given=[f"{low} <= x <= {low + 2}"], conditional=conditional, timeout=SECONDS)
    if verdict.status == "proved":
        places = [low + Fraction(k, 6) for k in range(13)]
        rows = [[height(formula, {"x": x, "y": y}) for y in places] for x in places]
        if all(entry is not None for row in rows for entry in row):
            largest = max(abs(real(entry)) for row in rows for entry in row) or 1
            gram = np.array([[float(real(entry) / largest) for entry in row] for row in rows])
            centring = np.eye(len(places)) - conditional / len(places)
            assert np.linalg.eigvalsh(centring @ gram @ centring)[0] > -1e-11, f"wrongly proved: {verdict.statement}"
    return verdict.status != "unknown"
