"""A finding is certain only if it holds in every build that Cargo makes of its file."""

import json

import pytest

from forewarn.languages.rust.environment.discovery import find_host_triple
from tests.languages.rust.projects import create_manifest
from tests.languages.rust.scenarios import (
    Scenario,
    assert_commands,
    assert_findings,
    prepare_scenario,
)
from tests.prerequisites import REPO

HOST = find_host_triple(REPO)
WASM = "wasm32-unknown-unknown"
LIBRARY = """
pub fn open(size: usize) -> usize {
    #[cfg(not(feature = "big"))]
    assert!(size <= 32, "needs big");
    #[cfg(feature = "strict")]
    assert!(size != 0, "strict");
    assert!(size != 7, "always");
    size
}
pub fn unstable(count: u32) { if !cfg!(tokio_unstable) && count > 1 { panic!("needs a flag") } }
pub fn flagged(count: u32) { if cfg!(checked) && count > 1 { panic!("flagged") } }
pub fn native(count: u32) { if cfg!(target_arch = "wasm32") && count > 1 { panic!("wasm") } }
pub fn wasm(count: u32) { if cfg!(not(target_arch = "wasm32")) && count > 1 { panic!("native") } }
pub fn narrow(size: usize) { assert!(size as u64 <= u32::MAX as u64, "too wide") }
"""
FEATURES = "[features]\nbig = []\nstrict = []"
DEP = 'dep = { path = "../dep" }'
BIG = 'dep = { path = "../dep", features = ["big"] }'
STRICT = 'dep = { path = "../dep", features = ["strict"] }'
CONFIG = "app/.cargo/config.toml"
UNSTABLE = 'rustflags = ["--cfg", "tokio_unstable"]'
CHECKED = 'rustflags = ["--cfg", "checked"]'


def create_main(call, *, is_certain=False):
    return f"fn main() {{\n    dep::{call};{' //~ certain' * is_certain}\n}}\n"


def create_scenario(call, tables="", files=None, *, edition="2021", dependency=DEP, **commands):
    """`call` is certain if no command passes and one panics, unless `is_certain` says otherwise."""
    is_certain = commands.pop("is_certain", "panicking" in commands and "passing" not in commands)
    package = create_manifest("app", f"[dependencies]\n{dependency}\n{tables}").replace(
        "2021", edition
    )
    common = {
        "dep/Cargo.toml": create_manifest("dep", FEATURES),
        "dep/src/lib.rs": LIBRARY,
        "app/Cargo.toml": package,
        "app/src/main.rs": create_main(call, is_certain=is_certain),
    }
    return Scenario(common | (files or {}), **commands)


def create_package(directory, tables="", source="", version="1.0.0"):
    name = directory.rpartition("/")[2]
    files = {"Cargo.toml": create_manifest(name, tables, version), "src/lib.rs": source}
    return {f"{directory}/{path}": text for path, text in files.items()}


def create_member(tables, source=""):
    return create_package("app/other", tables.replace("../dep", "../../dep"), source)


def create_override(call, tables="", files=None, *, version="1.0.0", config="", **commands):
    """`dep` is vendored from a registry, and `fork` is a copy that has no limit on the size."""
    sources = '[source.crates-io]\nreplace-with = "vendor"\n[source.vendor]\ndirectory = "vendor"'
    lock = (
        'version = 4\n[[package]]\nname = "app"\nversion = "1.0.0"\ndependencies = ["dep"]\n'
        '[[package]]\nname = "dep"\nversion = "1.0.0"\n'
        'source = "registry+https://github.com/rust-lang/crates.io-index"\n'
    )
    common = {
        **create_package("app/vendor/dep", FEATURES, LIBRARY),
        "app/vendor/dep/.cargo-checksum.json": json.dumps({"files": {}}),
        "app/Cargo.lock": lock,
        CONFIG: f"{config}\n{sources}",
        "fork/Cargo.toml": create_manifest("dep", FEATURES, version),
        "fork/src/lib.rs": LIBRARY.replace("<= 32", "<= 1024"),
    }
    return create_scenario(call, tables, common | (files or {}), dependency='dep = "1"', **commands)


