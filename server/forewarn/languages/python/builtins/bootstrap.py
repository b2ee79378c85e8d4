"""Connects the module loader, the interpreter and the built-ins without import cycles."""

from __future__ import annotations

from forewarn.absint.values import Value
from forewarn.languages.python.builtins import (
    constructors,
    global_functions,
    host_functions,
    intrinsics,
    members,
)
from forewarn.languages.python.environment.python_environment import PythonEnvironment
from forewarn.languages.python.interpreter.builtin_registry import (
    BuiltinFactories,
    register_factories,
)
from forewarn.languages.python.interpreter.namespaces import LazyNamespace
from forewarn.languages.python.modules.registry import LoaderHooks, ModuleRegistry


def create_module_registry(
    environment: PythonEnvironment, set_variables: frozenset[str] = frozenset()
) -> ModuleRegistry:
    """Return the modules of `environment`, with `set_variables` set in their `os.environ`."""
    register_factories(BuiltinFactories(constructors.get_constructor, members.create_member))
    hooks = LoaderHooks(LazyNamespace, _create_native_members)
    return ModuleRegistry(environment, hooks, set_variables)


def _create_native_members(name: str, environment: PythonEnvironment) -> dict[str, Value]:
    if name == "builtins":
        return global_functions.create_builtins_members()
    if name == "math":
        return host_functions.create_math_members()
    return intrinsics.create_intrinsic_members(environment) if name == "forewarn_model" else {}
