"""The time left for one question. Engines poll it; `_ask` kills a worker that does not."""

from __future__ import annotations

import time
from collections.abc import Callable


class OutOfTime(BaseException):
    """A deadline passed. Not an `Exception`, so that no library's broad handler swallows it."""


class Deadline:
    def __init__(self, seconds: float, on_attempt: Callable[[str], None] | None = None) -> None:
        self._end = time.monotonic() + seconds
        self._on_attempt = on_attempt

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    @property
    def expired(self) -> bool:
        return time.monotonic() >= self._end

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise OutOfTime

    def share(self, fraction: float = 1.0, at_most: float = float("inf")) -> Deadline:
        """An earlier deadline for one attempt. Its `OutOfTime` is the caller's to catch."""
        return Deadline(min(self.remaining * fraction, at_most), self._on_attempt)

    def attempt(self, method: str) -> None:
        """Record a method as it starts, so that an `unknown` can say what was tried."""
        if self._on_attempt:
            self._on_attempt(method)
