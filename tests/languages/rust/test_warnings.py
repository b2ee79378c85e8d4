"""Every condition that prevents the analysis of a file is reported."""

from functools import partial

import pytest

from forewarn.base.types import Document, never_cancel
from forewarn.languages.rust.analyzer import RustAnalyzer
from forewarn.languages.rust.environment.rust_environment import RustEnvironment
from forewarn.languages.rust.semantics import modules
from tests.languages.rust.projects import create_manifest, write_files
from tests.languages.rust.scenarios import isolate_cargo

MAIN = "fn main() {\n    dep::batch(0);\n}\n"
DEPENDENCIES = '[dependencies]\ndep = { path = "../dep" }\n'
FILES = {
    "dep/Cargo.toml": create_manifest("dep"),
    "dep/src/lib.rs": 'pub fn batch(size: usize) { assert!(size > 0, "empty") }',
    "app/Cargo.toml": create_manifest("app", DEPENDENCIES),
    "app/src/main.rs": MAIN,
    "rust-src/core/src/lib.rs": "",
}


class NoSites:
    def find_site(self, path, line):
        return None

    def is_risky(self, path, line):
        return False


@pytest.fixture
def create_checker(tmp_path, monkeypatch):
    isolate_cargo(monkeypatch, tmp_path)
    monkeypatch.setenv("RUST_SRC_PATH", str(tmp_path / "rust-src"))

    def check_file(analyzer, name="app/src/main.rs"):
        warnings, path = [], tmp_path / name
        document = Document(str(path), path.read_text())
        return analyzer.check_document(document, {}, never_cancel, warnings.append), warnings

    def create_file_checker(files):
        write_files(tmp_path, FILES | files)
        return partial(check_file, RustAnalyzer(RustEnvironment(tmp_path / "app"), NoSites()))

    return create_file_checker


def test_readable_project_has_no_warning(create_checker):
    findings, warnings = create_checker({})()
    assert (len(findings), warnings) == (1, [])


@pytest.mark.parametrize(
    "name",
    ["app/Cargo.toml", "app/Cargo.lock", "app/.cargo/config.toml", "dep/Cargo.toml", "Cargo.toml"],
)
def test_unreadable_file_is_reported_on_every_check(create_checker, tmp_path, name):
    check_file = create_checker({name: "\n[broken"})
    for _ in range(2):
        (warning,) = check_file()[1]
        assert (warning.kind, warning.path) == ("unreadable-manifest", str(tmp_path / name))
        assert f"{tmp_path / name}: not valid TOML" in warning.detail


def test_unfetched_dependency_is_reported(create_checker):
    package = create_manifest("app", DEPENDENCIES + 'absent = "1"')
    findings, (warning,) = create_checker({"app/Cargo.toml": package})()
    assert len(findings) == 1
    assert warning.kind == "environment"
    assert "absent; run `cargo fetch`" in warning.detail


def test_stale_lock_file_is_ignored(create_checker):
    files = {
        "app/Cargo.toml": create_manifest("app", '[dependencies]\ndep = "2"'),
        "app/Cargo.lock": '[[package]]\nname = "dep"\nversion = "1.0.0"\nsource = "registry+x"',
        "home/registry/src/x/dep-1.0.0/Cargo.toml": FILES["dep/Cargo.toml"],
        "home/registry/src/x/dep-1.0.0/src/lib.rs": FILES["dep/src/lib.rs"],
    }
    findings, (warning,) = create_checker(files)()
    assert findings == []
    assert "dep; run `cargo fetch`" in warning.detail


def test_missing_dev_dependency_is_reported_only_where_used(create_checker):
    package = create_manifest("app", DEPENDENCIES + '[dev-dependencies]\ntest-kit = "1"')
    files = {"app/Cargo.toml": package, "app/tests/api.rs": "\nuse test_kit::run;"}
    check_file = create_checker(files)
    assert check_file()[1] == []
    (warning,) = check_file("app/tests/api.rs")[1]
    assert (warning.kind, warning.line) == ("environment", 2)
    assert "test_kit" in warning.detail


def test_file_outside_any_package_is_reported(create_checker, tmp_path):
    (warning,) = create_checker({"loose.rs": MAIN})("loose.rs")[1]
    assert (warning.kind, warning.path) == ("environment", str(tmp_path / "loose.rs"))
    assert "no Cargo package" in warning.detail


def test_missing_rust_src_is_reported(create_checker, monkeypatch):
    monkeypatch.setattr(
        "forewarn.languages.rust.environment.discovery.find_standard_library", lambda _: None
    )
    (warning,) = create_checker({})()[1]
    assert "rustup component add rust-src" in warning.detail


def test_internal_error_is_reported_and_not_cached(create_checker, monkeypatch):
    monkeypatch.delenv("FOREWARN_RAISE_FAULTS")
    check_file, add_all = create_checker({}), modules.ItemNamespace.add_declarations

    def fail_for_dependency(namespace, *arguments):
        if namespace._module.unit.name == "dep":
            raise KeyError("injected")
        add_all(namespace, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(modules.ItemNamespace, "add_declarations", fail_for_dependency)
        for _ in range(2):
            findings, (warning,) = check_file()
            assert (findings, warning.kind, warning.line) == ([], "internal-error", 1)
            assert "main: KeyError('injected')" in warning.detail
    findings, warnings = check_file()
    assert (len(findings), warnings) == (1, [])
