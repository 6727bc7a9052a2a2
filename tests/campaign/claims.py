"""Rounds on claims and bounds without binders. A round returns whether hsym decided, and fails on a wrong answer."""

import contextlib
from fractions import Fraction

import sympy
from campaign.drawing import CLASSES, NUMBERS, ONE, ZERO, domain, expression, height, line, points, summit
from campaign.trees import (
    PARTIAL,
    RELATIONS,
    TooClose,
    from_sympy,
    in_sympy,
    mp,
    names,
    operations,
    put,
    real,
    side,
    text,
    truth,
    z3_refutes,
)

import hsym

SECONDS = 2


def written(chance, subject, given):
    """Text, or SymPy where its own evaluation cannot change the domain."""
    trees = [subject, *given]
    if chance.random() < 0.35 and operations(subject).isdisjoint(PARTIAL):
        objects = [in_sympy(tree) for tree in trees]
        if all(
            [str(s) for s in sympy.ordered(o.free_symbols)] == names(t) for o, t in zip(objects, trees, strict=True)
        ):
            return objects[0], objects[1:]
    return text(subject), [text(hypothesis) for hypothesis in given]


def point_of(assignment, variables):
    return dict.fromkeys(variables, ZERO) | {str(name): from_sympy(x) for name, x in assignment.items()}


def fails_at(claim, given, point):
    """None if that is too close to call."""
    with contextlib.suppress(TooClose):
        return all(truth(hypothesis, point) for hypothesis in given) and not truth(claim, point)
    return None


def judge(chance, claim, given, samples, **options):
    subject, hypotheses = written(chance, claim, given)
    verdict = hsym.prove(subject, given=hypotheses, timeout=SECONDS, **options)
    asked = f"{subject} given {hypotheses}"
    if verdict.status == "refuted":
        witness = point_of(verdict.witness, names(("and", claim, *given)))
        assert fails_at(claim, given, witness) is not False, f"{verdict.witness} is no counterexample to {asked}"
    if verdict.status == "proved":
        for point in samples:
            assert not fails_at(claim, given, point), f"proved, but false at {point}: {asked}"
        assert not z3_refutes(claim, given), f"proved, but z3 refutes it: {asked}"
        if verdict.trusts == ("checker",):
            assert hsym.check(verdict.certificate) == verdict.statement, asked
    return verdict.status != "unknown"


def setting(chance, kind, variables=()):
    count = chance.choice([1, 1, 2, 2, 3] if kind == "piecewise-linear" else [1, 1, 2])
    variables = variables or ["x", "y", "z"][:count]
    while True:
        tree = expression(chance, variables, CLASSES[kind], chance.randint(2, 7 if kind.endswith("linear") else 5))
        given, box = domain(chance, names(tree))
        samples = points(chance, given, box, 60)
        if (top := summit(tree, given, samples)) and abs(top[1]) < 10**9:
            return tree, given, [top[0], *samples], top[1]


def near(number, digits):
    """A rational just below `number`."""
    return Fraction(int(mp.floor(real(number) * 10**digits)) - 1, 10**digits)


def sharp_bound(chance, kind):
    """A bound a hair below a value that is attained, or at that value, or a hair above the highest found."""
    tree, given, samples, top = setting(chance, kind)
    digits = chance.choice([2, 6, 12, 25])
    below, above = near(top, digits), -near(-top, min(digits, 6))
    bound = chance.choice([below, above, above, top.limit_denominator(1000) if isinstance(top, Fraction) else above])
    return judge(chance, (chance.choice(["<=", "<=", "<"]), tree, bound), given, samples)


def advice(chance, kind):
    """Where a false bound in one variable fails, and the constant that repairs it."""
    tree, given, samples, top = setting(chance, kind, ["x"])
    claim = chance.choice(["<=", "<"]), tree, near(top, chance.choice([0, 1, 6]))
    verdict = hsym.prove(text(claim), given=[text(hypothesis) for hypothesis in given], timeout=SECONDS)
    for point in samples:
        fails = fails_at(claim, given, point)
        if verdict.failure_set is not None and fails is not None:
            said = verdict.failure_set.subs(in_sympy("x"), in_sympy(point["x"]))
            assert bool(said) == fails, f"{verdict.statement} does not fail just where {verdict.failure_set}"
        if verdict.best_constant is not None:
            repaired = "<=", tree, -near(-from_sympy(verdict.best_constant), 30)
            assert not fails_at(repaired, given, point), f"{verdict.best_constant} does not repair {verdict.statement}"
    return verdict.failure_set is not None or verdict.best_constant is not None


