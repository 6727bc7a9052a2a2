"""Functions of one variable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import AutoLocator

from hsym._core.errors import InputError
from hsym._display.plots.labels import fits_upright
from hsym._display.plots.request import LARGEST, Request, Span
from hsym._display.plots.style import COLOURS, DASHES, GREY
from hsym._display.plots.tracing import Trace, bulk_of

_MOST_MARKS = 60


def next_pen(ax: Axes) -> dict[str, Any]:
    """The colour and dashes for one more curve, so that calls on the same axes do not repeat themselves."""
    count = sum(not str(line.get_label()).startswith("_") for line in ax.lines)
    return {"color": COLOURS[count % len(COLOURS)], "linestyle": DASHES[count % len(DASHES)]}


def shade(ax: Axes, stretches: Sequence[tuple[float, float]], label: str, **look: Any) -> None:
    """Upright bands, with one entry in the legend."""
    if stretches:
        bands = [[(a, 0), (b, 0), (b, 1), (a, 1)] for a, b in stretches]
        bars = PolyCollection(bands, transform=ax.get_xaxis_transform(), linewidth=0, zorder=0, label=label, **look)
        ax.add_collection(bars, autolim=False)


def draw_traces(
    ax: Axes, traces: Sequence[Trace], labels: Sequence[str], span: Span, heights: Sequence[float] = ()
) -> None:
    """Curves with their dots, holes and asymptotes, on a scale that also shows `heights`."""
    before = (ax.get_xlim(), ax.get_ylim()) if ax.has_data() else None
    if not any(np.isfinite(each.y).any() or each.dots for each in traces) and not heights:
        ends = f"{float(span[0]):g} to {float(span[1]):g}"
        raise InputError(f"There is nothing to draw: no real value was found from {ends}. Give another box.")
    shown = np.concatenate([*map(_heights, traces), heights])
    low, high = float(shown.min()), float(shown.max())
    pad = 0.06 * (high - low) if high - low > 1e-12 * abs(high) else abs(high) / 2 or 1.0
    far = min(1e4 * (high - low + pad), LARGEST)  # a renderer overflows on points much further out
    for each, label in zip(traces, labels, strict=True):
        pen = next_pen(ax)
        ax.plot(each.x, np.clip(each.y, low - far, high + far), label=label, **pen)
        for points, face in ((each.holes, "white"), (each.dots, pen["color"])):
            if 0 < len(points) <= _MOST_MARKS:
                ax.plot(*zip(*points, strict=True), "o", color=pen["color"], mfc=face, ms=4, mew=0.9, zorder=3)
        for pole in each.poles if len(each.poles) <= _MOST_MARKS else ():
            ax.axvline(pole, color=GREY, linewidth=0.6, linestyle=(0, (2, 2)), zorder=1)
    if len(traces) == 1:
        shade(ax, traces[0].undefined, "undefined", facecolor="none", edgecolor="#C4C4C4", hatch="////")
    margin = 0.02 * float(span[1] - span[0])
    across, up = (float(span[0]) - margin, float(span[1]) + margin), (low - pad, high + pad)
    if before:
        across, up = ((min(*old, *new), max(*old, *new)) for old, new in zip(before, (across, up), strict=True))
    if not before and all(type(axis.get_major_locator()) is AutoLocator for axis in (ax.xaxis, ax.yaxis)):
        ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
    ax.set_xlim(across, auto=None)
    # Beside a pole, whatever is drawn next must not rescale the axes to the far end of the curve.
    ax.set_ylim(up, auto=False if any(each.unbounded for each in traces) else None)


def _heights(curve: Trace) -> Any:
    marked = [height for _, height in [*curve.dots, *curve.holes] if abs(height) < LARGEST]
    return np.concatenate([bulk_of(curve.usual) if curve.unbounded else curve.y[np.isfinite(curve.y)], marked])


def name_curves(request: Request, ax: Axes, across: str, *, always: bool = False) -> None:
    """One curve is named on its axis, and several in a legend."""
    ax.set_xlabel(across)
    handles, texts = ax.get_legend_handles_labels()
    if len(handles) == 1 and not always and fits_upright(texts[0]):
        ax.set_ylabel(texts[0])
        return
    if ax.get_ylabel() in texts:
        ax.set_ylabel("")
    request.legend(ax)
