import subprocess
import sys

import pytest

from forewarn.base.types import Frame
from forewarn.project.settings import Settings
from forewarn.service.dependencies import Dependencies
from tests import prerequisites
from tests.index.support import write_file

OVEN_SOURCE = """
    def fire(heat):
        if heat > 9:
            raise ValueError(f"heat {heat} is more than the kiln can bear")
        raise NotImplementedError("Not yet supported")

    def refire(heat):
        raise ValueError("heat %d is more than the kiln can bear" % heat)

    def cool(failure):
        raise RuntimeError(failure.text)
"""
MESSAGE = "heat {value} is more than the kiln can bear"


@pytest.fixture
def kiln(project):
    project.install_package(
        "kiln", {"kiln/__init__.py": "", "kiln/oven.py": OVEN_SOURCE}, repo="acme/kiln"
    )
    return project


def list_linked_lines(project, record_id):
    return [site.line for site in project.create_catalog().find_record_sites(record_id)]


def test_record_links_each_raise_of_its_message_at_any_line(kiln):
    kiln.add_record("hot", MESSAGE, "src/kiln/oven.py", lineNumber=900)
    assert list_linked_lines(kiln, "hot") == [3, 7]
    catalog = kiln.create_catalog()
    assert (
        catalog.find_advice(catalog.find_site(kiln.get_installed_path("kiln/oven.py"), 7)).id
        == "hot"
    )
    assert (
        catalog.find_advice(catalog.find_site(kiln.get_installed_path("kiln/oven.py"), 4)) is None
    )


@pytest.mark.parametrize(
    ("message", "path", "repo"),
    [
        ("heat {value} is less than the kiln needs", "kiln/oven.py", "acme/kiln"),
        ("Not yet supported, will be used for glazing", "kiln/oven.py", "acme/kiln"),
        ("{anything}", "kiln/oven.py", "acme/kiln"),
        (MESSAGE, "kiln/old/oven.py", "acme/kiln"),
        (MESSAGE, "kiln/oven.py", "other/forge"),
    ],
)
def test_record_of_other_code_is_not_linked(kiln, message, path, repo):
    kiln.add_record("other", message, path, repo=repo, lineNumber=3)
    assert list_linked_lines(kiln, "other") == []


def test_line_number_breaks_tie_between_records(kiln):
    kiln.add_record("first", MESSAGE, "kiln/oven.py", lineNumber=2)
    kiln.add_record("second", MESSAGE, "kiln/oven.py", lineNumber=8)
    catalog = kiln.create_catalog()
    sites = [catalog.find_site(kiln.get_installed_path("kiln/oven.py"), line) for line in (3, 7)]
    assert [catalog.find_advice(site).id for site in sites] == ["first", "second"]


def test_site_without_template_links_by_file_function_and_class(kiln):
    excerpt = {"sourceCode": "def cool(f):\n    raise X", "sourceCodeStart": 40, "lineNumber": 41}
    kiln.add_record("a", "it cracked", "kiln/oven.py", errorClass="RuntimeError", **excerpt)
    kiln.add_record("b", "it cracked", "kiln/oven.py", errorClass="KeyError", **excerpt)
    assert (list_linked_lines(kiln, "a"), list_linked_lines(kiln, "b")) == ([10], [])


def test_risky_flag_comes_from_record_or_settings(kiln):
    path = kiln.get_installed_path("kiln/oven.py")
    kiln.add_record("hot", MESSAGE, "kiln/oven.py")
    catalog = kiln.create_catalog()
    assert not catalog.is_risky(path, 3)
    assert kiln.create_catalog(risky=("kiln",)).is_risky(path, 3)
    kiln.add_record("hot", MESSAGE, "kiln/oven.py", risky=True)
    catalog = kiln.create_catalog()
    assert [catalog.is_risky(path, line) for line in (3, 4, 1)] == [True, False, False]


