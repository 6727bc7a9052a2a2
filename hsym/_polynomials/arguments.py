"""Reads the arguments that the public calls on polynomials and splines share."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from typing import Any

from hsym._core.errors import InputError
from hsym._core.graph import Node
from hsym._language.reading import read_expression
from hsym._language.scope import Scope


def whole_number(value: Any, what: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"Expected a whole number of at least {least} for {what}, but got {value!r}.")
    return int(value)


def items_of(value: Any, what: str, example: str) -> list[Any]:
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise InputError(f"Expected a list for {what}, such as {example}, but got {value!r}.")
    return list(value)


def name_of(variable: Any) -> str:
    node = read_expression(variable)
    if node.op != "var":
        raise InputError(f"Expected a variable, as a symbol or by name, but got {variable!r}.")
    return str(node.data)


def expression_of(value: Any, let: Iterable[str] = ()) -> Node:
    """Text or SymPy. The one-item tuple that a network with one output returns will do."""
    if isinstance(value, tuple) and len(value) == 1:
        value = value[0]
    return read_expression(value, Scope.build(let))


def symbols_in(*values: Any) -> dict[str, Any]:
    """The user's own SymPy symbols by name, so that a result is written in them."""
    items = [item for value in values for item in (value if isinstance(value, tuple | list | dict) else [value])]
    return {str(s): s for item in items for s in getattr(item, "free_symbols", ()) if s.is_Symbol}
