"""Entering and leaving autocast."""

from forewarn_model import certainly
from torch._model.ambient import state
from torch.amp.autocast_mode import autocast as _autocast


class autocast(_autocast):
    def __enter__(self):
        self._before = state.autocast
        if not certainly(self._enabled is False):
            state.autocast = True
        return self

    def __exit__(self, *error):
        state.autocast = self._before
        return False
