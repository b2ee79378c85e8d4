"""The directories that forewarn uses outside the project."""

from __future__ import annotations

import os
from pathlib import Path

MODELS_DIRECTORY = Path(os.path.abspath(__file__)).parent.parent / "models"


def get_cache_directory() -> Path:
    """Return the directory of disposable data, which projects share."""
    if override := os.environ.get("FOREWARN_CACHE_DIR"):
        return Path(override).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("forewarn", appauthor=False)


def get_data_directory() -> Path:
    """Return the directory of the user's own and synced records."""
    if override := os.environ.get("FOREWARN_DATA_DIR"):
        return Path(override).absolute()
    from platformdirs import user_data_path

    return user_data_path("forewarn", appauthor=False)
