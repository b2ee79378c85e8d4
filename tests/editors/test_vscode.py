"""The built extension in real VS Code. A launch is slow, so each test covers many features."""

import json
import os
import sys
from functools import partial
from pathlib import Path

import pytest

from tests import prerequisites
from tests.cli.support import install_package
from tests.editors import scenarios
from tests.editors.code_server import open_workbench
from tests.languages.python.environment.support import METADATA, create_script_environment
from tests.lsp import sample_library

STATUS_SELECTOR = '[id="forewarn.forewarn.status"]'
ADVICE = "Let the pot dry for a week."


@pytest.fixture
def launch(project, tmp_path, user_environment, environment):
    scenarios.write_project_files(project)
    user_environment["KILN_SITE"] = str(environment.site)
    return partial(open_workbench, project, tmp_path, user_environment)


def test_predict_fix_run_and_hover(host, launch, project):
    message = "RuntimeError: the clay is too wet to fire: its moisture is 9"
    sample_library.write_file(project / "failure.log", f"step 1\n{message}\n")
    with launch(settings={"forewarn.syncUrl": host.url}) as vscode:
        page = vscode.page
        vscode.open_file("oven.py")
        vscode.wait_for_errors(1)
        vscode.wait_for_element(STATUS_SELECTOR, "(.venv)")
        vscode.hover_over("Oven", "Will raise")
        vscode.save_screenshot("vscode-finding")
        vscode.apply_first_fix("gril")
        vscode.wait_for_element(".view-line", '"grill"')
        vscode.wait_for_errors(0)

        vscode.open_file("app.py")
        vscode.select_quick_pick(">Terminal: Create New Terminal")
        vscode.type_in_terminal("python app.py")
        vscode.wait_for_errors(1)
        hover = vscode.hover_over("kiln.fire", ADVICE).inner_text()
        vscode.save_screenshot("vscode-failure")
        assert "moisture = 0.4" in hover
        assert "kiln/__init__.py:17" in hover

        vscode.open_file("main.rs")
        message = vscode.wait_for_element(".xterm-rows > div", "its moisture is 0.4").bounding_box()
        for step in (100, 110):
            page.mouse.move(message["x"] + step, message["y"] + 8, steps=3)
        vscode.wait_for_element(".monaco-hover", "forewarn: go to the failing call")
        page.keyboard.down("Control")
        page.mouse.click(message["x"] + 110, message["y"] + 8)
        page.keyboard.up("Control")
        vscode.wait_for_element(".tab.active", "app.py")

        vscode.select_quick_pick(">forewarn: Clear Run Marks")
        vscode.wait_for_errors(0)
        vscode.type_in_terminal("cargo run --offline")
        vscode.wait_for_errors(1)
        vscode.select_quick_pick(">forewarn: Go to Last Failure")
        vscode.wait_for_element(".tab.active", "main.rs")
        vscode.wait_for_element(".monaco-hover strong", "Failed in a run")
        assert (
            "ParseIntError"
            in vscode.wait_for_element(".monaco-hover", "Failed in a run").inner_text()
        )
        vscode.save_screenshot("vscode-panic")

        vscode.select_quick_pick(">forewarn: Restart Server")
        vscode.wait_for_errors(0)
        vscode.wait_for_element(STATUS_SELECTOR, "Rust")
        vscode.select_quick_pick(">forewarn: Show a Record")
        vscode.wait_for_element(".quick-input-list .monaco-list-row", "too wet to fire").click()
        vscode.wait_for_element(".tab.active", "Preview record-kiln-wet-clay.md")
        assert "pottery/kiln" in vscode.wait_for_preview(ADVICE)

        vscode.select_quick_pick(">forewarn: Sync Records")
        question = vscode.wait_for_element(
            ".notification-list-item", f"Fetch records from {host.url}?"
        )
        assert host.requested_paths == []
        question.locator(".monaco-button", has_text="Sync").click()
        vscode.wait_for_element(".notification-list-item", "pottery/kiln: 1 record")

        vscode.open_file("failure.log")
        vscode.select_all("step")
        vscode.select_quick_pick(">forewarn: Explain Selection or Clipboard")
        vscode.wait_for_element(".tab.active", "Explanation.md")
        assert "moisture = 9" in vscode.wait_for_preview(ADVICE)


