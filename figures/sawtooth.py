"""Depth buys accuracy. Composing a tent g of two ramps doubles its teeth, and x − Σ gₖ(x)/4ᵏ approaches x². The largest
errors, marked on the right, are the exact ones from `hsym.bounds`."""

from matplotlib.figure import Figure

import hsym

ASPECT = 0.34
CLAIMS: list[str] = []
LET = [
    "g(x) = 2*relu(x) - 4*relu(x - 1/2)",
    *("T(0, x) = x", "T(n + 1, x) = g(T(n, x))"),
    *("S(0, x) = x", "S(n + 1, x) = S(n, x) - g(T(n, x))/4^(n + 1)"),
]


def draw(figure: Figure) -> None:
    teeth, errors = figure.subplots(1, 2)
    depths = (1, 2, 3)
    labels = [f"depth {n}" for n in depths]
    gaps = [f"S({n}, x) - x^2" for n in depths]
    hsym.plot([f"T({n}, x)" for n in depths], ax=teeth, box=(0, 1), let=LET, labels=labels, title="The tent, composed")
    hsym.plot(gaps, ax=errors, box=(0, 1), let=LET, labels=labels, title="The error in $x^2$")
    largest = [hsym.bounds(gap, given=["0 <= x <= 1"], let=LET).sup for gap in gaps]
    errors.set_yticks([float(value) for value in largest], [str(value) for value in largest])
    figure.legend(*teeth.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    for ax in (teeth, errors):
        ax.legend().remove()
