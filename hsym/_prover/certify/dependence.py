"""Weights that cancel thousands of polynomials, too many for the exact simplex. Floats pick the few that matter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import highspy
import numpy as np
from flint import fmpz_mat

from hsym._checker.polynomials import Poly
from hsym._checker.theory import POSITIVE, ZERO

_NEGLIGIBLE = 1e-9


def cancelling_weights(polynomials: Sequence[Poly], signs: Sequence[int], seconds: float) -> dict[int, int] | None:
    """Weights, by place, that make polynomials with whole coefficients sum to 0.

    Only one whose sign is ZERO may have a negative weight, and one whose sign is POSITIVE has a positive weight.
    """
    support = _support(polynomials, signs, seconds)
    present = sorted({m for i in support for m in polynomials[i]})
    if not present:
        return None
    kernel, nullity = fmpz_mat([[polynomials[i].get(m, 0) for i in support] for m in present]).nullspace()
    for column in range(nullity):
        for way in (1, -1):
            weights = {i: way * int(kernel[row, column]) for row, i in enumerate(support)}
            if all(w >= 0 or signs[i] == ZERO for i, w in weights.items()) and any(
                w and signs[i] == POSITIVE for i, w in weights.items()
            ):
                return weights
    return None


def _support(polynomials: Sequence[Poly], signs: Sequence[int], seconds: float) -> list[int]:
    """The places with a weight at a vertex of the linear program. Its row 0 gives the strict terms total weight 1."""
    row_of: dict[tuple[int, ...], int] = {}
    starts, rows, values = [], list[int](), list[float]()
    for p, sign in zip(polynomials, signs, strict=True):
        largest = max(map(abs, p.values()))
        starts.append(len(rows))
        rows += [0] * (sign == POSITIVE) + [row_of.setdefault(m, len(row_of) + 1) for m in p]
        values += [1.0] * (sign == POSITIVE) + [c / largest for c in p.values()]

    solver: Any = highspy.Highs()
    for option, value in (("output_flag", False), ("solver", "simplex"), ("time_limit", seconds)):
        solver.setOptionValue(option, value)
    sums, nothing, count = np.r_[1.0, np.zeros(len(row_of))], np.zeros(0, np.int32), len(polynomials)
    solver.addRows(len(sums), sums, sums, 0, nothing, nothing, np.zeros(0))
    solver.addCols(
        count,
        np.zeros(count),
        np.where(np.array(signs) == ZERO, -np.inf, 0),
        np.full(count, np.inf),
        len(rows),
        np.array(starts, np.int32),
        np.array(rows, np.int32),
        np.array(values),
    )
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return []
    return [i for i, weight in enumerate(solver.getSolution().col_value) if abs(weight) > _NEGLIGIBLE]
