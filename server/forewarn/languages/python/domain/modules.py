"""Modules, and the interfaces through which they are loaded and evaluated."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from forewarn.absint.undo_log import LIBRARY_TIME, PROJECT_TIME
from forewarn.absint.values import Value
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import Entries, Globals
from forewarn.languages.python.domain.mutable import Mutable
from forewarn.languages.python.domain.unknowns import Native
from forewarn.languages.python.syntax.bindings import Bindings, GuardedStatement
from forewarn.languages.python.syntax.source import Source


class ModuleLoader(Protocol):
    """Resolves the imports of a module. `modules.registry` implements it."""

    # The nesting depth of the top-level statements under evaluation.
    depth: int

    @property
    def libraries(self) -> ModuleLoader: ...

    def load_module(self, name: str) -> Module | None: ...


class Namespace(Protocol):
    """A module or class body that is evaluated on demand. `LazyNamespace` implements it."""

    source: Source
    module: Module
    owner: Class | None
    parent: Namespace | None
    conditional_names: set[str]

    @property
    def bindings(self) -> Bindings: ...

    @property
    def dynamic_globals(self) -> Entries: ...

    def get_value(self, name: str) -> Value | None: ...

    def get_value_at(self, name: str, line: int) -> Value | None: ...

    def list_names(self) -> list[str]: ...

    def list_star_imports(self) -> list[GuardedStatement]: ...

    def find_lazy_export(self, name: str) -> Value | None: ...

    def is_bound_once(self, name: str) -> bool: ...


class Module(Mutable):
    """Its slots hold the assignments of the current evaluation, which shadow the namespaces."""

    __slots__ = (
        "attribute_cache",
        "compiled",
        "exported",
        "import_name",
        "is_package",
        "model",
        "name",
        "namespace",
        "registry",
    )

    def __init__(
        self,
        name: str,
        registry: ModuleLoader,
        *,
        is_package: bool = False,
        is_temporary: bool = False,
    ) -> None:
        super().__init__()
        is_library = registry.libraries is registry and not is_temporary
        self.mark_frozen(LIBRARY_TIME if is_library else PROJECT_TIME)
        self.name = name
        # The base of relative imports, where `name` is `__main__`.
        self.import_name = name
        self.exported: frozenset[str] | None = None
        # Resolves this module's imports.
        self.registry = registry
        self.is_package = is_package
        self.namespace: Namespace | None = None
        self.model: Namespace | None = None
        self.compiled: Native | None = None
        # A library's attributes whose values are final, unless `slots` shadows them.
        self.attribute_cache: dict[str, Value] = {}


class Cursor(NamedTuple):
    """The state of `namespace` when execution reaches `line`."""

    namespace: Namespace
    line: int
    # The result of `globals()`, if the statement is run to find the names that it adds.
    dynamic_globals: Globals | None = None

    def lookup_name(self, name: str) -> Value | None:
        namespace: Namespace | None = self.namespace
        while namespace is not None:
            if namespace.owner is None and namespace is not namespace.module.model:
                model = namespace.module.model
                if model and (value := model.get_value(name)) is not None:
                    return value
            if (value := namespace.get_value_at(name, self.line)) is not None:
                return value
            namespace = namespace.parent
        return None