def test_user_file_has_no_sites(kiln):
    kiln.add_record("hot", MESSAGE, "kiln/oven.py", risky=True)
    user_path = str(write_file(kiln.root / "kiln/oven.py", OVEN_SOURCE))
    catalog = kiln.create_catalog()
    assert (catalog.find_site(user_path, 3), catalog.is_risky(user_path, 3)) == (None, False)


def test_invalid_record_is_reported_cold_and_warm_and_others_load(kiln):
    kiln.add_record("hot", MESSAGE, "kiln/oven.py")
    kiln.add_record("bad", MESSAGE, "kiln/oven.py", lineNumber="many")
    for _ in range(2):
        (problem,) = kiln.create_catalog().list_problems()
        assert "bad.json" in problem
    assert list_linked_lines(kiln, "hot") == [3, 7]


def test_warm_match_imports_no_slow_modules(kiln):
    script = f"""
import sys
from pathlib import Path
from forewarn.service.catalog import Catalog
from forewarn.languages.python.environment.python_environment import find_environment
from forewarn.base.types import Frame
from forewarn.project.settings import Settings
root = Path({str(kiln.root)!r})
catalog = Catalog(root, Settings(), {{"python": find_environment(root, {str(kiln.prefix)!r})}})
print(catalog.find_matches("ValueError", "heat 12 is more than the kiln can bear")[0].advice.id)
slow = {{"pydantic", "rapidfuzz", "forewarn.languages.python.extraction"}}
print(sorted(slow & set(sys.modules)))
"""
    kiln.add_record("hot", MESSAGE, "kiln/oven.py")
    outputs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert "pydantic" in outputs[0]
    assert outputs[1].split() == ["hot", "[]"]


def test_repository_path_links_only_to_its_crate(tmp_path):
    root = tmp_path / "app"
    crates = ("burn-cubecl", "burn-ndarray")
    dependencies = "".join(f'{name} = {{ path = "../{name}" }}\n' for name in crates)
    manifest = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n{}'
    write_file(root / "Cargo.toml", manifest.format("app", f"[dependencies]\n{dependencies}"))
    write_file(root / "src/main.rs", "fn main() {}")
    for name in crates:
        repository = 'repository = "https://github.com/tracel-ai/burn"\n'
        write_file(tmp_path / name / "Cargo.toml", manifest.format(name, repository))
        write_file(tmp_path / name / "src/lib.rs", "pub mod ops { pub mod qtensor; }")
        write_file(
            tmp_path / name / "src/ops/qtensor.rs",
            'pub fn q(d: u8) { panic!("Invalid dtype (expected DType::QFloat, got {:?})", d) }',
        )
    catalog = Dependencies(root, Settings()).catalog
    assert [site.package for site in catalog.find_record_sites("fd902ba6a1aaad8b")] == [
        "burn-cubecl"
    ]
    # In a log, the sibling crate's copy of the message is explained too.
    found = catalog.find_matches(
        "panic", "Invalid dtype (expected DType::QFloat, got F32)", (), "rust"
    )
    assert [(match.site.package, match.advice.id) for match in found] == [
        (name, "fd902ba6a1aaad8b") for name in crates
    ]
    message = "Invalid dtype (expected DType::QFloat, got F32)"
    remote_frame = Frame("/ci/registry/burn-ndarray-0.0.9/src/ops/qtensor.rs", 70)
    (found,) = catalog.find_matches("panic", message, [remote_frame], "rust")
    assert (found.site.package, found.is_other_version) == ("burn-ndarray", True)


def test_unsloth_sample_links_to_raise_with_helper_built_message(tmp_path):
    samples = str(prerequisites.require_errlookup_directory() / "samples")
    settings = Settings(python=str(prerequisites.require_large_python()), records=(samples,))
    sites = Dependencies(tmp_path, settings).catalog.find_record_sites("38f5069d12ceb005")
    assert {site.short_path for site in sites} == {"studio/backend/core/inference/diffusion.py"}
    assert "DiffusionBackend._assert_precision_for_target" in [site.function for site in sites]
    assert all(str(site.templates[0]).startswith("transformer_quant='{") for site in sites)
