"""Convergence rates of n pieces. Markers are measured errors, and lines are the leading terms that hsym derives.
Constant pieces taken at their left ends err like 1/n. Taken at their midpoints they err like 1/n², as affine pieces
do."""

import numpy as np
from matplotlib.figure import Figure

import hsym
from hsym.continuous import ContinuousNetwork

ASPECT = 0.38
CLAIMS = ["rate-affine", "rate-ordinary"]
RULES = {"left": "constant, left end", "midpoint": "constant, midpoint", "affine": "affine"}
EXAMPLES = [("relu", "t^2", "relu, $v(t) = t^2$"), ("tanh", "log(1 + t)", r"tanh, $v(t) = \log(1 + t)$")]


def draw(figure: Figure) -> None:
    sizes = [2**k for k in range(8)]
    for ax, (transfer, path, title) in zip(figure.subplots(1, 2, sharey=True), EXAMPLES, strict=True):
        net = ContinuousNetwork([path, 0], transfer=transfer)
        for k, (rule, label) in enumerate(RULES.items()):
            leading = hsym.lambdify("n", net.leading_error(rule, 1))
            measured = net.measured_error(rule, sizes, [[1]])[:, 0]
            ax.loglog(sizes, np.abs(leading(sizes)), color=f"C{k}", linewidth=0.8)
            ax.loglog(sizes, np.abs(measured), "os^"[k], color=f"C{k}", markerfacecolor="none", label=label)
        ax.set(xlabel="pieces $n$", title=title)
    figure.axes[0].set_ylabel("error at $x = 1$")
    figure.axes[0].legend()
