"""VS Code, as code-server in Chromium, on loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from tests import prerequisites
from tests.editors.scenarios import get_screenshot_path, wait_until
from tests.lsp.sample_library import write_file

SETTINGS = {
    # Renders terminal text in the DOM, where tests can read it.
    "terminal.integrated.gpuAcceleration": "off",
    "terminal.integrated.defaultProfile.linux": "bash",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "remote.autoForwardPorts": False,
    "json.schemaDownload.enable": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "extensions.ignoreRecommendations": True,
    "editor.minimap.enabled": False,
}
CHROMIUM_FLAGS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-first-run", "--disable-gpu", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
]


class Workbench:
    def __init__(self, page):
        self.page = page

    def select_quick_pick(self, query, row=None):
        """Select `query` in the palette: a file, `>` and a command, or `task NAME`/`debug NAME`."""
        from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

        rows = self.page.locator(".quick-input-list .monaco-list-row:visible")
        expected_row = rows.filter(has_text=row or query.removeprefix(">")).first

        def try_select():
            self.page.keyboard.press("F1")
            # The palette closes if a view that is still loading takes the focus.
            with suppress(PlaywrightTimeoutError):
                self.page.locator(".quick-input-box input").fill(query, timeout=5000)
                expected_row.click(timeout=5000)
                return True

        wait_until(try_select, rows.all_inner_texts)

    def open_file(self, name):
        self.select_quick_pick(name)
        self.wait_for_element(".tab.active", name)

    def wait_for_element(self, selector, text=None):
        element = self.page.locator(f"{selector}:visible").filter(has_text=text).first
        element.wait_for()
        return element

    def type_in_terminal(self, line):
        self.wait_for_element(".terminal-wrapper.active .xterm-rows", re.compile(r"\$\s*$"))
        self.page.locator(".terminal-wrapper.active .xterm-helper-textarea").first.focus()
        self.page.keyboard.type(line + "\n")

    def wait_for_errors(self, count):
        problems = self.page.locator('[id="status.problems"]')
        wait_until(lambda: problems.inner_text().split()[:1] == [str(count)], problems.inner_text)

    def locate_text(self, text):
        """Return the screen coordinates of the centre of the first occurrence of `text`."""
        line = self.wait_for_element(".view-line", text)
        return line.evaluate(
            """(line, text) => {
                const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
                let offset = line.textContent.indexOf(text) + Math.floor(text.length / 2);
                while (walker.nextNode().length <= offset) offset -= walker.currentNode.length;
                const range = document.createRange();
                range.setStart(walker.currentNode, offset);
                range.setEnd(walker.currentNode, offset + 1);
                const box = range.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }""",
            text,
        )

    def hover_over(self, word, expected):
        self.page.mouse.move(0, 0)
        self.page.mouse.move(*self.locate_text(word), steps=3)
        return self.wait_for_element(".monaco-hover", expected)

    def apply_first_fix(self, word):
        self.page.mouse.click(*self.locate_text(word))
        menu = self.page.locator(".action-widget .monaco-list-row").first

        def try_open_menu():
            # VS Code drops this request if its automatic light bulb request overtakes it.
            self.page.keyboard.press("Control+.")
            return self._wait_until_visible(menu)

        wait_until(try_open_menu)
        self.page.keyboard.press("Enter")

    def select_all(self, word):
        def try_select_all():
            self.page.mouse.click(*self.locate_text(word))
            self.page.keyboard.press("Control+a")
            return self._wait_until_visible(
                self.page.locator(".statusbar-item", has_text="selected)")
            )

        wait_until(try_select_all)

    def wait_for_preview(self, expected):
        """Return the text of the Markdown preview that contains `expected`."""

        def iterate_frame_texts():
            with suppress(Exception):
                # Frames are attached and detached while previews load.
                yield from (frame.evaluate("document.body.innerText") for frame in self.page.frames)

        return wait_until(
            lambda: next((text for text in iterate_frame_texts() if expected in text), None)
        )

    def _wait_until_visible(self, element):
        return any(element.is_visible() or self.page.wait_for_timeout(200) for _ in range(25))

    def save_screenshot(self, name):
        if path := get_screenshot_path(f"{name}.png"):
            self.page.screenshot(path=path)


@contextmanager
def open_workbench(
    project, temp_directory, variables, helpers=(), settings=None, ask_trust=False, scale=1
):
    from playwright.sync_api import sync_playwright

    chromium = prerequisites.require_program("chromium")
    with (
        _run_code_server(temp_directory, variables, helpers, settings or {}, ask_trust) as port,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1100, "height": 720}, device_scale_factor=scale)
        page.set_default_timeout(90_000)
        page.goto(f"http://localhost:{port}/?folder={quote(str(project))}")
        workbench = Workbench(page)
        try:
            workbench.wait_for_element(".monaco-workbench")
            yield workbench
        finally:
            workbench.save_screenshot(f"vscode-{temp_directory.name}")
            browser.close()


@contextmanager
def _run_code_server(temp_directory, variables, helpers, settings, ask_trust):
    program = prerequisites.require_path("FOREWARN_TEST_CODE_SERVER", "code-server")
    vsix = prerequisites.require_path("FOREWARN_TEST_VSIX", "the built extension")
    data, extensions, log = (
        temp_directory / "data",
        temp_directory / "extensions",
        temp_directory / "code-server.log",
    )
    for scope in ("User", "Machine"):
        write_file(data / scope / "settings.json", json.dumps(SETTINGS | settings))
    for helper in helpers:
        shutil.copytree(Path(__file__).parent / "helpers" / helper, extensions / helper)
    path = f"{program.parent}{os.pathsep}{variables['PATH']}"
    variables = variables | {"PATH": path, "EXTENSIONS_GALLERY": "{}"}
    command = [program, "--user-data-dir", data, "--extensions-dir", extensions]
    subprocess.run([*command, "--install-extension", vsix], env=variables, check=True)
    # Without extensions.json, VS Code loads every extension in the directory.
    (extensions / "extensions.json").unlink()
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"]
    command += ["--disable-telemetry", "--disable-update-check"]
    command += [] if ask_trust else ["--disable-workspace-trust"]
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, env=variables, stdout=output, stderr=output, start_new_session=True
        ) as server,
    ):
        try:
            listening = re.compile(r"listening on http://127\.0\.0\.1:(\d+)")
            yield wait_until(lambda: listening.search(log.read_text()), log.read_text)[1]
        finally:
            os.killpg(server.pid, signal.SIGKILL)
