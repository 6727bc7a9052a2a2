"""Expressions as nested tuples, with a text, a SymPy form, a value and a z3 term that owe nothing to hsym's graphs.

A leaf is a Fraction or a variable's name. `("if", condition, a, b)` is a Piecewise, and `("^", base, n)` a whole power.
"""

import operator
from fractions import Fraction

import mpmath
import sympy
import z3

import hsym

mp = mpmath.mp.clone()
mp.dps = 120

RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
RELATIONS["!="] = operator.ne
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
KINKS = {"relu", "abs", "sign", "max", "min", "if"}
PARTIAL = {"/", "log", "sqrt", "asin", "tan", "**"}
SMOOTH = {
    name: getattr(mp, name)
    for name in ["exp", "log", "sqrt", "sin", "cos", "tan", "asin", "atan", "sinh", "cosh", "tanh", "asinh", "erf"]
}
SMOOTH |= {"sigmoid": lambda u: 1 / (1 + mp.exp(-u)), "softplus": lambda u: mp.log1p(mp.exp(u))}


class Undefined(Exception):
    pass


class TooClose(Exception):
    """Floats of this precision cannot be the judge."""


def parts(tree):
    yield tree
    for branch in tree[1:] if isinstance(tree, tuple) else ():
        yield from parts(branch)


def operations(tree):
    return {part[0] for part in parts(tree) if isinstance(part, tuple)}


def names(tree):
    return sorted({part for part in parts(tree) if isinstance(part, str)})


def put(tree, name, value):
    if isinstance(tree, tuple):
        return (tree[0], *(put(branch, name, value) for branch in tree[1:]))
    return value if tree == name else tree


def text(tree):
    if not isinstance(tree, tuple):
        return tree if isinstance(tree, str) else f"({tree})"
    op, *args = tree[0], *map(text, tree[1:])
    if op == "if":
        return f"Piecewise(({args[1]}, {args[0]}), ({args[2]}, true))"
    if op in (*ARITHMETIC, *RELATIONS, "^", "**", "and", "or", "implies"):
        return "(" + f" {op} ".join(args) + ")"
    return f"{op}({', '.join(args)})"


def in_sympy(tree):
    if not isinstance(tree, tuple):
        return sympy.Symbol(tree, real=True) if isinstance(tree, str) else sympy.Rational(tree)
    op, *args = tree[0], *map(in_sympy, tree[1:])
    if op == "if":
        return sympy.Piecewise((args[1], args[0]), (args[2], True))
    if op in RELATIONS:
        return sympy.Rel(*args, op, evaluate=False)
    if op in ("relu", "sigmoid", "softplus"):
        return getattr(hsym, op)(*args)
    capital = op in ("abs", "max", "min", "and", "or", "not", "implies")
    return ({"^": operator.pow} | ARITHMETIC).get(op, getattr(sympy, op.title() if capital else op, None))(*args)


def real(number):
    return mp.mpf(number.numerator) / number.denominator if isinstance(number, Fraction | int) else number


def from_sympy(number):
    """A SymPy constant as a Fraction, or else to the working precision."""
    if number.is_Rational:
        return Fraction(number.p, number.q)
    if number.is_infinite:
        return mp.inf if number == sympy.oo else -mp.inf
    return mp.mpf(str(sympy.N(number, mp.dps)))


def side(a, b=0):
    if isinstance(a, Fraction | int) and isinstance(b, Fraction | int):
        return (a > b) - (a < b)
    a, b = real(a), real(b)
    if abs(a - b) < mp.mpf(10) ** (30 - mp.dps) * (1 + abs(a)):
        raise TooClose
    return 1 if a > b else -1


