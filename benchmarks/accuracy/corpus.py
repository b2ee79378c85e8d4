"""The input of one `forewarn check` process."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Corpus:
    root: Path
    # The PATH arguments of `check`.
    targets: list[Path]
    working_directory: Path | None = None
    # Reports show a file as `prefix` followed by its alias, or else by its path relative to `root`.
    prefix: str = ""
    aliases: Mapping[str, str] = field(default_factory=dict)

    def format_path(self, path: str) -> str:
        """Return a name for `path` that does not depend on the temporary directory."""
        if not Path(path).is_relative_to(self.root):
            return path
        relative_path = Path(path).relative_to(self.root).as_posix()
        return self.prefix + self.aliases.get(relative_path, relative_path)
