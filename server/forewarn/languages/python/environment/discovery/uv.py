"""uv's `UV_PROJECT_ENVIRONMENT`, and the `STEM-HASH` environments of scripts in its cache."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from forewarn.base.filesystem import list_directory
from forewarn.languages.python.environment.discovery.candidates import Candidate, read_text_setting
from forewarn.languages.python.environment.discovery.uv_hash import hash_rust_path

_OTHER_MANAGERS = ("poetry.lock", "pdm.lock", "Pipfile")


def find_environment(project: Path) -> Candidate | None:
    """Return `UV_PROJECT_ENVIRONMENT`, which is relative to the root of uv's workspace."""
    path = Path(os.path.abspath(project / os.environ["UV_PROJECT_ENVIRONMENT"]))
    candidate = Candidate("UV_PROJECT_ENVIRONMENT", path)
    if os.path.exists(project / "uv.lock"):
        return candidate
    # Here `project` is a member of a workspace, is not locked yet, or does not use uv at all.
    is_foreign = any(os.path.exists(project / name) for name in _OTHER_MANAGERS)
    return candidate if os.path.isdir(path) and not is_foreign else None


def locate_script_environments(script: Path) -> Iterator[Path]:
    """Yield each path at which `uv run` may have created the environment of `script`."""
    # uv hashes the path as it was given, joined to a working directory that has no links.
    spellings = (script, Path(os.path.realpath(script.parent), script.name))
    hashes = tuple(hash_rust_path(path) for path in dict.fromkeys(spellings))
    for cache in _list_cache_directories(script.parent):
        for bucket in list_directory(cache):
            if re.fullmatch(r"environments-v\d+", bucket):
                names = (name for name in list_directory(cache / bucket) if name.endswith(hashes))
                yield from (cache / bucket / name for name in names)


def _list_cache_directories(start: Path) -> Iterator[Path]:
    if path := os.environ.get("UV_CACHE_DIR"):
        yield Path(os.path.abspath(path))
    for directory in (start, *start.parents):
        path = read_text_setting(directory / "uv.toml", "cache-dir")
        if not path:
            path = read_text_setting(directory / "pyproject.toml", "tool", "uv", "cache-dir")
        if path:
            yield Path(os.path.abspath(directory / path))
    if sys.platform == "win32":
        configs = [os.environ.get(name, "") for name in ("APPDATA", "PROGRAMDATA")]
        default = os.path.join(os.environ.get("LOCALAPPDATA", ""), "uv", "cache")
    else:
        configs = [os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "/etc"]
        cache_home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        default = os.path.join(cache_home, "uv")
    files = [os.environ.get("UV_CONFIG_FILE"), *(f"{config}/uv/uv.toml" for config in configs)]
    for file in filter(None, files):
        if path := read_text_setting(Path(file), "cache-dir"):
            yield Path(os.path.abspath(path))
    yield Path(default)
    if sys.platform == "darwin":
        yield Path(os.path.expanduser("~/Library/Caches/uv"))
