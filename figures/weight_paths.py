"""Constant and affine weight paths. An integral network has a path v(t) in place of a list of weights. With constant
pieces it is an ordinary network, and with affine pieces it still has a closed form. Right: the error of each."""

import numpy as np
from matplotlib.figure import Figure

from hsym.continuous import ContinuousNetwork

ASPECT = 0.33
CLAIMS = ["finite-net-as-integral", "affine-lncosh"]
PIECES = 5


def draw(figure: Figure) -> None:
    net = ContinuousNetwork(["1 + 3*sin(4*t)", 0], transfer="tanh")
    *paths, errors = figure.subplots(1, 3)
    times = np.linspace(0, 1, PIECES + 1)[:-1, None] + np.linspace(1e-9, 1 / PIECES - 1e-9, 30)
    inputs = np.linspace(-2, 2, 201)[:, None]
    for ax, rule, name, colour in zip(paths, ["midpoint", "affine"], ["constant", "affine"], ["C0", "C1"], strict=True):
        finite = net.discretize(PIECES, rule=rule)
        ax.plot(times.ravel(), net.path(times.ravel())[:, 0], color="0.6", linewidth=0.8)
        for piece in times:
            ax.plot(piece, finite.path(piece)[:, 0], color=colour)
        ax.set(xlabel="$t$", ylabel="weight $v(t)$", title=f"{PIECES} {name} pieces")
        error = finite.evaluate(inputs) - net.evaluate(inputs)
        errors.plot(inputs, error, color=colour, linestyle="-" if name == "constant" else "--", label=name)
    errors.set(xlabel="input $x$", title=r"Error in $\int_0^1\,\tanh(v(t)\,x)\,dt$")
    errors.legend()
