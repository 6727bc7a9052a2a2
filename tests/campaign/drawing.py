"""Seeded random expressions, domains and points."""

import contextlib
from fractions import Fraction

from campaign.trees import RELATIONS, TooClose, Undefined, names, real, truth, value

NUMBERS = [Fraction(n, d) for n in (-3, -2, -1, 1, 1, 2, 3) for d in (1, 1, 1, 2, 3)]
ZERO, ONE = Fraction(0), Fraction(1)

_KINKED = ["relu", "relu", "abs", "max", "min"]
CLASSES = {
    "piecewise-linear": ["line", "line", "+", "-", *_KINKED, "sign", "if"],
    "polynomial": ["line", "+", "-", "*", "*", "^"],
    "piecewise-polynomial": ["line", "+", "-", "*", "*", "^", *_KINKED, "if"],
    "rational": ["line", "+", "-", "*", "^", "/", "over", "over", "abs", "relu"],
    "smooth": ["line", "line", "+", "-", "*", "*", "^", "over", "exp", "tanh", "sigmoid", "softplus", "erf", "sin"],
    "partial": ["line", "+", "-", "*", "/", "^", "**", "log", "sqrt", "asin", "tan", "exp", "abs", "relu", "sign"],
}
CLASSES["smooth"] += ["cos", "atan", "cosh", "asinh", "relu", "abs", "max"]


def line(chance, tree):
    return "+", ("*", chance.choice(NUMBERS), tree), chance.choice([ZERO, *NUMBERS[::3]])


def expression(chance, variables, operations, size):
    if size <= 0:
        return chance.choice(variables)
    op, split = chance.choice(operations), chance.randrange(size)
    a, b = (expression(chance, variables, operations, share) for share in (split, size - 1 - split))
    if op in ("+", "-", "*", "/", "max", "min"):
        return op, a, line(chance, b) if a == b else b
    if op == "over":
        return "/", a, ("+", abs(chance.choice(NUMBERS)), ("^", b, Fraction(2)))
    if op == "if":
        return op, (chance.choice(list(RELATIONS)), chance.choice(variables), chance.choice(NUMBERS)), a, b
    if op == "**":
        return op, a, chance.choice([b, chance.choice(NUMBERS)])
    inner = expression(chance, variables, operations, size - 1)
    if op == "^":
        return op, inner, Fraction(chance.choice([2, 2, 3]))
    return line(chance, inner) if op == "line" else (op, line(chance, inner) if chance.random() < 0.5 else inner)


def domain(chance, variables):
    """Hypotheses, which leave an end open or out now and then, and a box that holds most of their points."""
    given, box = [], {}
    for name in variables:
        low = chance.choice([ZERO, ZERO, -ONE, *NUMBERS[::2]])
        box[name] = [low, low + abs(chance.choice(NUMBERS))]
        for k, relations in enumerate(([">=", ">=", ">"], ["<=", "<=", "<"])):
            if chance.random() < 0.85:
                given.append((chance.choice(relations), name, box[name][k]))
            else:
                box[name][k] += 40 * (2 * k - 1)
    if len(variables) > 1 and chance.random() < 0.25:
        middle = sum(sum(ends) / 2 for ends in list(box.values())[:2])
        given.append(("<=", ("+", *variables[:2]), middle))
    return given, box


def points(chance, given, box, count):
    """Points that meet the hypotheses. Many coordinates are ends or simple numbers, where kinks and poles lie."""

    def coordinate(low, high):
        simple = [x for x in (low, high, ZERO, *NUMBERS) if low <= x <= high]
        return chance.choice([chance.choice(simple), low + (high - low) * Fraction(chance.randrange(721), 720)])

    found = ({name: coordinate(*ends) for name, ends in box.items()} for _ in range(count))
    return [point for point in found if all(truth(hypothesis, point) for hypothesis in given)]


def height(tree, point):
    with contextlib.suppress(Undefined, TooClose):
        return value(tree, point)
    return None


def summit(tree, given, starts):
    """A high point of `tree` and its value, by a compass search from the best of `starts`. None if it has none."""
    heights = [(real(h), k) for k, point in enumerate(starts) if (h := height(tree, point)) is not None]
    if not heights:
        return None
    best, k = max(heights)
    point, step = starts[k], Fraction(1, 16)
    for _ in range(90):
        for moved in (point | {name: point[name] + s * step} for name in names(tree) for s in (1, -1)):
            h = height(tree, moved) if all(truth(hypothesis, moved) for hypothesis in given) else None
            if h is not None and real(h) > best:
                best, point = real(h), moved
                break
        else:
            step /= 2
    return point, value(tree, point)
