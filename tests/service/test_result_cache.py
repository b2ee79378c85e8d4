"""`check` reuses a file's findings exactly as long as what its check read is unchanged."""

import random
import shutil
from functools import partial

import pytest

from forewarn.base import read_set
from forewarn.languages.python.project_index import index
from forewarn.service.project_check import check_paths
from forewarn.service.project_config import ProjectOptions
from tests.cli.support import write_files
from tests.languages.python.projects import Project
from tests.languages.rust.projects import Project as RustProject

STRICT = "def gauge(level):\n    if level > 10:\n        raise ValueError('at most 10')\n"
RELAXED = STRICT.replace("10", "99")
PROGRAM = "import gauges\ngauges.gauge(11)\n"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "checkout").mkdir()
    return Project(tmp_path, {"x.pth": str(tmp_path / "checkout")}, {"pyproject.toml": ""})


@pytest.fixture(params=["small", "large"])
def project_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(index, "SMALL_PROJECT_FILES", 0)


def run_check(project, **keywords):
    """Return the outcome, and the names of the files that were not taken from the cache."""
    checked_names = []
    outcome = check_paths(
        [str(project.root)],
        ProjectOptions(project.workspace.settings.python),
        progress=lambda _, __, path: checked_names.append(path.removeprefix(f"{project.root}/")),
        **{"job_count": 0, **keywords},
    )
    return outcome, sorted(checked_names)


def count_findings(project, **keywords):
    outcome, _ = run_check(project, **keywords)
    assert run_check(project) == (outcome, [])
    assert outcome == run_check(project, use_cache=False)[0]
    return sum(map(len, outcome.findings.values()))


def retarget_link(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)


@pytest.mark.parametrize(
    ("link", "module"), [("gauges.py", "gauges.py"), ("gauges", "gauges/__init__.py")]
)
def test_retargeted_link_invalidates_its_reader(project, tmp_path, link, module):
    write_files(
        tmp_path, {f"v1/{module}": STRICT, f"v2/{module}": RELAXED, "project/app.py": PROGRAM}
    )
    for version, finding_count in (("v1", 1), ("v2", 0), ("v1", 1)):
        retarget_link(project.root / link, tmp_path / version / link)
        assert count_findings(project) == finding_count


@pytest.mark.parametrize("location", ["site-packages", "checkout", "beside the root"])
def test_edited_module_outside_the_project_invalidates_its_reader(project, tmp_path, location):
    directory = {"site-packages": project.site_packages, "checkout": tmp_path / "checkout"}
    if location == "beside the root":
        # The root is a package, so its parent is the import root.
        (project.root / "__init__.py").touch()
    (project.root / "app.py").write_text(PROGRAM)
    for text, finding_count in ((RELAXED, 0), (STRICT, 1), (RELAXED, 0)):
        (directory.get(location, tmp_path) / "gauges.py").write_text(text)
        assert count_findings(project) == finding_count


def test_new_module_resolves_or_shadows_an_import(project, tmp_path, project_size):
    (project.root / "app.py").write_text(PROGRAM)
    assert count_findings(project) == 0
    (tmp_path / "checkout" / "gauges.py").write_text(STRICT)
    assert count_findings(project) == 1
    write_files(project.root, {"gauges/__init__.py": RELAXED})
    assert count_findings(project) == 0


def test_ignore_comment_in_another_file_invalidates_the_finding(project, project_size):
    helper = "import gauges\ndef run(level):\n    gauges.gauge(level){}\n"
    (project.site_packages / "gauges.py").write_text(STRICT)
    (project.root / "app.py").write_text("import helper\nhelper.run(11)\n")
    for comment, finding_count in (("", 1), ("  # forewarn: ignore", 0), ("", 1)):
        (project.root / "helper.py").write_text(helper.format(comment))
        assert count_findings(project) == finding_count


@pytest.mark.parametrize("job_count", [0, 2])
def test_change_checks_only_the_files_that_read_it(project, job_count):
    (project.site_packages / "gauges.py").write_text(STRICT)
    files = {f"module_{number}.py": f"import gauges\nLEVEL = {number}\n" for number in range(70)}
    files["app.py"] = "import gauges, module_11\ndef run():\n    gauges.gauge(module_11.LEVEL)\n"
    files["main.py"] = "import app, module_1\n"
    write_files(project.root, files)
    assert len(run_check(project, job_count=job_count)[1]) == 72
    assert count_findings(project) == 1
    for name, text, expected_names in (
        ("module_2.py", "LEVEL = 3\n", ["module_2.py"]),
        ("module_1.py", "import gauges\nprint(gauges)\n", ["main.py", "module_1.py"]),
        ("outputs/run.yaml", "loss: 0.1\n", []),
        ("module_11.py", "import gauges\nLEVEL = 1\n", ["app.py", "module_11.py"]),
    ):
        write_files(project.root, {name: text})
        assert run_check(project)[1] == expected_names


def test_yaml_written_by_a_job_invalidates_nothing(project):
    write_files(project.root, {"app.py": PROGRAM, "gauges.py": STRICT})
    assert count_findings(project) == 1
    write_files(project.root, {"gauges.yaml": "SEED: 1\n", "outputs/1/config.yaml": "RATE: 2\n"})
    assert run_check(project)[1] == []


