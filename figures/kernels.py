"""Kernels against sampled networks. The line is the kernel E[g(w·x) g(w·y)] that hsym derives for unit vectors and
normal weights. The markers are the same mean over the units of one random layer."""

import numpy as np
from matplotlib.figure import Figure

import hsym
from hsym import kernels

ASPECT = 0.32
CLAIMS = ["arc-cosine-kernel"]


def draw(figure: Figure) -> None:
    rng, angles = np.random.default_rng(0), np.linspace(0, np.pi, 13)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    for ax, name in zip(figure.subplots(1, 3), ["relu", "sign", "erf"], strict=True):
        hsym.plot(kernels.from_activation(name), ax=ax, labels=["infinite width"], title=f"$g$ = {name}")
        for width, marker, colour in [(30, "x", "C1"), (10_000, "o", "black")]:
            layer = hsym.Network.dense([rng.normal(size=(width, 2))]) >> hsym.networks.elementwise(name, width)
            units = layer.evaluate(circle)
            ax.plot(angles, units @ units[0] / width, marker, color=colour, ms=3, label=f"{width:,} units")
        ax.set(xlabel=r"angle $\theta$", ylabel="$K(x, y)$" if name == "relu" else "")
        ax.autoscale(axis="y")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