def _laws(a, b):
    """Pairs that are equal, or ordered, for some signs of a and b or wherever both sides are defined."""
    two = Fraction(2)
    algebraic = [
        (("max", a, b), ("+", b, ("relu", ("-", a, b)))),
        (("abs", ("+", a, b)), ("+", ("abs", a), ("abs", b))),
        (("relu", ("+", a, b)), ("+", ("relu", a), ("relu", b))),
        (("relu", ("*", a, b)), ("*", ("relu", a), ("abs", b))),
        (("*", two, ("*", a, b)), ("+", ("^", a, two), ("^", b, two))),
        (("/", ("*", a, b), b), a),
        (("*", ("sign", a), a), ("abs", a)),
    ]
    transcendental = [
        (("sqrt", ("^", a, two)), a),
        (("sqrt", ("*", a, b)), ("*", ("sqrt", a), ("sqrt", b))),
        (("log", ("*", a, b)), ("+", ("log", a), ("log", b))),
        (("log", ("^", a, two)), ("*", two, ("log", ("abs", a)))),
        (("exp", ("log", a)), a),
        (("**", ("^", a, two), Fraction(3, 2)), ("^", a, Fraction(3))),
        (("**", ("**", a, b), two), ("**", a, ("*", two, b))),
        (("**", ("^", a, two), b), ("**", a, ("*", two, b))),
        (("asin", ("sin", a)), a),
        (("atan", ("tan", a)), a),
        (("+", ("atan", a), ("atan", b)), ("atan", ("/", ("+", a, b), ("-", ONE, ("*", a, b))))),
        (("cos", ("asin", a)), ("sqrt", ("-", ONE, ("^", a, two)))),
        (("sqrt", ("-", ONE, ("^", ("sin", a), two))), ("cos", a)),
        (("+", ONE, a), ("exp", a)),
        (("log", a), ("-", a, ONE)),
        (("tanh", a), a),
        (("sin", a), a),
        (("softplus", a), ("+", a, ("softplus", ("-", ZERO, a)))),
        (("abs", ("-", ("tanh", a), ("tanh", b))), ("abs", ("-", a, b))),
        (("abs", ("-", ("sigmoid", a), ("sigmoid", b))), ("*", Fraction(1, 4), ("abs", ("-", a, b)))),
        (("softplus", ("+", a, b)), ("+", ("softplus", a), ("softplus", b))),
    ]
    return algebraic, transcendental


def law(chance, kind):
    """A familiar law at random arguments, where it may be false, or spoilt in a sliver around one point."""
    variables = ["x", "y"][: chance.choice([1, 2])]
    a, b = (line(chance, expression(chance, variables, CLASSES[kind], chance.randint(0, 2))) for _ in "ab")
    left, right = chance.choice(_laws(a, b)[kind in ("smooth", "partial")])
    given, box = domain(chance, names(("+", left, right)))
    samples = points(chance, given, box, 60)
    if samples and chance.random() < 0.3:
        name, width = chance.choice(list(box)), Fraction(1, 10 ** chance.choice([3, 9, 20]))
        left = "+", left, ("relu", ("-", width, ("abs", ("-", name, samples[0][name]))))
    elif chance.random() < 0.2:
        left = "*", left, 1 + Fraction(1, 10 ** chance.choice([3, 9, 20]))
    return judge(chance, (chance.choice(["==", "<=", "<=", "<"]), left, right), given, samples)


def formula(chance, kind):
    """Connectives over comparisons that may be undefined."""
    tree, given, samples, _ = setting(chance, kind)
    sides = [tree, expression(chance, names(tree), CLASSES[kind], 2), chance.choice(names(tree))]
    first, second = (
        (chance.choice(list(RELATIONS)), s, chance.choice([ZERO, *NUMBERS])) for s in chance.sample(sides, 2)
    )
    second = chance.choice([second, ("not", second), ("not", first)])
    return judge(chance, (chance.choice(["or", "or", "implies"]), first, second), given, samples)


