"""Starts an evaluation."""

from __future__ import annotations

from forewarn.base.types import CancellationCheck, never_cancel
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.interpreter import joins
from forewarn.languages.python.interpreter.state import InterpreterState


def create_state(
    frame: Frame, check_cancelled: CancellationCheck = never_cancel
) -> InterpreterState:
    """Return the state of an evaluation that starts in `frame`. It has no steps granted yet."""
    return InterpreterState(frame, check_cancelled, joins.join_slot, joins.join_values)
