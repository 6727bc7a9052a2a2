"""Figures of expressions, results, networks, regions and kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hsym._display.plots.entry import plot

__all__ = ["plot"]


def __getattr__(name: str) -> Any:
    # `hsym regions` uses some of this package, and should not wait for matplotlib.
    if name != "plot":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hsym._display.plots.entry import plot

    return plot
