"""Exact rewritings of networks and expressions, each with a proof of equality, and invariance under a group."""

from hsym.rewrite._absolute import ramps_to_abs
from hsym.rewrite._additive import HierarchicalSpline, additive_spline
from hsym.rewrite._equality import Rewriting, equal, invariant
from hsym.rewrite._ramps import abs_to_ramps, max_to_ramps
from hsym.rewrite._squares import to_squares

__all__ = [
    "HierarchicalSpline",
    "Rewriting",
    "abs_to_ramps",
    "additive_spline",
    "equal",
    "invariant",
    "max_to_ramps",
    "ramps_to_abs",
    "to_squares",
]
