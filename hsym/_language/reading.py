"""The way in: text, SymPy objects and numbers to the graph. Text loads SymPy only for a foreign function."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from hsym._core.errors import InputError
from hsym._core.graph import Node, const, make, topological
from hsym._core.walk import free_names, substitute
from hsym._language.definitions import split_where, start_of
from hsym._language.meaning import Reader
from hsym._language.roles import TWO_MEANINGS_OF_E, uses_of_e
from hsym._language.scanner import is_latex, scan
from hsym._language.scope import EMPTY, Scope
from hsym._language.syntax import parse_tokens
from hsym._language.trampoline import run

BARE_TRUTH = (
    "This is a bare {}, so the statement was lost before hsym saw it: either == compared two SymPy objects as "
    "Python objects, or SymPy evaluated the relation. Write sympy.Eq(a, b, evaluate=False), or give the claim as text."
)


def parse(text: str, *, let: Iterable[str] = ()) -> Any:
    """Read plain text, Unicode or LaTeX as a SymPy expression or relation, over real symbols.

    >>> parse("2|x| + (x - 1)_+")
    2*Abs(x) + relu(x - 1)
    """
    from hsym._language.lift import lift

    if not isinstance(text, str):
        raise InputError(f"parse reads text, and was given a {type(text).__name__}. Pass a string.")
    return lift(_read_text(text, Scope.build(let), "value")[0])


def read(value: object, scope: Scope = EMPTY) -> Node:
    """A formula or an expression."""
    return _read(value, scope, "value")


def read_formula(value: object, scope: Scope = EMPTY) -> Node:
    node = _read(value, scope, "formula")
    if not isinstance(value, str) and not scope.is_formula(node):
        raise InputError("A statement is needed here, not a number. Compare it, as in x >= 0 or sympy.Eq(a, b).")
    return node


def read_expression(value: object, scope: Scope = EMPTY) -> Node:
    node = _read(value, scope, "expression")
    if not isinstance(value, str) and scope.is_formula(node):
        raise InputError("An expression is needed here, not a statement. Give one side of it.")
    return node


def with_functions_of(value: object, scope: Scope) -> Scope:
    """`scope`, with the definitions after the `where` of `value` if any of them is a recursion."""
    clauses = split_where(value)[1] if isinstance(value, str) else []
    return scope.extended(clauses) if any(clause.base is not None for clause in clauses) else scope


def refuse_two_meanings_of_e(values: Iterable[object], scope: Scope) -> None:
    """The claim `e^x > 1` beside the hypothesis `e > 1` is as ambiguous as the two in one text."""
    uses = [uses_of_e(scan(value)) for value in values if isinstance(value, str) and "e" in value]
    bases, others = ([token for use in uses for token in use[side]] for side in (0, 1))
    if bases and others and "e" not in scope.names:
        raise bases[0].error(TWO_MEANINGS_OF_E)


def exact_float(value: float) -> Fraction:
    """A float whose decimal and binary readings agree."""
    if value != value or abs(value) == float("inf"):
        raise InputError(f"{value} is not a real number. Give a finite value.")
    if Fraction(repr(value)) != Fraction(value):
        typed = Fraction(repr(value))
        raise InputError(
            f"The float {value!r} is not exactly {typed}, and proofs need exact numbers. "
            f'Write Rational({typed.numerator}, {typed.denominator}), or the text "{value!r}".'
        )
    return Fraction(value)


def _read(value: object, scope: Scope, kind: str) -> Node:
    if isinstance(value, str):
        node, inner = _read_text(value, scope, kind)
        if inner is not scope and scope.expands and (lost := inner.recursions.keys() - scope.recursions.keys()):
            for call in topological(node):
                if call.op == "call" and call.data in lost:
                    raise InputError(f"The recursion {call.data} is called at a variable index. Define it with let.")
        return node
    node = _read_object(value)
    if not isinstance(value, Node):
        constants = [name for name in free_names(node) if scope.names.get(name) is False]
        node = substitute(node, {name: make("call", data=name) for name in constants}) if constants else node
    return scope.opened(node) if scope.expands else node


def _read_object(value: Any) -> Node:
    if isinstance(value, Node):
        return value
    if type(value).__name__ in ("bool", "bool_", "BooleanTrue", "BooleanFalse"):
        raise InputError(BARE_TRUTH.format(bool(value)))
    if not hasattr(value, "free_symbols"):
        if isinstance(value, numbers.Rational):
            return const(Fraction(int(value.numerator), int(value.denominator)))
        if isinstance(value, float) or type(value).__name__ in ("float16", "float32"):
            return const(exact_float(float(value)))
    from hsym._language.lower import lower

    return lower(value)


def _read_text(text: str, scope: Scope, kind: str) -> tuple[Node, Scope]:
    tokens, clauses = split_where(text)
    inner = scope.extended(clauses) if clauses else scope
    tree = parse_tokens(tokens, inner.names, tex=is_latex(text), after=start_of(text))
    reader = Reader(inner, {})
    task = reader.formula(tree) if kind == "formula" else reader.value(tree)
    node = run(reader.number(tree, infinite=True) if kind == "expression" else task)
    # A `where` is part of the text, so its names are never left for the caller to explain.
    return (inner.opened(node) if scope.expands or clauses else node), inner
