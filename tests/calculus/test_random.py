"""Random kinked integrals, limits and sums against numerics, at ordinary points and on the kinks."""

import math
import os
import random
from fractions import Fraction

import pytest
from calculus_reference import derived, near_limit, problem_of, value_at

from hsym._calculus.series import series
from hsym._core.deadline import Deadline
from hsym._core.definedness import domain
from hsym._core.graph import ZERO, all_of
from hsym._numeric.ball import ball_truth, ball_value, to_ball

FIRST, COUNT = int(os.environ.get("HSYM_FIRST_SEED", 0)), int(os.environ.get("HSYM_SEEDS", 5))
SEEDS = range(FIRST, FIRST + COUNT)
VALUES = [Fraction(n, 4) for n in (0, 0, 4, -4, 2, -2, 8, 3, -5, 11, -13, 1)]


def number(rng):
    return rng.choice(["1", "2", "(-1)", "(1/2)", "(-1/2)", "(3/2)", "(-2)", "(1/4)"])


def kinked(rng, argument, depth):
    inner = kinked(rng, argument, depth - 1) + f" + {argument()}" if depth and rng.random() < 0.4 else argument()
    forms = ["relu({})", "abs({})", "relu({})^2", "sign({})", "Heaviside({})", "clip({})", f"max({{}}, {number(rng)})"]
    return rng.choice(forms).format(inner)


def line(rng, names="a"):
    return f"{rng.choice([number(rng), number(rng), *names[1:]])}*x + {rng.choice([number(rng), '0', *names])}"


def check(text, reference, rng, *, solved=True, tolerance=1e-6):
    form, subject = derived(text), problem_of(text).subject
    if form.value is None and not solved:
        return
    assert form.value is not None, (text, form.reason)
    for _ in range(8):
        point = {"a": rng.choice(VALUES), "b": rng.choice(VALUES), "n": rng.randint(0, 7)}
        if all(value_at(condition, point) for condition in form.conditions):
            expected = float(reference(subject, point))
            expected = expected * math.inf if abs(expected) > 1e20 else expected
            assert float(value_at(form.value, point)) == pytest.approx(expected, tolerance, tolerance), (text, point)


@pytest.mark.parametrize("seed", SEEDS)
def test_piecewise_polynomial_integrals(seed):
    rng = random.Random(seed)
    names = rng.choice(["a", "a", "ab"])
    body = kinked(rng, lambda: line(rng, names), len(names) == 1) + rng.choice(["", "*x", f"*relu({line(rng, '1')})"])
    ends = rng.choice(["-1, 2", "0, a", "2, -1/2", "a, 1" if names == "a" else "-1, 1"])
    check(f"Integral({body}, (x, {ends}))", value_at, rng)


@pytest.mark.parametrize("seed", SEEDS)
def test_quadratic_and_exponential_kinks(seed):
    rng = random.Random(seed)
    argument = rng.choice(["x^2 - a", f"x^2 + {line(rng)}", "a*x^2 - 1", "exp(x) - a", "x*(x - a)", "tanh(x) - a"])
    check(f"Integral({kinked(rng, lambda: argument, 0)}, (x, {number(rng)}, 3/4))", value_at, rng)


@pytest.mark.parametrize("seed", SEEDS)
def test_trigonometric_kinks(seed):
    rng = random.Random(seed)
    wave = f"{rng.choice(['sin', 'cos'])}({rng.choice(['x', '2*x', 'x + 1', 'x/2', 'pi*x', 'x - pi/3'])})"
    argument = rng.choice([wave, f"{wave} - 1/2", f"{wave} + 1/3", "sin(x) + 2*cos(x) - 1", f"a*{wave}"])
    body = kinked(rng, lambda: argument, 0) + rng.choice(["", "*x", "*cos(3*x)", "*exp(-x)"])
    check(f"Integral({body}, (x, {rng.choice(['0, 2*pi', '-pi, pi', '-1, 5', '3, -2'])}))", value_at, rng)


@pytest.mark.parametrize("seed", SEEDS)
def test_infinite_ranges(seed):
    rng = random.Random(seed)
    body = kinked(rng, lambda: line(rng, rng.choice(["a", "ab"])), 0) + rng.choice(["", "*x", "*exp(x/2)", "*x^2"])
    weight = rng.choice(["phi(x)", "phi(2*x - 1)", "exp(-2*abs(x))", "phi(x - a)"])
    check(f"Integral({body}*{weight}, (x, {rng.choice(['-oo, oo', '0, oo', '-oo, 1'])}))", value_at, rng)


