"""The entry point of the compiled autograd engine."""

from torch._model.gradients import run_backward as _engine_run_backward
