"""`Module` is read from its source. These are fast paths for its most frequent methods.

Uncommon cases are delegated to the real method, with its checks.
"""

from forewarn_model import (
    certainly,
    create_opaque_instance,
    invalidate,
    known,
    refund_steps,
    unknown,
)
from torch._model import devices, dtypes
from torch._model.ambient import state
from torch._model.casts import parse_to_arguments
from torch._model.facts import is_tensor
from torch._model.parts import (
    Conversion,
    convert_module,
    copy_module,
    create_iterator,
    list_named_modules,
    list_named_parameters,
)
from torch.nn.modules.module import Module as _Module
from torch.nn.parameter import Parameter

# A global hook is recorded on registration, since these tables cannot be tracked.
_global_buffer_registration_hooks = {None: lambda *given: None}
_global_module_registration_hooks = _global_buffer_registration_hooks
_global_parameter_registration_hooks = _global_buffer_registration_hooks

_PLAIN = (int, float, bool, str, tuple, list, dict, type(None))
_set = object.__setattr__
# One call can build or run a whole network, so each module adds to the step budget.
_STEPS_PER_MODULE = 400


def register_module_forward_hook(hook, **options):
    state.hooked = True
    return unknown()


register_module_forward_pre_hook = register_module_forward_hook
register_module_buffer_registration_hook = register_module_forward_hook
register_module_module_registration_hook = register_module_forward_hook
register_module_parameter_registration_hook = register_module_forward_hook


def _create_cast_method(dtype):
    return lambda self: self._apply(Conversion(dtype))


class Module(_Module):
    # Whether it holds an unknown value, which may be a parameter or a module.
    _has_unseen_parts = False
    _is_initialised = False
    # Sharding and parametrizing give a module a new class.
    _may_change_class = True

    def __init__(self, *args, **kwargs):
        refund_steps(_STEPS_PER_MODULE)
        _set(self, "_is_initialised", True)
        if args or kwargs or self.call_super_init:
            _Module.__init__(self, *args, **kwargs)
            return
        self.__dict__.update(
            training=True,
            _parameters={},
            _buffers={},
            _modules={},
            _non_persistent_buffers_set=set(),
            _forward_hooks={},
            _forward_hooks_with_kwargs={},
            _forward_hooks_always_called={},
            _forward_pre_hooks={},
            _forward_pre_hooks_with_kwargs={},
            _backward_hooks={},
            _backward_pre_hooks={},
            _is_full_backward_hook=None,
            _state_dict_hooks={},
            _state_dict_pre_hooks={},
            _load_state_dict_pre_hooks={},
            _load_state_dict_post_hooks={},
        )

    def __setattr__(self, name, value):
        if not certainly(self._is_initialised):
            is_early = known(self._is_initialised, value)
            (_Module.__setattr__ if is_early else _set)(self, name, value)
        elif name in self._modules or name in self._parameters or name in self._buffers:
            _Module.__setattr__(self, name, value)
        elif certainly(type(value) in _PLAIN):
            _set(self, name, value)
        elif not known(value):
            _set(self, name, value)
            _set(self, "_has_unseen_parts", True)
        elif name in self.__dict__ or certainly(hasattr(type(self), name)):
            _Module.__setattr__(self, name, value)
        elif certainly(isinstance(value, Module)):
            self._modules[name] = value
        elif certainly(type(value) is Parameter):
            self._parameters[name] = value
        else:
            _Module.__setattr__(self, name, value)

    def __getattr__(self, name):
        if not certainly(self._is_initialised):
            return _Module.__getattr__(self, name) if known(self._is_initialised) else unknown(self)
        if name in self._parameters:
            return self._parameters[name]
        if name in self._modules:
            return self._modules[name]
        return self._buffers[name] if name in self._buffers else _Module.__getattr__(self, name)

    def __call__(self, *args, **kwargs):
        refund_steps(_STEPS_PER_MODULE)
        if state.hooked or self._forward_pre_hooks:
            invalidate(self, args, kwargs)
            return unknown()
        result = self.forward(*args, **kwargs)
        if self._forward_hooks:
            invalidate(self, result)
            return unknown()
        return result

    def __repr__(self):
        return unknown(of=str)

    def __deepcopy__(self, memo):
        return copy_module(self, {})

    def _apply(self, fn, recurse=True):
        if not certainly(isinstance(fn, Conversion)) or not certainly(recurse):
            invalidate(self)
            return self
        for child in self._modules.values():
            if not certainly(child is None):
                child._apply(fn)
        convert_module(self, fn)
        return self

    half = _create_cast_method(dtypes.float16)
    bfloat16 = _create_cast_method(dtypes.bfloat16)
    float = _create_cast_method(dtypes.float32)
    double = _create_cast_method(dtypes.float64)

    def cpu(self):
        return self._apply(Conversion(device=devices.cpu))

    def cuda(self, device=None):
        return self._apply(Conversion(device=devices.cuda))

    def to(self, *args, **kwargs):
        device, dtype = parse_to_arguments(*args, **kwargs)
        if certainly(dtype is not None) and certainly(dtype._kind < dtypes.FLOATING):
            return _Module.to(self, *args, **kwargs)
        if certainly(device is not None) and certainly(device.type == "meta"):
            invalidate(self)
            return self
        return self._apply(Conversion(dtype, device, "memory_format" in kwargs))

    def train(self, mode=True):
        if certainly(not isinstance(mode, bool)):
            return _Module.train(self, mode)
        _set(self, "training", mode)
        for child in self._modules.values():
            if not certainly(child is None):
                child.train(mode)
        return self

    def modules(self):
        found, is_complete = list_named_modules(self)
        return create_iterator([module for _, module in found], is_complete)

    def named_parameters(self, prefix="", recurse=True, remove_duplicate=True):
        if not certainly(recurse) or not certainly(remove_duplicate) or not known(prefix):
            return _Module.named_parameters(self, prefix, recurse, remove_duplicate)
        found, is_complete = list_named_parameters(self, prefix)
        # An unknown parameter may precede the known ones.
        return create_iterator(
            found if is_complete else [(unknown(of=str), unknown()), *found], is_complete
        )

    def parameters(self, recurse=True):
        if not certainly(recurse) or type(self).named_parameters is not Module.named_parameters:
            return _Module.parameters(self, recurse)
        found, is_complete = list_named_parameters(self)
        parameters = [parameter for _, parameter in found]
        return create_iterator(parameters if is_complete else [unknown(), *parameters], is_complete)

    def load_state_dict(self, state_dict, strict=True, assign=False):
        if known(state_dict) or not certainly(assign is False):
            return _Module.load_state_dict(self, state_dict, strict, assign)
        for _, module in list_named_modules(self)[0]:
            _invalidate_loaded_values(module)
        # Evaluate the real method on an opaque instance, for the errors that it can raise.
        return _Module.load_state_dict(create_opaque_instance(Module), state_dict, strict, assign)


def _invalidate_loaded_values(module):
    """Invalidate the buffer values of `module`, or all its state if it customises loading."""
    from torch.nn.modules.batchnorm import _NormBase

    cls = type(module)
    is_plain = certainly(
        cls._load_from_state_dict
        in (_Module._load_from_state_dict, _NormBase._load_from_state_dict)
        and cls.set_extra_state is _Module.set_extra_state
        and not (module._load_state_dict_pre_hooks or module._load_state_dict_post_hooks)
    )
    if not is_plain:
        invalidate(module)
    for buffer in module._buffers.values():
        if is_tensor(buffer):
            buffer._live[1] = None
