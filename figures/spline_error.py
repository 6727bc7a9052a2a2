"""Spline error against units. Left: a certified spline for sin 3x. Right: the proved error bounds of
`hsym.approximate`. They fall like the inverse square of the number of ramps, and exponentially for a product, whose
squares are built by depth."""

from matplotlib.figure import Figure

import hsym

ASPECT = 0.36
CLAIMS = ["theorem-universal"]
TARGETS = {r"$\sin 3x$": ("sin(3*x)", 1), r"$\sqrt{x}$": ("sqrt(x)", 1), "$xy$": ("x*y", 2)}


def draw(figure: Figure) -> None:
    example, errors = figure.subplots(1, 2)
    hsym.plot(hsym.approximate("sin(3*x)", box=[(0, 2)], tolerance="1/10"), ax=example)
    for (label, (function, inputs)), marker in zip(TARGETS.items(), "os^", strict=True):
        found = [hsym.approximate(function, box=[(0, 2)] * inputs, tolerance=f"1/4^{k}") for k in range(2, 9)]
        errors.loglog([sum(a.widths) for a in found], [float(a.error_bound) for a in found], marker=marker, label=label)
    errors.set(xlabel="ramps", ylabel="proved error bound", title="Each input in $[0, 2]$")
    errors.legend()
