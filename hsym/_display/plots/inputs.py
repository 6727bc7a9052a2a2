"""The rows of a data file, as inputs for a line or a plane through a network."""

from __future__ import annotations

import io
import math
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from hsym._core.errors import InputError
from hsym._core.files import read_whole
from hsym._core.walk import free_names
from hsym._language.reading import read_expression
from hsym._numeric.ball import ball_value


def read_rows(path: Path, size: int, *, rows: str | None, array: str | None, scale: str | None) -> Any:
    """Two or three rows of `size` numbers, in float64."""
    table = _table(path, size, array)
    if table.dtype.kind not in "biuf" or not _fits(table.shape, size):
        raise InputError(
            f"{path} holds {table.dtype} values in the shape {table.shape}. The model needs rows of {size} numbers."
        )
    try:
        chosen = [int(part) for part in rows.split(",")] if rows else list(range(min(len(table), 3)))
    except ValueError:
        chosen = []
    if len(set(chosen)) != len(chosen) or len(chosen) not in (2, 3) or not all(0 <= k < len(table) for k in chosen):
        raise InputError(
            f"Choose two or three different rows, as in --rows 0,1,2. {path} has {len(table):,}, counted from 0."
        )
    factor = read_expression(scale or "1")
    if free_names(factor) or not math.isfinite(times := float(ball_value(factor, bits=128))):
        raise InputError(f"--scale is {scale}. Give a number, such as 1/255.")
    return table[chosen].reshape(len(chosen), size).astype(np.float64) * times


def _fits(shape: tuple[int, ...], size: int) -> bool:
    return len(shape) > 1 and math.prod(shape[1:]) == size


def _table(path: Path, size: int, array: str | None) -> Any:
    kind, content = path.suffix.lower(), read_whole(path)
    if kind not in (".npy", ".npz", ".csv") or (array and kind != ".npz"):
        raise InputError(f"Give --through a .npy, .npz or .csv file, and --array only with .npz. This is {path}.")
    try:
        if kind == ".csv":
            return _csv(content.decode("utf-8-sig"))
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        fitting = [array] if array else [name for name in loaded.files if _fits(np.shape(loaded[name]), size)]
        if len(fitting) == 1 and fitting[0] in loaded.files:
            return np.asarray(loaded[fitting[0]])
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        cause = "it is damaged, or holds a pickle" if "pickle" in str(error) else str(error)[:150]
        raise InputError(f"Cannot read {path} as a table of numbers: {cause}.") from None
    names = ", ".join(fitting if len(fitting) > 1 else loaded.files)
    raise InputError(f"Name an array of {path} that has rows of {size} numbers, with --array. It has: {names}.")


def _csv(text: str) -> Any:
    lines = [line for line in text.splitlines() if line.strip()]
    try:
        [float(cell) for cell in "".join(lines[:1]).split(",")]
    except ValueError:
        lines = lines[1:]  # a header
    return np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.empty((0, 0))
