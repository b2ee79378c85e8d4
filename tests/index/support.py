"""A test project with an environment of fake installed libraries."""

import json
import os
import textwrap

from forewarn.languages.python.environment.python_environment import find_environment
from forewarn.project.settings import Settings
from forewarn.service.catalog import Catalog


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip().encode())
    return path


class Project:
    def __init__(self, directory):
        self.root = directory / "project"
        self.root.mkdir(parents=True)
        self.prefix = directory / "env"
        stdlib = self.prefix / "lib/python3.11"
        self.site = stdlib / "site-packages"
        self.site.mkdir(parents=True)
        write_file(stdlib / "os.py", "")
        write_file(self.prefix / "bin/python", "")

    def install_package(self, name, files, version="1.0", repo=None):
        for old in self.site.glob(f"{name}-*.dist-info"):
            old.rename(self.site / f"{name}-{version}.dist-info")
        for path, text in files.items():
            write_file(self.site / path, text)
        info = self.site / f"{name}-{version}.dist-info"
        url = f"Project-URL: Source, https://github.com/{repo}\n" if repo else ""
        write_file(info / "METADATA", f"Name: {name}\nVersion: {version}\n{url}")
        write_file(info / "RECORD", "".join(f"{path},,\n" for path in files))

    def add_record(self, record_id, message, path, **fields):
        record = {"id": record_id, "repo": "acme/kiln", "errorMessage": message, "filePath": path}
        write_file(self.root / f".forewarn/records/{record_id}.json", json.dumps(record | fields))

    def get_installed_path(self, name):
        return os.path.join(self.site, *name.split("/"))

    def create_catalog(self, **settings):
        environments = {"python": find_environment(self.root, str(self.prefix))}
        return Catalog(self.root, Settings(**settings), environments)


def list_locations(matches):
    return [(match.site.short_path, match.site.line) for match in matches if match.site]
