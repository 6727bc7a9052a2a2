"""hsym in Jupyter: the `%%hsym` cell, sliders, and exercises that are marked by proof."""

from hsym._display.notebook.controls import sliders
from hsym._display.notebook.magic import load_ipython_extension
from hsym._display.notebook.marking import mark

__all__ = ["load_ipython_extension", "mark", "sliders"]
