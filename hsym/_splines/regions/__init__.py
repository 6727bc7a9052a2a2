"""Exact linear regions: floats with a rigorous error bound on every sign, and integers where that cannot decide."""

from hsym._splines.regions.entry import regions
from hsym._splines.regions.result import Extrema, Region, Regions

__all__ = ["Extrema", "Region", "Regions", "regions"]
