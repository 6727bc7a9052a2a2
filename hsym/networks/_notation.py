"""A network in Jupyter: its formula if that is short, and else its shape."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hsym._core.graph import var
from hsym._core.walk import fresh_name
from hsym._results.notation import lines, tex
from hsym.networks._layers import Units

if TYPE_CHECKING:
    from hsym.networks._network import Network

_MOST_CONNECTIONS, _MOST_VALUES, _MOST_LAYERS, _LONGEST = 40, 6, 8, 300


def network_latex(net: Network) -> str:
    if net._connections <= _MOST_CONNECTIONS and max(net.inputs, net.outputs, len(net._layers) // 2) <= _MOST_VALUES:
        taken = set(net.parameters)
        names = ["x", "y"][: net.inputs] if net.inputs <= 2 else [f"x{i}" for i in range(net.inputs)]
        inputs = tuple(var(fresh_name(name, taken) if name in taken else name) for name in names)
        formula = rf"{tex(inputs)} \mapsto {tex(net._lower(inputs))}"
        if len(formula) <= _LONGEST and r"\ldots" not in formula:
            return lines(formula)
    widths = [layer.size for layer in net._layers if isinstance(layer, Units)]
    hidden = widths[:-1] if net._layers and isinstance(net._layers[-1], Units) else widths
    spaces = [rf"\mathbb{{R}}^{{{size}}}" for size in (net.inputs, *hidden, net.outputs)]
    if len(spaces) > _MOST_LAYERS:
        spaces[3:-2] = [r"\cdots"]
    sizes = f"{sum(widths):,} nonlinear units in {len(widths):,} layer{'s' * (len(widths) != 1)}"
    return lines(r" \to ".join(spaces), rf"\text{{{sizes}, {net._connections:,} connections}}")
