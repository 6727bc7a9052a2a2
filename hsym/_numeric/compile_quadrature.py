"""Integrals and long sums at many points at once. An integral is split at its kinks, and each piece is smooth."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hsym._core.limits import require
from hsym._numeric.compile_operations import Array

Function = Callable[..., list[Any]]

_SAMPLES = np.linspace(0, 1, 257)
_FAR = 25.0  # an infinite range is searched for kinks out to sinh(25)
_BATCH = 64  # points whose samples are in memory together


class _Routine:
    def __call__(self, *args: Array) -> Any:
        columns = [np.ravel(a) for a in np.broadcast_arrays(*args)]
        with np.errstate(all="ignore"):
            parts = [
                self._batch(*(c[i : i + _BATCH, None] for c in columns)) for i in range(0, len(columns[0]), _BATCH)
            ]
        return np.concatenate(parts).reshape(np.broadcast_shapes(*map(np.shape, args)))

    def _batch(self, low: Array, high: Array, *others: Array) -> Any:
        """The values at a few points, each argument being a column."""
        raise NotImplementedError


class Reduction(_Routine):
    """A sum, product, maximum or minimum whose range is long, or depends on the arguments."""

    def __init__(self, op: str, body: Function) -> None:
        self._body = body
        self._combine: Any = {"sum": np.add, "product": np.multiply, "maximum": np.maximum, "minimum": np.minimum}[op]
        self._neutral = {"sum": 0.0, "product": 1.0, "maximum": -np.inf, "minimum": np.inf}[op]

    def _batch(self, low: Array, high: Array, *others: Array) -> Any:
        count = high - low + 1
        valid = (low % 1 == 0) & (high % 1 == 0) & (count >= np.isinf(self._neutral))
        longest = int(np.where(valid, count, 0).max())
        require("expansion_terms", longest, "A range of terms")
        total = np.full(len(low), self._neutral)
        for start in range(0, longest, 4096):
            steps = np.arange(start, min(start + 4096, longest))
            terms = np.where(steps < count, self._body(low + steps, *others)[0], self._neutral)
            total = self._combine(total, self._combine.reduce(terms, axis=1))
        return np.where(valid[:, 0], total, np.nan)


class Quadrature(_Routine):
    """Tanh-sinh quadrature between the zeros of `splitters`. A value that does not converge is nan."""

    def __init__(self, body: Function, splitters: Sequence[Function]) -> None:
        self._body, self._splitters = body, splitters

    def _batch(self, low: Array, high: Array, *others: Array) -> Any:
        from scipy.integrate import tanhsinh

        left, right = np.minimum(low, high), np.maximum(low, high)
        grid = _grid(left, right)
        knots = [left, right]
        for splitter in self._splitters:
            zeros = _zeros(splitter, grid, others)
            knots.append(zeros)
            # The next splitter is smooth between these, so a narrow spike is not stepped over.
            grid = np.sort(np.hstack([grid, zeros]), axis=1)
        ends = np.sort(np.hstack(knots), axis=1)
        a, b = ends[:, :-1], ends[:, 1:]
        rows, pieces = np.nonzero(np.nextafter(np.nextafter(a, b), b) < b)
        undefined = np.isnan(self._body((grid[:, 1:] + grid[:, :-1]) / 2, *others)[0]) & (np.diff(grid) > 1e-9)
        totals = np.zeros((3, len(low)))
        if len(rows):
            found = tanhsinh(
                lambda *args: self._body(*args)[0],
                a[rows, pieces],
                b[rows, pieces],
                args=tuple(other[rows, 0] for other in others),
                rtol=1e-13,
                atol=1e-300,
                minlevel=4,
            )
            for total, part in zip(totals, (found.integral, np.abs(found.integral), found.error), strict=True):
                np.add.at(total, rows, part)
        value, size, error = totals
        trusted = (error <= 1e-7 * size + 1e-14) & ~undefined.any(axis=1) & ~np.isnan(left[:, 0])
        return np.where(trusted, value * np.where(high < low, -1, 1)[:, 0], np.nan)


def _grid(left: Array, right: Array) -> Any:
    outward = np.sinh(_FAR * _SAMPLES)
    return np.select(
        [np.isfinite(left) & np.isfinite(right), np.isfinite(left), np.isfinite(right)],
        [left + (right - left) * _SAMPLES, left + outward, right - outward[::-1]],
        np.sinh(_FAR * (2 * _SAMPLES - 1)),
    )


def _zeros(function: Function, grid: Array, others: Sequence[Array]) -> Any:
    """For each row of `grid`, the places where `function` changes sign, padded with the row's first point."""
    signs = np.nan_to_num(np.sign(function(grid, *others)[0]), nan=2)
    changes = signs[:, 1:] != signs[:, :-1]
    rows, cells = np.nonzero(changes)
    zeros = np.repeat(grid[:, :1], changes.sum(axis=1).max(), axis=1)
    a, b = grid[rows, cells], grid[rows, cells + 1]
    at = np.arange(len(rows))
    for _ in range(14 if len(rows) else 0):  # each round narrows the bracket sixteen times
        points = a[:, None] + (b - a)[:, None] * np.linspace(0, 1, 17)
        same = (
            np.nan_to_num(np.sign(function(points, *(o[rows] for o in others))[0]), nan=2) == signs[rows, cells, None]
        )
        same[:, 0], same[:, -1] = True, False
        first = same.argmin(axis=1)
        a, b = points[at, first - 1], points[at, first]
    zeros[rows, changes.cumsum(axis=1)[rows, cells] - 1] = np.where(signs[rows, cells] == 0, a, b)
    return zeros
