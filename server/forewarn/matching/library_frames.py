"""Maps the path of a frame, possibly from another machine, to an installed file."""

from __future__ import annotations

import os
import re
from pathlib import Path

from forewarn.base.filesystem import is_within
from forewarn.base.positions import split_lines
from forewarn.base.types import ForewarnError, Frame
from forewarn.index.dependency_sites import DependencySites
from forewarn.languages.registry import find_language

_VERSION = re.compile(r"-?\d+\.\d.*")
_SITE_PACKAGES = "site-packages"
_DIRECTORY_ALIASES = {"dist-packages": _SITE_PACKAGES, "Lib": "python"}
_MAX_PATH_PARTS = 64


def find_installed_file(path: str, root: Path, sites: DependencySites) -> str | None:
    if (language := find_language(path)) is None:
        return None
    parts = [part for part in path.replace("\\", "/").split("/") if part not in (".", "..")]
    if os.path.isfile(local_path := os.path.normpath(os.path.join(root, path))):
        if sites.find_package(local_path):
            return local_path
        if is_within(local_path, str(root)) and _SITE_PACKAGES not in parts:
            return None
    parts = parts[-_MAX_PATH_PARTS:]
    directories: dict[str, list[str]] = {}
    for directory in sites.list_package_roots(language.name):
        directories.setdefault(_normalize_directory_name(os.path.basename(directory)), []).append(
            directory
        )
    for start in range(len(parts)):
        # `src/lib.rs` or `json/decoder.py` is ambiguous; the parent directory identifies the owner.
        parent = parts[start - 1] if start else _SITE_PACKAGES * (len(parts) > 1)
        equivalents = directories.get(_normalize_directory_name(parent), []) if parent else []
        for directory in sorted(
            equivalents, key=lambda candidate_root: os.path.basename(candidate_root) != parent
        ):
            candidate = os.path.join(directory, *parts[start:])
            if os.path.isfile(candidate) and sites.find_package(candidate):
                return candidate
    return None


def _normalize_directory_name(directory: str) -> str:
    """Return the same name for `python3.9` and `python3.12`, or for two versions of a crate."""
    return _DIRECTORY_ALIASES.get(directory) or _VERSION.sub("", directory)


def _read_line(path: str, line_number: int) -> str:
    """Return the line at `line_number` of `path`; empty if there is none."""
    language = find_language(path)
    try:
        lines = split_lines(language.read_document(path).text) if language else []
    except ForewarnError:
        return ""
    return lines[line_number - 1] if 0 < line_number <= len(lines) else ""


def has_matching_source(frame: Frame, path: str) -> bool | None:
    """Return whether `path` has `frame.source` at `frame.line`; None if the log has no source."""
    if not frame.source:
        return None
    installed = "".join(_read_line(path, frame.line).split())
    # A log may truncate the line, or print the rest of the statement too.
    printed = "".join(frame.source.split()).removesuffix("…")
    return bool(installed) and (installed.startswith(printed) or printed.startswith(installed))
