"""Checks on the plain Python arguments of public calls."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from hsym._core.errors import InputError


def whole_number(value: Any, what: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"Expected a whole number of at least {least} for {what}, but got {value!r}.")
    return int(value)


def is_list(value: Any) -> bool:
    """Whether `value` holds items in an order, as a list, a tuple or an array does."""
    plain = isinstance(value, str | bytes | set | frozenset | Mapping)
    return not plain and hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def items_of(value: Any, what: str, example: str) -> list[Any]:
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise InputError(f"Expected a list for {what}, such as {example}, but got {value!r}.")
    return list(value)
