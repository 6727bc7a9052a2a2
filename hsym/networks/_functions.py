"""Activations and other functions that a user supplies, read once as graphs."""

from __future__ import annotations

from typing import Any

from hsym._core.errors import HsymError, InputError
from hsym._core.graph import Node
from hsym._core.walk import free_names, substitute
from hsym.networks._layers import RELU, slot
from hsym.networks._numbers import Symbols, read_node


def read_function(function: Any, arity: int, what: str, symbols: Symbols) -> Node:
    """The body, in slots, of a callable on SymPy expressions.

    Also accepted: a function's name, text or an expression in the variable z, and `None` for the identity.
    """
    if function is None and arity == 1:
        return slot(0)
    if isinstance(function, Node):
        return function
    if isinstance(function, str) or (hasattr(function, "is_Atom") and not _is_function(function)):
        return _read_formula(function, arity, what, symbols)
    if not callable(function):
        raise InputError(f"Expected a function for {what}, such as hsym.relu or sympy.tanh, but got {function!r}.")
    import sympy

    arguments = [sympy.Symbol(slot(j).data, real=True) for j in range(arity)]
    try:
        value = function(*arguments)
    except HsymError:
        raise
    except Exception as error:
        raise InputError(
            f"Cannot apply {what} to {arity} SymPy symbol{'s' * (arity > 1)}: {error}. "
            "Write it with SymPy functions, such as sympy.Max, sympy.Piecewise or hsym.relu."
        ) from error
    if not isinstance(value, sympy.Expr | int):
        raise InputError(f"Expected {what} to return one SymPy expression, but it returned {value!r}.")
    body = read_node(value, symbols)
    for argument in arguments:
        symbols.pop(argument.name, None)
    return body


def _is_function(value: Any) -> bool:
    return isinstance(value, type) or hasattr(value, "signature")  # a SymPy function class, or a Lambda


def _read_formula(formula: Any, arity: int, what: str, symbols: Symbols) -> Node:
    if isinstance(formula, str) and formula == "relu" and arity == 1:
        return RELU
    if isinstance(formula, str) and formula.isidentifier() and formula != "z":
        return read_node(f"{formula}({', '.join(slot(j).data for j in range(arity))})", symbols)
    found: Symbols = {}
    body = read_node(formula, found)
    names = free_names(body)
    name = "z" if "z" in names else min(names, default="z")
    if arity != 1 or (len(names) > 1 and name != "z"):
        raise InputError(f"Cannot tell which variable of {formula} is the argument of {what}. Give a Python function.")
    symbols.update({other: symbol for other, symbol in found.items() if other != name})
    return substitute(body, {name: slot(0)})
