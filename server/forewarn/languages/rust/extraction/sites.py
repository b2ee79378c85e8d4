"""Builds a `Site` from a location in a package."""

from __future__ import annotations

import os

from forewarn.base.types import Package, Site, Template
from forewarn.languages.rust.environment.rust_environment import STANDARD

PANIC = "panic"


def create_site(
    package: Package,
    path: str,
    lines: tuple[int, int],
    function: str,
    error_class: str | None,
    templates: tuple[Template, ...],
    guard: str,
) -> Site:
    relative = path.removeprefix(package.root).replace(os.sep, "/")
    # The standard library's root contains its crates by name; a crate's root name has a version.
    display_path = relative[1:] if package.name == STANDARD else package.name + relative
    return Site(
        package.name,
        package.version,
        path,
        display_path,
        *lines,
        function,
        error_class,
        templates,
        guard,
    )
