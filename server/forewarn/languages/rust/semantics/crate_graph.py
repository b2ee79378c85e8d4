"""The compilation units that are loaded, each of which is kept until one of its reads changes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from forewarn.base.filesystem import is_file
from forewarn.base.read_set import ReadValidator, replay_reads
from forewarn.languages.rust.environment.cargo.builds import BuildSet
from forewarn.languages.rust.environment.cargo.graph import Crate
from forewarn.languages.rust.environment.cargo.targets import (
    find_enclosing_targets,
    find_root_targets,
)
from forewarn.languages.rust.environment.rust_environment import (
    MODELS,
    STANDARD,
    STANDARD_CRATES,
    RustEnvironment,
)
from forewarn.languages.rust.semantics.compilation_units import Unit
from forewarn.languages.rust.semantics.items import Item, MacroItem
from forewarn.languages.rust.semantics.modules import ModuleScope
from forewarn.languages.rust.semantics.query_cache import QueryCache
from forewarn.languages.rust.semantics.source_cache import SourceCache
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange
from forewarn.languages.rust.syntax.tokens import Token

# Macro expansion and name resolution are mutually recursive, so modules are given the resolver.
MacroResolver = Callable[[tree.Path, SourceRange | None, Token | None], MacroItem | None]


class CrateGraph:
    """All loaded compilation units. Those of fetched crates survive edits."""

    def __init__(self, environment: RustEnvironment, find_macro: MacroResolver) -> None:
        self.find_macro = find_macro
        self.environment = environment
        # Of the request in progress.
        self.validator = ReadValidator()
        self.open_texts: Mapping[str, str] = {}
        self._source_caches: dict[tuple[str, str], SourceCache] = {}
        self._create_standard_units()

    def _create_standard_units(self) -> None:
        """Create the units that every other one links, and discard those others."""
        self.queries = QueryCache()
        # An internal error may have left a cache half-filled.
        self.has_internal_error = False
        self._units: dict[tuple[object, ...], Unit] = {}
        self._model_items: dict[tuple[str, str], Item | None] = {}
        self.model = Unit(self, STANDARD, str(MODELS / STANDARD / "lib.rs"), "model")
        library = self.environment.standard_library
        self.standard = {
            name: Unit(self, name, str(library / name / "src" / "lib.rs"), "standard")
            for name in (STANDARD_CRATES if library else ())
            if library
        }
        # Any unit can reach the standard library through the model, without naming it.
        for read_set in (self.environment.reads, *(unit.reads for unit in self.standard.values())):
            self.model.reads.included[read_set] = None

    def refresh_units(self, validator: ReadValidator, path: str = "") -> None:
        """Evict the units that `validator` finds stale, before a query about `path`."""
        self.validator, self.open_texts = validator, validator.open_texts
        is_environment_current = self.environment.refresh(validator)
        units = self._units
        stale_units = {unit for unit in units.values() if not validator.is_current(unit.reads)}
        # Tracking the queries that refer to a fetched crate would slow every check.
        if (
            self.has_internal_error
            or not (is_environment_current and validator.is_current(self.model.reads))
            or not all(unit.is_editable for unit in stale_units)
        ):
            self._create_standard_units()
            return
        for key, unit in list(units.items()):
            if unit in stale_units or (unit.kind == "program" and not unit.may_include_file(path)):
                del units[key]
                self.queries.evict_unit(unit)

    def get_source_cache(self, kind: str, directory: str) -> SourceCache:
        if (kind, directory) not in self._source_caches:
            self._source_caches[kind, directory] = SourceCache(kind, directory)
        return self._source_caches[kind, directory]

    def save_source_caches(self) -> None:
        for cache in self._source_caches.values():
            cache.save_changes()

    def find_model_item(self, module: str, name: str) -> Item | None:
        if (item := self._model_items.get((module, name))) is None:
            item = self._model_items[module, name] = self._search_model(module, name)
        return item

    def _search_model(self, module: str, name: str) -> Item | None:
        for scope in self.model.root.namespace.get_entries(module):
            if isinstance(scope, ModuleScope):
                entries = scope.namespace.get_entries(name)
                return entries[0] if entries and isinstance(entries[0], Item) else None
        return None

    def get_library(self, crate: Crate, builds: BuildSet) -> Unit:
        """Return the library of `crate` as a dependency."""
        return self._get_unit(crate.manifest.library_root, crate, builds, is_dependency=True)

    def _get_unit(
        self,
        root: Path,
        crate: Crate | None,
        builds: BuildSet | None,
        *,
        is_dependency: bool = False,
    ) -> Unit:
        if crate and builds and root == crate.manifest.library_root:
            # Targets and members that configure a library alike share one parse of it.
            key: tuple[object, ...] = root, builds.get_cache_key(crate), is_dependency
            name, kind = crate.manifest.library_name, "library"
        else:
            key, name, kind = (root, builds), root.stem, "program"
        if key not in self._units:
            self._units[key] = Unit(self, name, str(root), kind, crate, builds)
            self._units[key].is_dependency = is_dependency
            self._units[key].reads.included[self.model.reads] = None
        replay_reads(self._units[key].reads)
        return self._units[key]

    def get_module(self, path: str) -> ModuleScope:
        """Return the first-party file `path` as a module of the first target that has it."""
        return next(self.list_modules(path))

    def list_modules(self, path: str) -> Iterator[ModuleScope]:
        """Yield the file at `path` as a module of each target that has it, or else on its own."""
        file, crate = Path(path), self.environment.find_crate(path)
        if crate is None:
            yield self._find_standalone_module(file)
            return
        project = self.environment.get_project(crate)
        if targets := find_root_targets(crate.manifest, file):
            yield self._get_unit(file, crate, project.get_build_set(crate, targets)).root
            return
        is_included = False
        for target in find_enclosing_targets(crate.manifest, file):
            unit = self._get_unit(target.root, crate, project.get_build_set(crate, [target]))
            if module := unit.get_module(path):
                is_included = True
                yield module
        if not is_included:
            yield self._get_unit(file, crate, project.get_build_set(crate, None)).root

    def _find_standalone_module(self, file: Path) -> ModuleScope:
        """Return `file`, which is outside any package, as a module of the `main.rs` beside it."""
        main = file.with_name("main.rs")
        module = self._get_unit(main, None, None).get_module(str(file)) if is_file(main) else None
        return module or self._get_unit(file, None, None).root
