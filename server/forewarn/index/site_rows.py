"""Serializes sites with paths relative to their package, so that environments can share them."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any
from zlib import crc32

from forewarn.base.cache_file import fingerprint_own_code
from forewarn.base.filesystem import MB, read_bytes
from forewarn.base.types import ForewarnError, Package, Site, Template
from forewarn.index.keys import compute_class_key, list_key_choices
from forewarn.index.site_index import IndexEntry
from forewarn.languages.registry import is_builtin_class

_MAX_FILE_BYTES = 20 * MB


def get_family_name(package: Package) -> str:
    return ascii(f"{package.language} {package.name}")


def get_collection_name(package: Package) -> str:
    parts = (
        package.version,
        package.fingerprint,
        fingerprint_own_code("languages", package.language, "extraction"),
    )
    return get_family_name(package) + ascii(parts)


def compute_file_label(package: Package, path: str) -> str | None:
    """Return a label of `path` and its checksum, to detect edits that the fingerprint misses."""
    try:
        return (
            f"{get_package_relative_path(package, path)} {crc32(read_bytes(path, _MAX_FILE_BYTES))}"
        )
    except ForewarnError:
        return None


def format_imports_label(package: Package, path: str) -> str:
    return f"needs {get_package_relative_path(package, path)}"


def get_package_relative_path(package: Package, path: str) -> str:
    """Return `path` relative to `package.root`. A model is outside it, and stays absolute."""
    return path.removeprefix(os.path.join(package.root, ""))


def encode_site(package: Package, site: Site, labels: Sequence[str]) -> IndexEntry:
    row = (
        get_package_relative_path(package, site.path),
        site.short_path,
        site.line,
        site.end_line,
        site.function,
        site.error_class,
        [(template.literals, template.placeholders) for template in site.templates],
        site.guard,
        site.model_id,
    )
    choices = list_key_choices(site.templates)
    if not site.templates and site.error_class and not is_builtin_class(site.error_class):
        choices = [[compute_class_key(site.error_class)]]
    return IndexEntry(json.dumps(row), labels, choices)


def decode_site(package: Package, row: Any) -> Site:
    path, short_path, line, end_line, function, error_class, templates, guard, model_id = row
    return Site(
        package.name,
        package.version,
        os.path.join(package.root, path),
        short_path,
        line,
        end_line,
        function,
        error_class,
        tuple(
            Template(tuple(literals), tuple(placeholders)) for literals, placeholders in templates
        ),
        guard,
        model_id,
    )