RUN = ("run",)
MACRO = create_package("macros", f"[lib]\nproc-macro = true\n[dependencies]\n{STRICT}")
USES_MACRO = 'macros = { path = "../macros" }'
WORKSPACE = '[workspace]\nmembers = ["other"]'
PATCH = '[patch.crates-io]\ndep = { path = "../fork" }'
REPLACE = '[replace]\n"dep:1.0.0" = { path = "../fork" }'
format_cfg_build_script = 'fn main() {{ println!("cargo:rustc-cfg={}"); }}'.format

FEATURE_SCENARIOS = {
    "absent_feature": create_scenario("open(64)", panicking=RUN),
    "present_feature": create_scenario("open(0)", dependency=STRICT, panicking=RUN),
    "toml_1_1": create_scenario(
        "open(64)", dependency='dep = {\n path = "../dep",\n}', panicking=RUN
    ),
    "dev_feature": create_scenario("open(0)", f"[dev-dependencies]\n{STRICT}", passing=RUN),
    "dev_feature_leaves_other_guards": create_scenario(
        "open(7)", f"[dev-dependencies]\n{STRICT}", panicking=RUN
    ),
    "dev_feature_in_tests_and_examples": create_scenario(
        "open(1)",
        f"[dev-dependencies]\n{STRICT}",
        {
            "app/examples/demo.rs": create_main("open(0)", is_certain=True),
            "app/tests/api.rs": "#[test]\n" + create_main("open(0)", is_certain=True),
        },
        passing=RUN,
        panicking=("run --example demo", "test --test api"),
    ),
    "dev_feature_with_resolver_1": create_scenario(
        "open(0)", f"[dev-dependencies]\n{STRICT}", edition="2018", panicking=RUN
    ),
    "dev_feature_with_resolver_3": create_scenario(
        "open(0)", f"[dev-dependencies]\n{STRICT}", edition="2024", passing=RUN
    ),
    "resolver_outranks_edition": create_scenario(
        "open(0)",
        f'[dev-dependencies]\n{STRICT}\n[workspace]\nresolver = "2"',
        edition="2018",
        passing=RUN,
    ),
    "build_feature": create_scenario(
        "open(64)",
        f"[build-dependencies]\n{BIG}",
        {"app/build.rs": create_main("open(64)")},
        panicking=RUN,
    ),
    "build_feature_with_resolver_1": create_scenario(
        "open(64)", f"[build-dependencies]\n{BIG}", edition="2018", passing=RUN
    ),
    "build_script_has_its_own_features": create_scenario(
        "open(1)",
        f"[build-dependencies]\n{DEP}",
        {"app/build.rs": create_main("open(64)", is_certain=True)},
        dependency=BIG,
        panicking=RUN,
        is_certain=False,
    ),
    "build_script_shares_features_with_macros": create_scenario(
        "open(0)",
        f"{USES_MACRO}\n[build-dependencies]\n{DEP}",
        {**MACRO, "app/build.rs": create_main("open(0)", is_certain=True)},
        panicking=RUN,
        is_certain=False,
    ),
    "macro_feature": create_scenario("open(0)", USES_MACRO, MACRO, passing=RUN),
    "macro_feature_with_resolver_1": create_scenario(
        "open(0)", USES_MACRO, MACRO, edition="2018", panicking=RUN
    ),
    "required_feature": create_scenario(
        "open(64)",
        '[features]\nbig = ["dep/big"]\n[[bin]]\nname = "app"\nrequired-features = ["big"]',
        passing=("run --features big",),
    ),
    "required_feature_is_certain": create_scenario(
        "open(0)",
        '[[bin]]\nname = "app"\npath = "src/main.rs"\nrequired-features = ["dep/strict"]',
        panicking=("run --features dep/strict",),
    ),
    "own_opt_in_feature": create_scenario(
        "open(64)", '[features]\nbig = ["dep/big"]', passing=("run --features big",), panicking=RUN
    ),
    "own_default_feature": create_scenario(
        "open(0)",
        '[features]\ndefault = ["dep/strict"]',
        passing=("run --no-default-features",),
        panicking=RUN,
    ),
    "optional_dependency_keeps_its_features": create_scenario(
        "open(0)",
        '[features]\ndefault = ["dep"]',
        dependency=STRICT.replace("features", "optional = true, features"),
        panicking=RUN,
    ),
    "other_member_adds_a_guard": create_scenario(
        "open(0)", WORKSPACE, create_member(f"[dependencies]\n{STRICT}"), passing=("run -p app",)
    ),
    "other_member_removes_a_guard": create_scenario(
        "open(64)",
        WORKSPACE,
        {
            **create_member(f"[dependencies]\n{BIG}"),
            "app/tests/api.rs": "#[test]\n" + create_main("open(64)"),
        },
        passing=("test --workspace --test api",),
        panicking=("test -p app --test api",),
    ),
    "member_used_by_a_build_script": create_scenario(
        "open(1)",
        f'[build-dependencies]\n{BIG}\nother = {{ path = "other" }}\n[workspace]',
        {
            **create_member(f"[dependencies]\n{DEP}", "pub fn generate() { dep::open(64); }"),
            "app/build.rs": "fn main() { other::generate() }",
        },
        passing=RUN,
    ),
    "triple_table": create_scenario(
        "open(64)", f"[target.{HOST}.dependencies]\n{BIG}", passing=RUN
    ),
    "triple_table_is_certain": create_scenario(
        "open(0)", f"[target.{HOST}.dependencies]\n{STRICT}", panicking=RUN
    ),
    "other_triple_table": create_scenario(
        "open(64)", f"[target.{WASM}.dependencies]\n{BIG}", panicking=RUN
    ),
    "other_triple_table_with_resolver_1": create_scenario(
        "open(64)", f"[target.{WASM}.dependencies]\n{BIG}", edition="2018", passing=RUN
    ),
    "custom_cfg_table": create_scenario(
        "open(0)",
        f"[target.'cfg(custom)'.dependencies]\n{STRICT}",
        passing=RUN,
        panicking=("RUSTFLAGS='--cfg custom' run",),
    ),
    "custom_cfg_table_with_its_flag": create_scenario(
        "open(0)",
        f"[target.'cfg(checked)'.dependencies]\n{STRICT}",
        {CONFIG: f"[build]\n{CHECKED}"},
        panicking=RUN,
    ),
    "build_script_emits_a_feature": create_scenario(
        "open(64)", "", {"dep/build.rs": format_cfg_build_script(r"feature=\"big\"")}, passing=RUN
    ),
    "build_script_emits_no_feature": create_scenario(
        "open(64)", "", {"dep/build.rs": format_cfg_build_script("other")}, panicking=RUN
    ),
}
FLAG_SCENARIOS = {
    "no_flag": create_scenario("unstable(2)", panicking=RUN),
    "build_rustflags": create_scenario(
        "unstable(2)", "", {CONFIG: f"[build]\n{UNSTABLE}"}, passing=RUN
    ),
    "flag_is_certain": create_scenario(
        "flagged(2)", "", {CONFIG: '[build]\nrustflags = "--cfg=checked"'}, panicking=RUN
    ),
    "flag_sets_a_feature": create_scenario(
        "open(64)", "", {CONFIG: "[build]\nrustflags = ['--cfg', 'feature=\"big\"']"}, passing=RUN
    ),
    "arrays_of_all_levels_are_joined": create_scenario(
        "unstable(2)",
        "",
        {CONFIG: f"[build]\n{CHECKED}", "home/config.toml": f"[build]\n{UNSTABLE}"},
        passing=RUN,
    ),
    "parent_directory": create_scenario(
        "unstable(2)", "", {".cargo/config.toml": f"[build]\n{UNSTABLE}"}, passing=RUN
    ),
    "name_without_extension_wins": create_scenario(
        "flagged(2)", "", {CONFIG: f"[build]\n{CHECKED}", "app/.cargo/config": ""}, passing=RUN
    ),
    "included_file": create_scenario(
        "unstable(2)",
        "",
        {
            CONFIG: 'include = ["flags.toml", { path = "absent.toml", optional = true }]',
            "app/.cargo/flags.toml": f"[build]\n{UNSTABLE}",
        },
        passing=RUN,
    ),
    "triple_rustflags": create_scenario(
        "unstable(2)", "", {CONFIG: f"[target.{HOST}]\n{UNSTABLE}"}, passing=RUN
    ),
    "other_triple_rustflags": create_scenario(
        "unstable(2)", "", {CONFIG: f"[target.{WASM}]\n{UNSTABLE}"}, panicking=RUN
    ),
    "target_rustflags_replace_build_rustflags": create_scenario(
        "unstable(2)",
        "",
        {CONFIG: f"[build]\n{UNSTABLE}\n[target.'cfg(all())']\n{CHECKED}"},
        panicking=RUN,
    ),
    "variable_replaces_config": create_scenario(
        "flagged(2)", "", {CONFIG: f"[build]\n{CHECKED}"}, variables={"RUSTFLAGS": ""}, passing=RUN
    ),
    **{
        name: create_scenario("unstable(2)", variables={name: value}, passing=RUN)
        for name, value in {
            "RUSTFLAGS": "--cfg tokio_unstable",
            "CARGO_ENCODED_RUSTFLAGS": "--cfg\x1ftokio_unstable",
            "CARGO_BUILD_RUSTFLAGS": "--cfg tokio_unstable",
            f"CARGO_TARGET_{HOST.upper().replace('-', '_')}_RUSTFLAGS": "--cfg=tokio_unstable",
        }.items()
    },
    "member_config": create_scenario(
        "open(1)",
        WORKSPACE,
        {
            **create_member(f"[dependencies]\n{DEP}"),
            "app/other/src/main.rs": create_main("unstable(2)"),
            "app/other/.cargo/config.toml": f"[build]\n{UNSTABLE}",
        },
        passing=("cd other run",),
        panicking=("run -p other",),
    ),
    "declared_in_lints": create_scenario(
        "unstable(2)",
        '[lints.rust]\nunexpected_cfgs = { level = "warn", check-cfg = ["cfg(tokio_unstable)"] }',
        passing=("RUSTFLAGS='--cfg tokio_unstable' run",),
    ),
    "build_script_emits_a_cfg": create_scenario(
        "unstable(2)", "", {"dep/build.rs": format_cfg_build_script("tokio_unstable")}, passing=RUN
    ),
    "explicit_target_keeps_flags_from_the_host": create_scenario(
        "open(1)",
        f"[build-dependencies]\n{DEP}",
        {
            CONFIG: f'[build]\ntarget = "{HOST}"\n{CHECKED}',
            "app/build.rs": create_main("flagged(2)"),
        },
        passing=RUN,
    ),
    "module_of_another_platform": create_scenario(
        "open(1)",
        "",
        {
            "app/src/main.rs": '#[cfg(target_arch = "wasm32")]\nmod web;\nfn main() {}',
            "app/src/web.rs": "fn start() { dep::wasm(2) }",
        },
        passing=RUN,
    ),
}
OVERRIDE_SCENARIOS = {
    "no_override": create_override("open(64)", panicking=RUN),
    "patch": create_override("open(64)", PATCH, passing=RUN),
    "patch_is_analysed": create_override("open(2048)", PATCH, panicking=RUN),
    "patch_with_a_newer_version": create_override(
        "open(64)", PATCH, version="1.1.0", passing=("update", "run")
    ),
    "patch_with_an_incompatible_version": create_override(
        "open(64)", PATCH, version="2.0.0", panicking=RUN
    ),
    "patch_in_config_outranks_manifest": create_override(
        "open(64)", PATCH.replace("fork", "dep"), config=PATCH, passing=RUN
    ),
    "replace": create_override("open(64)", REPLACE, passing=RUN),
    "replace_is_analysed": create_override(
        "open(2048)", REPLACE.replace("dep:", "dep@"), panicking=RUN
    ),
    "paths": create_override("open(64)", config='paths = ["../fork"]', passing=RUN),
    "paths_is_analysed": create_override(
        "open(2048)", config='paths = ["../fork"]', version="1.5.0", panicking=RUN
    ),
    "paths_overrides_a_path_dependency": create_scenario(
        "open(64)",
        "",
        {
            CONFIG: 'paths = ["../forks"]',
            **create_package("forks/dep", "", "pub fn open(_: usize) {}"),
        },
        passing=RUN,
    ),
    "paths_of_a_member": create_scenario(
        "open(1)",
        WORKSPACE,
        {
            **create_member(f"[dependencies]\n{DEP}"),
            **create_package("forks/dep", "", "pub fn open(_: usize) {}"),
            "app/other/src/main.rs": create_main("open(64)"),
            "app/other/.cargo/config.toml": 'paths = ["../../forks/dep"]',
        },
        passing=("cd other run",),
        panicking=("run -p other",),
    ),
}
# These need a cross compiler, so they are not run.
TARGET_SCENARIOS = {
    "build_target": create_scenario("wasm(2)", "", {CONFIG: f'[build]\ntarget = "{WASM}"'}),
    "build_target_is_certain": create_scenario(
        "native(2)", "", {CONFIG: f'[build]\ntarget = "{WASM}"'}, is_certain=True
    ),
    "build_target_selects_tables": create_scenario(
        "open(64)",
        f"[target.'cfg(target_family = \"wasm\")'.dependencies]\n{BIG}",
        {CONFIG: f'[build]\ntarget = "{WASM}"'},
    ),
    "several_targets": create_scenario(
        "native(2)", "", {CONFIG: f'[build]\ntarget = ["{WASM}", "host-tuple"]'}
    ),
    "custom_target": create_scenario("wasm(2)", "", {CONFIG: '[build]\ntarget = "board.json"'}),
    "target_variable": create_scenario("wasm(2)", variables={"CARGO_BUILD_TARGET": WASM}),
    "target_in_an_alias": create_scenario(
        "wasm(2)", "", {CONFIG: f'[alias]\nweb = "build --target {WASM}"'}
    ),
    "target_in_the_toolchain_file": create_scenario(
        "wasm(2)", "", {"app/rust-toolchain.toml": f'[toolchain]\ntargets = ["{WASM}"]'}
    ),
    **{
        f"pointer_width_of_{size}": create_scenario(
            f"narrow({size})", "", {CONFIG: f'[build]\ntarget = "{WASM}"'}
        )
        for size in ("usize::MAX", "u64::MAX as usize", "!0")
    },
}
RUNNABLE = FEATURE_SCENARIOS | FLAG_SCENARIOS | OVERRIDE_SCENARIOS


@pytest.mark.parametrize("name", [*RUNNABLE, *TARGET_SCENARIOS])
def test_findings_hold_in_every_build(name, tmp_path, monkeypatch):
    scenario = (RUNNABLE | TARGET_SCENARIOS)[name]
    prepare_scenario(scenario, tmp_path, monkeypatch)
    assert_findings(scenario, tmp_path)


@pytest.mark.parametrize("name", RUNNABLE)
def test_cargo_confirms_label_and_lock_file_preserves_findings(name, tmp_path, monkeypatch):
    prepare_scenario(RUNNABLE[name], tmp_path, monkeypatch)
    assert_commands(RUNNABLE[name], tmp_path)
    assert_findings(RUNNABLE[name], tmp_path)
