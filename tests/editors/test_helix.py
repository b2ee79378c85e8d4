"""Helix with the documented settings, and `forewarn run` in another terminal."""

import subprocess
import sys
from pathlib import Path

from tests import prerequisites
from tests.editors import scenarios
from tests.editors.terminal import run_in_tmux
from tests.lsp import sample_library


def test_predict_fix_run_and_hover(project, user_environment, tmp_path):
    helix = prerequisites.require_path("FOREWARN_TEST_HELIX", "Helix")
    scenarios.write_project_files(project)
    settings = Path(user_environment["HOME"], ".config", "helix")
    languages = (prerequisites.REPO / "editors" / "helix" / "languages.toml").read_text()
    # The other servers are not installed here.
    for other in ('"ty", ', '"ruff", ', '"rust-analyzer", '):
        languages = languages.replace(other, "")
    sample_library.write_file(settings / "languages.toml", languages)
    sample_library.write_file(
        settings / "config.toml", '[editor]\nend-of-line-diagnostics = "hint"\n'
    )

    def run_with_forewarn(*command):
        command = [sys.executable, "-m", "forewarn", "run", "--", *command]
        subprocess.run(command, cwd=project, env=user_environment, capture_output=True)

    log = tmp_path / "helix.log"
    with run_in_tmux([helix, "-v", "--log", log, "oven.py"], project, user_environment) as screen:
        screen.wait_for_text("ValueError: mode must be")
        screen.enter_line("/gril")
        screen.press_keys("Space", "a")
        screen.wait_for_text("Ignore this line")
        screen.press_keys("Enter")
        screen.wait_for_text('mode="grill"')

        screen.enter_line(":open app.py")
        run_with_forewarn("python", "app.py")
        screen.wait_for_text("Failed in a run")
        screen.enter_line("/fire\\(")
        screen.press_keys("Space", "k")
        assert "kiln/__init__.py:17" in screen.wait_for_text("Let the pot dry for a week.")
        screen.save_screenshot("helix-failure")

        screen.press_keys("Escape")
        # A key that Helix reads together with Escape is taken for an Alt combination.
        scenarios.wait_until(lambda: "dry for a week" not in screen.capture_text())
        sample_library.write_file(project / "job.py", "import absent\n")
        screen.enter_line(":open job.py")
        # Any later message replaces the status line, so the log is the persistent evidence.
        warning = "cannot resolve 1 import, so calls into it were not checked: absent"
        scenarios.wait_until(lambda: warning in log.read_text("utf-8"), screen.capture_text)

        screen.enter_line(":open src/main.rs")
        screen.wait_for_text("fn main")
        run_with_forewarn("cargo", "run", "--offline")
        screen.wait_for_text("Failed in a run: panic")
