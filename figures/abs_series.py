"""Two series for |x + t|, at t = 1. Left: eq. 14 of the memo, read with 4ⁿ, sums to √(1 + x). Right: the repaired
series sums to |x + 1|. Each converges exactly on its shaded interval."""

import sympy as sp
from matplotlib.figure import Figure

import hsym
from hsym import polynomials

ASPECT = 0.4
CLAIMS = ["eq14-abs-series", "eq14-convergence"]
PRINTED = "(-1)^n*factorial(2*n)/((1 - 2*n)*factorial(n)^2*4^n)"
ORDERS = [2, 5, 20]


def draw(figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    found = polynomials.sum_series(PRINTED, variable="x")
    printed = [f"Sum({PRINTED}*x^n, (n, 0, {order}))" for order in ORDERS]
    repaired = [polynomials.abs_series("x + 1", order) for order in ORDERS]
    domain = hsym.bounds("x", given=[repaired[0].domain])
    panels = [
        (left, printed, (-found.radius, found.radius), f"As printed: the sum is ${sp.latex(found.value)}$"),
        (
            right,
            [series.polynomial for series in repaired],
            (domain.inf, domain.sup),
            "Repaired: the sum is ${∣}x + 1{∣}$",
        ),
    ]
    for ax, sums, (low, high), title in panels:
        labels = [f"$N = {order}$" for order in ORDERS]
        hsym.plot([*sums, "|x + 1|"], ax=ax, box=(-2.75, 1.5), labels=[*labels, "${∣}x + 1{∣}$"], title=title)
        ax.lines[-1].set(color="black", linestyle="-", linewidth=0.8)
        ax.axvspan(float(low), float(high), color="0.92", zorder=0, label="converges")
        ax.set_ylim(-0.5, 2.5)
        ax.legend().remove()
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=5)
