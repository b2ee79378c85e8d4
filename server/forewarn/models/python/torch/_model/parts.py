"""Traversal of the submodules, parameters and buffers of a module."""

from copy import deepcopy

from forewarn_model import (
    certainly,
    concrete,
    create_opaque_instance,
    create_unbounded_iterator,
    known,
    unknown,
)

import torch
from torch._model.dtypes import FLOATING
from torch._model.facts import create_like, is_tensor


def collect_modules(module, prefix, found):
    """Map `module` and its descendants to their names in `found`; return whether all are known."""
    if not known(module) or not certainly(module not in found):
        return known(module) and certainly(module in found)
    found[module] = prefix
    children, is_complete = module._modules, certainly(module._has_unseen_parts is False)
    if not known(len(children)):
        return False
    for name, child in children.items():
        if not certainly(child is None):
            is_complete = (
                collect_modules(child, f"{prefix}.{name}" if prefix else name, found)
                and is_complete
            )
    return is_complete


def list_named_modules(module, prefix=""):
    found = {}
    is_complete = collect_modules(module, prefix, found)
    return [(name, submodule) for submodule, name in found.items()], is_complete


def list_named_parameters(module, prefix=""):
    modules, is_complete = list_named_modules(module, prefix)
    found, traversal_token = [], object()
    for path, submodule in modules:
        if not known(len(submodule._parameters)):
            is_complete = False
            continue
        for name, parameter in submodule._parameters.items():
            if not known(parameter):
                is_complete = False
            elif parameter is not None and not certainly(parameter._met_in is traversal_token):
                parameter._met_in = traversal_token
                found.append((f"{path}.{name}" if path else name, parameter))
    return found, is_complete


def create_iterator(items, is_complete):
    return iter(items) if is_complete else create_unbounded_iterator(items)


class Conversion:
    """The conversion that methods such as `to` apply to each tensor. None keeps a property."""

    def __init__(self, dtype=None, device=None, changes_layout=False):
        self.dtype, self.device, self.changes_layout = dtype, device, changes_layout

    def __call__(self, tensor):
        if not is_tensor(tensor):
            return unknown(tensor)
        result = create_like(tensor, tensor.dtype, tensor._live[0])
        self.apply_in_place(result)
        return result

    def apply_in_place(self, tensor):
        if not certainly(self.dtype is None) and not certainly(tensor.dtype._kind < FLOATING):
            tensor.dtype = self.dtype if certainly(tensor.dtype._kind == FLOATING) else unknown()
        if not certainly(self.device is None):
            tensor.device = self.device
        if self.changes_layout:
            tensor._strides = unknown()


def convert_module(module, conversion):
    for parameter in module._parameters.values():
        if is_tensor(parameter):
            conversion.apply_in_place(parameter)
    for name, buffer in module._buffers.items():
        if is_tensor(buffer):
            module._buffers[name] = conversion(buffer)


_IMMUTABLE_TYPES = (int, float, bool, str, type(None))


def copy_module(module, copies):
    """Return a deep copy of `module`. The memo `copies` preserves shared submodules."""
    if not known(len(module.__dict__)):
        return create_opaque_instance(type(module))
    if module not in copies:
        copies[module] = result = object.__new__(type(module))
        result.__dict__.update(
            {
                name: field
                if concrete(field) and type(field) is not list
                else _copy_value(field, copies)
                for name, field in module.__dict__.items()
            }
        )
    return copies[module]


def _copy_value(value, copies):
    kind = type(value)
    if not known(value) or certainly(kind in _IMMUTABLE_TYPES):
        return value
    if kind is dict and known(len(value)):
        return {key: _copy_value(item, copies) for key, item in value.items()}
    if kind is list and known(len(value)):
        return [_copy_value(item, copies) for item in value]
    if kind is torch.nn.Parameter:
        if not certainly(value._met_in is copies):
            value._met_in, value._copy = copies, value.__deepcopy__({})
        return value._copy
    return copy_module(value, copies) if isinstance(value, torch.nn.Module) else deepcopy(value)
