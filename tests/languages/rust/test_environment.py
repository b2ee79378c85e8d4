import subprocess
import sys

import pytest

from forewarn.languages.rust.environment.rust_environment import RustEnvironment
from tests.languages.rust.projects import create_manifest, write_files

REGISTRY = "registry+https://registry.invalid/index"


@pytest.fixture(autouse=True)
def isolated_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("RUSTUP_HOME", str(tmp_path / "rustup"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("RUST_SRC_PATH", raising=False)
    monkeypatch.delenv("RUSTUP_TOOLCHAIN", raising=False)


def create_lock_file(*entries):
    return "".join(
        f'[[package]]\nname = "{name}"\nversion = "{version}"\n'
        + (f'source = "{source}"\n' if source else "")
        + f"dependencies = {list(dependencies)}\n"
        for name, version, source, *dependencies in entries
    )


def create_registry_package(name, version, tables=""):
    directory = f"home/registry/src/index/{name}-{version}"
    return {
        f"{directory}/Cargo.toml": create_manifest(name, tables, version),
        f"{directory}/src/lib.rs": "",
    }


def list_versions(environment):
    return sorted((package.name, package.version) for package in environment.list_packages())


def test_directory_without_manifest_has_no_packages_and_loads_no_parser(tmp_path):
    code = (
        "import sys, pathlib\n"
        "from forewarn.languages.rust.environment.rust_environment import RustEnvironment\n"
        "e = RustEnvironment(pathlib.Path.cwd())\n"
        "print(e.list_packages(), e.create_report().problems, repr(e.compute_fingerprint()), "
        "'tree_sitter' in sys.modules)"
    )
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stdout.strip() == "() () '' False"


def test_each_source_kind_resolves_to_locked_version(tmp_path):
    tables = """[dependencies]
old = { package = "twice", version = "1" }
twice = "2"
cloned = { git = "https://host.invalid/tools" }
copied = "1"
patched = "1"
beside = { path = "../beside" }
absent = "1"
[patch.crates-io]
patched = { path = "../patched" }"""
    write_files(
        tmp_path,
        {
            "app/Cargo.toml": create_manifest("app", tables),
            "app/Cargo.lock": create_lock_file(
                ("app", "1.0.0", "", "twice 1.4.0", "twice 2.1.0"),
                *[("twice", version, REGISTRY) for version in ("1.4.0", "2.1.0", "2.0.0")],
                ("cloned", "1.0.0", "git+https://host.invalid/tools#abcdef012345"),
                ("copied", "1.0.0", REGISTRY),
                ("patched", "1.0.0", ""),
                ("absent", "1.0.0", REGISTRY),
            ),
            "app/.cargo/config.toml": '[source.vendored]\ndirectory = "vendor"',
            "app/vendor/copied/Cargo.toml": create_manifest("copied"),
            "home/git/checkouts/tools-12/abcdef0/crates/cloned/Cargo.toml": create_manifest(
                "cloned"
            ),
            "patched/Cargo.toml": create_manifest("patched"),
            "beside/Cargo.toml": create_manifest(
                "beside", 'repository = "https://github.com/a/b.git"'
            ),
            **create_registry_package("twice", "1.4.0"),
            **create_registry_package("twice", "2.1.0"),
            **create_registry_package("twice", "2.9.0"),
        },
    )
    environment = RustEnvironment(tmp_path / "app")
    names = ["beside", "cloned", "copied", "patched"]
    expected = [(name, "1.0.0") for name in names] + [("twice", "1.4.0"), ("twice", "2.1.0")]
    assert list_versions(environment) == expected
    dependencies = environment.find_crate(str(tmp_path / "app/src/main.rs")).dependencies
    assert (dependencies["old"].version, dependencies["twice"].version) == ("1.4.0", "2.1.0")
    assert environment.find_package(str(tmp_path / "app/src/main.rs")) is None
    assert environment.find_package(str(tmp_path / "app/vendor/copied/src/lib.rs")).name == "copied"
    sibling = environment.find_package(str(tmp_path / "beside/src/lib.rs"))
    assert environment.find_repository(sibling) == "a/b"
    unfetched, no_source = environment.create_report().problems
    assert "absent" in unfetched and "cargo fetch" in unfetched
    assert "rustup component add rust-src" in no_source


def test_features_of_another_member_are_only_possible(tmp_path):
    engine = """[dependencies]
gpu = { version = "1", optional = true }
unused = { version = "1", optional = true }
[features]
default = ["slow"]
slow = []
cuda = ["dep:gpu"]
fast = ["gpu?/fast", "unused?/fast"]"""
    write_files(
        tmp_path,
        {
            "repo/native/Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n'
            '[workspace.dependencies]\nengine = { version = "1", default-features = false }',
            "repo/native/Cargo.lock": create_lock_file(
                *[(name, "1.0.0", REGISTRY) for name in ("engine", "gpu")]
            ),
            **{
                f"repo/native/crates/{name}/Cargo.toml": create_manifest(
                    name, f'[dependencies]\nengine = {{ workspace = true, features = ["{name}"] }}'
                )
                for name in ("cuda", "fast")
            },
            **create_registry_package("engine", "1.0.0", engine),
            **create_registry_package("gpu", "1.0.0", "[features]\nfast = []"),
        },
    )
    environment = RustEnvironment(tmp_path / "repo")
    bounds = {
        (member.name, crate.name): (configuration.features, configuration.possible_features)
        for member, builds in environment.list_member_builds()
        for crate in builds.list_linked_crates(member)[1:]
        if (configuration := builds.get_configuration(crate))
    }
    assert bounds == {
        ("cuda", "engine"): ({"cuda"}, {"cuda", "fast"}),
        ("cuda", "gpu"): (set(), {"fast"}),
        ("fast", "engine"): ({"fast"}, {"cuda", "fast"}),
        ("fast", "gpu"): (set(), {"fast"}),
    }


def test_rust_src_comes_from_pinned_toolchain(tmp_path):
    source = "lib/rustlib/src/rust/library"
    write_files(
        tmp_path,
        {
            "app/Cargo.toml": create_manifest("app"),
            "app/rust-toolchain.toml": '[toolchain]\nchannel = "1.80"',
            "rustup/settings.toml": 'default_toolchain = "stable-x"',
            f"rustup/toolchains/stable-x/{source}/core/src/lib.rs": "",
            f"rustup/toolchains/1.80-x/{source}/core/src/lib.rs": "",
        },
    )
    actual = RustEnvironment(tmp_path / "app").standard_library
    assert actual == tmp_path / "rustup/toolchains/1.80-x" / source


def test_invalid_manifest_is_reported_and_edit_changes_fingerprint(tmp_path):
    write_files(tmp_path, {"Cargo.toml": "[package"})
    broken = RustEnvironment(tmp_path)
    fingerprint = broken.compute_fingerprint()
    assert "Cargo.toml" in broken.create_report().problems[0]
    write_files(tmp_path, {"Cargo.toml": "\ufeff" + create_manifest("app").replace("\n", "\r\n")})
    assert [crate.name for crate in RustEnvironment(tmp_path).list_crates()] == ["app"]
    assert RustEnvironment(tmp_path).compute_fingerprint() != fingerprint


def test_dev_dependency_does_not_enable_optional_dependency(tmp_path):
    tables = '[dependencies]\nrkyv = { version = "1", optional = true }\n'
    tables += '[dev-dependencies]\nrkyv = "1"'
    files = {
        "app/Cargo.toml": create_manifest("app", '[dependencies]\nshop = { path = "../shop" }'),
        "shop/Cargo.toml": create_manifest("shop", tables),
    }
    write_files(tmp_path, files)
    assert "rkyv" not in str(RustEnvironment(tmp_path / "app").create_report().problems)


@pytest.mark.parametrize(
    "name",
    [".cargo/config", "flags.toml", "member/.cargo/config.toml", "build.rs", "rust-toolchain"],
)
def test_each_build_configuration_file_changes_fingerprint(tmp_path, name):
    files = {"Cargo.toml": create_manifest("app"), "member/Cargo.toml": create_manifest("member")}
    write_files(tmp_path, {**files, ".cargo/config.toml": 'include = ["../flags.toml"]'})
    environment = RustEnvironment(tmp_path)
    fingerprint = environment.compute_fingerprint()
    write_files(tmp_path, {name: ""})
    assert environment.compute_fingerprint() != fingerprint


def test_rustflags_change_fingerprint(tmp_path, monkeypatch):
    write_files(tmp_path, {"Cargo.toml": create_manifest("app")})
    fingerprint = RustEnvironment(tmp_path).compute_fingerprint()
    monkeypatch.setenv("RUSTFLAGS", "--cfg changed")
    assert RustEnvironment(tmp_path).compute_fingerprint() != fingerprint


def test_unfetched_crate_may_enable_any_dependency_feature(tmp_path):
    tables = '[dependencies]\nshared = "1"\nunrelated = "1"\nabsent = "1"'
    locked = [("absent", "1.0.0", REGISTRY, "shared")]
    locked += [(name, "1.0.0", REGISTRY) for name in ("shared", "unrelated")]
    files = {
        "app/Cargo.toml": create_manifest("app", tables),
        "app/Cargo.lock": create_lock_file(*locked),
    }
    write_files(
        tmp_path,
        files
        | create_registry_package("shared", "1.0.0")
        | create_registry_package("unrelated", "1.0.0"),
    )
    ((member, builds),) = RustEnvironment(tmp_path / "app").list_member_builds()
    possible = {
        name: builds.get_configuration(crate).possible_features
        for name, crate in member.dependencies.items()
    }
    assert possible == {"shared": None, "unrelated": set()}


@pytest.mark.parametrize("is_locked", [True, False])
@pytest.mark.parametrize("header", ["[patch.crates-io]\ndep", '[replace]\n"dep:1.0.0"'])
def test_git_override_is_read_only_when_locked(tmp_path, header, is_locked):
    url = "https://host.invalid/fork"
    package = create_manifest(
        "app", f'[dependencies]\ndep = "1"\n{header} = {{ git = "{url}.git" }}'
    )
    lockfile = create_lock_file(
        ("app", "1.0.0", "", f"dep 1.0.0 ({REGISTRY})"), ("dep", "1.0.0", REGISTRY)
    )
    fork = create_lock_file(("dep", "1.0.0", f"git+{url}.git#abcdef012345"))
    if is_locked:
        replaced = f'{lockfile}replace = "dep 1.0.0 (git+{url}.git)"\n'
        lockfile = (replaced if "replace" in header else "") + fork
    checkout = "home/git/checkouts/fork-12/abcdef0"
    files = {
        "app/Cargo.toml": package,
        "app/Cargo.lock": lockfile,
        f"{checkout}/Cargo.toml": create_manifest("dep"),
    }
    write_files(tmp_path, files | create_registry_package("dep", "1.0.0"))
    roots = [package.root for package in RustEnvironment(tmp_path / "app").list_packages()]
    assert roots == [str(tmp_path / checkout)] * is_locked