@pytest.mark.parametrize("seed", SEEDS)
def test_smooth_integrands(seed):
    rng = random.Random(seed)
    functions = ["tanh({})", "sigmoid({})", "softplus({})", "erf({})", "atan({})", "exp({})", "cos({})", "phi({})"]
    functions += ["1/(1 + ({})^2)", "sqrt(1 + ({})^2)", "log(1 + ({})^2)", "sqrt(abs({}))", "1/(1 + abs({}))"]
    body = rng.choice(functions).format(line(rng, "ab")) + rng.choice(["", "", "*x", "^2", "*relu(x)"])
    check(f"Integral({body}, (x, -1, 2))", value_at, rng, solved=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_limits(seed):
    rng = random.Random(seed)
    functions = ["softplus({})", "sigmoid({})", "tanh({})", "relu({})", "erf({})", "atan({})", "sqrt(1 + ({})^2)"]
    functions += ["elu({})", "log(cosh({}))", "log(exp({}) + exp(b*x))"]
    first, second = (rng.choice(functions).format(line(rng, "aab")) for _ in range(2))
    body, end = rng.choice(
        [
            (f"({first} - {second})/x", "oo"),
            (f"{first} - {second}", "-oo"),
            (f"{first}*{second}/x^2", "oo"),
            (f"({first} - {first.replace('*x', '*0')})/x", "0, +"),
            (f"({first} + {first.replace('*x', '*(-x)')} - 2*{first.replace('*x', '*0')})/x^2", "0, -"),
        ]
    )
    check(f"Limit({body}, x, {end})", near_limit, rng, solved=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_sums(seed):
    rng = random.Random(seed)
    factors = ["x", "x^2", "a^x", "(-1/2)^x", "abs(x - 2)", "relu(x - a)", "(x + a)", "binomial(n, x)", "cos(x)"]
    factors += ["1/((x + 1)*(x + 2))", "min(x, n - x)", "b^(n - x)"]
    body = "*".join(rng.sample(factors, rng.randint(1, 2)))
    check(f"Sum({body}, (x, {rng.choice([0, 0, 1])}, n))", value_at, rng, solved=False)


def expression(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "a", number(rng), "(a - b)", "(2*a + 1)"])
    left, right = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    if rng.random() < 0.5:
        return rng.choice([f"({left} + {right})", f"({left} - {right})", f"{left}*{right}", f"({left})/({right})"])
    names = "relu abs sign exp log sqrt sigmoid softplus tanh erf sin cos atan asin acos cosh"
    return rng.choice([f"{rng.choice(names.split())}({left})"] * 4 + [f"max({left}, {right})", f"({left})^2"])


@pytest.mark.parametrize("seed", SEEDS)
def test_simplification_keeps_the_value_and_states_the_domain(seed):
    rng = random.Random(seed)
    for text in (expression(rng, 4) for _ in range(5)):
        form, subject = derived(text), problem_of(text).subject
        for _ in range(6):
            point = {"a": rng.choice(VALUES), "b": rng.choice(VALUES)}
            balls = {name: to_ball(value) for name, value in point.items()}
            expected = ball_value(subject, balls, 200)
            if expected.is_finite():
                assert form.value is not None, text
                assert ball_truth(all_of(*form.conditions), balls, 200) is not False, (text, point)
                assert ball_value(form.value, balls, 200).overlaps(expected), (text, point)
            elif form.value is not None and ball_truth(domain(subject), balls, 200) is False:
                assert not ball_truth(all_of(*form.conditions), balls, 200), (text, point)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_series_is_right_to_its_order_on_both_sides(seed):
    rng = random.Random(seed)
    text = expression(rng, 3)
    form = series(problem_of(text, ["b == 3/4"]), "a", ZERO, 3, Deadline(40))
    for side in (1, -1) if form.value is not None else ():
        balls = {"a": to_ball(Fraction(side, 2**80)), "b": to_ball(Fraction(3, 4))}
        error = ball_value(form.value - problem_of(text).subject, balls, 2000)
        assert not abs(error) > 2.0**-210, text
