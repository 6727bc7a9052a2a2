"""Run a graph on NumPy arrays, a chunk of points at a time, so that working memory does not grow with the points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hsym._core.errors import InputError
from hsym._core.graph import BINDERS, FORMULAS, PIECEWISE_LINEAR, Node, topological
from hsym._numeric.compile_operations import Array
from hsym._numeric.compile_rules import stabilise
from hsym._numeric.compile_schedule import Schedule

if TYPE_CHECKING:
    from hsym._numeric.compile_wide import WideEvaluator

_CACHED_FLOATS = 1 << 16  # the live rows of one chunk should fit the processor's cache
_SMALL_PRODUCT = 10**6  # multiplications; past this OpenBLAS wakes its threads, which costs more than it saves
_FEWEST_POINTS, _MOST_POINTS = 128, 16_384  # in a chunk
_LARGEST_WATCHED = 400  # edges; in a larger graph some sum cancels at every point, and no harm comes of it
_RECOMPUTED_EDGES = 100_000  # the work that one call may spend in ball arithmetic


class NumpyFunction:
    matrix = staticmethod(np.array)

    def __init__(self, names: Sequence[str], roots: Sequence[Node], precise: bool = False) -> None:
        self._source = list(names), list(roots), precise
        self._names, self._roots = list(names), list(roots)
        order = topological(*roots)
        if any(node.op in BINDERS for node in order):
            from hsym._numeric.compile_binders import with_routines, written_out

            self._roots = written_out(self._roots)
            order = topological(*(roots := with_routines(self._roots, NumpyFunction)))
        operators = {node.op for node in order}
        self._edges = sum(len(node.args) for node in order)
        self._curved = not operators <= PIECEWISE_LINEAR
        self._always_wide = any(map(_is_out_of_range, order))
        self._stable = stabilise(list(roots)) if self._curved else list(roots)
        watch = precise and self._curved and self._edges <= _LARGEST_WATCHED and "routine" not in operators
        self._schedule = Schedule(names, self._stable, watch=watch)
        self._chunk = _chunk_size(self._schedule)

    def __reduce__(self) -> tuple[Any, ...]:
        return NumpyFunction, self._source

    def __call__(self, *values: Any) -> list[Any]:
        if len(values) != len(self._names):
            raise InputError(f"The function takes {len(self._names)} arguments, and was given {len(values)}.")
        arrays = [_real_array(value, name) for value, name in zip(values, self._names, strict=True)]
        try:
            shape = np.broadcast_shapes(*{array.shape for array in arrays})
        except ValueError:
            shapes = ", ".join(str(array.shape) for array in arrays)
            raise InputError(f"Arguments of shapes {shapes} do not broadcast. Give them matching shapes.") from None
        count = math.prod(shape)
        flats = [_flat(array, shape) for array in arrays]
        results = [np.empty(count, bool if root.op in FORMULAS else np.float64) for root in self._roots]
        allowance = _RECOMPUTED_EDGES // (self._edges + 20)  # a point has a cost of its own
        for start in range(0, count, self._chunk):
            stop = min(start + self._chunk, count)
            inputs = np.empty((len(flats), stop - start))
            for row, flat in enumerate(flats):
                inputs[row] = flat[start:stop]
            outputs, doubtful = self._run(inputs)
            for result, output in zip(results, outputs, strict=True):
                result[start:stop] = output == 1 if result.dtype == bool else output
            if allowance and doubtful is not False:
                columns = np.flatnonzero(doubtful)[:allowance]
                allowance -= len(columns)
                for column in columns:
                    self._recompute(inputs[:, column].tolist(), results, start + int(column))
        return [result.reshape(shape)[()] for result in results]

    def _run(self, inputs: Array) -> tuple[list[Array], Any]:
        signals: list[str] = []
        action: Any = "call" if self._curved else "ignore"
        with np.errstate(all="ignore", over=action, under=action, call=lambda kind, _: signals.append(kind)):
            outputs, doubtful = self._schedule.run(inputs)
        if signals or self._always_wide:
            with np.errstate(all="ignore"):
                outputs = self._wide(dict(zip(self._names, inputs, strict=True)))
        return outputs, doubtful

    @cached_property
    def _wide(self) -> WideEvaluator:
        from hsym._numeric.compile_wide import WideEvaluator

        return WideEvaluator(self._stable)

    def _recompute(self, values: list[float], results: list[Any], place: int) -> None:
        from hsym._numeric.compile_balls import nearest_float

        if all(map(math.isfinite, values)):
            point = dict(zip(self._names, values, strict=True))
            for root, result in zip(self._roots, results, strict=True):
                if root.op not in FORMULAS and (value := nearest_float(root, point)) is not None:
                    result[place] = value


def _chunk_size(schedule: Schedule) -> int:
    points = min(max(_CACHED_FLOATS // schedule.peak_rows, _FEWEST_POINTS), _MOST_POINTS)
    if (unthreaded := _SMALL_PRODUCT // max(schedule.largest_matrix, 1)) >= _FEWEST_POINTS:
        points = min(points, unthreaded)
    return points - points % 16


def _is_out_of_range(node: Node) -> bool:
    numbers = (*node.data[0], node.data[1]) if node.op == "affine" else (node.data,) if node.op == "const" else ()
    return any(abs(c.numerator.bit_length() - c.denominator.bit_length()) > 1000 for c in numbers)


def _real_array(value: Any, name: str) -> Any:
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return array
        if array.dtype.kind == "O" and not any(item is None or isinstance(item, str) for item in array.flat):
            return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"The value for {name} is not a real number in the range of floats, or an array of them.")


def _flat(array: Any, shape: tuple[int, ...]) -> Any:
    """Something to slice in C order, without a copy of the broadcast array."""
    if array.shape == shape and (array.ndim == 1 or array.flags.c_contiguous):
        return array.reshape(-1)
    if array.size == 1:
        return np.broadcast_to(array.reshape(1), (math.prod(shape),))
    return np.broadcast_to(array, shape).flat
