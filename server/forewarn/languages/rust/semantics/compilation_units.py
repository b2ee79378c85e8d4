"""Compilation units: a crate's library, one of its programs, or the standard library."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from forewarn.absint.truth import MAYBE, NO
from forewarn.base.filesystem import get_file_status, is_file
from forewarn.base.read_set import ReadSet, compute_stable_fingerprint, get_open_text
from forewarn.languages.rust.environment.cargo.builds import BuildSet
from forewarn.languages.rust.environment.cargo.graph import Crate
from forewarn.languages.rust.environment.cargo.targets import (
    find_root_targets,
)
from forewarn.languages.rust.environment.cfg import Configuration, Platform
from forewarn.languages.rust.environment.recording import record_own_reads
from forewarn.languages.rust.environment.rust_environment import (
    MODELS,
    STANDARD_CRATES,
)
from forewarn.languages.rust.semantics.attributes import Attributes
from forewarn.languages.rust.semantics.items import (
    FunctionItem,
    ImplItem,
    Item,
    RecordItem,
)
from forewarn.languages.rust.semantics.modules import ModuleScope
from forewarn.languages.rust.semantics.text_index import CrateTextIndex
from forewarn.languages.rust.syntax.documents import read_source_or_empty
from forewarn.languages.rust.syntax.outline import OutlinedSource, OutlineStore
from forewarn.languages.rust.syntax.parsing import SourceFile
from forewarn.languages.rust.syntax.tokens import FileSource

if TYPE_CHECKING:
    from forewarn.languages.rust.semantics.crate_graph import CrateGraph

_PLATFORM_DIRECTORIES = frozenset({"sys", "os", "sys_common"})
# FFI binding crates, which are very large and contain no code to evaluate.
_BINDINGS_ONLY = re.compile(r"libc|winapi|parking_lot_core|windows(_sys)?|linux_raw_sys")


class Unit:
    def __init__(
        self,
        crate_graph: CrateGraph,
        name: str,
        root: str,
        kind: str,
        crate: Crate | None = None,
        builds: BuildSet | None = None,
    ) -> None:
        self.crate_graph = crate_graph
        self.name = name
        self.crate = crate
        self.builds = builds
        # A library that another unit links, which is never compiled with `cfg(test)`.
        self.is_dependency = False
        # "standard", "model", "library" or "program"
        self.kind = kind
        self.is_standard = kind in ("standard", "model")
        self.is_first_party = not self.is_standard and (
            not crate or crate_graph.environment.is_first_party(crate)
        )
        self.is_editable = not self.is_standard and not (crate and crate.source)
        self.edition = (crate.manifest.get_field("edition") or "2015") if crate else "2021"
        self.root = ModuleScope(self, None, name, os.path.dirname(root))
        self.root.path = root
        # The crates named in `#[macro_use] extern crate`.
        self.macro_crates: list[str] = []
        self.cache: dict[object, object] = {}
        self._attributes: dict[tuple[object, ...], Attributes] = {}
        self._aliases: dict[str, str] = {}
        self._externs: dict[str, Unit | None] = {}
        # What the unit and those that it links have read. The unit is valid while they hold.
        self.reads = ReadSet()
        self._loaded_paths: set[str] = set()
        self._modules: dict[str, ModuleScope | None] = {}
        self._models: dict[FunctionItem, FunctionItem | None] = {}
        self._impls: dict[tuple[str, str], list[ImplItem]] = {}

    @cached_property
    @record_own_reads
    def configuration(self) -> Configuration:
        test = MAYBE if self.is_first_party and not self.is_dependency else NO
        if not self.crate or not self.builds:
            platforms = frozenset({Platform(self.crate_graph.environment.host_triple)})
            return Configuration(
                platforms, possible_features=None if self.is_first_party else frozenset(), test=test
            )
        configuration, manifest = self.builds.get_configuration(self.crate), self.crate.manifest
        if manifest.may_emit_features:
            configuration = replace(configuration, possible_features=None)
        return replace(configuration, test=test, has_build_script=manifest.build_script is not None)

    @property
    def is_target(self) -> bool:
        """False for a standalone file, which no known target includes as a module."""
        return bool(
            self.crate and find_root_targets(self.crate.manifest, Path(self.root.path or ""))
        )

    @property
    def is_build_script(self) -> bool:
        is_program = self.kind == "program"
        return is_program and bool(
            self.crate and str(self.crate.manifest.build_script) == self.root.path
        )

    @cached_property
    @record_own_reads
    def dependencies(self) -> Mapping[str, Crate | None]:
        """The dependencies by extern name. The value is None if the source is unknown."""
        if not self.crate or not self.builds:
            return {}
        return self.builds.get_dependencies(self.crate, is_build_script=self.is_build_script)

    def _get_open_text(self, path: str) -> str | None:
        return get_open_text(self.crate_graph.open_texts, path) if self.is_editable else None

    @record_own_reads
    def has_file(self, path: str) -> bool:
        self._loaded_paths.add(path)
        return self._get_open_text(path) is not None or is_file(path)

    @record_own_reads
    def load_source(self, path: str) -> FileSource:
        self._loaded_paths.add(path)
        text = self._get_open_text(path)
        if self.is_first_party:
            file = SourceFile(path, read_source_or_empty(path) if text is None else text)
            file.repair_syntax()
            return FileSource(file)
        store: OutlineStore = {}
        if text is None and (fingerprint := compute_stable_fingerprint(get_file_status(path))):
            cache = self.crate_graph.get_source_cache("outlines", self.root.directory)
            store = cache.get_entry(path, fingerprint)
        content = partial(self._read_source, path) if text is None else text
        file = SourceFile(path, content, unstable=self.is_standard, folded=True)
        return OutlinedSource(file, store)

    @record_own_reads
    def _read_source(self, path: str) -> str:
        return read_source_or_empty(path)

    def get_attributes(
        self, texts: Sequence[str], has_conditional_origin: bool = False
    ) -> Attributes:
        """Return the attributes `texts` under this unit's configuration. Equal lists share one."""
        key = has_conditional_origin, *texts
        if (attributes := self._attributes.get(key)) is None:
            attributes = Attributes(texts, self.configuration, has_conditional_origin)
            self._attributes[key] = attributes
        return attributes

    def may_include_file(self, path: str) -> bool:
        return path in self._loaded_paths

    def declare_extern(self, alias: str, crate: str, attributes: Attributes) -> None:
        self._aliases[alias] = crate
        if attributes.get_arguments("macro_use") is not None:
            self.macro_crates.append(crate)

    def get_extern(self, name: str) -> Unit | None:
        _ = self.root.namespace
        name = self._aliases.get(name, name)
        if name == "self":
            return self
        if name not in self._externs:
            self._externs[name] = extern = self._find_extern(name)
            if extern:
                self.reads.included[extern.reads] = None
        return self._externs[name]

    def _find_extern(self, name: str) -> Unit | None:
        crate, builds = self.crate, self.builds
        if _BINDINGS_ONLY.fullmatch(name):
            return None
        if builds and name in self.dependencies:
            dependency = self.dependencies[name]
            return self.crate_graph.get_library(dependency, builds) if dependency else None
        if crate and builds and self.kind == "program" and name == crate.manifest.library_name:
            return self.crate_graph.get_library(crate, builds)
        if name == "forewarn":
            return self.crate_graph.model
        if name in STANDARD_CRATES:
            return self.crate_graph.standard.get(name, self.crate_graph.model)
        return None

    def substitute_model(self, item: Item) -> Item:
        """Return the model of the standard library's `item`, or `item` if it has none."""
        module = item.module
        if self.kind != "standard" or item.owner or not module.name:
            return item
        is_nested = (
            not isinstance(item, FunctionItem | RecordItem) or module.top_name == "collections"
        )
        if module.depth > 2 + is_nested:
            return item
        model = self.crate_graph.find_model_item(module.top_name, item.name)
        if model is None or type(model) is not type(item):
            return item
        model.cache["real"] = item
        return model

    def get_method_model(self, function: FunctionItem) -> FunctionItem | None:
        """Return the model that is evaluated instead of this crate's method `function`, or None."""
        if function not in self._models:
            self._models[function] = self._find_model(function)
        return self._models[function]

    def _find_model(self, function: FunctionItem) -> FunctionItem | None:
        for impl in (
            self._overlay.namespace.impls
            if self._overlay and function.module is not self._overlay
            else ()
        ):
            owner = function.owner
            if isinstance(owner, ImplItem) and (impl.name, impl.trait_name) == (
                owner.name,
                owner.trait_name,
            ):
                members = impl.members.get_entries(function.name)
                if members and isinstance(members[0], FunctionItem):
                    return (
                        members[0]
                        if len(members[0].parameters) == len(function.parameters)
                        else None
                    )
        return None

    @cached_property
    def _overlay(self) -> ModuleScope | None:
        path = MODELS / (self.crate.name if self.crate else self.name) / "lib.rs"
        if self.kind != "library" or not path.is_file():
            return None
        module = ModuleScope(self, self.root, "forewarn", str(path.parent))
        module.path, module.is_overlay = str(path), True
        return module

    @cached_property
    @record_own_reads
    def text_index(self) -> CrateTextIndex | None:
        """None for a unit whose modules are all parsed."""
        if self.kind in ("program", "model"):
            return None
        directory = self.root.directory
        skipped = _PLATFORM_DIRECTORIES if self.is_standard else frozenset()
        cache = self.crate_graph.get_source_cache("scans", directory)
        return CrateTextIndex(directory, skipped, cache, self._get_open_text)

    def find_modules(
        self, select_paths: Callable[[CrateTextIndex], list[str]]
    ) -> Iterator[ModuleScope]:
        """Yield the modules of the files that `select_paths` selects, and of never saved files.

        Without a text index, yield every module.
        """
        if not self.text_index:
            yield from self.list_all_modules()
            return
        unsaved = [
            path
            for path in (self.crate_graph.open_texts if self.is_editable else ())
            if path.startswith(self.root.directory) and not self.text_index.has_file(path)
        ]
        for path in dict.fromkeys([*select_paths(self.text_index), *unsaved]):
            if module := self.get_module(path):
                yield from module.iterate_same_file_modules()

    def list_all_modules(self) -> list[ModuleScope]:
        modules = [self.root]
        for module in modules:
            module.namespace.expand_matching_macros("mod")
            modules += module.list_submodules()
        return modules

    def get_module(self, path: str) -> ModuleScope | None:
        if path not in self._modules:
            self._modules[path] = None
            self._modules[path] = _find_module(self.root, path) or self._find_relocated_module(path)
        return self._modules[path]

    def _find_relocated_module(self, path: str) -> ModuleScope | None:
        """Find the module at `path` through a `#[path]` attribute in another directory."""
        if self.is_standard or not self.text_index:
            return None
        name = os.path.basename(path)
        parents = map(self.get_module, self.text_index.find_files_containing(name + '"'))
        children = (child for parent in parents if parent for child in parent.list_submodules())
        return next((child for child in children if child.path == path), None)

    def find_impls(self, trait: str, subject: str) -> list[ImplItem]:
        """Return the impls of `trait` (inherent, if empty) that may be for the type `subject`."""
        if (trait, subject) not in self._impls:
            impls = []
            text_index = None if self.is_standard else self.text_index
            names = text_index.expand_aliases(subject) if text_index else [subject]
            macro_subjects = names if trait or subject.isidentifier() else []
            if trait and self.kind != "standard":
                macro_subjects = [""]

            def select_paths(text_index: CrateTextIndex) -> list[str]:
                return [path for name in names for path in text_index.find_impl_files(trait, name)]

            for module in self.find_modules(select_paths):
                impls += module.namespace.find_impls(trait, macro_subjects)
            self._impls[trait, subject] = impls
        return self._impls[trait, subject]


def _find_module(module: ModuleScope, path: str) -> ModuleScope | None:
    if module.path == path:
        return module
    child_name = os.path.relpath(path, module.directory).split(os.sep)[0].removesuffix(".rs")
    named_children = [
        entry
        for entry in module.namespace.get_entries(child_name)
        if isinstance(entry, ModuleScope)
    ]
    if not named_children:
        module.namespace.expand_matching_macros("mod", child_name)
    # `#[path]` can put a module's file anywhere.
    for child in [
        *named_children,
        *(submodule for submodule in module.list_submodules() if submodule not in named_children),
    ]:
        if child.path == path:
            return child
        is_relocated = (
            child.path is not None
            and child.directory == os.path.dirname(child.path)
            and not child.path.endswith("mod.rs")
        )
        is_candidate = child in named_children or not (named_children and is_relocated)
        if (
            is_candidate
            and path.startswith(child.directory + os.sep)
            and (descendant := _find_module(child, path))
        ):
            return descendant
    return None
