"""The arguments of a continuous network, as graphs."""

from __future__ import annotations

import math
from typing import Any

from hsym._core.errors import InputError
from hsym._core.graph import INFINITY, MINUS_INFINITY, Node, as_node
from hsym._core.walk import free_names, variables
from hsym._numeric.ball import sign_of
from hsym.continuous._paths import T, Vector
from hsym.continuous._transfer import apply
from hsym.networks._functions import read_function
from hsym.networks._network import Network
from hsym.networks._numbers import Symbols, exact_list, merge_symbols, read_node, read_number, read_numbers


def read_nodes(value: Any, what: str, symbols: Symbols) -> tuple[list[Node], tuple[int, ...]]:
    """The cells of an array in C order, and its shape."""
    array = read_numbers(value, what, symbols)
    return [as_node(cell) for cell in exact_list(array)], array.shape


def read_constant(value: Any, what: str, symbols: Symbols) -> Node:
    node = as_node(read_number(value, what, symbols))
    if T.data in free_names(node):
        raise InputError(f"Found t in {what}. Only v and w may depend on t.")
    return node


def read_function_of_t(value: Any, what: str, symbols: Symbols) -> Node:
    """A number, text, a SymPy expression, or a callable on one."""
    if callable(value) and not getattr(value, "is_Symbol", False):
        return apply(read_function(value, 1, what, symbols), T)
    return as_node(read_number(value, what, symbols))


def read_coordinates(v: Any, symbols: Symbols) -> Vector:
    if isinstance(v, Network):
        if v.inputs != 1:
            raise InputError(f"A network that generates v has t as its only input, but this one has {v.inputs}.")
        merge_symbols(symbols, v._symbols)
        coordinates, shape = list(v._lower([T])), (v.outputs,)
    elif isinstance(v, list | tuple) and any(map(callable, v)):
        coordinates, shape = [read_function_of_t(item, "v", symbols) for item in v], (len(v),)
    else:
        coordinates, shape = read_nodes(v, "v", symbols)  # type: ignore[assignment]
    if len(coordinates) < 2 or max(shape) != len(coordinates):
        raise InputError(
            f"v has shape {shape}. List a function of t for each input and then the hidden bias, as in ['t^2', 0]."
        )
    return tuple(coordinates)


def read_interval(interval: Any, symbols: Symbols) -> tuple[Node, Node]:
    if not isinstance(interval, list | tuple) or len(interval) != 2:
        raise InputError(f"The interval is {interval!r}. Give its two ends, as in (0, 1).")
    lower, upper = (_read_end(end, symbols) for end in interval)
    if "inf" in (lower.op, upper.op):
        empty = lower is INFINITY or upper is MINUS_INFINITY
    else:
        empty = not variables(lower, upper) and sign_of(upper - lower) != 1
    if empty:
        raise InputError(f"The interval {tuple(interval)} is empty. Give the lower end first.")
    return lower, upper


def _read_end(end: Any, symbols: Symbols) -> Node:
    if isinstance(end, float) and math.isinf(end):
        return INFINITY if end > 0 else MINUS_INFINITY
    if (isinstance(end, str) or hasattr(end, "free_symbols")) and (node := read_node(end, symbols)).op == "inf":
        return node
    return read_constant(end, "the interval", symbols)
