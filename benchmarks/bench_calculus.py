"""Closed forms against SymPy's own calculus, on questions that it answers correctly."""

import sympy as sp
from harness import Case

import hsym

z, x, b = sp.symbols("z x b", real=True)
s = sp.Symbol("s", positive=True)
DENSITY = sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)
POINT = {x: sp.Rational(7, 10), s: sp.Rational(3, 2)}


def integral(name, body, limits):
    def prepare():
        question = sp.Integral(body, limits)
        variable, lower, upper = limits
        expected = sp.Integral(body.subs(POINT), (variable, lower, upper)).evalf(8)

        def check(value):
            if not abs(value.subs(POINT).evalf() - expected) < 1e-3:
                raise AssertionError(f"{value} is not {expected}")

        def theirs():
            sp.core.cache.clear_cache()
            check(question.doit())

        return lambda: check(hsym.derive(question, timeout=None).value), theirs

    return Case(name=name, peer="SymPy", target=1, prepare=prepare)


CASES = [
    integral("third moment of a shifted ramp", (z - x) ** 3 * DENSITY, (z, x, sp.oo)),
    integral("mean of the negative half of ELU, squared", (sp.exp(s * z) - 1) ** 2 * DENSITY, (z, -sp.oo, 0)),
]
