"""Kernels as exact formulas and fast Gram functions, the test of positive semidefiniteness, and kernel machines."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from hsym.kernels._groups import group_average, softmaximal
from hsym.kernels._kernel import Kernel
from hsym.kernels._patches import along_tree, r_convolution, square_patches, tensor_product
from hsym.kernels._sphere import sign
from hsym.kernels._standard import absolute, from_formula, gaussian, linear, polynomial
from hsym.kernels._symbols import angle, dot, norm
from hsym.kernels._units import from_activation
from hsym.kernels._verdict import KernelVerdict, is_kernel
from hsym.kernels._wide import dual_activation, nngp, ntk

if TYPE_CHECKING:
    from hsym.kernels._estimators import KernelClassifier as KernelClassifier
    from hsym.kernels._estimators import KernelRegressor as KernelRegressor

# The estimators are left out, so that `from hsym.kernels import *` works without scikit-learn.
__all__ = [
    "Kernel", "KernelVerdict", "absolute", "along_tree", "angle", "dot", "dual_activation", "from_activation",
    "from_formula", "gaussian", "group_average", "is_kernel", "linear", "nngp", "norm", "ntk", "polynomial",
    "r_convolution", "sign", "softmaximal", "square_patches", "tensor_product",
]  # fmt: skip
_ESTIMATORS = ("KernelClassifier", "KernelRegressor")


def __getattr__(name: str) -> Any:
    if name not in _ESTIMATORS:
        raise AttributeError(f"module 'hsym.kernels' has no attribute {name!r}")
    from hsym.kernels import _estimators

    return getattr(_estimators, name)