MODULE_NAMES = ("gauges", "config", "helper", "app", "main")
TEXTS = {
    "gauges": [STRICT, RELAXED, f"\n{STRICT}"],
    "config": ["LEVEL = 11\n", "LEVEL = 1\n", "LEVEL = (\n"],
    "helper": [
        "import gauges\ndef run(level):\n    gauges.gauge(level)\n",
        "import gauges\ndef run(level):\n    gauges.gauge(level)  # forewarn: ignore\n",
        "import gauges\ndef run(level):\n    gauges.gauge(50)\n",
        "def run(level): pass\ndef reset(module, name):\n    setattr(module, name, 0)\n",
    ],
    "app": [
        "import config, helper\ndef start():\n    helper.run(config.LEVEL)\n",
        "import config, gauges\ndef start():\n    gauges.gauge(config.LEVEL)\n",
        "import gauges\ndef start():\n    gauges.gauge(12)\n",
    ],
    "main": [
        "import app\napp.start()\n",
        "import app, config\nconfig.LEVEL = 2\napp.start()\n",
        "import app\ntry:\n    app.start()\nexcept ValueError:\n    pass\n",
        "import app, config, helper\nhelper.reset(config, input())\n",
    ],
}


def apply_random_change(generator, project):
    name = generator.choice(MODULE_NAMES)
    outside = project.root.parent
    directories = [project.root] * 4 + [project.root / "src", project.root / "scripts"]
    if name in ("gauges", "config"):
        directories += [project.site_packages, outside / "checkout"] * 2
    path = generator.choice(directories) / generator.choice(
        [f"{name}.py"] * 4 + [f"{name}/__init__.py"]
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    text, action = generator.choice(TEXTS[name]), generator.random()
    if action < 0.15:
        path.unlink(missing_ok=True)
        shutil.rmtree(project.root / name, ignore_errors=True)
    elif action < 0.35:
        target = outside / "versions" / f"{name}{generator.randrange(2)}.py"
        write_files(target.parent, {target.name: text})
        retarget_link(path, target)
    elif action < 0.42:
        (project.root / "run.sh").write_text(generator.choice(["", "PYTHONPATH=scripts python"]))
    else:
        path.write_text(text)


@pytest.mark.parametrize("seed", range(3))
def test_cache_and_workspace_equal_a_fresh_check(project, project_size, monkeypatch, seed):
    if seed == 0:
        # Inodes and timestamps alone must show each change. A check separates any two writes.
        monkeypatch.setattr(read_set, "_FINE_GRANULARITY_NS", 0)
    write_files(project.root, {f"{name}.py": TEXTS[name][0] for name in MODULE_NAMES[1:]})
    (project.site_packages / "gauges.py").write_text(STRICT)
    compare_after_changes(project, partial(apply_random_change, random.Random(seed), project))


def compare_after_changes(project, apply_change):
    workspace, published, finding_counts = project.workspace, {}, set()
    for _ in range(25):
        fresh, _ = run_check(project, use_cache=False)
        assert run_check(project)[0] == fresh
        # As the server does, check only what was edited or is reported as stale.
        stale_paths = workspace.find_stale_documents({})
        for path, findings in fresh.findings.items():
            document = workspace.read_document(path)
            if path in stale_paths or published.get(path, [None])[0] != document:
                published[path] = document, tuple(workspace.check_document(document))
            assert published[path][1] == findings
        finding_counts.add(sum(map(len, fresh.findings.values())))
        apply_change()
    assert len(finding_counts) > 1


RUST_TEXTS = {
    "app/src/main.rs": [
        "mod config;\nfn main() { shop::batch(config::SIZE) }\n",
        "mod config;\nfn main() { config::run(0) }\n",
    ],
    "app/src/config.rs": [
        "pub const SIZE: usize = 0;\npub fn run(size: usize) { shop::batch(size) }\n",
        "pub const SIZE: usize = 1;\npub fn run(size: usize) {}\n",
        "pub const SIZE: usize = 0;\npub fn run(size: usize) {\n"
        "    shop::batch(size) // forewarn: ignore\n}\n",
    ],
    "shop/src/lib.rs": ["mod limits;\npub fn batch(size: usize) { limits::check(size) }\n"],
    "shop/src/limits.rs": [
        'pub fn check(size: usize) { assert!(size > 0, "empty") }\n',
        'pub fn check(size: usize) {\n    assert!(size > 1, "too small")\n}\n',
        "pub fn check(size: usize) {}\n",
    ],
}


def test_rust_cache_and_workspace_equal_a_fresh_check(tmp_path):
    generator, project = random.Random(0), RustProject(tmp_path, library="")
    write_files(tmp_path, {name: texts[0] for name, texts in RUST_TEXTS.items()})

    def apply_change():
        name = generator.choice(list(RUST_TEXTS))
        path, text = tmp_path / name, generator.choice(RUST_TEXTS[name])
        path.unlink(missing_ok=True)
        if (action := generator.random()) < 0.3:
            target = tmp_path / f"{path.stem}{generator.randrange(2)}.rs"
            target.write_text(text)
            path.symlink_to(target)
        elif action < 0.9 or path.stem in ("main", "lib"):
            path.write_text(text)

    compare_after_changes(project, apply_change)
