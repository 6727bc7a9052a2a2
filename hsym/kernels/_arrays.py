"""Points as float arrays, and Gram matrices filled tile by tile within the memory that is free."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsym._core.errors import InputError, LimitError

Array = NDArray[np.float64]

# A tile's temporaries stay near the cache, and a Gram matrix needs no second array of its own size.
TILE = 512
_NEGLIGIBLE_BYTES = 2**26


def as_points(value: Any, name: str) -> Array:
    """`value` as finite doubles, one point a row. A number or a flat list is one point."""
    try:
        raw = np.asarray(value)
        if raw.dtype.kind not in "biufO":
            raise TypeError(f"its entries have the type {raw.dtype}")
        points = np.atleast_2d(raw.astype(np.float64, copy=False))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a dense array of real numbers, one point a row: {error}") from None
    if points.ndim != 2 or not points.shape[1]:
        raise InputError(f"{name} has the shape {raw.shape}. Reshape it to (points, coordinates).")
    if not np.isfinite(points).all():
        raise InputError(f"{name} holds NaN or infinity. Remove or replace those entries.")
    return points


def fill(block: Callable[[Array, Array], Array], left: Array, right: Array | None = None) -> Array:
    """The matrix of `block` on all pairs of rows. Without `right`, `block` is symmetric and half is computed."""
    columns = left if right is None else right
    matrix = allocate(len(left), len(columns))
    for i in range(0, len(left), TILE):
        rows = left[i : i + TILE]
        for j in range(0, i if right is None else len(columns), TILE):
            tile = matrix[i : i + TILE, j : j + TILE] = block(rows, columns[j : j + TILE])
            if right is None:
                matrix[j : j + TILE, i : i + TILE] = tile.T
        if right is None:
            tile = block(rows, rows)
            matrix[i : i + TILE, i : i + TILE] = np.where(np.tri(len(rows), dtype=bool), tile, tile.T)
    return matrix


def allocate(rows: int, columns: int) -> Array:
    """An empty matrix, or a `LimitError` if filling it would exhaust the memory."""
    needed = 8 * rows * columns
    free = free_memory() if needed > _NEGLIGIBLE_BYTES else None
    if free is None or needed <= free:
        try:
            return np.empty((rows, columns))
        except MemoryError:
            free = None
    available = "more memory than is free" if free is None else f"and only {free / 2**30:.1f} GiB of memory is free"
    raise LimitError(
        f"A Gram matrix of {rows:,} by {columns:,} needs {needed / 2**30:,.1f} GiB, {available}. Use fewer samples."
    )


def free_memory() -> int | None:
    """The bytes that this process can still use, inside its container if it has one; None if nothing tells."""
    limits = [
        limit - (_figure(f"/sys/fs/cgroup/{folder}memory.stat", key) or 0)
        for folder, name, key in (("", "max", "anon"), ("memory/", "limit_in_bytes", "total_rss"))
        if (limit := _figure(f"/sys/fs/cgroup/{folder}memory.{name}")) is not None
    ]
    if (kibibytes := _figure("/proc/meminfo", "MemAvailable:")) is not None:
        limits.append(1024 * kibibytes)
    elif "SC_PHYS_PAGES" in getattr(os, "sysconf_names", {}):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return min(limits, default=None)


def _figure(path: str, key: str | None = None) -> int | None:
    """The number that follows `key` in a file of the operating system, or the file's only number."""
    try:
        words = Path(path).read_text().split()
        return int(words[0 if key is None else words.index(key) + 1])
    except (OSError, ValueError, IndexError):
        return None
