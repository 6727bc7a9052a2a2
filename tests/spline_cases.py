"""Seeded random graphs for the tests of pieces and extrema."""

from fractions import Fraction

from hsym._core.graph import RELATIONS, TRUE, const, make

OPS = ["add", "add", "mul", "div", "relu", "abs", "sign", "step", "max", "min", "piecewise", "square"]


def small(rng):
    return Fraction(rng.randint(-4, 4), rng.choice([1, 1, 2, 3]))


def random_function(rng, variables, depth, ops=None):
    if depth == 0:
        return rng.choice([1, 1, -1, 2]) * rng.choice(variables) + small(rng)
    op = rng.choice(ops or OPS)
    a, b = (random_function(rng, variables, rng.randrange(depth) if k else depth - 1, ops) for k in range(2))
    match op:
        case "add":
            return a + small(rng) * b
        case "square":
            return a**2 + small(rng)
        case "mul" | "div":
            return make(op, a, b)
        case "max" | "min":
            return make(op, a, b, *[const(small(rng))] * rng.randrange(2))
        case "piecewise":
            last = TRUE if rng.random() < 0.8 else random_formula(rng, variables, 0, ops)
            return make(op, a, random_formula(rng, variables, 0, ops), b, last)
    return make(op, a)


def random_formula(rng, variables, depth, ops=None):
    if depth == 0 or rng.random() < 0.3:
        sides = random_function(rng, variables, depth + rng.randrange(2), ops), const(small(rng))
        return make(rng.choice(sorted(RELATIONS)), *sides)
    op = rng.choice(["and", "or", "implies", "not"])
    return make(op, *(random_formula(rng, variables, depth - 1, ops) for _ in range(1 if op == "not" else 2)))
