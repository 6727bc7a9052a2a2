"""Rounds on sums, recursions, integrals and limits, judged by direct summation, quadrature and tiny steps."""

import contextlib
import itertools
from fractions import Fraction

import sympy
from campaign.claims import SECONDS, near
from campaign.drawing import CLASSES, NUMBERS, ONE, ZERO, expression, height, line
from campaign.trees import (
    KINKS,
    PARTIAL,
    TooClose,
    Undefined,
    from_sympy,
    in_sympy,
    mp,
    operations,
    parts,
    put,
    real,
    text,
)
from campaign.trees import value as value_of

import hsym

_SIZES = range(14)


def at(form, point):
    """A derived closed form at a point. None where its conditions exclude the point."""
    values = {s: sympy.Rational(point[s.name]) for s in sympy.Tuple(form.value, *form.conditions).free_symbols}
    with contextlib.suppress(TypeError):  # SymPy will not compare what is undefined
        if all(condition.subs(values) == sympy.true for condition in form.conditions):
            number = form.value.subs(values)
            number = number if number.is_Rational or number.is_infinite else sympy.N(number, 40, chop=1e-60)
            return from_sympy(number) if number.is_extended_real else mp.nan
    return None


def agree(a, b, digits):
    return abs(real(a) - real(b)) <= mp.mpf(10) ** -digits * (1 + abs(real(b)))


def _term(chance):
    k = line(chance, "k")
    ratio = "**", chance.choice([*NUMBERS, "a", "a"]), "k"
    shift = "+", "k", Fraction(chance.randint(-9, 3))
    factors = [k, "k", ratio, ratio, ("relu", shift), ("abs", k), ("min", "k", "a"), ("sign", shift)]
    factors.append(("max", shift, "n"))
    factors += [("/", ONE, ("*", shift, ("+", shift, ONE))), ("relu", ("-", "a", "k")), ("exp", ("*", "a", "k"))]
    first, second = chance.sample(factors, 2)
    return chance.choice([first, ("*", first, second), ("+", first, second)])


def _total(op, term, start, point):
    terms = [height(term, point | {"k": Fraction(k)}) for k in range(start, int(point["n"]) + 1)]
    if None in terms:
        return None
    return (mp.fsum if op == "Sum" else mp.fprod)(map(real, terms))


def sum_form(chance):
    op, term, start = chance.choice(["Sum", "Sum", "Sum", "Product"]), _term(chance), chance.choice([0, 1])
    subject = f"{op}({text(term)}, (k, {start}, n))"
    form = hsym.derive(subject, given=["n >= 0"], timeout=SECONDS)
    for n, a in itertools.product(_SIZES[::2], [ZERO, ONE, -ONE, Fraction(5, 2)]) if form.value is not None else ():
        point = {"n": Fraction(n), "a": a}
        if (found := at(form, point)) is not None:
            expected = _total(op, term, start, point)
            assert expected is not None and agree(found, expected, 25), f"{subject} is not {form.value} at {point}"
    return form.value is not None


def _judge_sizes(verdict, holds, asked):
    """`holds(point)` is True, False, or None if that is too close to call."""
    if verdict.status == "refuted":
        point = {"a": ZERO, "n": ZERO} | {str(name): from_sympy(x) for name, x in verdict.witness.items()}
        assert point["n"] >= 0 and holds(point) is not True, f"{verdict.witness} is no counterexample to {asked}"
    if verdict.status == "proved":
        for n, a in itertools.product(_SIZES, [ZERO, ONE, Fraction(1, 3), Fraction(9, 10)]):
            assert holds({"n": Fraction(n), "a": a}) is not False, f"proved, but false at n = {n}, a = {a}: {asked}"
    return verdict.status != "unknown"


