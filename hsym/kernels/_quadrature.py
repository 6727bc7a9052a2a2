"""E[g(p u) g(q v)] for a standard Gaussian pair (u, v), where no closed form is found.

Mehler's formula gives it as Σ a_k(p) a_k(q) cos(θ)^k, with the Hermite coefficients a_k of g(p ·). They cost one
integral a point, not one a pair, and Parseval's identity bounds what the truncated series leaves out. The few pairs
for which that is too much are integrated in two dimensions. Every rule is split at the activation's kinks.
"""

from __future__ import annotations

import numpy as np

from hsym._core.errors import InputError
from hsym.kernels._activation import Activation
from hsym.kernels._arrays import Array

_TERMS = 96
_TOLERANCE = 1e-9
_FINE = np.arange(-14.0, 15.0)
_COARSE = np.array([-14, -9, -6, -3.5, -1.5, 0, 1.5, 3.5, 6, 9, 14])
_BENDS = (-30.0, -10.0, -4.0, -1.5, 0.0, 1.5, 4.0, 10.0, 30.0)  # smooth activations turn near the origin
_MOST_KINKS = 32
_NODES_AT_ONCE = 2**21


class Quadrature:
    def __init__(self, activation: Activation) -> None:
        self._activation = activation

    def mean(self, p: Array) -> Array:
        return np.asarray(self._hermite(p)[0][0])

    def square(self, p: Array) -> Array:
        """E[g(p u)²], by two rules that must agree."""
        values = []
        for order in (12, 17):
            z, weights = _gaussian_rule(_FINE, self._marks() / _nonzero(p)[:, None], order)
            terms = weights * self._activation(p[:, None] * z) ** 2
            values.append(terms.sum(axis=1))
        tails = (terms * (np.abs(z) > _FINE[-2])).sum(axis=1)
        if not np.all(np.abs(values[0] - values[1]) + tails <= 1e-7 * values[1]):
            raise InputError(
                f"Quadrature fails for the activation {self._activation!r} at inputs of size {p.max():.3g}: it is "
                "undefined somewhere, or grows or oscillates too fast. Scale the inputs down."
            )
        return np.asarray(values[1])

    def pair(self, p: Array, q: Array, theta: Array) -> Array:
        (a, whole_a, rest_a), (b, whole_b, rest_b) = self._hermite(p), self._hermite(q)
        rho = np.cos(theta)
        result = np.zeros_like(rho)
        for k in reversed(range(_TERMS)):
            result *= rho
            result += np.outer(a[k], b[k])
        left_out = np.sqrt(np.outer(rest_a, rest_b)) * np.abs(rho) ** _TERMS
        same = (theta == 0) & (p[:, None] == q)
        result = np.where(same, whole_a[:, None], result)
        i, j = np.nonzero(~same & (left_out > _TOLERANCE * np.sqrt(np.outer(whole_a, whole_b))))
        step = max(1, _NODES_AT_ONCE // (100 * (len(_COARSE) + 4 * len(self._marks())) ** 2))
        for start in range(0, len(i), step):
            rows, columns = i[start : start + step], j[start : start + step]
            result[rows, columns] = self._in_two_dimensions(p[rows], q[columns], theta[rows, columns])
        return result

    def _marks(self) -> Array:
        if len(self._activation.kinks) > _MOST_KINKS:
            raise InputError(
                f"The activation {self._activation!r} has over {_MOST_KINKS} kinks, too many to integrate."
            )
        smooth = () if self._activation.is_piecewise_polynomial else _BENDS
        return np.array(sorted({0.0, *self._activation.kinks, *smooth}))

    def _hermite(self, p: Array) -> tuple[Array, Array, Array]:
        """The coefficients, one row an order; the mean square; and the part of it that they leave out."""
        z, weights = _gaussian_rule(_FINE, self._marks() / _nonzero(p)[:, None], 12)
        whole = self.square(p)
        before, term = np.zeros_like(z), weights * self._activation(p[:, None] * z)
        coefficients = np.empty((_TERMS, len(p)))
        for k in range(_TERMS):
            coefficients[k] = term.sum(axis=1)
            before, term = term, (z * term - np.sqrt(k) * before) / np.sqrt(k + 1)
        return coefficients, whole, np.abs(whole - (coefficients**2).sum(axis=0))

    def _in_two_dimensions(self, p: Array, q: Array, theta: Array) -> Array:
        marks, kinks = self._marks(), np.array(self._activation.kinks)
        along, across = (q * np.cos(theta))[:, None], (q * np.sin(theta))[:, None]
        # The inner mean bends where the second argument is centred on a kink, over a width set by the angle.
        bends = [marks / _nonzero(p)[:, None], marks / _nonzero(along)]
        bends += [(kinks + spread * across) / _nonzero(along) for spread in (-7, -2.5, 2.5, 7)]
        u, outer = _gaussian_rule(_COARSE, np.hstack(bends), 10)
        centres = (along * u)[:, :, None]
        v, inner = _gaussian_rule(_COARSE, (marks - centres) / _nonzero(across)[:, :, None], 10)
        means = (inner * self._activation(centres + across[:, :, None] * v)).sum(axis=2)
        return np.asarray((outer * self._activation(p[:, None] * u) * means).sum(axis=1))


def _nonzero(values: Array) -> Array:
    return np.where(np.abs(values) < 1e-200, 1e-200, values)


def _gaussian_rule(fixed: Array, cuts: Array, order: int) -> tuple[Array, Array]:
    """Nodes and weights along the last axis for a standard normal mean, with panels that end at `fixed` and `cuts`."""
    shared = np.broadcast_to(fixed, (*cuts.shape[:-1], len(fixed)))
    ends = np.sort(np.concatenate([shared, np.clip(cuts, fixed[0], fixed[-1])], axis=-1), axis=-1)
    nodes, weights = np.polynomial.legendre.leggauss(order)
    half = np.diff(ends, axis=-1)[..., None] / 2
    z = (ends[..., :-1, None] + half * (1 + nodes)).reshape(*cuts.shape[:-1], -1)
    return z, (half * weights).reshape(z.shape) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
