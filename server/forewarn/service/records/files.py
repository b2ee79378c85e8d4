"""Selects the record files and the record directory that an operation works on."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from forewarn.base.types import ForewarnError
from forewarn.project.roots import find_root
from forewarn.records.sources import (
    RecordFile,
    get_project_directory,
    get_user_directory,
    list_files,
    list_record_files,
)
from forewarn.service.project_config import ProjectOptions, load_project_settings


def get_record_directory(*, in_project: bool) -> Path:
    """Return the record directory of the working directory's project, or else the user's."""
    return get_project_directory(find_root(Path.cwd())) if in_project else get_user_directory()


def list_files_in_use(options: ProjectOptions) -> list[RecordFile]:
    root = find_root(Path.cwd())
    return list_record_files(root, load_project_settings(options, root))


def list_named_files(paths: Sequence[str]) -> list[RecordFile]:
    if missing_paths := [path for path in paths if not os.path.exists(path)]:
        raise ForewarnError(f"{missing_paths[0]}: no such file or directory")
    return [file for path in paths for file in list_files(path, "given")]
