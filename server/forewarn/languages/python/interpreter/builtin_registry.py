"""Constructors and members of the built-in classes, registered by `builtins.bootstrap`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import Builtin

# Native functions by name.
FunctionTable = Mapping[str, Callable[..., Value]]


class BuiltinFactories(NamedTuple):
    create_constructor: Callable[[type], Builtin]
    create_member: Callable[[type, str], Value | None]


_factories: BuiltinFactories


def register_factories(factories: BuiltinFactories) -> None:
    global _factories
    _factories = factories


@cache
def get_constructor(host: type) -> Builtin:
    """Return the function that a call of the built-in class `host` runs."""
    return _factories.create_constructor(host)


@cache
def get_member(host: type, name: str) -> Value | None:
    """Return the attribute `name` that `host` itself defines, or None if it defines none."""
    return _factories.create_member(host, name)
