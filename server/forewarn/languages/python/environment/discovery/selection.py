"""Chooses a project's Python environment as its tools would, by reading files alone."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from forewarn.base.types import ForewarnError
from forewarn.languages.python.environment.discovery.candidates import Candidate
from forewarn.languages.python.environment.discovery.projects import find_project_candidates
from forewarn.languages.python.environment.layout import (
    Layout,
    create_fallback_layout,
    find_on_path,
    read_layout,
)

# What prek, `uv tool` and pipx write into an environment that holds one tool.
_TOOL_MARKERS = (".prek-hook.json", "uv-receipt.toml", "pipx_metadata.json")


def find_layout(root: Path, python: str | None, scope: Path | None = None) -> Layout:
    """Return the environment for the project at `root`, or for `scope` inside that project.

    `python` is the user's choice. `scope` is a result of `scopes.ScopeFinder.find_scope`.
    """
    if scope and os.path.isfile(scope):
        from forewarn.languages.python.environment.discovery.scripts import find_script_environment

        script = find_script_environment(scope)
        if script and (layout := read_layout(script.path, root)):
            return layout._replace(origin=script.origin)
    if python:
        return _read_named_layout(root, python)._replace(origin="the python option or setting")
    problems: list[str] = []
    for candidate in _find_candidates(scope or root, problems):
        if layout := read_layout(candidate.path, root):
            if candidate.packages_directory:
                site = candidate.packages_directory / "{}.{}".format(*layout.version) / "lib"
                layout = layout._replace(site_directories=(site, *layout.site_directories))
            return layout._replace(origin=candidate.origin, problems=(*problems, *layout.problems))
        if candidate.origin != "PATH":
            problems.append(
                f"{candidate.origin} is {candidate.path}, which is not a Python 3 environment"
            )
    problems.append("no environment was found, so only the standard library is known")
    return create_fallback_layout()._replace(problems=tuple(problems))


def _read_named_layout(root: Path, python: str) -> Layout:
    path = Path(os.path.abspath(root / os.path.expanduser(python)))
    if not os.path.lexists(path) and os.path.basename(python) == python:
        path = next(find_on_path(python), path)
    if not os.path.lexists(path):
        raise ForewarnError(f"the Python environment {path} does not exist")
    if layout := read_layout(path, root):
        return layout
    raise ForewarnError(
        f"{path} is not a Python 3 interpreter or environment: "
        "there is no pyvenv.cfg or standard library beside it"
    )


def _find_candidates(start: Path, problems: list[str]) -> Iterator[Candidate]:
    """Yield candidates by priority, appending unreadable configuration to `problems`."""
    virtual, conda = _get_active_environment("VIRTUAL_ENV"), _get_active_environment("CONDA_PREFIX")
    if virtual:
        yield virtual
    if conda and not _is_conda_base(conda.path):
        yield conda
        conda = None
    yield from find_project_candidates(start, problems)
    # Most conda users have `base` active in every shell, so it says nothing about the project.
    if conda:
        yield conda
    for path in find_on_path("python3", "python"):
        if not _is_tool_environment(path.parent.parent):
            yield Candidate("PATH", path)


def _get_active_environment(variable: str) -> Candidate | None:
    if not (value := os.environ.get(variable)):
        return None
    prefix = Path(os.path.abspath(value))
    return None if _is_tool_environment(prefix) else Candidate(variable, prefix)


def _is_conda_base(prefix: Path) -> bool:
    if name := os.environ.get("CONDA_DEFAULT_ENV"):
        return name == "base"
    return os.path.isdir(prefix / "condabin")


def _is_tool_environment(prefix: Path) -> bool:
    """Return whether a hook runner or launcher made `prefix` in order to run forewarn itself."""
    is_pre_commit = prefix.name.startswith("py_env-")
    is_uvx = prefix.parent.name == "archive-v0"
    return is_pre_commit or is_uvx or any(os.path.exists(prefix / name) for name in _TOOL_MARKERS)
