"""A terminal editor in tmux."""

import subprocess
import tempfile
import time
from contextlib import contextmanager

from tests import prerequisites
from tests.editors.scenarios import get_screenshot_path, wait_until


class Screen:
    def __init__(self, socket):
        self._tmux_command = [
            prerequisites.require_program("tmux"),
            "-S",
            socket,
            "-f",
            "/dev/null",
            "-u",
        ]

    def run_tmux(self, *arguments, **options):
        command = [*self._tmux_command, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options).stdout

    def press_keys(self, *keys):
        for key in keys:
            self.run_tmux("send-keys", key)
            time.sleep(0.1)

    def enter_line(self, line):
        self.run_tmux("send-keys", "-l", line)
        self.press_keys("Enter")

    def capture_text(self):
        return self.run_tmux("capture-pane", "-p")

    def wait_for_text(self, text):
        wait_until(lambda: text in self.capture_text(), self.capture_text)
        return self.capture_text()

    def save_screenshot(self, name):
        if path := get_screenshot_path(f"{name}.txt"):
            path.write_text(self.capture_text(), encoding="utf-8")


@contextmanager
def run_in_tmux(command, directory, variables):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as temp_directory:
        screen = Screen(f"{temp_directory}/tmux")
        screen.run_tmux("new", "-d", "-x", 100, "-y", 36, "-c", directory, *command, env=variables)
        try:
            yield screen
        finally:
            screen.run_tmux("kill-server")
