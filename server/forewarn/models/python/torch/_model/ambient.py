"""torch's global state: grad mode, autocast, and the default dtype and device."""

from forewarn_model import (
    Compiled,
    certainly,
    has_unknown_context,
    is_name_mentioned,
    is_standalone,
    known,
    unknown,
)

from torch._model.devices import cpu, resolve_device
from torch._model.dtypes import FLOATING, create_unknown_float, float32


class _State(Compiled):
    """The global settings. None means that no analysed code has assigned the setting."""

    _immutable_fields = (
        "grad",
        "inference",
        "autocast",
        "dtype",
        "device",
        "outer_devices",
        "hooked",
    )

    def __init__(self):
        self.grad = self.dtype = self.device = None
        self.inference = self.autocast = self.hooked = False
        self.outer_devices = ()


state = _State()


def _may_be_set_elsewhere(setter):
    """Return whether another file may call `setter`, or enter a context without exiting it."""
    return (
        is_name_mentioned(setter)
        or is_name_mentioned(".__enter__()")
        or is_name_mentioned(".enter_context(")
    )


def is_grad_enabled():
    if certainly(state.grad is False):
        return False
    if has_unknown_context() or (
        certainly(state.grad is None) and _may_be_set_elsewhere("set_grad_enabled")
    ):
        return unknown(of=bool)
    return True if certainly(state.grad is None) else state.grad


def set_grad_enabled(mode):
    # In inference mode, grad mode can be enabled but no operation is recorded.
    state.grad = mode if certainly(state.inference is False) else mode and unknown(of=bool)


def may_autocast():
    if has_unknown_context() or not certainly(state.autocast is False):
        return True
    return _may_be_set_elsewhere("set_autocast_enabled")


def is_autocast_enabled(device_type=None):
    return unknown(of=bool) if may_autocast() else False


def set_autocast_enabled(*given):
    state.autocast = True


def get_default_dtype():
    if not certainly(state.dtype is None):
        return state.dtype if certainly(state.dtype._kind == FLOATING) else create_unknown_float()
    if (
        is_standalone()
        or is_name_mentioned("set_default_dtype")
        or is_name_mentioned("set_default_tensor_type")
    ):
        return create_unknown_float(presumed=True)
    return float32


def set_default_dtype(d):
    state.dtype = d


def set_default_tensor_type(t):
    state.dtype = state.device = unknown()


def get_default_device():
    if not certainly(state.device is None):
        return state.device
    is_open = is_name_mentioned("set_default_device") or is_name_mentioned(
        "set_default_tensor_type"
    )
    return unknown() if is_open or has_unknown_context() else cpu


def set_default_device(device):
    state.device = cpu if certainly(device is None) else resolve_device(device)


def enter_device(device):
    state.outer_devices = (state.device, state.outer_devices)
    state.device = resolve_device(device)


def exit_device():
    state.device, state.outer_devices = state.outer_devices


def get_autocast_float_dtype(dtype):
    """Return the result dtype of an operation on `dtype` that autocast runs in float32."""
    if certainly(dtype.itemsize > 2) or certainly(dtype._kind != FLOATING) or not may_autocast():
        return dtype
    return create_unknown_float(certainly(dtype._presumed)) if known(dtype._kind) else unknown()


def get_autocast_dtype(dtype):
    """Return the result dtype of an operation on `dtype` that autocast runs in half precision."""
    if not may_autocast() or certainly(dtype._kind != FLOATING) or certainly(dtype.itemsize == 8):
        return dtype
    return create_unknown_float() if known(dtype._kind) else unknown()
