"""What shell scripts and configuration files may set up for the project's programs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from forewarn.base.filesystem import read_metadata
from forewarn.languages.python.project_index.path_edits import extract_python_path

MAX_LAUNCH_FILES = 500

_TARGET = re.compile(r"_target_:[ \t\"']*([\w.]+)")
_PYTEST_PLUGIN = re.compile(r"""(?:(?<!\w)-p[ "',]*|pytest11]\s*[\w-]+ *= *["'])([\w.]+)""")
_VARIABLE_ASSIGNMENT = re.compile(r"\b([A-Z][A-Z0-9_]+)[ \t]*[=:]")


class LaunchSettings(NamedTuple):
    environment_variables: frozenset[str]
    python_path: list[str]
    pytest_plugins: list[str]
    # The dotted names in Hydra `_target_` settings.
    targets: list[str]


def read_launch_settings(paths: Sequence[str]) -> LaunchSettings:
    texts = {path: read_metadata(path) for path in paths[:MAX_LAUNCH_FILES]}

    def find_names(pattern: re.Pattern[str]) -> list[str]:
        return list(
            dict.fromkeys(name for text in texts.values() for name in pattern.findall(text))
        )

    return LaunchSettings(
        frozenset(find_names(_VARIABLE_ASSIGNMENT)),
        [entry for path, text in texts.items() for entry in extract_python_path(path, text)],
        find_names(_PYTEST_PLUGIN),
        find_names(_TARGET),
    )
