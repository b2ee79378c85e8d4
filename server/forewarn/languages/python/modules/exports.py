"""What a module defines and exports, independent of any interpreter state."""

from __future__ import annotations

import ast
from functools import lru_cache

from forewarn.absint.truth import MAYBE, NO, YES, Truth
from forewarn.absint.values import Value
from forewarn.languages.python.domain.containers import List, Tuple
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.unknowns import PossiblyUnbound
from forewarn.languages.python.domain.values import get_string


def get_definition(module: Module, name: str) -> Value | None:
    """Return the value that the statements or the model of `module` bind to `name`."""
    value: Value | None = module.slots.get(name)
    if value is None and module.model:
        value = module.model.get_value(name)
    if value is None and module.namespace:
        value = module.namespace.get_value(name)
    return value


def is_certainly_absent(module: Module, name: str) -> bool:
    namespace = module.namespace
    if namespace is None or namespace.source.writes.mentions_name(name):
        return False
    # A module that only imports a private helper is populated by that helper.
    bound = [
        bound_name for bound_name in namespace.bindings.by_name if not bound_name.startswith("__")
    ]
    return (
        not bound
        or bool(namespace.bindings.star_imports)
        or any(bound_name[:1] != "_" for bound_name in bound)
    )


def load_submodule(package: Module, name: str) -> Module | None:
    return package.registry.load_module(f"{package.name}.{name}")


def find_implicit_attribute(
    module: Module, name: str, seen: frozenset[str] = frozenset()
) -> Value | None:
    """Return the possible value of `name`, which no statement of `module` binds explicitly."""
    namespace = module.namespace
    if namespace is None or module.name in seen:
        return None if module.compiled is None else module.compiled.get_member(name)
    if namespace.bindings.dynamic_statements and name in namespace.dynamic_globals.known:
        return namespace.dynamic_globals.known[name][1]
    fallback = None
    for leaf in reversed(namespace.list_star_imports()):
        source_module = load_source_module(module, leaf.statement)
        if source_module is None:
            continue
        exported = get_exported_names(source_module)
        if name.startswith("_") if exported is None else name not in exported:
            continue
        # Without `__all__`, a star import also binds the submodules that have been imported.
        found = load_submodule(source_module, name) if source_module.is_package else None
        value = (
            find_implicit_attribute(source_module, name, seen | {module.name})
            if found is None
            else found
        )
        if value is not None and type(value) is not PossiblyUnbound:
            return value
        if value is not None or exported is not None:
            fallback = PossiblyUnbound()
    if namespace.bindings.dynamic_statements and not namespace.dynamic_globals.complete:
        return PossiblyUnbound()
    writes = namespace.source.writes
    is_open = writes.adds_globals_from_functions or writes.replaces_module(module.name)
    return PossiblyUnbound() if is_open else fallback


def resolve_star_import(
    module: Module, statement: ast.stmt, name: str
) -> tuple[Truth, Value | None]:
    """Return whether the star import `statement` binds `name`, and the value that it binds."""
    source_module = load_source_module(module, statement)
    if source_module is None or (
        name.startswith("__") and name.endswith("__") and name != "__version__"
    ):
        return NO, None
    exported = get_exported_names(source_module)
    if name.startswith("_") if exported is None else name not in exported:
        return NO, None
    value = get_definition(source_module, name)
    if value is None:
        return NO, None
    is_conditional = (
        source_module.namespace is not None and name in source_module.namespace.conditional_names
    )
    is_listed = exported is not None or get_definition(source_module, "__all__") is None
    return YES if is_listed and not is_conditional else MAYBE, value


def get_exported_names(module: Module) -> frozenset[str] | None:
    """Return the names in `__all__`, or None if it is absent or cannot be evaluated."""
    if module.exported is None and module.namespace:
        listed = module.namespace.get_value("__all__")
        if isinstance(listed, (List, Tuple)) and listed.items is not None:
            names = [get_string(item) for item in listed.items]
            if None not in names:
                module.exported = frozenset(filter(None, names))
    return module.exported


def resolve_module_name(module: Module, statement: ast.ImportFrom) -> str:
    if not statement.level:
        return statement.module or ""
    return _join_names(module.import_name, statement.level - module.is_package, statement.module)


# Each star import of a module is resolved again for each of its names.
@lru_cache(maxsize=1024)
def _join_names(importer: str, dropped_count: int, relative_name: str | None) -> str:
    parts = importer.split(".")
    return ".".join([*parts[: max(len(parts) - dropped_count, 0)], *filter(None, [relative_name])])


def load_source_module(module: Module, statement: ast.stmt) -> Module | None:
    assert isinstance(statement, ast.ImportFrom)
    return module.registry.load_module(resolve_module_name(module, statement))


def is_importable(importer: Module, name: str) -> Truth:
    """Return whether `importer` can import `name`.

    The result may be `MAYBE`, as a package can create submodules and the user can extend
    `sys.path`.
    """
    registry = importer.registry
    if registry.load_module(name) is not None:
        return YES
    is_missing = (
        registry.load_module(name.partition(".")[0]) is None and registry is registry.libraries
    )
    return NO if is_missing else MAYBE


def is_library(module: Module) -> bool:
    return module.registry is module.registry.libraries


def list_public_names(module: Module) -> list[str]:
    namespace = module.namespace
    names = {*(get_exported_names(module) or ()), *(namespace.list_names() if namespace else ())}
    for leaf in namespace.list_star_imports() if namespace else ():
        source_module = load_source_module(module, leaf.statement)
        names.update(() if source_module is None else get_exported_names(source_module) or ())
    return [name for name in names if not name.startswith("_")]
