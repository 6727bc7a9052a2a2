"""Seeded random rational claims, and z3's opinion of them through an encoder that shares no code with hsym's."""

import functools
import operator
from fractions import Fraction

import z3

from hsym._core.graph import RELATIONS, TRUE, affine, compare, const, make, topological, var
from hsym._core.problem import Problem
from hsym._core.rows import statement_of

NUMBERS = [Fraction(n, d) for n in (-3, -2, -1, 1, 1, 2, 3) for d in (1, 1, 2, 3)]
LINEAR = ("affine", "affine", "affine", "relu", "relu", "abs", "max", "min", "sign", "step", "piecewise")
RATIONAL = ("affine", "affine", "affine", "relu", "abs", "max", "mul", "mul", "ipow", "div", "sign", "piecewise")


def random_formula(chance, pool, depth=1):
    if depth == 0 or chance.random() < 0.6:
        right = chance.choice([chance.choice(pool), const(chance.choice([0, *NUMBERS]))])
        return compare(chance.choice(sorted(RELATIONS)), chance.choice(pool[-4:]), right)
    op = chance.choice(["and", "or", "or", "not", "implies"])
    return make(op, *(random_formula(chance, pool, depth - 1) for _ in range(1 if op == "not" else 2)))


def random_pool(chance, names, size, operations):
    pool = [var(name) for name in names]
    while len(pool) < len(names) + size:
        op = chance.choice(operations)
        a, b, c = chance.choice(pool[-3:]), chance.choice(pool), chance.choice(pool)
        if op == "affine":
            pool.append(
                affine([(chance.choice(NUMBERS), a), (chance.choice(NUMBERS), b)], chance.choice([0, 0, 1, -1]))
            )
        elif op == "piecewise":
            last = TRUE if chance.random() < 0.8 else random_formula(chance, pool)
            pool.append(make(op, a, random_formula(chance, pool), b, last))
        elif op == "ipow":
            pool.append(make(op, a, data=chance.choice([2, 2, 3, 0, -1, -2])))
        elif op in ("max", "min"):
            pool.append(make(op, *[a, b, c][: chance.choice([2, 3])]))
        else:
            pool.append(make(op, a, b) if op in ("mul", "div") else make(op, a))
    return pool


def random_problem(chance, names, size, operations):
    pool = random_pool(chance, names, size, operations)
    given = [random_formula(chance, pool[: len(names) + 2], 0) for _ in range(chance.choice([0, 1, 2]))]
    if chance.random() < 0.6:
        given += [compare(op, var(name), end) for name in names for op, end in (("ge", -1), ("le", 2))]
    return Problem(random_formula(chance, pool, 2), tuple(given))


def random_network(chance, inputs, widths):
    for depth, width in enumerate(widths):
        sums = [
            affine([(Fraction(chance.randint(-64, 64), 64), x) for x in inputs], Fraction(chance.randint(-20, 20), 50))
            for _ in range(width)
        ]
        inputs = sums if depth == len(widths) - 1 else [make("relu", z) for z in sums]
    return inputs


def in_z3(root):
    """(value, is defined) for a number, and (is true, is false) for a formula."""
    meaning = {}
    for node in topological(root):
        meaning[node] = _meaning(node, [meaning[a] for a in node.args])
    return meaning[root]


def _meaning(node, args):
    first, second = [a[0] for a in args], [a[1] for a in args]
    op, x, defined = node.op, first[0] if args else None, z3.And(second)
    match op:
        case "and":
            return z3.And(first), z3.Or(second)
        case "or":
            return z3.Or(first), z3.And(second)
        case "not":
            return second[0], first[0]
        case "implies":
            return z3.Implies(*first), z3.And(first[0], second[1])
        case "integer":
            return z3.And(defined, z3.IsInt(x)), z3.And(defined, z3.Not(z3.IsInt(x)))
        case _ if op in RELATIONS:
            holds = getattr(operator, op)(*first)
            return z3.And(defined, holds), z3.And(defined, z3.Not(holds))
        case "piecewise":
            value, defined = z3.RealVal(0), z3.BoolVal(False)
            for (then, exists), (holds, fails) in reversed(list(zip(args[::2], args[1::2], strict=True))):
                value, defined = z3.If(holds, then, value), z3.If(holds, exists, z3.And(fails, defined))
            return value, defined
        case "div":
            return x / first[1], z3.And(defined, first[1] != 0)
        case "ipow":
            product = z3.Product([z3.RealVal(1), *[x] * abs(node.data)])
            return (product, defined) if node.data >= 0 else (1 / product, z3.And(defined, x != 0))
    return _total(node, first), defined


def _total(node, values):
    number = z3.RealVal
    match node.op, values:
        case "const", _:
            return number(str(node.data))
        case "var", _:
            return z3.Real(node.data)
        case "affine", _:
            return z3.Sum([number(str(c)) * v for c, v in zip(node.data[0], values, strict=True)]) + number(
                str(node.data[1])
            )
        case "mul", _:
            return z3.Product(values)
        case "relu", [x]:
            return z3.If(x > 0, x, 0)
        case "abs", [x]:
            return z3.If(x > 0, x, -x)
        case "sign", [x]:
            return z3.If(x > 0, number(1), z3.If(x < 0, number(-1), number(0)))
        case "step", [x]:
            return z3.If(x > 0, number(1), z3.If(x < 0, number(0), number("1/2")))
        case "max", _:
            return functools.reduce(lambda a, b: z3.If(a > b, a, b), values)
        case "min", _:
            return functools.reduce(lambda a, b: z3.If(a < b, a, b), values)
    raise ValueError(node.op)


def z3_says(problem, point=None):
    """Whether the claim holds, everywhere or at a point. None if z3 cannot tell."""
    solver = z3.Solver()
    solver.set("rlimit", 2_000_000)
    solver.set("timeout", 5000)
    solver.add(z3.Not(in_z3(statement_of(problem))[0]))
    solver.add([z3.Real(name) == z3.RealVal(str(value.data)) for name, value in (point or {}).items()])
    return {"unsat": True, "sat": False}.get(str(solver.check()))


def z3_maximum(expression, given):
    """The supremum of a piecewise-linear expression, if it is finite."""
    optimiser = z3.Optimize()
    optimiser.add([in_z3(hypothesis)[0] for hypothesis in given])
    objective = optimiser.maximize(in_z3(expression)[0])
    if optimiser.check() != z3.sat:
        return None
    infinite, finite, _ = (Fraction(str(part)) for part in objective.upper_values())
    return None if infinite else finite
