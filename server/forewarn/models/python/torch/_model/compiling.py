"""Compilers and their control decorators, which do not change the behaviour of code."""

from forewarn_model import certainly


def return_undecorated(fn=None, *given, **options):
    return return_undecorated if certainly(fn is None) else fn


def compile(model=None, **options):
    from torch.nn import Module

    if certainly(isinstance(model, Module)):
        # The wrapper that torch returns forwards calls and attributes to the module.
        object.__setattr__(model, "_orig_mod", model)
    return return_undecorated(model)