def with_lemma(chance, kind):
    """A lemma's conclusion at an argument that may break its hypothesis, or have no value."""
    shift = Fraction(chance.randint(100, 400), 7)  # away from the points that are tried first
    conclusion, condition = chance.choice(
        [
            (("<=", ("+", ONE, "t"), ("exp", "t")), []),
            (("<=", ("tanh", "t"), "t"), [(">=", "t", ZERO)]),
            (("<=", ("^", "t", Fraction(2)), "t"), [(">=", "t", ZERO), ("<=", "t", ONE)]),
            (("<=", "t", ("abs", "t")), []),
        ]
    )
    lemma = hsym.prove(text(conclusion), given=[text(hypothesis) for hypothesis in condition])
    argument = expression(chance, [("-", "x", shift)], CLASSES[kind], 2)
    gap = chance.choice([("log", ("-", "x", shift)), ("/", ONE, ("-", "x", shift))])
    argument = chance.choice([argument, ("*", argument, gap), gap])
    samples = [{"x": shift + step} for step in (ZERO, *NUMBERS)]
    given = [(">=", "x", shift + chance.choice([-ONE, ZERO, ONE]))]
    using = [lemma.at(t=text(argument)) if chance.random() < 0.5 else lemma]
    return judge(chance, put(conclusion, "t", argument), given, samples, using=using)


def bounds(chance, kind):
    tree, given, samples, _ = setting(chance, kind)
    samples.append(summit(("-", ZERO, tree), given, samples)[0])
    subject, hypotheses = written(chance, tree, given)
    asked = f"bounds of {subject} given {hypotheses}"
    try:
        found = hsym.bounds(subject, given=hypotheses, timeout=SECONDS)
    except hsym.InputError:
        assert operations(tree) & PARTIAL, f"refused: {asked}"
        return True
    _judge_range(found, tree, given, samples)
    for end, place, relation in ((found.inf, found.argmin, ">"), (found.sup, found.argmax, "<")):
        if found.exact and place is None and end.is_Rational:
            assert not z3_refutes((relation, tree, from_sympy(end)), given), f"{end} is attained: {asked}"
    return found.exact


def _judge_range(found, tree, given, samples):
    low, high = from_sympy(found.inf), from_sympy(found.sup)
    for point in samples:
        if (h := height(tree, point)) is not None:
            slack = (1 + abs(real(h))) / 10**60
            assert real(low) - slack <= real(h) <= real(high) + slack, f"{found} misses {point}"
    for end, place in ((low, found.argmin), (high, found.argmax)):
        if place is not None:
            point = point_of(place, names(("and", tree, *given)))
            assert fails_at(("<", ZERO, ZERO), given, point) is not False, f"{found} leaves the hypotheses"
            with contextlib.suppress(TooClose):
                reached = height(tree, point)
                assert reached is None or not side(reached, end), f"{found} is not attained at {place}"


def _on_a_lattice(chance, kind):
    """An expression in a whole x and a real y, hypotheses whose ends need not be whole, and points that meet them."""
    wave = chance.choice([("**", -ONE, "x"), ("**", Fraction(2), "x"), ("**", "y", "x"), "x"])
    tree = expression(chance, ["x", "x", "y", wave], CLASSES[kind], chance.randint(1, 4))
    given = [(">=", "x", Fraction(chance.randint(-6, 1), 2)), ("<=", "x", Fraction(chance.choice([4, 5, 7, 59]), 2))]
    given += [(">=", "y", chance.choice([ZERO, ONE, -ONE])), ("<=", "y", ONE)]
    samples = [{"x": Fraction(x), "y": Fraction(y, 2)} for x in range(-3, 31) for y in range(-2, 3)]
    samples = [point for point in samples if all(truth(hypothesis, point) for hypothesis in given)]
    return tree, given, samples


def whole_range(chance, kind):
    tree, given, samples = _on_a_lattice(chance, kind)
    try:
        found = hsym.bounds(text(tree), given=["integer(x)", *map(text, given)], timeout=SECONDS)
    except hsym.InputError:
        assert operations(tree) & PARTIAL, f"refused: bounds of {text(tree)}"
        return True
    for place in filter(None, [found.argmin, found.argmax]):
        assert point_of(place, "xy")["x"].denominator == 1, f"{found} is off the whole numbers"
    _judge_range(found, tree, given, samples)
    return found.exact


def whole_numbers(chance, kind):
    """A bound that is sharp on whole numbers, and so is often false between them."""
    tree, given, samples = _on_a_lattice(chance, kind)
    top = max((real(h) for point in samples if (h := height(tree, point)) is not None), default=0)
    claim = "<=", tree, chance.choice([near(top, 9), -near(-top, 3)]) if abs(top) < 10**30 else ZERO
    verdict = hsym.prove(text(claim), given=["integer(x)", *map(text, given)], timeout=SECONDS)
    asked = verdict.statement
    if verdict.status == "refuted":
        witness = point_of(verdict.witness, "xy")
        assert witness["x"].denominator == 1 and fails_at(claim, given, witness) is not False, f"{witness}: {asked}"
    assert verdict.status != "proved" or not any(fails_at(claim, given, p) for p in samples), f"wrongly proved: {asked}"
    return verdict.status != "unknown"
