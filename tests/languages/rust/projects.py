"""Cargo projects for tests, and their prerequisites."""

import os
import subprocess
from pathlib import Path

from forewarn.base.types import Document
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests import prerequisites


def write_files(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def create_manifest(name, tables="", version="1.0.0"):
    return f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n{tables}\n'


class Project:
    """A package named `app`, with an optional sibling library `shop`."""

    def __init__(self, directory, dependencies="", library=None):
        self.root = directory / "app"
        self.main = self.root / "src" / "main.rs"
        if library is not None:
            files = library if isinstance(library, dict) else {"src/lib.rs": library}
            write_files(directory / "shop", {"Cargo.toml": create_manifest("shop"), **files})
            dependencies += '\nshop = { path = "../shop" }'
        tables = f"[dependencies]\n{dependencies}"
        write_files(
            self.root,
            {"Cargo.toml": create_manifest("app", tables), "src/main.rs": "fn main() {}\n"},
        )
        self.workspace = Workspace(self.root, Settings())

    def write_main(self, text):
        self.main.write_bytes(text.encode())
        return Document(str(self.main), text)

    def check_source(self, text):
        return self.workspace.check_document(self.write_main(text))

    def get_call_report(self, text, needle):
        before = text[: text.index(needle)].split("\n")
        return self.workspace.analyze_call_at(
            self.write_main(text), len(before), len(before[-1]) + 1
        )

    def run_cargo(self, *arguments, backtrace="0"):
        target = os.environ.get("FOREWARN_TEST_CARGO_TARGET", self.root / "target")
        variables = {"CARGO_TARGET_DIR": str(target), "CARGO_PROFILE_DEV_DEBUG": "line-tables-only"}
        return subprocess.run(
            [prerequisites.require_program("cargo"), *arguments, "--quiet"],
            cwd=self.root,
            env=os.environ | variables | {"RUST_BACKTRACE": backtrace},
            capture_output=True,
            text=True,
        )


def require_rust_src():
    return prerequisites.require_path("RUST_SRC_PATH", "the library directory of rust-src")


def fetch_project(directory, dependencies):
    """Return a project in `directory` whose `dependencies` Cargo has fetched."""
    prerequisites.require_path(
        "FOREWARN_TEST_CARGO_TARGET", "a directory in which to build crates from the registry"
    )
    require_rust_src()
    project = Project(Path(directory), dependencies)
    result = project.run_cargo("fetch")
    assert result.returncode == 0, result.stderr
    return project
