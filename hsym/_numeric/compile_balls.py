"""A value at one point to a wanted accuracy, by ball arithmetic at rising precision."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from flint import arb

from hsym._core.graph import Node
from hsym._numeric.ball import ball_value, precision


def accurate_ball(root: Node, point: Callable[[], Mapping[str, Any]], bits: int, spare: int) -> Any:
    """A ball that is good to `bits`, spending up to `spare` more; else the last one, which may hold 0 or be nan."""
    extra = 64
    while True:
        with precision(bits + extra):
            ball = ball_value(root, point(), bits=bits + extra)
        if extra >= spare or (ball.is_finite() and ball.rel_accuracy_bits() >= bits):
            return ball
        extra = min(extra * 5, spare)


def nearest_float(root: Node, point: Mapping[str, float]) -> float | None:
    balls = {name: arb(value) for name, value in point.items()}
    ball = accurate_ball(root, lambda: balls, 56, 1600)
    if not ball.is_finite():
        return None
    if ball.rel_accuracy_bits() >= 53:
        return float(ball.mid())
    return 0.0 if ball.abs_upper() < 5e-324 else None