def sum_claim(chance):
    """A telescoping sum against its closed form. Half are spoilt at a size past those that are tried first."""
    whole = chance.choice([_term(chance), expression(chance, ["k", "a"], CLASSES["piecewise-polynomial"], 3)])
    whole = put(whole, "n", Fraction(3))
    term = "-", whole, put(whole, "k", ("-", "k", ONE))
    if chance.random() < 0.5:
        term = "+", term, ("relu", ("-", Fraction(1, 10**9), ("abs", ("-", "k", Fraction(chance.randint(1, 12))))))
    closed = "-", put(whole, "k", "n"), put(whole, "k", ZERO)
    claim = f"Sum({text(term)}, (k, 1, n)) {chance.choice(['<=', '=='])} {text(closed)}"
    if chance.random() < 0.5:
        verdict = hsym.induct(claim, on="n", given=["0 <= a <= 1"], timeout=SECONDS)
    else:
        verdict = hsym.prove(claim, given=["n >= 0", "0 <= a <= 1"], timeout=SECONDS)

    def holds(point):
        left, right = _total("Sum", term, 1, point), height(closed, point)
        return left is not None and right is not None and agree(left, right, 60)

    return _judge_sizes(verdict, holds, claim)


def recursion(chance):
    """A bound on every iterate of a map, set by the first few iterates: later ones may break it."""
    step = expression(chance, ["u", "u", "u", "a", "n"], CLASSES["piecewise-linear"], chance.randint(1, 4))
    step = "+", ("*", chance.choice([ONE, ONE / 2, ONE / 4]), step), chance.choice([ZERO, ONE / 8])

    def iterate(point):
        u = point["a"]
        for n in range(int(point["n"])):
            u = value_of(step, point | {"u": u, "n": Fraction(n)})
        return u

    first = [iterate({"n": n, "a": a}) for n in range(chance.choice([3, 9])) for a in (ZERO, ONE)]
    low, high = min(first) - chance.choice([0, 1]), max(first) + chance.choice([0, 1])
    let = ["f(0, a) = a", f"f(n + 1, a) = {text(put(step, 'u', 'f(n, a)'))}"]
    claim = f"{low} <= f(n, a) <= {high}"
    verdict = hsym.induct(claim, on="n", given=["0 <= a <= 1"], let=let, timeout=SECONDS)
    return _judge_sizes(verdict, lambda point: low <= iterate(point) <= high, f"{claim} where {let}")


def _integrand(chance):
    def unit():
        inner = chance.choice([line(chance, "t"), ("-", "t", "a"), ("*", "a", "t"), line(chance, ("*", "a", "t"))])
        bent = chance.choice([inner, inner, ("-", ("^", "t", Fraction(2)), "a"), ("sin", inner), ("cos", "t")])
        return chance.choice(
            [
                (chance.choice(["relu", "abs", "sign"]), bent),
                (chance.choice(["max", "min"]), inner, line(chance, "t")),
                (chance.choice(["exp", "sin", "cos", "tanh", "sigmoid", "erf", "atan"]), inner),
                ("/", ONE, ("+", ONE, ("^", inner, Fraction(2)))),
                ("/", ONE, ("+", Fraction(2), ("cos", inner))),
                (chance.choice(["exp", "cos"]), (chance.choice(["relu", "abs"]), inner)),
                ("sqrt", ("abs", inner)),
                ("log", ("+", ONE, ("abs", inner))),
                inner,
            ]
        )

    return chance.choice([unit(), ("*", unit(), unit()), ("*", "t", unit()), ("+", unit(), unit())])


def _quadrature(body, low, high, point):
    """The integral, split at each kink that a scan finds. None if its error is not small."""
    edges = [("-", *p[1:]) if len(p) > 2 else p[1] for p in parts(body) if isinstance(p, tuple) and p[0] in KINKS]

    def along(tree):
        return lambda t: real(height(tree, point | {"t": t}) or 0)

    with mp.workdps(45):
        grid = mp.linspace(real(low), real(high), 98)
        cuts = set(grid[::97])
        for f in map(along, edges):
            for (s, before), (t, after) in itertools.pairwise((t, f(t)) for t in grid):
                if before * after <= 0 and before != after:
                    cuts.add(
                        mp.findroot(f, (s, t), solver="anderson", verify=False) if before * after else s if after else t
                    )
        cuts = sorted(cuts | {mp.zero} if low < 0 < high else cuts)
        total, error = mp.quad(along(body), cuts, error=True, maxdegree=5)
    return total if error < 1e-11 else None


