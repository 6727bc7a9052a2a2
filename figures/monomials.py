"""Monomials against depth. A pyramid of depth k has 2ᵏ inputs and 2ᵏ − 1 squaring units. Written flat, the same
polynomial takes one unit for each monomial."""

import math

from matplotlib.figure import Figure

import hsym
from hsym import polynomials

ASPECT = 0.36
CLAIMS = ["fig5-pyramid", "flat-monomial-count"]


def draw(figure: Figure) -> None:
    depths = range(1, 8)
    counts = {
        r"any polynomial of degree $2^k$": [polynomials.vc_dimension(2**k, 2**k) for k in depths],
        "pyramid with biases": [hsym.count_monomials(polynomials.pyramid(k, weights=1, biases=1)) for k in depths],
        "pyramid without biases": [hsym.count_monomials(polynomials.pyramid(k, weights=1, biases=0)) for k in depths],
        "units in the pyramid": [2**k - 1 for k in depths],
    }
    for ax, shown in zip(figure.subplots(1, 2), (4, len(depths)), strict=True):
        for (label, values), marker in zip(counts.items(), "os^d", strict=True):
            ax.semilogy(depths[:shown], [float(value) for value in values[:shown]], marker=marker, label=label)
        digits = math.ceil(math.log10(max(values[shown - 1] for values in counts.values())))
        ax.set(xlabel="depth $k$", ylabel="count", xticks=depths[:shown], title=f"To depth {shown}")
        ax.set_yticks([10.0**power for power in range(0, digits + 1, 3 if digits < 20 else 15)])
        ax.minorticks_off()
    ax.legend()
