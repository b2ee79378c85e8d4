"""Canonical forms of the names of packages and their repositories."""

from __future__ import annotations

import re
from functools import lru_cache

_GITHUB_URL = r"(?i)github\.com[/:]([\w-]+/[\w.-]+)"
_NON_REPOSITORY_PREFIXES = ("sponsors/", "orgs/", "users/")


@lru_cache(maxsize=512)
def normalize_package_name(name: str) -> str:
    """Return the PEP 503 form of `name`.

    This is `packaging.utils.canonicalize_name`, whose import would slow every cached command.
    """
    return re.sub(r"[-_.]+", "-", name).lower()


def parse_github_repository(url: str) -> str | None:
    """Return the `owner/name` in an HTTP or SSH `url`, or None if it is no GitHub repository."""
    match = re.search(_GITHUB_URL, url)
    if match is None or match[1].lower().startswith(_NON_REPOSITORY_PREFIXES):
        return None
    return match[1].removesuffix(".git")
