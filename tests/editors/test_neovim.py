"""The plugin in real Neovim, installed by vim.pack, with no setup() call."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests import prerequisites
from tests.editors import scenarios
from tests.editors.scenarios import wait_until
from tests.editors.terminal import run_in_tmux

DIAGNOSTICS_EXPRESSION = (
    "json_encode(map(v:lua.vim.diagnostic.get(), "
    "{_, d -> [fnamemodify(bufname(d.bufnr), ':t'), d.lnum + 1, d.message]}))"
)
WET_CLAY_MESSAGE = "Failed in a run: RuntimeError: the clay is too wet to fire: its moisture is 0.4"


class Neovim:
    def __init__(self, screen, remote):
        self.screen, self._remote = screen, remote

    def evaluate_expression(self, expression):
        command = [*self._remote, "--remote-expr", expression]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60).stdout

    def run_command(self, command):
        self.evaluate_expression(f"execute({json.dumps(command)})")

    def list_diagnostics(self):
        return json.loads(self.evaluate_expression(DIAGNOSTICS_EXPRESSION) or "[]")

    def wait_for_diagnostics(self, *locations):
        wait_until(
            lambda: (
                sorted((name, line) for name, line, _ in self.list_diagnostics())
                == sorted(locations)
            ),
            lambda: f"{self.list_diagnostics()}\n{self.screen.capture_text()}",
        )
        return [message for *_, message in self.list_diagnostics()]

    def wait_for_server(self):
        wait_until(
            lambda: self.evaluate_expression("luaeval('#vim.lsp.get_clients({bufnr = 0})')") == "1"
        )


@pytest.fixture
def launch(tmp_path, project, user_environment):
    nvim = prerequisites.require_path("FOREWARN_TEST_NVIM", "Neovim")
    scenarios.write_project_files(project)
    source = tmp_path / "forewarn"
    for directory in ("plugin", "editors/nvim"):
        shutil.copytree(prerequisites.REPO / directory, source / directory)
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for arguments in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Plugin")):
        subprocess.run(["git", *arguments], cwd=source, check=True)

    @contextmanager
    def launch_neovim(file, settings=""):
        init, socket = tmp_path / "init.lua", tmp_path / "s"
        init.write_text(
            f"vim.pack.add({{ '{source.as_uri()}' }}, {{ confirm = false }})\n{settings}"
        )
        command = [nvim, "-n", "-u", init, "--listen", socket, "--cmd", "set cmdheight=5", file]
        with run_in_tmux(command, project, user_environment) as screen:
            screen.wait_for_text("import")
            yield Neovim(screen, [nvim, "--clean", "--headless", "--server", socket])

    return launch_neovim


def test_predict_fix_run_and_hover(launch):
    with launch("oven.py") as nvim:
        screen = nvim.screen
        (message,) = nvim.wait_for_diagnostics(("oven.py", 3))
        assert message.startswith("ValueError: mode must be")
        screen.enter_line("/Oven")
        screen.press_keys("K")
        screen.wait_for_text("Will raise")
        screen.save_screenshot("neovim-finding")
        screen.press_keys("g", "r", "a")
        screen.wait_for_text("Ignore this line")
        screen.enter_line("1")
        nvim.wait_for_diagnostics()
        assert nvim.evaluate_expression("getline(3)") == 'oven = kiln.Oven(mode="grill")'

        # So narrow that the terminal breaks the path and the message across rows.
        nvim.run_command("write | edit app.py | 34vsplit | terminal python app.py")
        assert nvim.wait_for_diagnostics(("app.py", 6)) == [WET_CLAY_MESSAGE]
        nvim.run_command("Forewarn last")
        wait_until(
            lambda: nvim.evaluate_expression("bufname() .. ':' .. line('.')").endswith("app.py:6")
        )
        nvim.run_command("only")
        screen.press_keys("K")
        screen_text = screen.wait_for_text("Let the pot dry for a week.")
        screen.save_screenshot("neovim-failure")
        assert "moisture = 0.4" in screen_text
        assert "kiln/__init__.py:17" in screen_text
        assert not any(markup in screen_text for markup in ("\\_", "\\.", "&lt;", "**", "file://"))

        screen.press_keys("g", "g", "O", "Escape")
        nvim.wait_for_diagnostics(("app.py", 7))
        nvim.run_command("Forewarn clear")
        nvim.wait_for_diagnostics()

        nvim.run_command("write | edit src/main.rs | split | terminal cargo run --offline")
        (message,) = nvim.wait_for_diagnostics(("main.rs", 4))
        assert "ParseIntError" in message


def test_shell_make_and_plugin_commands_work(launch, project):
    with launch("app.py", "vim.o.scrollback = 50") as nvim:
        screen = nvim.screen
        nvim.wait_for_server()
        nvim.run_command("set makeprg=python\\ app.py | silent make!")
        assert nvim.wait_for_diagnostics(("app.py", 6)) == [WET_CLAY_MESSAGE]
        assert nvim.evaluate_expression("&makeef") == ""
        nvim.run_command("let $MOISTURE = 0 | silent make! | unlet $MOISTURE")
        nvim.wait_for_diagnostics()

        nvim.run_command("split | terminal")
        screen.press_keys("i")
        screen.enter_line("cd src; seq 500; python ../app.py")
        assert nvim.wait_for_diagnostics(("app.py", 6)) == [WET_CLAY_MESSAGE]
        screen.enter_line("clear; python ../oven.py")
        nvim.wait_for_diagnostics(("oven.py", 3))
        screen.enter_line("seq 20; MOISTURE=0.7 python ../app.py")
        assert nvim.wait_for_diagnostics(("app.py", 6))[0].endswith("0.7")
        screen.press_keys("C-\\", "C-n")
        nvim.run_command("close")

        nvim.run_command(
            "Forewarn explain RuntimeError: the clay is too wet to fire: its moisture is 9"
        )
        screen.wait_for_text("moisture = 9")
        nvim.run_command("Forewarn record kiln-wet-clay")
        screen.wait_for_text("What it means")
        nvim.run_command("buffer oven.py")
        nvim.wait_for_server()
        before = nvim.evaluate_expression("luaeval('vim.lsp.get_clients()[1].id')")
        nvim.run_command("Forewarn restart")
        nvim.wait_for_server()
        assert nvim.evaluate_expression("luaeval('vim.lsp.get_clients()[1].id')") != before
        nvim.wait_for_diagnostics(("oven.py", 3))
        nvim.run_command("checkhealth forewarn")
        assert "ERROR" not in screen.wait_for_text("Python 3.")
        nvim.run_command("help :Forewarn-last")
        screen.wait_for_text("Go to the call that failed last.")


def test_unresolved_import_appears_in_message_status_and_health(launch, project):
    (project / "job.py").write_text("import absent\n")
    status = "v:lua.require'forewarn.status'.format()"
    with launch("job.py", f'vim.o.statusline = "%{{{status}}}"') as nvim:
        nvim.screen.wait_for_text("(.venv), 1 warning")
        wait_until(
            lambda: "absent (job.py:1)" in nvim.evaluate_expression("execute('messages')"),
            nvim.screen.capture_text,
        )
        nvim.run_command("checkhealth forewarn")
        nvim.screen.wait_for_text("WARNING cannot resolve 1 import")
        nvim.run_command("tabclose | call setline(1, 'import kiln')")
        wait_until(
            lambda: nvim.evaluate_expression(status).endswith("(.venv)"), nvim.screen.capture_text
        )


def test_sync_requires_confirmation(host, launch):
    with launch("oven.py") as nvim:
        nvim.wait_for_diagnostics(("oven.py", 3))
        nvim.screen.enter_line(f":Forewarn sync {host.url}")
        nvim.screen.wait_for_text(f"Fetch records from {host.url}?")
        assert host.requested_paths == []
        nvim.screen.enter_line("1")
        nvim.screen.wait_for_text("pottery/kiln: 1 record")


def test_missing_server_error_includes_install_command(launch):
    with launch("app.py", "vim.lsp.config('forewarn', { cmd = { 'no-forewarn' } })") as nvim:
        wait_until(
            lambda: "pipx install" in nvim.evaluate_expression("execute('messages')"),
            nvim.screen.capture_text,
        )
