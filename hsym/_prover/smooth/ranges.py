"""The infimum and the supremum of an expression."""

from __future__ import annotations

from hsym._core.deadline import Deadline
from hsym._core.graph import INFINITY, MINUS_INFINITY
from hsym._core.problem import Problem, Range


def enclose_range(problem: Problem, deadline: Deadline) -> Range:
    return Range(MINUS_INFINITY, INFINITY, reason="No bound was found.")
