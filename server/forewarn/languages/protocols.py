"""The interfaces between a language implementation and the rest of forewarn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from forewarn.base.types import (
    CallReport,
    CancellationCheck,
    Document,
    EnvironmentReport,
    Finding,
    Frame,
    Package,
    Site,
    Span,
    WarningHandler,
    ignore_warning,
)


class Environment(Protocol):
    """A project's dependencies, found by reading files alone."""

    def create_report(self) -> EnvironmentReport: ...

    def compute_fingerprint(self) -> str:
        """Return a cheap fingerprint that changes when a package is added, removed or upgraded."""

    def list_packages(self) -> Sequence[Package]: ...

    def find_package(self, path: str) -> Package | None:
        """Return the dependency that owns `path`, or None for a project file."""

    def find_repository(self, package: Package) -> str | None:
        """Return the GitHub `owner/name` from the metadata of `package`."""


class ScopeLookup(Protocol):
    """Finds the parts of a project that have an environment of their own."""

    def find_scope(self, path: str) -> str | None:
        """Return the script or subdirectory whose environment the source file `path` uses."""

    def find_directory_scope(self, directory: str) -> str | None: ...


class SiteExtractor(Protocol):
    """Extracts one package's raise sites. It needs only the package, so any process can run it."""

    def list_files(self) -> Sequence[str]: ...

    def extract_sites(self, path: str) -> Sequence[Site]:
        """Return the sites in `path`; none if it is unreadable or exceeds the limits."""


class SiteLookup(Protocol):
    """Looks up individual raise sites, whether or not their package is indexed yet."""

    def find_site(self, path: str, line: int) -> Site | None:
        """Return the innermost site in `path` that contains `line`."""

    def is_risky(self, path: str, line: int) -> bool:
        """Return whether the site's record is risky. Fast if `path` has no risky record."""


class DocumentChecker(Protocol):
    """Predicts the errors in a document.

    `open_texts` maps each open document's path to its text, which overrides the file on disk.
    """

    def check_document(
        self,
        document: Document,
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
        on_warning: WarningHandler = ignore_warning,
    ) -> Sequence[Finding]:
        """Return the findings. Their fixes are candidates, which `verify_fixes` must confirm."""

    def verify_fixes(
        self,
        document: Document,
        findings: Sequence[Finding],
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
    ) -> Sequence[Finding]:
        """Return `findings`, which are of `document`, with only the fixes that remove them."""


class CallInspector(Protocol):
    """Lists what a call or a function can raise, for hovers and `forewarn raises`."""

    def analyze_call_at(
        self, document: Document, line: int, column: int, open_texts: Mapping[str, str]
    ) -> CallReport | None: ...

    def analyze_symbol(self, symbol: str) -> CallReport | None:
        """Return what `symbol` can raise, or None if this language has no such symbol."""


class FailureLocator(Protocol):
    """Finds the user's code that is responsible for a failure in a log."""

    def find_callers(self, site: Site, documents: Sequence[Document]) -> Sequence[Frame]:
        """Return the calls in `documents` that can reach `site`."""

    def find_failing_span(self, document: Document, frame: Frame) -> tuple[Span, Span] | None:
        """Return the spans of the call that `frame` refers to and of its statement."""


class Analyzer(DocumentChecker, CallInspector, FailureLocator, Protocol):
    """The required capabilities, in one object so that they share caches. Not thread-safe."""
