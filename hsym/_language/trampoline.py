"""Recursion without Python's stack: a task yields the tasks whose results it needs."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, TypeVar

Result = TypeVar("Result")
Task = Generator[Any, Any, Result]


def run(task: Task[Result]) -> Result:
    stack: list[Task[Any]] = [task]
    value: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(value))
            value = None
        except StopIteration as finished:
            stack.pop()
            value = finished.value
    result: Result = value
    return result
