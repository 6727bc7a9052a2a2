"""The simplex method in exact rationals, from a feasible point."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from hsym._core.deadline import Deadline


class Optimum(NamedTuple):
    value: fmpq
    step: list[fmpq]
    binding: list[int]  # the constraints that keep the value from rising


def maximise(objective: Sequence[fmpq], constraints: Sequence[Sequence[fmpq]], deadline: Deadline) -> Optimum | None:
    """Maximise an affine form where others are non-negative, as they are at the origin. None if it is unbounded.

    A form is its constant followed by its slopes.
    """
    n, m = len(objective) - 1, len(constraints)
    coordinates = [[int(j == i + 1) for j in range(n + 1)] for i in range(n)]
    table = fmpq_mat([*map(list, constraints), *coordinates, list(objective)])
    # Each row is a form in the slacks of the constraints `basis`; a negative entry there is a free coordinate.
    basis = list(range(-n, 0))
    while True:
        deadline.check()
        costs = [table[m + n, j + 1] for j in range(n)]
        rising = [j for j in range(n) if costs[j] > 0 or (costs[j] < 0 and basis[j] < 0)]
        if not rising:
            binding = [basis[j] for j in range(n) if costs[j] < 0]
            return Optimum(table[m + n, 0], [table[m + i, 0] for i in range(n)], binding)
        j = min(rising, key=basis.__getitem__)  # Bland's rule, which cannot cycle
        column = [table[i, j + 1] for i in range(m + n + 1)]
        direction = 1 if costs[j] > 0 else -1
        blocking = [(table[i, 0] / abs(column[i]), i) for i in range(m) if direction * column[i] < 0]
        if not blocking:
            return None
        basis[j] = row = min(blocking)[1]
        pivot = [(table[row, k] - int(k == j + 1)) / column[row] for k in range(n + 1)]
        table -= fmpq_mat(m + n + 1, 1, column) * fmpq_mat(1, n + 1, pivot)
