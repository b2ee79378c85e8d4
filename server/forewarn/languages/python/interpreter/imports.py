"""Imports, and the attributes of modules."""

from __future__ import annotations

import ast

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and, to_truth
from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import Builtin, Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import Tuple
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import Mutable
from forewarn.languages.python.domain.unknowns import PossiblyUnbound, ProbableValue, Unknown
from forewarn.languages.python.domain.values import Const
from forewarn.languages.python.interpreter import calls, freezing, handlers, names
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.modules import exports
from forewarn.languages.python.syntax import ast_utils

_STANDARD_ATTRIBUTES = frozenset(
    {"__doc__", "__file__", "__path__", "__spec__", "__loader__", "__package__", "__dict__"}
)
# Set on the user's module once `import *` may have bound names that cannot be listed.
STAR_IMPORTS = "<stars>"


def get_global(state: InterpreterState, module: Module, name: str) -> Value | None:
    if name in module.slots:
        assigned: Value = module.slots[name]
        return assigned
    value = exports.get_definition(module, name)
    if value is None:
        return None
    if state.escapes.is_patched(name, value):
        return ProbableValue(value)
    namespace = module.namespace
    if namespace is None or not namespace.source.is_user:
        return value
    is_dynamic = (
        namespace.bindings.dynamic_statements or namespace.source.writes.adds_globals_from_functions
    )
    if is_dynamic and not isinstance(value, (Function, Class, Module)):
        return ProbableValue(value, value.origins)
    if state.escapes.is_reconfigured(module.import_name.rpartition(".")[2], name, value):
        return ProbableValue(value, value.origins)
    if not state.is_standalone:
        return value
    return freezing.widen_global(value) if namespace.is_bound_once(name) else ProbableValue(value)


def lookup_module_attribute(state: InterpreterState, module: Module, name: str) -> Value | None:
    """Return the attribute `name` of `module`, None if it is absent, or `PossiblyUnbound`.

    The module's `__getattr__` may raise.
    """
    if name == "__name__":
        return Const(module.name)
    value = get_global(state, module, name)
    if value is None and module.is_package:
        value = exports.load_submodule(module, name)
    if value is not None:
        if is_cacheable(state, module, name, value):
            module.attribute_cache[name] = value
        return value
    if module.compiled is not None:
        return module.compiled.get_member(name)
    if name in _STANDARD_ATTRIBUTES or name == "__class__":
        return Unknown()
    hook = module.model.get_value("__getattr__") if module.model else None
    value = exports.find_implicit_attribute(module, name) if hook is None else None
    if value is None and _may_be_added(state, module, name):
        return PossiblyUnbound()
    if value is None and (hook := exports.get_definition(module, "__getattr__")) is not None:
        value = calls.call_value(state, hook, Arguments([Const(name)]))
    if isinstance(value, Unknown) and module.namespace and exports.is_library(module):
        lazy_export = module.namespace.find_lazy_export(name)
        return value if lazy_export is None else lazy_export
    if value is not None:
        return value
    return None if exports.is_certainly_absent(module, name) else PossiblyUnbound()


def _may_be_added(state: InterpreterState, module: Module, name: str) -> bool:
    """Return whether the project may give `module` the attribute `name`, which it lacks."""
    is_opened = module.name.rpartition(".")[2] in state.escapes.opened_owners
    return (
        is_opened or name in state.escapes.effects.patched or name in state.escapes.effects.assigned
    )


def is_cacheable(
    state: InterpreterState, module: Module, name: str, value: Value, *, is_global: bool = False
) -> bool:
    """Return whether every evaluation finds `value`, unless `name` is assigned or invalidated.

    `is_global` means that `name` was read as a variable, and not as an attribute of `module`.
    """
    if isinstance(value, Unknown) or not exports.is_library(module):
        return False
    # While a top level is being evaluated, a star import may not have bound `name` yet.
    if state.modules.libraries.depth and not (is_global and _is_settled(module, value)):
        return False
    return name not in module.slots and name not in state.escapes.invalidated_names


def _is_settled(module: Module, value: Value) -> bool:
    """Return whether the global `value` of `module` is final, whatever is still in progress."""
    for namespace in (module.namespace, module.model):
        if namespace and (namespace.bindings.star_imports or namespace.bindings.dynamic_statements):
            return False
    return type(value) is Builtin or (isinstance(value, Mutable) and value.is_frozen)


def can_import(state: InterpreterState, statement: ast.Import | ast.ImportFrom) -> Truth:
    module = state.frame.module
    if isinstance(statement, ast.Import):
        return reduce_and(exports.is_importable(module, alias.name) for alias in statement.names)
    other = exports.load_source_module(module, statement)
    if other is None:
        return exports.is_importable(module, exports.resolve_module_name(module, statement))
    return reduce_and(
        _has_attribute(state, other, alias.name) for alias in statement.names if alias.name != "*"
    )


