"""A small test project with a virtual environment that contains the given library files."""

import sys
from pathlib import Path

from forewarn.base.types import Document
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace


class Project:
    def __init__(self, directory, libraries=(), files=(), records=()):
        self.root = directory / "project"
        version = "{}.{}".format(*sys.version_info)
        self.site_packages = directory / "venv" / "lib" / f"python{version}" / "site-packages"
        self.site_packages.mkdir(parents=True)
        self.root.mkdir()
        home = Path(sys.base_prefix) / "bin"
        (directory / "venv" / "pyvenv.cfg").write_text(f"home = {home}\nversion = {version}.0\n")
        for base, contents in ((self.site_packages, libraries), (self.root, files)):
            for name, text in dict(contents).items():
                (base / name).parent.mkdir(parents=True, exist_ok=True)
                (base / name).write_text(text, encoding="utf-8")
        settings = Settings(python=str(directory / "venv"), records=tuple(map(str, records)))
        self.workspace = Workspace(self.root, settings)

    def create_document(self, text, name="app.py"):
        return Document(str(self.root / name), text)

    def check_text(self, text):
        return self.workspace.check_document(self.create_document(text))

    def get_call_report(self, text, word):
        """Return the call report at the first occurrence of `word` in `text`."""
        preceding_lines = text[: text.index(word)].split("\n")
        return self.workspace.analyze_call_at(
            self.create_document(text), len(preceding_lines), len(preceding_lines[-1]) + 1
        )
