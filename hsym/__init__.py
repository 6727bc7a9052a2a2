"""An exact calculator and proof checker for the mathematics of neural networks."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use: SymPy alone takes longer to import than a small proof takes.
_HOMES = {
    "_core.errors": ("CertificateError ContradictionError HsymError InputError LimitError ParseError UndecidedError"),
    "_core.limits": "limits",
    "_language.functions": "Expectation Normal Sphere Uniform mex relu sigmoid softplus",
    "_language.reading": "parse",
    "_numeric.compile": "lambdify",
    "_results": "Bounds Derivation Verdict",
    "networks": "Network load",
    "_splines.regions": "regions",
    "_polynomials.counting": "count_monomials",
    "_ask": "bounds check derive induct prove series",
    "_approximation.approximate": "approximate",
    "_ledger": "Claim claim",
    "_results.latex": "latex",
    "_display.plots": "plot",
    "_display.notebook": "load_ipython_extension sliders",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
_MODULES = ("continuous", "kernels", "networks", "polynomials", "rewrite", "splines")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"hsym.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'hsym' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"hsym.{_HOME_OF[name]}"), name)
    return value
