"""Installed distributions, as their `.dist-info` and `.egg-info` describe them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from forewarn.base.filesystem import fingerprint_file, read_metadata
from forewarn.base.package_names import normalize_package_name, parse_github_repository

METADATA_SUFFIXES = (".dist-info", ".egg-info")
# Project URL labels, ordered by how probably they name the source repository.
_SOURCE_LABELS = ("source", "repo", "code", "github", "home", "issue", "track", "bug", "download")


class Distribution:
    """Reads each metadata file lazily, as most queries concern one distribution of many."""

    def __init__(self, site: str, entry: str) -> None:
        self.site = site
        self._directory = os.path.join(site, entry)
        name, _, rest = os.path.splitext(entry)[0].partition("-")
        self.name = normalize_package_name(name)
        self._named_version = rest.partition("-")[0]

    @property
    def version(self) -> str:
        return self._named_version or next(iter(self._read_headers("Version")), "")

    @property
    def has_file_list(self) -> bool:
        return bool(self._record)

    def compute_fingerprint(self) -> str:
        """Return a value that is equal for two installs of one wheel, which share an index."""
        if ",sha256=" not in self._record:
            return fingerprint_file(os.path.join(self._directory, "RECORD"))
        # Scripts are outside the site directory, and each contains its interpreter's path.
        return re.sub(r"\n\.\./[^\n]*", "", self._record)

    def has_file(self, relative_path: str) -> bool:
        return f"\n{relative_path}," in self._record

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """Its outermost packages and modules, below any namespace that it shares with others."""
        declared = self._read_file("top_level.txt").split()
        if not self._record:
            names = declared or [self.name.replace("-", "_")]
            entries = [entry for name in names for entry in (name, f"{name}.py")]
            return tuple(filter(os.path.exists, self._resolve_entries(entries)))
        # Avoids scanning a list of many thousand files.
        if declared and all(self.has_file(f"{name}/__init__.py") for name in declared):
            return self._resolve_entries(declared)
        modules = (path.removesuffix("/__init__.py") for path in self._list_python_files())
        return self._resolve_entries(filter_outermost_paths(modules, "/"))

    def find_repository(self) -> str | None:
        links = [link.partition(",")[::2] for link in self._read_headers("Project-URL")]
        links += [("home", url) for url in self._read_headers("Home-page")]
        links += [("download", url) for url in self._read_headers("Download-URL")]
        for keyword in (*_SOURCE_LABELS, ""):
            for label, url in links:
                if keyword in label.lower() and (repository := parse_github_repository(url)):
                    return repository
        return None

    @cached_property
    def _record(self) -> str:
        text = self._read_file("RECORD")
        return text and "\n" + text

    def _list_python_files(self) -> Iterator[str]:
        """Yield the relative paths of the `.py` files in `RECORD` that are inside the site."""
        # A path that CSV quotes is not importable, so the first comma ends every relevant one.
        # csv adds a fifth to the time of listing the packages, and importlib.metadata more.
        for line in self._record.split("\n"):
            if ".py," in line and line[0] not in './",':
                yield line.partition(",")[0]

    def _read_headers(self, name: str) -> list[str]:
        # An old `.egg-info` is a file that holds the headers itself.
        text = (
            self._read_file("METADATA")
            or self._read_file("PKG-INFO")
            or read_metadata(self._directory)
        )
        head = text.replace("\r\n", "\n").partition("\n\n")[0]
        return re.findall(rf"(?im)^{name}: *(.*)$", head)

    def _read_file(self, name: str) -> str:
        return read_metadata(os.path.join(self._directory, name))

    def _resolve_entries(self, entries: Iterable[str]) -> tuple[str, ...]:
        return tuple(os.path.join(self.site, *entry.split("/")) for entry in entries)


def filter_outermost_paths(paths: Iterable[str], separator: str = os.sep) -> list[str]:
    """Return the `paths` that are inside none of the others."""
    kept: list[str] = []
    for path in sorted(path + separator for path in paths):
        if not kept or not path.startswith(kept[-1]):
            kept.append(path)
    return [path[:-1] for path in kept]
