"""The supported languages. Components are imported on first use, to reduce startup time."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from forewarn.base.read_set import FactDeriver
    from forewarn.base.types import AnalysisWarning, Document, Package
    from forewarn.languages.comments import CommentIndex
    from forewarn.languages.failure_rules import FailureRules
    from forewarn.languages.protocols import (
        Analyzer,
        Environment,
        ScopeLookup,
        SiteExtractor,
        SiteLookup,
    )
    from forewarn.project.settings import Settings


class Language(Protocol):
    name: str
    suffixes: tuple[str, ...]
    comment_prefix: str
    # The name of the `Package` that is the standard library.
    standard_library: str
    # The files in a package's root, besides its sources, that affect its analysis.
    package_manifests: tuple[str, ...]

    def read_document(self, path: str) -> Document:
        """Read the project file `path`. Raise `ForewarnError` with the cause on failure."""

    def detect_encoding(self, data: bytes) -> str:
        """Return the encoding that `read_document` uses for a file whose content is `data`."""

    def index_comments(self, document: Document) -> CommentIndex: ...

    def find_environment(self, root: Path, settings: Settings) -> Environment: ...

    def create_scope_finder(self, root: Path, settings: Settings) -> ScopeLookup | None:
        """Return None if all of a project's files use one environment."""

    def find_unparsed_source(self, document: Document) -> list[AnalysisWarning]:
        """Return a warning if the analysis skips part of the saved file `document`."""

    def explain_unresolved_imports(
        self, document: Document, settings: Settings
    ) -> list[AnalysisWarning]:
        """Return further warnings for a `document` that has an unresolved import."""

    def is_own_symbol(self, symbol: str) -> bool:
        """Return whether the qualified name `symbol` has a syntax that no other language has."""

    def create_failure_rules(self) -> FailureRules: ...

    def create_extractor(self, package: Package) -> SiteExtractor: ...

    def create_analyzer(
        self, root: Path, environment: Environment, sites: SiteLookup
    ) -> Analyzer: ...

    def create_fact_deriver(self, root: Path) -> FactDeriver:
        """Return the function that validates the stored facts of the project at `root`."""


class Python:
    name = "python"
    suffixes: tuple[str, ...] = (".py", ".ipynb")
    comment_prefix = "#"
    standard_library = "stdlib"
    package_manifests: tuple[str, ...] = ()

    def read_document(self, path: str) -> Document:
        from forewarn.languages.python.syntax.documents import read_document

        return read_document(path)

    def detect_encoding(self, data: bytes) -> str:
        from forewarn.languages.python.syntax.documents import detect_encoding

        return detect_encoding(data)

    def index_comments(self, document: Document) -> CommentIndex:
        from forewarn.languages.python.syntax.comments import PythonComments

        return PythonComments(document)

    def find_environment(self, root: Path, settings: Settings) -> Environment:
        from forewarn.languages.python.environment.python_environment import find_environment

        return find_environment(root, settings.python, settings.scope, settings.working_directory)

    def create_scope_finder(self, root: Path, settings: Settings) -> ScopeLookup | None:
        from forewarn.languages.python.environment.discovery.scopes import ScopeFinder

        return ScopeFinder(root, settings)

    def find_unparsed_source(self, document: Document) -> list[AnalysisWarning]:
        from forewarn.languages.python.syntax.unparsed import find_unparsed_source

        # Syntax errors are routine in a notebook.
        return find_unparsed_source(document) if document.path.endswith(".py") else []

    def explain_unresolved_imports(
        self, document: Document, settings: Settings
    ) -> list[AnalysisWarning]:
        from forewarn.languages.python.environment.discovery.scopes import check_script_scope

        return check_script_scope(document, settings.scope)

    def is_own_symbol(self, symbol: str) -> bool:
        return False

    def create_failure_rules(self) -> FailureRules:
        from forewarn.languages.python.failure_rules import PythonFailureRules

        return PythonFailureRules()

    def create_extractor(self, package: Package) -> SiteExtractor:
        from forewarn.languages.python.extraction.extractor import PythonSiteExtractor

        return PythonSiteExtractor(package)

    def create_analyzer(self, root: Path, environment: Environment, sites: SiteLookup) -> Analyzer:
        from forewarn.languages.python.analyzer import PythonAnalyzer
        from forewarn.languages.python.environment.python_environment import PythonEnvironment

        assert isinstance(environment, PythonEnvironment)
        return PythonAnalyzer(root, environment, sites)

    def create_fact_deriver(self, root: Path) -> FactDeriver:
        @cache
        def load_deriver() -> FactDeriver:
            from forewarn.base.runtime import ensure_recursion_limit
            from forewarn.languages.python.project_index.index import ProjectIndex

            ensure_recursion_limit()
            return ProjectIndex(str(root)).derive_facts

        # While no file of the project has changed, nothing is imported.
        return lambda facts, open_texts: load_deriver()(facts, open_texts)


