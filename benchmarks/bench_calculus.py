"""Closed forms against SymPy's own calculus, on questions that it answers correctly."""

import sympy as sp
from harness import Case

import hsym

z, x = sp.symbols("z x", real=True)
s = sp.Symbol("s", positive=True)
DENSITY = sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)
POINT = {x: sp.Rational(7, 10), s: sp.Rational(3, 2)}


def integral(name, body, limits):
    def prepare():
        question = sp.Integral(body, limits)
        expected = question.subs(POINT).evalf(8)

        def check(value):
            if not abs(value.subs(POINT).evalf() - expected) < 1e-3:
                raise AssertionError(f"{value} is not {expected}")

        return lambda: check(hsym.derive(question, timeout=None).value), lambda: check(question.doit())

    return Case(name=name, peer="SymPy", target=1, prepare=prepare)


CASES = [
    integral("third moment of a shifted ramp", (z - x) ** 3 * DENSITY, (z, x, sp.oo)),
    integral("mean of the negative half of ELU, squared", (sp.exp(s * z) - 1) ** 2 * DENSITY, (z, -sp.oo, 0)),
]
