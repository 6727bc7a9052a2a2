"""Figure 2 of the memo: a hierarchy in which every layer pools. The image is at the bottom."""

from matplotlib.figure import Figure

import hsym
from hsym import networks

ASPECT = 0.4
CLAIMS: list[str] = []


def layer(width: int) -> hsym.Network:
    return networks.convolution([1, 1, 1], width, padding="same", activation="relu") >> networks.pool("max", width, 2)


def draw(figure: Figure) -> None:
    hsym.plot(layer(16) >> layer(8) >> layer(4), ax=figure.add_subplot())