def integral(chance):
    body, low = _integrand(chance), chance.choice([ZERO, -ONE, *NUMBERS[::4]])
    high = low + chance.choice([1, 2, 5])
    subject = f"Integral({text(body)}, (t, {low}, {high}))"
    if chance.random() < 0.2:
        body = "*", body, ("exp", ("*", -ONE / 2, ("^", "t", Fraction(2))))
        subject, low, high = f"Integral({text(body)}, (t, -oo, oo))", Fraction(-12), Fraction(12)
    elif chance.random() < 0.3 and operations(body).isdisjoint(PARTIAL):
        subject = sympy.Integral(in_sympy(body), (in_sympy("t"), in_sympy(low), in_sympy(high)))
    form = hsym.derive(subject, timeout=SECONDS)
    assert not form.divergent, f"{subject} converges"
    for a in (ZERO, chance.choice(NUMBERS), chance.choice(NUMBERS) * Fraction(6, 7)) if form.value is not None else ():
        found, expected = at(form, {"a": a}), _quadrature(body, low, high, {"a": a})
        if found is not None and expected is not None:
            assert agree(found, expected, 8), f"{subject} is not {form.value} at a = {a}"
            if isinstance(subject, str) and a:
                claim = f"{subject} <= {near(expected, 7)}"
                assert hsym.prove(claim, given=[f"a == {a}"], timeout=SECONDS).status != "proved", f"{claim}, a = {a}"
    return form.value is not None


def limit(chance):
    pool = ["line", "+", "-", "-", "*", "/", "/", "^", "exp", "tanh", "sigmoid", "softplus", "sin", "cos", "atan"]
    pool += ["abs", "relu", "sign", "max", "sqrt", "log", "erf"]
    body = expression(chance, ["t", "t", "t", ("*", "a", "t")], pool, chance.randint(2, 5))
    side, far = chance.choice([1, -1]), chance.random() < 0.5
    if not far and (start := height(body, {"t": ZERO, "a": ONE})) is not None and isinstance(start, Fraction):
        body = "/", ("-", body, start), ("^", "t", Fraction(chance.choice([1, 2])))
    subject = f"Limit({text(body)}, t, {('oo', '-oo')[side < 0] if far else ('0, +', '0, -')[side < 0]})"
    form = hsym.derive(subject, timeout=SECONDS)
    for a in (ZERO, ONE, -ONE, chance.choice(NUMBERS)):
        with contextlib.suppress(TooClose), mp.workdps(400):
            steps = [side * Fraction(7 * 10**k) ** (1 if far else -1) for k in (12, 18)]
            found = None if form.value is None else at(form, {"a": a})
            try:
                early, late = (real(value_of(body, {"t": t, "a": a})) for t in steps)
            except Undefined:
                assert found is None, f"{subject} has no value at a = {a}"
                continue
            if agree(early, late, 8) and abs(late) < 10**6:
                assert not form.divergent, f"{subject} converges at a = {a}"
                assert found is None or agree(found, late, 7), f"{subject} is not {form.value} at a = {a}"
            elif abs(late) > 10**4 * abs(early) > 10**8:
                assert found is None or found == mp.sign(late) * mp.inf, f"{subject} is infinite at a = {a}"
    return form.value is not None or form.divergent


def slope(chance):
    """By the fundamental theorem, the derivative of an integral in its end is the integrand, if that is continuous."""
    body = _integrand(chance)
    while "sign" in operations(body):
        body = _integrand(chance)
    body = put(body, "a", chance.choice(NUMBERS))
    subject = f"Derivative(Integral({text(body)}, (t, {chance.choice(NUMBERS)}, x)), x)"
    form = hsym.derive(subject, given=["-3 <= x <= 3"], timeout=SECONDS)
    for x in {ZERO, *NUMBERS} if form.value is not None else ():
        found, expected = at(form, {"x": x}), height(body, {"t": x})
        assert None in (found, expected) or agree(found, expected, 15), f"{subject} is not {form.value} at x = {x}"
    return form.value is not None


