"""Shows how far a long subdivision has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from hsym._core.errors import InputError
from hsym._splines.regions.schedule import Report

Progress: TypeAlias = "Report | bool | None"

_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN = 0.25
_WIDTH = 24


class _Bar:
    def __init__(self, delay: float) -> None:
        self._next = time.monotonic() + delay
        self.shown = False

    def __call__(self, found: int, fraction: float) -> None:
        if time.monotonic() >= self._next or (self.shown and fraction == 1):
            self._next, self.shown = time.monotonic() + _SECONDS_BETWEEN, True
            filled = "#" * int(_WIDTH * fraction)
            print(f"\r[{filled:<{_WIDTH}}] {fraction:4.0%}  {found:,} regions", end="", file=sys.stderr, flush=True)


@contextmanager
def watching(progress: Progress) -> Iterator[Report | None]:
    if callable(progress):
        yield progress
        return
    if progress not in (None, True, False):
        raise InputError(
            f"progress is {progress!r}. Give True, False, or a function of (regions found, fraction done)."
        )
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    bar = _Bar(0 if progress else _QUIET_SECONDS)
    try:
        yield bar if progress or (progress is None and watched) else None
    finally:
        if bar.shown:
            print(file=sys.stderr)
