"""Compares the feature resolver with `cargo tree`, and the target table with `rustc`."""

import json
import random
import subprocess

import pytest

from forewarn.absint.truth import MAYBE, to_truth
from forewarn.languages.rust.environment.cargo.targets import CargoTarget
from forewarn.languages.rust.environment.cargo.versions import matches_requirement
from forewarn.languages.rust.environment.cfg import Configuration, Platform
from forewarn.languages.rust.environment.rust_environment import RustEnvironment
from forewarn.languages.rust.environment.triples import get_target_options
from tests import prerequisites
from tests.languages.rust.projects import create_manifest, write_files
from tests.languages.rust.scenarios import isolate_cargo, run_cargo

MEMBERS = ("a", "b")
PACKAGES = (*MEMBERS, "macros", "c", "d", "e", "f")
FEATURES = ("x", "y", "z")
PLATFORMS = ("", "", "target.'cfg(any(unix, windows))'.", "target.wasm32-unknown-unknown.")
KINDS = ("dependencies",) * 3 + ("dev-dependencies", "build-dependencies")


def get_directory(name):
    return f"app/{name}" if name in MEMBERS else f"libraries/{name}"


def generate_manifest(generator, name):
    """Return a manifest with random dependencies on the packages after `name`."""
    tables, values = {}, list(FEATURES)
    for dependency in PACKAGES[PACKAGES.index(name) + 1 :]:
        headers = {generator.choice(PLATFORMS) + generator.choice(KINDS) for _ in range(2)}
        for header in sorted(headers)[: generator.randint(0, 2)]:
            is_optional = "dev-" not in header and generator.random() < 0.4
            entry = {
                "path": f"../../{get_directory(dependency)}",
                "features": generator.sample(FEATURES, generator.randint(0, 1)),
                "default-features": generator.random() < 0.5,
                "optional": is_optional,
            }
            fields = ", ".join(f"{key} = {json.dumps(value)}" for key, value in entry.items())
            tables.setdefault(header, []).append(f"{dependency} = {{ {fields} }}")
            feature = generator.choice(FEATURES)
            values += [f"{dependency}/{feature}"] * ("dev-" not in header)
            values += [f"dep:{dependency}", f"{dependency}?/{feature}"] * is_optional
    for feature in ("default", *FEATURES):
        enabled = [value for value in values if value != feature and generator.random() < 0.2]
        tables.setdefault("features", []).append(f"{feature} = {json.dumps(enabled)}")
    tables["lib"] = [f"proc-macro = {json.dumps(name == 'macros')}"]
    return create_manifest(
        name, "\n".join("\n".join([f"[{h}]", *rows]) for h, rows in tables.items())
    )


def read_linked_features(root, arguments):
    """Return the features of `a` and of each crate that it links, as Cargo resolves them."""
    result = run_cargo(root, f"tree --no-dedupe --format '{{p}}|{{f}}' --charset ascii {arguments}")
    assert result.returncode == 0, result.stderr
    (tree,) = (text for text in result.stdout.split("\n\n") if text.startswith("a "))
    features, skipped_indent = {}, None
    for line in tree.splitlines():
        text = line.lstrip("|`- ")
        indent = len(line) - len(text)
        if skipped_indent is not None and indent > skipped_indent:
            continue
        is_host = text == "[build-dependencies]" or "(proc-macro)" in text
        skipped_indent = indent if is_host else None
        if not is_host and text != "[dev-dependencies]":
            features[text.split()[0]] = set(filter(None, text.rpartition("|")[2].split(",")))
    return features


@pytest.mark.parametrize("resolver", ["1", "2", "3"])
@pytest.mark.parametrize("seed", range(8))
def test_feature_bounds_match_cargo(seed, resolver, tmp_path, monkeypatch):
    isolate_cargo(monkeypatch, tmp_path)
    generator, root = random.Random(f"{seed} {resolver}"), tmp_path / "app"
    files = {"app/Cargo.toml": f'[workspace]\nresolver = "{resolver}"\nmembers = ["a", "b"]'}
    for name in PACKAGES:
        files[f"{get_directory(name)}/Cargo.toml"] = generate_manifest(generator, name)
        files[f"{get_directory(name)}/src/lib.rs"] = ""
    write_files(tmp_path, files)
    environment = RustEnvironment(root)
    crate = environment.find_crate(str(root / "a/src/lib.rs"))

    def get_configurations(kind):
        builds = environment.get_project(crate).get_build_set(crate, [CargoTarget(kind, root)])
        return {c.name: builds.get_configuration(c) for c in builds.list_linked_crates(crate)}

    for kind, edges in (("bin", "normal,build"), ("test", "normal,build,dev")):
        configurations = get_configurations(kind)
        smallest = read_linked_features(root, f"-e {edges} -p a --no-default-features")
        assert {name: configurations[name].features for name in smallest} == smallest
        for arguments in ("-p a", "-p a --no-default-features -F y", "--workspace"):
            for name, features in read_linked_features(root, f"-e {edges} {arguments}").items():
                configuration = configurations[name]
                assert configuration.features <= features <= configuration.possible_features
    largest = read_linked_features(root, "--workspace --all-features")
    assert {name: configurations[name].possible_features for name in largest} == largest


def run_rustc(*arguments):
    command = [prerequisites.require_program("rustc"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_target_options_match_rustc():
    triples = [name for name in run_rustc("--print", "target-list") if get_target_options(name)]
    assert len(triples) > 50
    options = {triple: set(run_rustc("--print", "cfg", "--target", triple)) for triple in triples}
    all_options = set().union(*options.values())
    for triple in triples:
        configuration = Configuration(frozenset({Platform(triple)}))
        for option in all_options:
            truth = configuration.evaluate_predicate(option)
            assert truth in (MAYBE, to_truth(option in options[triple])), (triple, option)


@pytest.mark.parametrize(
    ("requirement", "matching", "other"),
    [
        ("1.2.3", "1.2.3 1.9.0", "1.2.2 2.0.0"),
        ("0.2", "0.2.0 0.2.9", "0.1.9 0.3.0"),
        ("0.0.3", "0.0.3", "0.0.4"),
        ("0", "0.9.0", "1.0.0"),
        ("~1.2", "1.2.7", "1.3.0"),
        ("~1", "1.9.0", "2.0.0"),
        ("1.2.*", "1.2.7", "1.3.0"),
        ("=1.2.3", "1.2.3 1.2.3+build", "1.2.4"),
        (">1.2, <= 1.4", "1.3.0 1.4.9", "1.2.9 1.5.0"),
        (">=0.8, <0.10", "0.9.1", "0.10.0"),
        ("2.0.0-rc.1", "2.0.0-rc.2 2.0.0", "1.9.0"),
    ],
)
def test_requirement_matches_only_compatible_versions(requirement, matching, other):
    versions = f"{matching} {other}".split()
    assert [v for v in versions if matches_requirement(v, requirement)] == matching.split()
