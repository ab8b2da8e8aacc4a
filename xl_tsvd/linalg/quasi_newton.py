"""Preconditioned L-BFGS for rotations and factor extraction.

SciPy's solvers accept neither a preconditioner nor a manifold, and stop at about half of the available digits.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xl_tsvd.datatypes import Floats

_HISTORY_LENGTH = 8
_MAX_STEP = 0.5  # in any coordinate
_MAX_HALVING_COUNT = 30
_SUFFICIENT_DECREASE = 1e-4
_VALUE_TOLERANCE = 1e-12  # near the minimum, the decrease is below the rounding error of the value

_History = deque[tuple[Floats, Floats, float]]  # step, gradient change and their inner product


@dataclass(frozen=True, eq=False)
class Evaluation:
    """An objective function at one point."""

    value: float
    gradient: Floats
    precondition: Callable[[Floats], Floats]  # multiplies by an approximate inverse Hessian
    active_bounds: tuple[int, ...] = ()  # coordinate indices; a change invalidates the history


def find_minimum(
    evaluate: Callable[[Floats], Evaluation],
    apply_step: Callable[[Floats, Floats], Floats],
    point: Floats,
    tolerance: float,
    max_iteration_count: int,
) -> tuple[Floats, bool]:
    """Descend from `point`. Return the last point, and whether every gradient entry is below `tolerance`."""
    history: _History = deque(maxlen=_HISTORY_LENGTH)
    current = evaluate(point)
    for _ in range(max_iteration_count):
        if np.abs(current.gradient).max() < tolerance:
            return point, True
        step = _compute_step(current, history)
        step *= min(1, _MAX_STEP / np.abs(step).max())
        for _ in range(_MAX_HALVING_COUNT):
            candidate = evaluate(next_point := apply_step(point, step))
            max_change = _SUFFICIENT_DECREASE * np.vdot(step, current.gradient)
            if candidate.value - current.value <= max_change + _VALUE_TOLERANCE * (1 + abs(current.value)):
                break
            step /= 2
        else:
            break
        change = candidate.gradient - current.gradient
        if candidate.active_bounds != current.active_bounds:
            history.clear()
        elif (curvature := float(np.vdot(step, change))) > 0:
            history.append((step, change, curvature))
        elif history:
            history.popleft()
        point, current = next_point, candidate
    return point, False


def _compute_step(current: Evaluation, history: _History) -> Floats:
    """Apply the two-loop recursion to the negative gradient."""
    direction, weights = -current.gradient, []
    for step, change, curvature in reversed(history):
        weights.append(np.vdot(step, direction) / curvature)
        direction -= weights[-1] * change
    direction = current.precondition(direction)
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / np.vdot(change, current.precondition(change))
    for (step, change, curvature), weight in zip(history, reversed(weights), strict=True):
        direction += (weight - np.vdot(change, direction) / curvature) * step
    return direction
