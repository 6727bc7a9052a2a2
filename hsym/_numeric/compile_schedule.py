"""Order a graph as a short list of array operations.

Nodes of one depth and one kind are computed together, as the rows of a block. The sums of a dense layer thus become
one matrix product again, and its units one elementwise call.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from hsym._core.graph import Node, topological
from hsym._numeric.compile_operations import Array, Operation, constant, operation, to_float

Place = tuple[int, int]  # a block, and a row in it
_LOST = 2.0**-9  # a result this small beside its terms has lost about three digits


class _Rows:
    """Picks rows from blocks, without a copy where they lie side by side."""

    def __init__(self, places: Sequence[Place]) -> None:
        self.runs: list[tuple[int, Any]] = []
        for block, run in groupby(places, key=lambda place: place[0]):
            rows = [row for _, row in run]
            adjacent = rows == list(range(rows[0], rows[0] + len(rows)))
            self.runs.append((block, slice(rows[0], rows[-1] + 1) if adjacent else np.array(rows)))

    def __call__(self, blocks: list[Any]) -> Any:
        parts = [blocks[block][rows] for block, rows in self.runs]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


class _Sums:
    """Several affine nodes, as a matrix and an offset."""

    def __init__(self, nodes: list[Node], column: dict[Node, int]) -> None:
        self._starts = np.cumsum([0, *(len(node.args) for node in nodes)])
        self._columns = np.array([column[a] for node in nodes for a in node.args])
        self._weights = np.array([to_float(c) for node in nodes for c in node.data[0]])
        self._offset = np.array([[to_float(node.data[1])] for node in nodes])
        self._has_offset = bool(self._offset.any())
        shape = len(nodes), len(column)
        self._diagonal = shape[0] == len(self._columns) and np.array_equal(self._columns, np.arange(shape[0]))
        self._dense = shape[0] * shape[1] <= max(4096, 10 * len(self._weights))
        self._matrix: Any = self._weights[:, None]
        if self._dense and not self._diagonal:
            self._matrix = np.zeros(shape)
            np.add.at(self._matrix, (np.repeat(range(shape[0]), np.diff(self._starts)), self._columns), self._weights)
        elif not self._diagonal:
            from scipy.sparse import csr_array

            self._matrix = csr_array((self._weights.copy(), self._columns.copy(), self._starts.copy()), shape)
        self.entries = shape[0] * shape[1] if self._dense and not self._diagonal else 0
        self._padded = self._dense and not self._diagonal and shape[0] > 1 and not self._matrix.all()

    def __call__(self, x: Array) -> Any:
        result = self._matrix * x if self._diagonal else self._matrix @ x
        # A padding zero times nan would spoil a sum that has no such term. It would show in every row.
        if self._padded and not np.isfinite(result[0]).all():
            result = np.add.reduceat(self._weights[:, None] * x[self._columns], self._starts[:-1])
        if self._has_offset:
            result += self._offset
        return result

    def cancelled(self, result: Array, x: Array) -> Any:
        size = abs(self._matrix) * np.abs(x) if self._diagonal else abs(self._matrix) @ np.abs(x)
        return np.abs(result) < _LOST * size


@dataclass
class _Step:
    function: Operation
    inputs: list[_Rows]
    doubt: Operation | None = None  # from the result and the inputs, where digits may have been lost
    frees: list[int] = field(default_factory=list)


def _is_exact_sum(node: Node) -> bool:
    """One rounding of exact operands, as in `x - y` and `2*x + 1`, or a plain multiple."""
    weights, offset = node.data
    if len(weights) + bool(offset) != 2:
        return len(weights) == 1
    exact = all(abs(c) in (0.25, 0.5, 1, 2, 4) for c in weights) and to_float(offset) == offset
    return exact and all(a.op == "var" for a in node.args)


def _doubt(op: str) -> Operation | None:
    """Where a function magnifies the rounding of its argument."""
    if op in ("log", "acos"):
        return lambda result, x: np.abs(x - 1) < _LOST
    if op in ("asin", "atanh", "log1p"):
        return lambda result, x: np.abs(np.abs(x) - 1) < _LOST
    if op in ("sin", "cos"):
        return lambda result, x: np.abs(result) < _LOST * np.minimum(np.abs(x) / 4, 1) + (np.abs(x) > 1e4)
    return None


class Schedule:
    """Block 0 holds the variables, and block 1 the constants. With `watch`, a run also tells where it lost digits."""

    def __init__(self, names: Sequence[str], roots: Sequence[Node], *, watch: bool) -> None:
        order = topological(*roots)
        row_of = {name: row for row, name in enumerate(names)}
        constants = [node for node in order if not node.args and node.op != "var"]
        self._constants = np.array([constant(node) for node in constants]).reshape(-1, 1)
        self._place: dict[Node, Place] = {node: (1, row) for row, node in enumerate(constants)}
        self._place |= {node: (0, row_of[node.data]) for node in order if node.op == "var"}
        self._steps: list[_Step] = []
        groups = _groups(order)
        for nodes in groups:
            nodes.sort(key=lambda node: self._place[node.args[0]])
            self._steps.append(self._step(nodes, watch))
            self._place |= {node: (len(self._steps) + 1, row) for row, node in enumerate(nodes)}
        self._outputs = [self._place[root] for root in roots]
        self.largest_matrix = max((s.function.entries for s in self._steps if isinstance(s.function, _Sums)), default=0)
        self.peak_rows = self._plan_memory([len(names), len(constants), *map(len, groups)])

    def _step(self, nodes: list[Node], watch: bool) -> _Step:
        first = nodes[0]
        if first.op == "affine":
            args = sorted({a for node in nodes for a in node.args}, key=self._place.__getitem__)
            sums = _Sums(nodes, {a: column for column, a in enumerate(args)})
            doubtful = watch and not all(map(_is_exact_sum, nodes))
            return _Step(sums, [_Rows([self._place[a] for a in args])], sums.cancelled if doubtful else None)
        inputs = [_Rows([self._place[node.args[i]] for node in nodes]) for i in range(len(first.args))]
        doubt = _doubt(first.op) if watch and any(node.args[0].op != "var" for node in nodes) else None
        if watch and first.op == "foreign":  # SciPy overflows without a signal
            return _Step(operation(first), inputs, lambda result, *_: np.isinf(result))
        return _Step(operation(first), inputs, doubt)

    def _plan_memory(self, sizes: list[int]) -> int:
        last_use = {block: step for step in self._steps for rows in step.inputs for block, _ in rows.runs}
        kept = {0, 1, *(block for block, _ in self._outputs)}
        for block, step in last_use.items():
            if block not in kept:
                step.frees.append(block)
        live = peak = sizes[0] + 1
        for step, size in zip(self._steps, sizes[2:], strict=True):
            peak = max(peak, live + size)
            live += size - sum(sizes[block] for block in step.frees)
        return peak

    def run(self, inputs: Array) -> tuple[list[Array], Any]:
        """The roots' values at the columns of `inputs`, and a mask of the doubtful columns, or False."""
        constants = np.broadcast_to(self._constants, (len(self._constants), inputs.shape[1]))
        blocks: list[Any] = [inputs, constants]
        doubtful: Any = False
        for step in self._steps:
            args = [rows(blocks) for rows in step.inputs]
            blocks.append(step.function(*args))
            if step.doubt:
                doubtful = doubtful | step.doubt(blocks[-1], *args).any(axis=0)
            for block in step.frees:
                blocks[block] = None
        return [blocks[block][row] for block, row in self._outputs], doubtful


def _groups(order: list[Node]) -> list[list[Node]]:
    depth: dict[Node, int] = {}
    groups: dict[tuple[Any, ...], list[Node]] = {}
    for node in order:
        depth[node] = 1 + max([depth[a] for a in node.args], default=-1)
        if node.args:
            kind = () if node.op == "affine" else (len(node.args), node.data)
            groups.setdefault((depth[node], node.op, *kind), []).append(node)
    return [groups[key] for key in sorted(groups, key=lambda key: key[0])]
