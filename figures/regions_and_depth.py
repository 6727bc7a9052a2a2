"""Linear regions grow exponentially with depth. Each layer but the last folds the unit square into quarters.
Right: the exact counts, against the most that one layer with as many ramps can make."""

from matplotlib.figure import Figure

import hsym
from hsym import splines

ASPECT = 0.275
CLAIMS = ["montufar-regions"]


def draw(figure: Figure) -> None:
    *squares, growth = figure.subplots(1, 4, width_ratios=[1, 1, 1, 1])
    depths = range(1, 6)
    found = [hsym.regions(splines.folding_network(2, [4] * depth), box=[(0, 1), (0, 1)]) for depth in depths]
    for ax, depth, regions in zip(squares, depths, found, strict=False):
        hsym.plot(regions, ax=ax, title=f"Depth {depth}: {len(regions)} regions")
        ax.set(xlabel="", ylabel="", xticks=[0, 1], yticks=[0, 1], box_aspect=None)
    ramps = [4 * depth for depth in depths]
    growth.semilogy(ramps, [len(regions) for regions in found], "o-", label="deep")
    growth.semilogy(ramps, [splines.region_bounds(2, [count]).upper for count in ramps], "s--", label="one layer")
    growth.set(xlabel="ramps", title="Regions", xticks=ramps)
    growth.legend()
