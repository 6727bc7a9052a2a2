"""The triangle relaxation of a network on a box, as a linear program in floats. Its duals are only hints."""

from __future__ import annotations

from typing import Any, NamedTuple

import highspy
import numpy as np

from hsym._prover.certify.boxes import Array, Box, FloatNetwork, Places


class Relaxed(NamedTuple):
    """`height` is how far above 0 the least of the forms can get, in units of each form's range over the box."""

    height: float
    point: Array  # the variables there
    weights: Array  # of the forms, in the sum that has `height` as its bound
    multipliers: Array  # of the unstable ramps, for that bound
    ramp_gaps: Array  # how much of the bound each unstable ramp's chord accounts for
    variable_gaps: Array  # the same gaps, shared out among the variables that cause them


class Relaxation:
    def __init__(self, network: FloatNetwork) -> None:
        self._network = network
        self._solver: Any = highspy.Highs()
        for option, value in (("output_flag", False), ("presolve", "off"), ("solver", "simplex")):
            self._solver.setOptionValue(option, value)

    def solve(self, box: Box, unstable: Places, weights: Array, offsets: Array, seconds: float) -> Relaxed | None:
        n, k = self._network.inputs, len(unstable)
        values, z = self._network.collapse(box, unstable)
        forms = weights @ values
        forms[:, -1] += offsets
        ranges = np.maximum(np.abs(forms).sum(axis=1), 1e-100)
        low, high = box.low[unstable, None], box.high[unstable, None]
        width, chord, ramps = high - low, high / (high - low), values[unstable]
        # Rows say `<= 0`. The last column multiplies the height in the forms' rows; it is apart from the constants.
        rows = np.vstack([(z - ramps) / width, (ramps - chord * z) / width, -forms / ranges[:, None]])
        limits = -rows[:, -1]
        limits[k : 2 * k] -= (chord * low / width)[:, 0]
        rows[:, -1] = np.arange(len(rows)) >= 2 * k
        solution = self._maximise_last(rows, limits, np.r_[-np.ones(n), np.zeros(k), -1e3], seconds)
        if solution is None:
            return None
        x, duals = solution
        support, above = duals[:k] / width[:, 0], duals[k : 2 * k] / width[:, 0]
        at = np.r_[x[:-1], 1]
        excess = ramps @ at - np.maximum(z @ at, 0)
        gaps = above * (0.5 * excess - 0.5 * (chord * low)[:, 0])
        return Relaxed(
            float(x[-1]),
            values[:n] @ at,
            duals[2 * k :] / ranges,
            above * chord[:, 0] - support,
            gaps,
            gaps @ _shares(z, n, (chord / high)[:, 0]),
        )

    def _maximise_last(self, rows: Array, limits: Array, lowest: Array, seconds: float) -> tuple[Array, Array] | None:
        height, width = rows.shape
        row_of, column_of = np.nonzero(np.abs(rows) > 1e-12)
        starts = np.searchsorted(row_of, np.arange(height)).astype(np.int32)
        costs = np.r_[np.zeros(width - 1), -1.0]
        solver, nothing = self._solver, np.zeros(0, np.int32)
        solver.clearModel()
        solver.setOptionValue("time_limit", solver.getRunTime() + seconds)
        solver.addCols(width, costs, lowest, np.r_[np.ones(width - 1), 2.0], 0, nothing, nothing, np.zeros(0))
        solver.addRows(
            height,
            np.full(height, -np.inf),
            limits,
            len(row_of),
            starts,
            column_of.astype(np.int32),
            rows[row_of, column_of],
        )
        if solver.getNumRow() != height:  # HiGHS refuses rows with huge entries, and would solve without them
            return None
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = solver.getSolution()
        return np.array(solution.col_value), np.maximum(-np.array(solution.row_dual), 0)


def _shares(z: Array, inputs: int, slopes: Array) -> Array:
    """For each unstable ramp, the share of its argument's range that each variable causes."""
    direct = z[:, :inputs].copy()
    for j in range(len(z)):
        direct[j] += (z[j, inputs : inputs + j] * slopes[:j]) @ direct[:j]
    spread = np.abs(direct)
    shares: Array = spread / np.maximum(spread.sum(axis=1, keepdims=True), 1e-300)
    return shares