def _has_attribute(state: InterpreterState, module: Module, name: str) -> Truth:
    try:
        value = lookup_module_attribute(state, module, name)
    except PythonError:
        return NO
    return MAYBE if type(value) is PossiblyUnbound else to_truth(value is not None)


def execute_import(state: InterpreterState, statement: ast.Import | ast.ImportFrom) -> None:
    if state.guard_savepoint is not None and not state.frame.source.is_user:
        outcome = can_import(state, statement)
        if outcome is NO:
            state.raise_error(ModuleNotFoundError, "No module of that name is installed")
        state.evidence.opaque_operation_count += outcome is MAYBE
    for alias in statement.names:
        if alias.name == "*":
            _import_star(state, statement)
        elif state.frame.is_checked and state.observers and isinstance(statement, ast.ImportFrom):
            names.assign_name(
                state,
                ast_utils.get_imported_name(alias),
                _evaluate_checked_import(state, statement, alias),
            )
        else:
            bind_alias(state, statement, alias)


def _evaluate_checked_import(
    state: InterpreterState, statement: ast.ImportFrom, alias: ast.alias
) -> Value:
    assert state.observers
    return state.observers.operations.evaluate_operation(
        statement, [], lambda: _import_name(state, statement, alias)
    )


def bind_alias(
    state: InterpreterState, statement: ast.Import | ast.ImportFrom, alias: ast.alias
) -> None:
    if isinstance(statement, ast.ImportFrom):
        value = _import_name(state, statement, alias)
    else:
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        found = state.frame.module.registry.load_module(name)
        value = state.create_unknown() if found is None else found
    names.assign_name(state, ast_utils.get_imported_name(alias), value)


def _import_name(state: InterpreterState, statement: ast.ImportFrom, alias: ast.alias) -> Value:
    importer = state.frame.module
    other = exports.load_source_module(importer, statement)
    if other is None:
        return state.create_unknown()
    value: Value | None = None
    if other is importer and state.frame.source.is_model:
        value = other.namespace.get_value(alias.name) if other.namespace else None
    elif other is importer and other.is_package:
        value = exports.load_submodule(other, alias.name)
    if value is None:
        try:
            value = lookup_module_attribute(state, other, alias.name)
        except PythonError as lookup_error:
            # An explicit `ImportError` from the module may only mean that an option is not set yet.
            value = (
                PossiblyUnbound() if handlers.is_error_of_type(lookup_error, ImportError) else None
            )
    if value is None and state.frame.is_checked and exports.is_library(other):
        error = state.create_implicit_error(
            ImportError, f"cannot import name {alias.name!r} from {other.name!r}"
        )
        error.missing = (alias.name, exports.list_public_names(other))
        raise error
    return state.create_unknown() if value is None or type(value) is PossiblyUnbound else value


def create_attribute_error(state: InterpreterState, module: Module, name: str) -> PythonError:
    error = state.create_implicit_error(
        AttributeError, f"module {module.name!r} has no attribute {name!r}"
    )
    if exports.is_library(module) and state.frame.source.is_user:
        error.missing = (name, exports.list_public_names(module))
    return error


def _import_star(state: InterpreterState, statement: ast.stmt) -> None:
    """Rebind the names that the star import `statement` exports, and record it for lookups."""
    module = state.frame.module
    other = exports.load_source_module(module, statement)
    for name in [key for key in module.slots if key != STAR_IMPORTS and not key.startswith("_")]:
        exported, value = exports.resolve_star_import(module, statement, name)
        if exported is not NO or other is None:
            state.undo_log.write_slot(module.slots, name, value if exported is YES else Unknown())
    earlier = module.slots.get(STAR_IMPORTS)
    sources = [
        Unknown() if other is None else other,
        *(earlier.items if earlier is not None else ()),
    ]
    state.undo_log.write_slot(module.slots, STAR_IMPORTS, Tuple(sources))


def lookup_star_imports(state: InterpreterState, module: Module, name: str) -> Value | None:
    """Return the value that the star imports executed so far in `module` bind to `name`."""
    stars = module.slots.get(STAR_IMPORTS)
    if stars is None:
        return None
    for other in stars.items if isinstance(stars, Tuple) else [stars]:
        if not isinstance(other, Module):
            return Unknown()
        exported = exports.get_exported_names(other)
        if not name.startswith("_") if exported is None else name in exported:
            value = get_global(state, other, name)
            if (
                value is not None
                or (value := exports.find_implicit_attribute(other, name)) is not None
            ):
                return value
    return None
