"""A large classifier on the plane through three inputs: a sampled overview, and the exact regions in a window."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Rectangle

from hsym._display.plots.cells import class_tint, draw_polygons, name_classes
from hsym._display.plots.request import Request
from hsym._display.plots.sheets import frame
from hsym._display.plots.style import INK
from hsym._display.plots.windows import CORNERS, OVERVIEW, Window, plane_window, require_few, sampled_classes
from hsym._splines.regions import regions
from hsym.networks import Network

_WHOLE = dict.fromkeys("st", OVERVIEW)


def draw_plane(request: Request, net: Network, through: Sequence[Any], shape: Sequence[int]) -> None:
    window = plane_window(net) if request.box is None else _WHOLE | request.spans(["s", "t"])
    require_few(net, window, ", or leave the box out for one on the decision boundary")
    activation = regions(net, window)
    if window != _WHOLE and request.owns_figure:
        request.figure.set_figheight(0.5 * request.figure.get_figwidth())
        overview, request.ax = request.figure.subplots(1, 2)
        _draw_overview(overview, net, window)
        _mark_inputs(overview, through, shape)
    ax = request.axes(aspect=0.8)
    draw_polygons(ax, activation.decisions())
    ax.set_title(f"{len(activation):,} regions, exact")
    if window == _WHOLE:
        _mark_inputs(ax, through, shape)
    if request.owns_figure:
        handles = [handle for each in request.figure.axes[::-1] for handle in each.get_legend_handles_labels()[0]]
        columns = int(request.figure.get_figwidth())
        request.figure.legend(handles=handles, loc="outside lower center", ncols=columns)


def _draw_overview(ax: Any, net: Network, window: Window) -> None:
    points, classes = sampled_classes(net, _WHOLE, 61, finer=8)
    tints = to_rgba_array([class_tint(k) for k in range(classes.max() + 1)])[classes]
    ax.imshow(tints, origin="lower", extent=[*map(float, OVERVIEW * 2)], interpolation="nearest")
    # A class's number goes well inside it, and clear of the three inputs.
    inner = (classes == [np.roll(classes, shift, axis) for shift in (-25, 25) for axis in (0, 1)]).all(axis=0)
    clear = inner & (np.abs(points[:, :, None] - CORNERS).max(axis=-1).min(axis=-1) > 0.17)
    name_classes(ax, points[clear], classes[clear], np.ones(clear.sum()))
    (left, right), (bottom, top) = (map(float, span) for span in window.values())
    ax.add_patch(Rectangle((left, bottom), right - left, top - bottom, fill=False, color="black", linewidth=0.8))
    if max(right - left, top - bottom) < 0.05:  # too small to see by itself
        ax.plot((left + right) / 2, (bottom + top) / 2, "s", color=INK, markersize=3.5, label="window")
    frame(ax, _WHOLE)
    ax.set_title("Classes, sampled")


def _mark_inputs(ax: Any, through: Sequence[Any], shape: Sequence[int]) -> None:
    """Each of the three inputs at its place: as a picture if it is a grey image, and otherwise as a letter."""
    sides = [size for size in shape if size > 1]
    for corner, given, letter in zip(CORNERS, through, "abc", strict=True):
        pixels = np.asarray(given)
        if len(sides) == 2 and min(sides) >= 8 and pixels.dtype.kind in "fiu":
            zoom = 3.6 * ax.figure.figure.get_figwidth() / max(sides)
            image = OffsetImage(pixels.reshape(sides), zoom=zoom, cmap="gray_r")
            ax.add_artist(AnnotationBbox(image, corner, pad=0.05, bboxprops={"linewidth": 0.6}))
        else:
            ax.plot(*corner, "o", color="black")
            ax.annotate(f"${letter}$", corner, (4, 4), textcoords="offset points")
