"""Exact linear algebra of quadratic forms: a sum of squares, or a vector where the form is negative."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from hsym._core.deadline import Deadline
from hsym._core.rationals import from_fmpq, to_fmpq

Matrix = Sequence[Sequence[Fraction]]


@dataclass(frozen=True)
class Squares:
    """The matrix is the sum of `weight * row row'`, with positive weights; or else it is negative at `negative`."""

    terms: list[tuple[Fraction, list[Fraction]]]
    negative: list[Fraction] | None = None


def squares(matrix: Matrix, deadline: Deadline) -> Squares:
    """The LDL' factorisation of a symmetric matrix, stopped at the first sign that it is indefinite."""
    size = len(matrix)
    rest = [[to_fmpq(a) for a in row] for row in matrix]
    done: list[tuple[int, Any, list[Any]]] = []
    for k in range(size):
        deadline.check()
        pivot = rest[k][k]
        if pivot > 0:
            row = [fmpq(0)] * k + [a / pivot for a in rest[k][k:]]
            done.append((k, pivot, row))
            for i in range(k + 1, size):
                if factor := rest[k][i]:
                    rest[i][i:] = [a - factor * b for a, b in zip(rest[i][i:], row[i:], strict=True)]
            continue
        vector = [fmpq(int(i == k)) for i in range(size)]
        if pivot == 0:
            other = next((j for j in range(k + 1, size) if rest[k][j]), None)
            if other is None:
                continue
            # On these two coordinates the form is 2·rest[k][other]·t + rest[other][other], which is linear in t.
            vector[k], vector[other] = -(abs(rest[other][other]) + 1) / rest[k][other], fmpq(1)
        for index, _, row in reversed(done):
            vector[index] = -sum((a * b for a, b in zip(row, vector, strict=True)), fmpq(0))
        return Squares([], [from_fmpq(a) for a in vector])
    return Squares([(from_fmpq(pivot), [from_fmpq(a) for a in row]) for _, pivot, row in done])


def on_contrasts(matrix: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """The form on vectors that sum to 0, in all coordinates but the first."""
    corner, top = matrix[0][0], matrix[0]
    return [[row[j] - row[0] - top[j] + corner for j in range(1, len(row))] for row in matrix[1:]]


def negative_vector(matrix: Matrix, conditional: bool, deadline: Deadline) -> list[Fraction] | None:
    """A vector c with c'Kc < 0, which sums to 0 if `conditional`. None if there is none."""
    vector = squares(on_contrasts(matrix) if conditional else matrix, deadline).negative
    return [-sum(vector, Fraction(0)), *vector] if vector and conditional else vector


def form(matrix: Matrix, vector: Sequence[Fraction | int]) -> Fraction:
    used = [(i, c) for i, c in enumerate(vector) if c]
    return Fraction(sum(a * sum(matrix[i][j] * b for j, b in used) for i, a in used))


def whole_vector(matrix: Matrix, vector: Sequence[Fraction], conditional: bool, deadline: Deadline) -> list[int]:
    """Small whole numbers at which the form is negative, as it is at `vector`."""
    steepest = _steepest(matrix, conditional)
    vector = steepest if form(matrix, steepest) < 0 else vector
    largest = max(vector, key=abs)
    direction = [c / largest for c in vector]
    margin = form(matrix, direction) / 16
    for scale in _scales(math.lcm(*(c.denominator for c in direction))):
        deadline.check()
        rounded = [round(c * scale) for c in direction]
        if conditional:
            rounded[direction.index(Fraction(1))] -= sum(rounded)
        if form(matrix, rounded) < margin * scale**2:
            break
    return rounded if next(c for c in rounded if c) > 0 else [-c for c in rounded]


def _steepest(matrix: Matrix, conditional: bool) -> list[Fraction]:
    """The lowest eigenvector, in doubles. Where they resolve it, it rounds to smaller numbers than that of LDL'."""
    largest = max(abs(a) for row in matrix for a in row)
    floats = np.array([[float(a / largest) for a in row] for row in matrix])
    centring = np.eye(len(matrix)) - conditional / len(matrix)
    vector = [Fraction(c) for c in np.linalg.eigh(centring @ floats @ centring)[1][:, 0]]
    return [c - conditional * sum(vector, Fraction(0)) / len(vector) for c in vector]


def _scales(exact: int) -> Iterator[int]:
    scale = 1
    while scale < exact:
        yield scale
        scale = scale + 1 if scale < 12 else 2 * scale
    yield exact