def test_tasks_debugging_notebooks_and_interpreter_selection(launch, project, environment):
    python = prerequisites.require_path(
        "FOREWARN_TEST_EDITOR_PYTHON", "a Python with debugpy and IPython"
    )
    task = {"label": "bake", "type": "process", "problemMatcher": []}
    task |= {"command": str(environment.python), "args": ["app.py"]}
    debug = {"type": "debugpy", "request": "launch", "program": "${workspaceFolder}/app.py"}
    debug |= {"python": str(environment.python)}
    configurations = [
        debug | {"name": "pausing", "console": "internalConsole"},
        debug | {"name": "running", "console": "integratedTerminal", "noDebug": True},
    ]
    sources = ["import kiln\nheat = 450", "def bake(x):\n    return kiln.fire(x)"]
    sources += ["import os\nbake(os.getpid())", "kiln.Oven(heat)"]
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": s} for s in sources]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}
    for name, content in {
        ".vscode/tasks.json": {"version": "2.0.0", "tasks": [task]},
        ".vscode/launch.json": {"configurations": configurations},
        "book.ipynb": notebook,
    }.items():
        sample_library.write_file(project / name, json.dumps(content))

    with launch(helpers=("python", "runner")) as vscode:

        def clear_diagnostics():
            vscode.select_quick_pick(">forewarn: Clear Run Marks")
            vscode.wait_for_errors(0)

        vscode.open_file("app.py")
        vscode.wait_for_element(STATUS_SELECTOR, "(.venv)")
        vscode.select_quick_pick("task bake", "bake")
        vscode.wait_for_errors(1)
        clear_diagnostics()

        vscode.select_quick_pick("debug pausing", "pausing")
        vscode.wait_for_element(".exception-widget")
        vscode.wait_for_errors(1)
        vscode.select_quick_pick(">Debug: Continue")
        vscode.wait_for_element(".repl", "its moisture is 0.4")
        vscode.page.locator(".debug-toolbar").wait_for(state="hidden")
        vscode.hover_over("kiln.fire", ADVICE)
        vscode.wait_for_errors(1)
        clear_diagnostics()
        vscode.select_quick_pick("debug running", "running")
        vscode.wait_for_errors(1)
        clear_diagnostics()

        vscode.select_quick_pick(">View: Toggle Panel Visibility")
        vscode.open_file("book.ipynb")
        vscode.wait_for_errors(1)
        vscode.hover_over("Oven", "heat = 450")
        vscode.page.keyboard.press("Escape")
        vscode.select_quick_pick(">Notebook: Run All")
        vscode.wait_for_errors(3)
        vscode.hover_over("kiln.fire", "Failed in a run")
        vscode.save_screenshot("vscode-notebook")
        vscode.wait_for_errors(3)

        vscode.select_quick_pick(">Test: Select Interpreter")
        vscode.wait_for_element(STATUS_SELECTOR, f"({python.parent.parent.name})")
        vscode.wait_for_errors(2)


def test_status_item_tracks_warnings_and_script_environment(launch, project, user_environment):
    script = sample_library.write_file(project / "job.py", METADATA + "import gauges\n")
    user_environment["UV_CACHE_DIR"] = str(uv_cache := project.parent / "uv")
    with launch() as vscode:
        vscode.open_file("job.py")
        item = vscode.wait_for_element(STATUS_SELECTOR, "(.venv), 2 warnings")
        assert "gauges (job.py:4)" in item.get_attribute("aria-label")
        install_package(
            create_script_environment(uv_cache, script), "gauges", "1", {"gauges.py": ""}
        )
        vscode.page.keyboard.type("\n")
        assert "warning" not in vscode.wait_for_element(STATUS_SELECTOR, "(job-").inner_text()
        vscode.open_file("oven.py")
        assert "warning" not in vscode.wait_for_element(STATUS_SELECTOR, "(.venv)").inner_text()


def test_workspace_server_path_requires_trust(launch, project, user_environment):
    user_environment["PATH"] = os.defpath
    Path(user_environment["HOME"], ".bashrc").write_text("")
    marker = project / "ran"
    script = f'#!/bin/sh\ntouch "{marker}"\nexec "{sys.executable}" -m forewarn "$@"\n'
    server = sample_library.write_file(project / "server", script)
    server.chmod(0o755)
    sample_library.write_file(
        project / ".vscode" / "settings.json", json.dumps({"forewarn.path": str(server)})
    )
    settings = {"security.workspace.trust.startupPrompt": "never"}
    with launch(settings=settings, ask_trust=True) as vscode:
        vscode.open_file("oven.py")
        vscode.wait_for_element(".notification-list-item", "pipx install .")
        assert not marker.exists()
        vscode.wait_for_element(".statusbar-item", "Restricted Mode").click()
        vscode.wait_for_element(".workspace-trust-editor .monaco-button", "Trust").click()
        scenarios.wait_until(marker.exists)
        vscode.open_file("oven.py")
        vscode.wait_for_errors(1)
