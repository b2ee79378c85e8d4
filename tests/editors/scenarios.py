"""The sample project and the helpers that all editor tests share."""

import os
import time
from pathlib import Path

from tests import prerequisites
from tests.lsp import sample_library

MISSPELT_SOURCE = 'import kiln\n\noven = kiln.Oven(mode="gril")\n'
# VS Code loses the output of a command that exits immediately.
FAILING_SOURCE = sample_library.FAILING_SOURCE.replace(
    "import os\n", "import os, time; time.sleep(0.3)\n"
)
PANICKING_SOURCE = """\
fn main() {
    std::thread::sleep(std::time::Duration::from_millis(300));
    let count = std::env::args().count();
    let share: u32 = format!("{count}x").parse().unwrap();
    println!("{share}");
}
"""


def write_project_files(project):
    prerequisites.require_program("cargo")
    sample_library.add_record(project, sample_library.WET_CLAY_RECORD)
    sample_library.write_file(project / "oven.py", MISSPELT_SOURCE)
    sample_library.write_file(project / "app.py", FAILING_SOURCE)
    manifest = '[package]\nname = "shares"\nversion = "0.1.0"\nedition = "2021"\n[workspace]\n'
    sample_library.write_file(project / "Cargo.toml", manifest)
    sample_library.write_file(project / "src" / "main.rs", PANICKING_SOURCE)


def wait_until(condition, describe_failure=str, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, describe_failure()
        time.sleep(0.1)
    return result


def get_screenshot_path(name):
    """Return the path for screenshot `name`, or None if FOREWARN_TEST_PICTURES is not set."""
    directory = os.environ.get("FOREWARN_TEST_PICTURES")
    return Path(directory, name) if directory else None
