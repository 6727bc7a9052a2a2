"""Figure 1 of the memo: the basic motifs. A line is a weight, a black rectangle a rectifier, and an open circle a sum
or a max. (a) One template and its shift, pooled. (b) A 1×1 layer, with no pooling. (c) Two channels, unfolded, and the
linear cell that combines them."""

from matplotlib.figure import Figure

import hsym
from hsym import networks

ASPECT = 0.3
CLAIMS = ["eq1-max-pooling", "convolution-inner-products"]


def draw(figure: Figure) -> None:
    pooled = networks.module([["t1", "t2"]], networks.Group.shifts(2), pooling="max")
    degenerate = networks.one_by_one([["t"]], (1, 2), activation="relu")
    unfolded = hsym.Network.dense([[["t11", "t12"], ["t21", "t22"]], [["c1", "c2"]]])
    a, b, c = figure.subplots(1, 3, width_ratios=[5, 3, 5])
    hsym.plot(pooled, ax=a, title="(a) A pooling module")
    hsym.plot(degenerate, ax=b, title="(b) A 1×1 layer")
    hsym.plot(unfolded, ax=c, title="(c) Two channels, unfolded")
    b.set_ylim(a.get_ylim())