def series(chance):
    """An infinite sum whose terms fall or grow geometrically, so that a few hundred of them tell."""
    term = "*", put(_term(chance), "n", Fraction(3)), ("**", chance.choice(["a", ONE / 2, -ONE / 3]), "k")
    term = chance.choice([term, ("/", term, ("+", "k", Fraction(chance.choice([1, 2]))))])
    subject = f"Sum({text(term)}, (k, 0, oo))"
    form = hsym.derive(subject, timeout=SECONDS)
    for a in (ZERO, -ONE / 2, ONE / 3, ONE, Fraction(-2)):
        found = None if form.value is None else at(form, {"a": a})
        early, late = (_total("Sum", term, 0, {"a": a, "n": n}) for n in (90, 121))
        if late is None or abs(late) > 10**20:
            assert found is None, f"{subject} has no value at a = {a}"
        elif agree(early, late, 14):
            assert not form.divergent, f"{subject} converges at a = {a}"
            assert found is None or agree(found, late, 12), f"{subject} is not {form.value} at a = {a}"
    return form.value is not None or form.divergent


def sum_bound(chance):
    """An inequality between sums, products and maxima of every size, which holds for the first few."""
    pool = ["line", "+", "-", "*", "^", "relu", "abs", "exp", "over", "max", "sigmoid"]
    sides = []
    for _ in range(2):
        term = expression(
            chance, ["k", "k", "a", ("**", chance.choice([*NUMBERS, "a"]), "k")], pool, chance.randint(0, 2)
        )
        sides.append(
            (chance.choice(["Sum", "Sum", "Product"]), sides[0][1] if sides and chance.random() < 0.3 else term)
        )
    if chance.random() < 0.5:
        sides[1] = sides[0][0], (chance.choice(["abs", "relu", "exp"]), sides[0][1])

    def gap(point):
        left, right = (_total(op, term, 1, point) for op, term in sides)
        return None if left is None or right is None else 0 if agree(left, right, 60) else right - left

    if any((gap({"n": Fraction(n), "a": ONE / 2}) or 0) < 0 for n in range(3)):
        sides.reverse()
    claim = " <= ".join(f"{op}({text(term)}, (k, 1, n))" for op, term in sides)
    verdict = hsym.prove(claim, given=["n >= 0", "0 <= a <= 1"], timeout=SECONDS)
    return _judge_sizes(verdict, lambda point: None if (g := gap(point)) == 0 else g is not None and g > 0, claim)


def taylor(chance):
    body = expression(chance, ["t"], CLASSES["smooth"], chance.randint(1, 4))
    centre, order = chance.choice([ZERO, ZERO, ONE, -ONE / 2]), chance.randint(1, 4)
    form = hsym.series(text(body), "t", at=centre, order=order, timeout=SECONDS)
    for step in (Fraction(1, 10**7), Fraction(-1, 10**7)) if form.value is not None else ():
        found, expected = at(form, {"t": centre + step}), height(body, {"t": centre + step})
        if None not in (found, expected):
            assert agree(found, expected, 7 * order - 5), f"{text(body)} is not {form.value} near {centre}"
    return form.value is not None


def simplification(chance):
    """`derive` on a formula without binders, or on its derivative, keeps the values and leaves out what has none."""
    body = expression(chance, ["x", "x", "a"], [*CLASSES["partial"], "max", "if", "sin", "atan"], chance.randint(2, 5))
    differentiate = chance.random() < 0.5
    subject = f"Derivative({text(body)}, x)" if differentiate else text(body)
    form = hsym.derive(subject, timeout=SECONDS)
    step = Fraction(1, 10**30)
    for _ in range(12 if form.value is not None else 0):
        x, a = (chance.choice([ZERO, ONE, -ONE, *NUMBERS[::2]]) for _ in "xa")
        x += Fraction(1, 97) * differentiate  # off the kinks, where a convention applies
        with contextlib.suppress(TooClose):
            found = at(form, {"x": x, "a": a})
            try:
                here = value_of(body, {"x": x, "a": a})
            except Undefined:
                assert found is None, f"{subject} has no value at x = {x}, a = {a}"
                continue
            if found is not None and (near_by := height(body, {"x": x + step, "a": a})) is not None:
                expected = (real(near_by) - real(here)) / real(step) if differentiate else here
                assert abs(here) > 10**30 or agree(found, expected, 12), f"{subject} is not {form.value} at {x}, {a}"
    return form.value is not None
