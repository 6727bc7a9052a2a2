"""Three poolings of the values a and 2 tend to their max as the order grows."""

from typing import Any

import sympy as sp
from matplotlib.figure import Figure

import hsym
from hsym.networks import pooling

ASPECT = 0.33
CLAIMS = ["fig1-lp-pooling", "eq4-softmax", "mex-max-min"]


def draw(figure: Figure) -> None:
    a, orders = sp.Symbol("a", real=True), (2, 4, 16)
    families: list[tuple[Any, str, str]]
    families = [(pooling.lp, "p", "$L_p$ norm"), (pooling.softmax, "n", "Softmax"), (pooling.mex, r"\xi", "Mex")]
    for ax, (family, letter, title) in zip(figure.subplots(1, 3, sharey=True), families, strict=True):
        curves = [*(family(order)(a, 2) for order in orders), pooling.max(a, 2)]
        hsym.plot(curves, ax=ax, box=(0, 4), labels=[*(f"${letter} = {n}$" for n in orders), "max"], title=title)
        ax.lines[-1].set(color="black", linestyle="-", linewidth=0.7)
        ax.legend(loc="upper left")
    figure.axes[0].set(ylabel="pooling of $a$ and 2", ylim=(0.8, 4.6))
