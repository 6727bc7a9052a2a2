"""Figure 3 of the memo: two layers of a hierarchy. The first pools, and the second is a 1×1 layer, which does not."""

from matplotlib.figure import Figure

import hsym
from hsym import networks

ASPECT = 0.28
CLAIMS: list[str] = []


def draw(figure: Figure) -> None:
    pooling = networks.convolution([1, 1], 9, activation="relu") >> networks.pool("max", 8, 2)
    hsym.plot(pooling >> networks.one_by_one([[1]], (1, 4), activation="relu"), ax=figure.add_subplot())
