"""Figure 4 of the memo: a module of ramps that computes max(x₁, x₂) = x₂ + (x₁ − x₂)₊, and its contours. The white
line divides its two linear regions."""

from matplotlib.figure import Figure

import hsym
from hsym import rewrite

ASPECT = 0.36
CLAIMS = ["eq5-max2"]


def draw(figure: Figure) -> None:
    module = hsym.networks.stack(
        hsym.networks.convolution([1, -1], 2, activation="relu"), hsym.Network.dense([[[0, 1]]])
    ) >> hsym.Network.dense([[[1, 1]]])
    verdict = rewrite.equal(module, hsym.networks.pool("max", 2, 2))
    wiring, values = figure.subplots(1, 2)
    hsym.plot(module, ax=wiring, title=rf"Equal to $\max(x_1, x_2)$: {verdict.status}")
    hsym.plot(module, ax=values, box={"x1": (-1, 1), "x2": (-1, 1)}, title="Its output")
