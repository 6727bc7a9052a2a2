"""Köppen's inner function ψ for Kolmogorov's form, in base 10, from exact values. It is continuous and strictly
increasing, and each magnification shows a steeper staircase."""

from fractions import Fraction

from matplotlib.figure import Figure

from hsym import splines

ASPECT = 0.3
CLAIMS = ["eq12-kolmogorov"]


def draw(figure: Figure) -> None:
    windows = [(Fraction(0), Fraction(1)), (Fraction(1, 2), Fraction(1, 10)), (Fraction(57, 100), Fraction(1, 100))]
    axes = figure.subplots(1, 3)
    for ax, (start, width) in zip(axes, windows, strict=True):
        points = [start + width * k / 1000 for k in range(1001)]
        ax.plot([float(x) for x in points], [float(splines.koppen(x)) for x in points], linewidth=1)
        ax.set(xlabel="$x$", xticks=[float(start + width * k / 2) for k in range(3)])
        ax.set_title(f"Magnified {1 / width} times" if width < 1 else "On the unit interval")
    for ax, (start, width) in zip(axes, windows[1:], strict=False):
        ax.axvspan(float(start), float(start + width), color="0.9", zorder=0)
    axes[0].set_ylabel(r"$\psi(x)$")
