"""The forms whose arguments are not all numbers: integrals, sums, limits, derivatives, cases and roots."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from hsym._core.errors import InputError, ParseError
from hsym._core.graph import RANGES, Node, add, const, make, mul, var
from hsym._core.limits import require
from hsym._core.walk import free_names, substitute
from hsym._language.standard import extremum
from hsym._language.syntax import Syntax, refuse_decimal_comma
from hsym._language.trampoline import Task
from hsym._language.vocabulary import CONSTANTS, builtin_name

if TYPE_CHECKING:
    from hsym._language.meaning import Reader

_USAGE = {
    "integral": "Integral(body, (x, a, b))",
    "sum": "Sum(term, (i, 1, n))",
    "product": "Product(factor, (i, 1, n))",
    "maximum": "Maximum(term, (i, 1, n)), or max(a, b)",
    "minimum": "Minimum(term, (i, 1, n)), or min(a, b)",
    "limit": "Limit(body, x, a), or Limit(body, x, a, +) from the right",
    "derivative": "Derivative(body, x), Derivative(body, (x, 2)) or Derivative(body, (x, 2), point)",
    "subs": "Subs(body, x, value)",
    "piecewise": "Piecewise((value, condition), ..., (value, true))",
    "rootof": "RootOf(x^3 - 2, 0), with a polynomial in one variable and the index of a real root",
    "expectation": "Expectation(body, z, Normal(mean, sd)), or the same with Uniform(a, b) or Sphere(d)",
}
_LONGEST_UNROLLED = 10_000


def _misuse(call: Syntax, at: Syntax | None = None) -> ParseError:
    for group in (at, call.parts[0]):
        if group:
            refuse_decimal_comma(group)
    return (at or call).first.error(f"Write {_USAGE[builtin_name(call.first.text)]}.")


def _variable(tree: Syntax) -> str:
    tree = tree.bare()
    if not tree.is_leaf("NAME") or (tree.first.text in CONSTANTS and not tree.first.literal):
        raise tree.first.error("The name of a variable is needed here.")
    return tree.first.text


def _whole(reader: Reader, node: Node) -> int | None:
    node = reader.scope.opened(node)
    return int(node.data) if node.op == "const" and node.data.denominator == 1 else None


def _ranged(reader: Reader, op: str, body: Syntax, ranges: list[list[Syntax]]) -> Task[Node]:
    """The first range is the innermost, as in SymPy."""
    names = [_variable(name) for name, _, _ in ranges]
    node: Node = yield reader.binding(*names).number(body)
    for place, (name, *ends) in enumerate(ranges):
        low, high = yield reader.binding(*names[place + 1 :]).numbers(ends, infinite=True)
        indexed = [n for n in sorted(free_names(node)) if op in RANGES and _is_subscript(names[place], n)]
        if indexed:
            node = _unrolled(reader, op, node, name, indexed, (low, high))
        else:
            node = make(op, node, var(names[place]), low, high)
    return node


def _is_subscript(index: str, name: str) -> bool:
    scripts = name.split("_")[1:]
    return index in scripts or any(len(script) == 2 and script.isalpha() and index in script for script in scripts)


def _unrolled(reader: Reader, op: str, body: Node, index: Syntax, indexed: list[str], ends: tuple[Node, Node]) -> Node:
    """`\\sum_{i=1}^3 x_i` is about x_1, x_2 and x_3, not about one variable called x_i."""
    name = _variable(index)
    low, high = (_whole(reader, end) for end in ends)
    if low is None or high is None or not 0 <= low <= high < _LONGEST_UNROLLED:
        stem = indexed[0].split("_")[0]
        raise index.first.error(
            f"{indexed[0]} depends on {name}, so the range must be written in numbers. "
            f'For a sequence of any length, declare let "{stem}({name})" and write {stem}({name}).'
        )

    def at(variable: str, k: int) -> Node:
        stem, *scripts = variable.split("_")
        split = [part for s in scripts for part in (s if len(s) == 2 and s.isalpha() and name in s else [s])]
        return reader.name(index.first.like("NAME", "_".join([stem, *(str(k) if s == name else s for s in split)])))

    body = reader.scope.opened(body)
    terms = [substitute(body, {name: const(k), **{v: at(v, k) for v in indexed}}) for k in range(low, high + 1)]
    return add(*terms) if op == "sum" else mul(*terms) if op == "product" else extremum(op[:3], *terms)


def _over_ranges(reader: Reader, call: Syntax) -> Task[Node]:
    items = call.parts[0].items()
    if len(items) < 2:
        raise _misuse(call)
    for item in items[1:]:
        if item.rule != "group" or len(item.items()) != 3:
            raise _misuse(call, item)
    return _ranged(reader, builtin_name(call.first.text), items[0], [item.items() for item in items[1:]])


def _limit_of(reader: Reader, body: Syntax, name: Syntax, point: Syntax, side: list[Syntax]) -> Task[Node]:
    inner = yield reader.binding(_variable(name)).number(body)
    where = yield reader.number(point, infinite=True)
    return make("limit", inner, var(_variable(name)), where, data=side[0].first.text if side else "+-")


def _limit(reader: Reader, call: Syntax) -> Task[Node]:
    items = call.parts[0].items()
    if len(items) not in (3, 4) or not all(side.is_leaf("SIDE") for side in items[3:]):
        raise _misuse(call)
    return _limit_of(reader, items[0], items[1], items[2], items[3:])


def _derivative(reader: Reader, call: Syntax) -> Task[Node]:
    items = call.parts[0].items()
    if len(items) < 2:
        raise _misuse(call)
    body, *rest = items
    point = rest.pop() if len(rest) == 2 and len(rest[0].items()) == 2 and len(rest[1].items()) == 1 else None
    if len(rest) == 2 and rest[1].is_leaf("NUMBER"):  # diff(f, x, 2)
        rest = [Syntax("list", rest, [], rest[0].first)]
    if any(len(item.items()) not in (1, 2) for item in rest):
        raise _misuse(call)
    steps = [item.items() for item in rest]
    node: Node = yield reader.binding(*(_variable(step[0]) for step in steps)).number(body)
    for place, (name, *count) in enumerate(steps):
        order = _whole(reader, (yield reader.number(count[0]))) if count else 1
        if order is None or order < 1:
            raise count[0].first.error("The order of a derivative is a whole number from 1 on.")
        require("exponent", order, "The order of a derivative")
        outer = reader.binding(*(_variable(step[0]) for step in steps[place + 1 :]))
        node = make("derivative", node, var(_variable(name)), (yield outer.number(point or name)), data=order)
    return node


def _subs(reader: Reader, call: Syntax) -> Task[Node]:
    items = call.parts[0].items()
    if len(items) != 3:
        raise _misuse(call)
    name = _variable(items[1])
    body = reader.scope.opened((yield reader.binding(name).number(items[0])))
    return substitute(body, {name: reader.scope.opened((yield reader.number(items[2])))})


def _piecewise(reader: Reader, call: Syntax) -> Task[Node]:
    args = []
    for branch in call.parts[0].items():
        if branch.rule != "group" or len(branch.items()) != 2:
            raise _misuse(call, branch)
        value, condition = branch.items()
        args += [(yield reader.number(value, infinite=True)), (yield reader.formula(condition))]
    if not args:
        raise _misuse(call)
    return make("piecewise", *args)


def _root_of(reader: Reader, call: Syntax) -> Task[Node]:
    from hsym._language.roots import real_root

    items = call.parts[0].items()
    if len(items) != 2:
        raise _misuse(call)
    polynomial, position = yield reader.numbers(items)
    index = _whole(reader, position)
    root = None if index is None else real_root(reader.scope.opened(polynomial), index)
    if root is None:
        raise _misuse(call)
    return root


def _expectation(reader: Reader, call: Syntax) -> Task[Node]:
    from hsym._language.expectation import expectation

    items = call.parts[0].items()
    law = builtin_name(items[2].first.text) if len(items) == 3 and items[2].rule == "call" else ""
    if law not in ("normal", "uniform", "sphere"):
        raise _misuse(call)
    names = [_variable(name) for name in items[1].items()]
    body = yield reader.binding(*names).number(items[0])
    parameters = yield reader.numbers(items[2].parts[0].items())
    if not reader.scope.expands:  # for display only: the notation as it was typed, in the form of calls
        drawn = var(names[0]) if len(names) == 1 else make("call", *map(var, names), data="")
        return make("call", body, drawn, make("call", *parameters, data=law.capitalize()), data="Expectation")
    body, parameters = reader.scope.opened(body), [reader.scope.opened(p) for p in parameters]
    try:
        return expectation(body, [var(name) for name in names], law.capitalize(), parameters)
    except InputError as error:
        raise items[2].first.error(str(error)) from None


FORMS: dict[str, Callable[[Reader, Syntax], Task[Node]]] = {
    **dict.fromkeys(RANGES | {"integral"}, _over_ranges),
    "limit": _limit,
    "derivative": _derivative,
    "subs": _subs,
    "piecewise": _piecewise,
    "rootof": _root_of,
    "expectation": _expectation,
}


# ---- The same, as LaTeX writes them ----


def _ends(scripts: Syntax) -> list[Syntax]:
    return scripts.parts if scripts.first.type == "SUB" else scripts.parts[::-1]


def written_integral(reader: Reader, tree: Syntax) -> Task[Node]:
    scripts, body = tree.parts
    name = Syntax("leaf", [], [], tree.signs[1].like("NAME", tree.signs[1].text))
    return _ranged(reader, "integral", body, [[name, *_ends(scripts)]])


def written_operator(reader: Reader, operator: Syntax, body: Syntax) -> Task[Node]:
    token = operator.first
    if operator.rule == "big":
        below, above = _ends(operator.parts[0])
        start = below.bare()
        if start.rule != "comparison" or [sign.text for sign in start.signs] != ["eq"]:
            raise below.first.error("Write the range as in \\sum_{i=1}^{n}.")
        return _ranged(reader, token.text, body, [[*start.parts, above]])
    if operator.rule == "limit":
        arrow, *side = operator.parts[0].items() or [operator]
        sided = len(side) < 2 and all(s.is_leaf("SIDE") for s in side)
        if arrow.rule != "comparison" or [sign.text for sign in arrow.signs] != ["to"] or not sided:
            raise token.error("Write the limit as in \\lim_{x \\to 0} or \\lim_{x \\to 0^+}.")
        return _limit_of(reader, body, arrow.parts[0], arrow.parts[1], side)
    name, order = token.text.split()
    leaves = [Syntax("leaf", [], [], token.like(*leaf)) for leaf in (("NAME", name), ("NUMBER", order))]
    arguments = Syntax("list", [body, Syntax("list", leaves, [], token)], [], token)
    return _derivative(reader, Syntax("call", [arguments], [], token.like("CALL", "Derivative")))