class Rust:
    name = "rust"
    suffixes: tuple[str, ...] = (".rs",)
    comment_prefix = "//"
    standard_library = "std"
    package_manifests: tuple[str, ...] = ("Cargo.toml",)

    def read_document(self, path: str) -> Document:
        from forewarn.languages.rust.syntax.documents import read_document

        return read_document(path)

    def detect_encoding(self, data: bytes) -> str:
        return "utf-8-sig"

    def index_comments(self, document: Document) -> CommentIndex:
        from forewarn.languages.rust.syntax.comments import RustComments

        return RustComments(document)

    def find_environment(self, root: Path, settings: Settings) -> Environment:
        from forewarn.languages.rust.environment.rust_environment import RustEnvironment

        return RustEnvironment(root)

    def create_scope_finder(self, root: Path, settings: Settings) -> ScopeLookup | None:
        return None

    def find_unparsed_source(self, document: Document) -> list[AnalysisWarning]:
        return []

    def explain_unresolved_imports(
        self, document: Document, settings: Settings
    ) -> list[AnalysisWarning]:
        return []

    def is_own_symbol(self, symbol: str) -> bool:
        return "::" in symbol

    def create_failure_rules(self) -> FailureRules:
        from forewarn.languages.rust.failure_rules import RustFailureRules

        return RustFailureRules()

    def create_extractor(self, package: Package) -> SiteExtractor:
        from forewarn.languages.rust.extraction.extractor import RustSiteExtractor

        return RustSiteExtractor(package)

    def create_analyzer(self, root: Path, environment: Environment, sites: SiteLookup) -> Analyzer:
        from forewarn.languages.rust.analyzer import RustAnalyzer
        from forewarn.languages.rust.environment.rust_environment import RustEnvironment

        assert isinstance(environment, RustEnvironment)
        return RustAnalyzer(environment, sites)

    def create_fact_deriver(self, root: Path) -> FactDeriver:
        from forewarn.base.read_set_encoding import reject_facts

        return reject_facts


LANGUAGES: dict[str, Language] = {"python": Python(), "rust": Rust()}


def find_language(path: str) -> Language | None:
    return next(
        (language for language in LANGUAGES.values() if path.endswith(language.suffixes)), None
    )


@cache
def _load_failure_rules() -> dict[str | None, FailureRules]:
    from forewarn.languages.failure_rules import FailureRules
    from forewarn.languages.trace_only import TRACE_ONLY_RULES

    rules: dict[str | None, FailureRules] = {None: FailureRules()}
    rules.update(TRACE_ONLY_RULES.items())
    rules.update((name, language.create_failure_rules()) for name, language in LANGUAGES.items())
    return rules


def list_failure_rules() -> Collection[FailureRules]:
    """Return the rules of every language, for text whose language is not certain."""
    return _load_failure_rules().values()


def get_failure_rules(language_name: str | None) -> FailureRules:
    """Return the rules for a trace of `language_name`; the defaults if that is unknown."""
    rules = _load_failure_rules()
    return rules.get(language_name, rules[None])


def get_file_failure_rules(path: str) -> FailureRules:
    """Return the rules for the source file `path`; the defaults if its suffix is unknown."""
    for rules in list_failure_rules():
        if path.endswith(rules.source_suffixes):
            return rules
    return get_failure_rules(None)


def is_builtin_class(name: str) -> bool:
    return any(rules.is_builtin_class(name) for rules in list_failure_rules())
