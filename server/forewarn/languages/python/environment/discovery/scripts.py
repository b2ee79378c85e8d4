"""The environment that a runner created for one script with inline metadata (PEP 723)."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from forewarn.base.types import ForewarnError
from forewarn.languages.python.environment.discovery import hatch, pdm, uv
from forewarn.languages.python.environment.discovery.candidates import Candidate
from forewarn.project.path_classification import is_environment


def find_script_environment(script: Path) -> Candidate | None:
    def locate_environments(runner: str) -> Iterable[Path]:
        if runner == "uv":
            return uv.locate_script_environments(script)
        return [(hatch if runner == "hatch" else pdm).locate_script_environment(script)]

    for runner in ("uv", "hatch", "PDM"):
        # A runner whose configuration is invalid cannot have run the script.
        with suppress(ForewarnError):
            if prefix := next(filter(is_environment, locate_environments(runner)), None):
                return Candidate(f"{runner}, for the inline metadata of {script.name}", prefix)
    return None
