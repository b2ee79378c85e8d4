"""The extraction worker process. It serves requests from stdin until that closes."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Protocol, runtime_checkable

from forewarn.base.runtime import disable_garbage_collector
from forewarn.base.types import Package, Site
from forewarn.base.worker_process import serve_requests
from forewarn.index.site_index import IndexEntry
from forewarn.index.site_rows import compute_file_label, encode_site, format_imports_label
from forewarn.languages.protocols import SiteExtractor
from forewarn.languages.registry import LANGUAGES


@runtime_checkable
class ExtendedSiteExtractor(Protocol):
    """Optional extractor methods that help to match messages that have no frames."""

    def extract_helper_sites(self, path: str) -> Sequence[Site]:
        """Return the sites of raising helpers, in any file, with the messages `path` passes."""

    def list_required_modules(self, path: str) -> Sequence[str]:
        """Return the top-level modules that the file at `path` requires."""


@lru_cache(maxsize=1)
def _get_extractor(package: Package) -> SiteExtractor:
    _get_extractor.cache_clear()
    gc.collect()
    return LANGUAGES[package.language].create_extractor(package)


def extract_file_entries(package: Package, path: str) -> Iterator[IndexEntry]:
    if (label := compute_file_label(package, path)) is None:
        return
    extractor = _get_extractor(package)
    for site in extractor.extract_sites(path):
        yield encode_site(package, site, [label])
    if isinstance(extractor, ExtendedSiteExtractor):
        for site in extractor.extract_helper_sites(path):
            yield encode_site(package, site, [])
        if modules := extractor.list_required_modules(path):
            yield IndexEntry(json.dumps(modules), [format_imports_label(package, path)], ())


def _extract_entries(request: tuple[Package, Sequence[str]]) -> list[IndexEntry]:
    package, paths = request
    return [entry for path in paths for entry in extract_file_entries(package, path)]


def main() -> None:
    if sys.platform != "win32":
        os.nice(5)
    # The garbage collector would traverse every syntax tree repeatedly during parsing.
    disable_garbage_collector()
    serve_requests(_extract_entries)
