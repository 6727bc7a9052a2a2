"""Seeded random graphs for the tests of pieces, regions and extrema."""

from fractions import Fraction

from hsym._core.graph import RELATIONS, TRUE, affine, const, make, var

OPS = ["add", "add", "mul", "div", "relu", "abs", "sign", "step", "max", "min", "piecewise", "square"]
WEIGHTS = {
    "ternary": lambda rng: rng.randint(-1, 1),
    "thirds": lambda rng: Fraction(rng.randint(-3, 3), 3),
    "nearly equal": lambda rng: rng.randint(-1, 1) + Fraction(rng.randint(-1, 1), 2 ** rng.choice([30, 52, 53, 80])),
    "extreme": lambda rng: rng.randint(-2, 2) * Fraction(2) ** rng.choice([0, 0, -1100, -540, 520, 1100]),
}


def random_outputs(rng, d, weight, units):
    """A degenerate graph with skip connections and every kind of unit."""
    pool = [var(name) for name in "abcd"[:d]]
    biased = rng.random() < 0.7

    def form():
        return affine([(weight(rng), a) for a in rng.sample(pool, min(len(pool), 3))], weight(rng) * biased)

    for _ in range(units):
        op = rng.choice(["relu", "relu", "relu", "abs", "max", "min", "pool"])
        if op == "pool":
            pool.append(make("max", *(make("relu", form()) for _ in range(3 if d < 3 else 2))))
        else:
            pool.append(make(op, *(form() for _ in range(rng.randint(2, 4) if op in ("max", "min") else 1))))
    return [affine([(weight(rng), a) for a in pool]), form()]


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
