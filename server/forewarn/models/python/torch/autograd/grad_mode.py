"""The context managers that set the grad mode."""

from forewarn_model import Compiled, certainly, unknown
from torch._model import ambient
from torch._model.ambient import state


class _GradModeContext(Compiled):
    _immutable_fields = ("mode",)
    _is_inference = False

    def __init__(self, *given, **options):
        pass

    def __enter__(self):
        self.before = state.grad, state.inference
        state.inference = state.inference or self._is_inference
        ambient.set_grad_enabled(self.mode)

    def __exit__(self, *error):
        state.grad, state.inference = self.before

    def __call__(self, function):
        from torch.utils._contextlib import context_decorator

        return context_decorator(self.clone, function)

    def clone(self):
        return _create_mode_context(type(self), self.mode)


def _create_mode_context(cls, mode, function=None):
    result = object.__new__(cls)
    result.mode = mode
    return result if certainly(function is None) else result(function)


class no_grad(_GradModeContext):
    def __new__(cls, orig_func=None):
        return _create_mode_context(cls, False, orig_func)


class enable_grad(_GradModeContext):
    def __new__(cls, orig_func=None):
        return _create_mode_context(cls, True, orig_func)


class inference_mode(_GradModeContext):
    _is_inference = True

    def __new__(cls, mode=True):
        if certainly(callable(mode)):
            return _create_mode_context(cls, False, mode)
        return _create_mode_context(cls, False if certainly(mode is True) else unknown(of=bool))


class set_grad_enabled(_GradModeContext):
    """Sets the mode on construction, and restores it only when used as a context manager."""

    def __init__(self, mode):
        self.mode, self.before = mode, (state.grad, state.inference)
        ambient.set_grad_enabled(mode)

    def __enter__(self):
        ambient.set_grad_enabled(self.mode)

    def __call__(self, function):
        self.__exit__()
        return super().__call__(function)

    def clone(self):
        return set_grad_enabled(self.mode)
