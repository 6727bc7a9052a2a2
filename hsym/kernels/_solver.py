"""Kernel ridge regression with an unpenalised bias: (K + ridge) α + b e = y and e'α = 0, where e is all ones.

With P the projection that subtracts the mean, α solves P (K + ridge) P α = P y. That matrix is positive for every
conditionally positive kernel, so one Cholesky factorisation in the Gram matrix's own memory does it.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh, lapack, solve_triangular

from hsym._core.errors import InputError
from hsym.kernels._arrays import TILE, Array, allocate

_EPSILON = float(np.finfo(np.float64).eps)


class FreeBiasSystem:
    """The factorised system for one Gram matrix and one ridge, which is a number or one number a sample.

    `gram` returns a fresh symmetric matrix, which is overwritten. It is called a second time if the system is
    singular or indefinite; the solution is then the least-squares one of least norm.
    """

    def __init__(self, gram: Callable[[], Array], ridge: float | Array) -> None:
        self._eigenvalues: Array | None = None
        factor, failure = lapack.dpotrf(self._centred(gram(), ridge).T, lower=True, clean=False, overwrite_a=True)
        if failure or factor.diagonal().min() ** 2 < 64 * _EPSILON * self._scale:
            del factor
            factor = self._eigenvectors(self._centred(gram(), ridge))
        self._factor: Array = factor

    def _centred(self, matrix: Array, ridge: float | Array) -> Array:
        """P (K + ridge) P in place, plus a multiple of e e' that stands in for the direction projected away."""
        count = len(matrix)
        matrix.flat[:: count + 1] += ridge
        self._means: Array = matrix.mean(axis=1)
        if not np.isfinite(self._means).all():
            raise InputError("The kernel is not finite on these samples. Scale the inputs down.")
        self._scale = float(max(np.abs(matrix.diagonal()).max(), np.abs(self._means).max())) or 1.0
        shift = self._means - (self._means.mean() + self._scale / count) / 2
        for start in range(0, count, TILE // 16):
            rows = slice(start, start + TILE // 16)
            matrix[rows] -= shift[rows, None] + shift
        return matrix

    def _eigenvectors(self, matrix: Array) -> Array:
        allocate(*matrix.shape)  # LAPACK is about to need as much again
        values, vectors = eigh(matrix.T, overwrite_a=True, check_finite=False)
        noise = 8 * _EPSILON * max(len(matrix) * self._scale, np.abs(values).max())
        if values[0] < -1e4 * noise:
            warnings.warn(
                "The kernel is not conditionally positive on these samples, so the fit is a saddle point and has no "
                "posterior variance. hsym.kernels.is_kernel(kernel, conditional=True) looks for the cause.",
                RuntimeWarning,
                stacklevel=2,
            )
        self._eigenvalues = np.where(np.abs(values) > noise, values, np.inf)
        return np.asarray(vectors)

    def solve(self, targets: Array) -> tuple[Array, Array]:
        """α and b for `targets`, which has one row a sample and one column an output."""
        mean = targets.mean(axis=0)
        if self._eigenvalues is None:
            alpha, _ = lapack.dpotrs(self._factor, targets - mean, lower=True)
        else:
            alpha = self._factor @ (self._factor.T @ (targets - mean) / self._eigenvalues[:, None])
        alpha -= alpha.mean(axis=0)
        return alpha, mean - self._means @ alpha

    def variance(self, cross: Array, diagonal: Array) -> Array:
        """The posterior variance at new points, from their kernel values with the samples (a row each) and themselves.

        The prior has covariance K and a flat prior on the bias; the noise has the ridge as its variance.
        """
        # Start from the error of predicting by the mean target, and take off what the contrasts explain.
        of_mean = diagonal - 2 * cross.mean(axis=1) + self._means.mean()
        residual = cross - self._means
        residual -= residual.mean(axis=1, keepdims=True)
        if self._eigenvalues is None:
            explained = (solve_triangular(self._factor, residual.T, lower=True, check_finite=False) ** 2).sum(axis=0)
        else:
            explained = ((residual @ self._factor) ** 2 / self._eigenvalues).sum(axis=1)
        variance: Array = np.maximum(of_mean - explained, 0)
        return variance
