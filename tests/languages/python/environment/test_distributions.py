import pytest

from forewarn.languages.python.environment import model_paths, python_environment
from forewarn.languages.python.environment.module_finder import ModuleFinder
from forewarn.languages.python.environment.python_environment import find_environment
from tests import prerequisites
from tests.cli.support import install_package, make_venv, write_files


@pytest.fixture
def root(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def site(root):
    return make_venv(root / ".venv")


def find_owning_package(root, path):
    environment = find_environment(root, None)
    package = environment.find_package(str(path))
    assert package is None or package in environment.list_packages()
    return package


def test_files_map_to_listing_distribution(root, site):
    install_package(
        site, "PyYAML", "6.0", {"yaml/__init__.py": "", "_yaml.py": "", "../../bin/y.py": ""}
    )
    install_package(site, "cloud_a", "1", {"cloud/a/__init__.py": ""})
    install_package(site, "cloud_b", "2", {"cloud/b/__init__.py": "", "cloud/b/deep/x.py": ""})
    install_package(site, "yaml_plugin", "3", {"yaml/plugin/__init__.py": ""})
    write_files(
        site, {"loose.py": "", "old/__init__.py": "", "old-0.1-py3.egg-info/top_level.txt": "old"}
    )
    yaml = find_owning_package(root, site / "yaml/__init__.py")
    assert (yaml.name, yaml.version) == ("pyyaml", "6.0")
    assert yaml.sources == (str(site / "_yaml.py"), str(site / "yaml"))
    assert find_owning_package(root, site / "cloud/b/deep/x.py").sources == (str(site / "cloud/b"),)
    assert find_owning_package(root, site / "yaml/plugin/__init__.py").name == "yaml-plugin"
    assert find_owning_package(root, site / "loose.py").name == "loose"
    assert find_owning_package(root, site / "old/__init__.py").version == "0.1"
    assert find_owning_package(root, pytest.importorskip("json").__file__).name == "stdlib"
    assert find_owning_package(root, root / "main.py") is None
    names = [package.name for package in find_environment(root, None).list_packages()]
    assert names == ["stdlib", "pyyaml", "cloud-a", "cloud-b", "old", "yaml-plugin", "loose"]


def test_package_lookup_follows_symlinks(root, site, tmp_path):
    install_package(site, "a", "1", {"a.py": ""})
    (tmp_path / "link").symlink_to(site)
    assert find_owning_package(root, tmp_path / "link/a.py").name == "a"


@pytest.mark.parametrize(
    "hook",
    [
        {"lib.pth": "# a comment\r\n{src}\r\n"},
        {
            "__editable__.lib-1.pth": "import __editable___lib_finder; install()",
            "__editable___lib_finder.py": "MAPPING: dict[str, str] = {{'lib': '{src}/lib'}}\n",
        },
        {
            "_lib.pth": "import _editable_impl_lib",
            "_editable_impl_lib.py": "F.map_module('lib', '{src}/lib/__init__.py')\n",
        },
    ],
)
def test_editable_install_is_dependency_only_outside_project(root, site, tmp_path, hook):
    def install_from(src):
        write_files(src, {"lib/__init__.py": "", "lib/core.py": "x = 1", "tests/test_lib.py": ""})
        install_package(
            site, "lib", "1", {name: text.format(src=src) for name, text in hook.items()}
        )
        assert (
            find_environment(root, None).create_finder().find_module("lib.core").path
            == f"{src}/lib/core.py"
        )
        return src / "lib/core.py"

    core = install_from(tmp_path / "checkout")
    before = find_owning_package(root, core)
    assert (before.name, before.sources) == ("lib", (str(core.parent),))
    core.write_text("x = 22")
    assert find_owning_package(root, core).fingerprint != before.fingerprint

    assert find_owning_package(root, install_from(root / "src")) is None
    assert [package.name for package in find_environment(root, None).list_packages()] == ["stdlib"]


def test_fingerprints_track_package_content_and_installs(root, site, tmp_path):
    other = make_venv(tmp_path / "other/.venv")
    for directory in (site, other):
        install_package(directory, "a", "1", {"a.py": "x = 1", "../../../bin/a": str(directory)})
    first = find_owning_package(root, site / "a.py").fingerprint
    assert find_owning_package(tmp_path / "other", other / "a.py").fingerprint == first
    environment = find_environment(root, None)
    fingerprint = environment.compute_fingerprint()
    (site / "__pycache__").mkdir()
    assert environment.compute_fingerprint() == fingerprint
    install_package(site, "a", "1", {"a.py": "x = 2"})
    assert find_owning_package(root, site / "a.py").fingerprint != first
    install_package(site, "b", "1", {"b.py": ""})
    assert environment.compute_fingerprint() != fingerprint


def test_model_belongs_to_modelled_package(root, site, tmp_path, monkeypatch):
    models = write_files(tmp_path / "models", {"fast/core.py": "", "math.py": "", "absent.py": ""})
    monkeypatch.setattr(python_environment, "MODEL_ROOTS", [str(models)])
    monkeypatch.setattr(model_paths, "MODEL_ROOTS", [str(models)])
    install_package(site, "fast_dist", "1", {"fast/__init__.py": ""})
    fast, stdlib = (
        find_owning_package(root, models / "fast/core.py"),
        find_owning_package(root, models / "math.py"),
    )
    assert fast.sources == (str(site / "fast"), str(models / "fast"))
    assert str(models / "math.py") in stdlib.sources
    assert str(models / "absent.py") not in stdlib.sources
    write_files(models, {"fast/core.py": "raise ValueError"})
    assert find_owning_package(root, models / "fast/core.py").fingerprint != fast.fingerprint


@pytest.mark.parametrize(
    ("headers", "repository"),
    [
        ("Home-page: https://github.com/Acme/lib.git\r\n", "Acme/lib"),
        (
            "Project-URL: Funding, https://github.com/sponsors/x\n"
            "Project-URL: Chat, https://github.com/acme/community\n"
            "Project-URL: Source Code, https://github.com/acme/lib/tree/main\n",
            "acme/lib",
        ),
        ("\nHome-page: https://github.com/only/in-the-description", None),
    ],
)
def test_repository_is_read_from_metadata(root, site, headers, repository):
    install_package(site, "lib", "1", {"lib.py": ""}, headers)
    assert (
        find_environment(root, None).find_repository(find_owning_package(root, site / "lib.py"))
        == repository
    )


def test_module_finder_follows_import_system_rules(tmp_path):
    first = write_files(
        tmp_path / "1", {"space/a.py": "", "late/data": "", "both.py": "", "both/x": ""}
    )
    files = {"space/b.py": "", "late/__init__.py": "", "late/_c.cpython-312-darwin.so": ""}
    second = write_files(tmp_path / "2", {**files, "both/__init__.py": ""})
    find = ModuleFinder([first, second]).find_module
    assert find("space").directories == (str(first / "space"), str(second / "space"))
    assert find("space.b").path == str(second / "space/b.py")
    assert find("late").path == str(second / "late/__init__.py")
    assert find("both").path == str(first / "both.py")
    assert find("late._c").is_native
    assert [find(name) for name in ("both.x", "Space", "", "space..a", "a." * 5000)] == [None] * 5


def test_real_environment_resolves_packages(tmp_path):
    environment = find_environment(tmp_path, str(prerequisites.require_large_python()))
    torch = environment.find_package(
        environment.create_finder().find_module("torch.nn.modules.conv").path
    )
    assert (torch.name, environment.find_repository(torch)) == ("torch", "pytorch/pytorch")
    assert (
        environment.find_package(
            environment.create_finder().find_module("studio.backend").path
        ).name
        == "unsloth"
    )