def value(tree, point):
    """Exact while the arithmetic is rational."""
    if not isinstance(tree, tuple):
        return point[tree] if isinstance(tree, str) else tree
    if tree[0] == "if":
        if (taken := truth(tree[1], point)) is None:
            raise Undefined
        return value(tree[2 if taken else 3], point)
    op, *args = tree[0], *(value(branch, point) for branch in tree[1:])
    if op == "^":
        return args[0] ** int(args[1])
    if op == "/" and not side(args[1]):
        raise Undefined
    if op == "**":
        return _power(*args)
    if op == "*" and any(isinstance(a, Fraction) and not a for a in args):
        return Fraction(0)
    if not all(isinstance(a, Fraction) for a in args):
        args = [real(a) for a in args]
    if op in SMOOTH:
        return _smooth(op, args[0])
    if op == "sign":
        return Fraction(side(args[0]))
    return ({"relu": lambda u: u if u > 0 else Fraction(0), "abs": abs, "max": max, "min": min} | ARITHMETIC)[op](*args)


def _power(base, exponent):
    whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    if abs(exponent) > 10**4 or (side(base) < 0 and not isinstance(exponent, Fraction)):
        raise TooClose
    if (side(base) < 0 and not whole) or (not side(base) and side(exponent) < 0):
        raise Undefined
    return base ** int(exponent) if whole else real(base) ** real(exponent)


def _smooth(op, u):
    if (op == "log" and side(u) <= 0) or (op == "sqrt" and side(u) < 0) or (op == "asin" and side(abs(u), 1) > 0):
        raise Undefined
    if abs(u) > 10**20 and op in ("sin", "cos", "tan"):
        raise TooClose
    if abs(u) > 10**60 and op in ("exp", "sinh", "cosh", "sigmoid", "softplus", "erf"):
        raise TooClose
    if op == "tan":
        side(mp.cos(real(u)))
    result = SMOOTH[op](real(u))
    return Fraction(int(result)) if isinstance(u, Fraction) and u == (op == "log") and mp.isint(result) else result


def truth(formula, point):
    """True, False, or None where the formula is undefined."""
    op, *args = formula
    if op in RELATIONS:
        try:
            return RELATIONS[op](side(value(args[0], point), value(args[1], point)), 0)
        except Undefined:
            return None
    truths = [truth(part, point) for part in args]
    if op == "not":
        return None if truths[0] is None else not truths[0]
    if op == "implies":
        return truths[1] if truths[0] else True
    decisive = op == "or"
    return decisive if decisive in truths else None if None in truths else not decisive


def in_z3(tree):
    """(value, is defined) for a number, and (is true, is false) for a formula."""
    if not isinstance(tree, tuple):
        return z3.Real(tree) if isinstance(tree, str) else z3.RealVal(str(tree)), z3.BoolVal(True)
    op, (first, second) = tree[0], zip(*map(in_z3, tree[1:]), strict=True)
    a, b, defined = first[0], first[-1], z3.And(second)
    match op:
        case "and":
            return z3.And(first), z3.Or(second)
        case "or":
            return z3.Or(first), defined
        case "not":
            return second[0], a
        case "implies":
            return z3.Implies(a, b), z3.And(a, second[1])
        case "if":
            return z3.If(a, first[1], b), z3.If(a, second[1], z3.And(second[0], second[2]))
        case "/":
            return a / b, z3.And(defined, b != 0)
        case "^":
            return z3.Product([z3.RealVal(1), *[a] * int(tree[2])]), defined
        case "sign":
            return z3.If(a > 0, z3.RealVal(1), z3.If(a < 0, z3.RealVal(-1), 0)), defined
        case "relu" | "abs":
            return z3.If(a > 0, a, 0 if op == "relu" else -a), defined
        case "max" | "min":
            return z3.If((a > b) == (op == "max"), a, b), defined
        case _ if op in RELATIONS:
            return z3.And(defined, RELATIONS[op](a, b)), z3.And(defined, z3.Not(RELATIONS[op](a, b)))
    return ARITHMETIC[op](a, b), defined


def z3_refutes(claim, given):
    if not operations(("and", claim, *given)).isdisjoint({*SMOOTH, "**"}):
        return False
    solver = z3.Solver()
    solver.set("rlimit", 500_000)
    solver.set("timeout", 2000)
    solver.add(z3.Not(in_z3(claim)[0]), *(in_z3(hypothesis)[0] for hypothesis in given))
    return solver.check() == z3.sat
