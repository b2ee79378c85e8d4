import os
import select
import signal
import stat
import subprocess
import sys

import pytest

from forewarn.base.trace import Trace
from forewarn.runner import spool
from tests.cli.support import COMMAND, make_project, run_forewarn, write_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX terminals and signals")

RUN_COMMAND = (*COMMAND, "run", "--", sys.executable, "app.py")
FAILING_SOURCE = "import uuid\nprint('the password is ' + 'hunter2')\nuuid.UUID('1234')\n"


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)


def run_program(project, source, **options):
    write_files(project, {"app.py": source})
    return run_forewarn(project, *RUN_COMMAND[len(COMMAND) :], **options)


def start_program(project, source):
    write_files(project, {"app.py": source})
    return subprocess.Popen(RUN_COMMAND, cwd=project, stdout=subprocess.PIPE)


class TerminalSession:
    """Runs `forewarn run` on a new pseudo-terminal."""

    def __init__(self, project, source):
        write_files(project, {"app.py": source})
        self.master_fd, slave = os.openpty()
        self.resize_window(30, 99)
        login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
        self.process = subprocess.Popen(
            [sys.executable, "-c", login, *RUN_COMMAND], cwd=project, stdin=slave
        )
        os.close(slave)
        self.output = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.master_fd)
        self.process.wait(30)

    def resize_window(self, *size):
        import termios

        termios.tcsetwinsize(self.master_fd, size)

    def wait_for_output(self, text):
        while text not in self.output:
            assert select.select([self.master_fd], [], [], 30)[0], self.output
            self.output += os.read(self.master_fd, 4096)


def test_input_output_and_status_pass_through_unchanged(project):
    source = """
        import sys
        sys.stdout.buffer.write(sys.stdin.buffer.read()[::-1])
        sys.stderr.buffer.write(b"\\x1b[31mred\\r\\n")
        sys.exit(7)
    """
    data = bytes(range(256)) * 2000
    result = run_program(project, source, input=data, text=False)
    assert (result.returncode, result.stdout, result.stderr) == (7, data[::-1], b"\x1b[31mred\r\n")


def test_merged_stdout_and_stderr_keep_order(project):
    source = "import os\nfor n in range(500): os.write(1 + n % 2, b'%d ' % n)"
    options = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    assert run_program(project, source, **options).stdout.split() == [str(n) for n in range(500)]


def test_failure_is_explained_after_output(project):
    result = run_program(project, FAILING_SOURCE)
    assert (result.returncode, result.stdout) == (1, "the password is hunter2\n")
    traceback, explanation = result.stderr.split("\nforewarn: ")
    assert traceback.endswith("ValueError: badly formed hexadecimal UUID string\n")
    assert "app.py:3: failed: ValueError" in explanation
    assert "uuid.py:" in explanation


def test_last_line_of_failed_command_is_matched(project):
    message = "the level must be at most ten, but got 11"
    source = f"print('one two three\\n' * 5 + {message!r}); raise SystemExit(STATUS)"
    assert "gauges/__init__.py:3" in run_program(project, source.replace("STATUS", "1")).stderr
    assert [trace.message for trace in spool.read_runs(project)[0].traces] == [message]
    assert run_program(project, source.replace("STATUS", "0")).stderr == ""


def test_spool_stores_only_failure_and_success_clears_it(project):
    before = spool.get_fingerprint(project)
    run_program(project, FAILING_SOURCE)
    (stored_run,) = spool.read_runs(project)
    assert [trace.error_class for trace in stored_run.traces] == ["ValueError"]
    assert spool.get_fingerprint(project) != before
    for path in [spool.get_spool_directory(project), *spool.get_spool_directory(project).iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        assert path.is_dir() or b"hunter2" not in path.read_bytes()
    assert run_program(project, "pass").stderr == ""
    assert spool.read_runs(project) == []
    assert spool.read_last_failure(project) == stored_run


def test_run_is_visible_from_project_and_ancestor_directories(tmp_path):
    spool.write_run(
        tmp_path / "a/shop", "id", str(tmp_path / "a/shop"), [Trace(1, None, None, "x")]
    )
    assert [len(spool.read_runs(tmp_path / name)) for name in ("a/shop", "a", "b")] == [1, 1, 0]


def test_corrupt_spool_is_ignored(tmp_path):
    spool.write_run(tmp_path, "id", str(tmp_path), [Trace(1, None, None, "x")])
    for path in spool.get_spool_directory(tmp_path).iterdir():
        path.write_text('{"traces": [3]}')
    assert (spool.read_runs(tmp_path), spool.read_last_failure(tmp_path)) == ([], None)


def test_invalid_settings_do_not_change_status(project):
    write_files(project, {"forewarn.toml": "not toml"})
    result = run_program(project, "import sys; print('OSError: out'); sys.exit(5)")
    assert result.returncode == 5
    assert "forewarn.toml" in result.stderr


def test_spawn_failure_returns_shell_status(project):
    result = run_forewarn(project, "run", "--", "./absent")
    assert (result.returncode, result.stderr) == (127, "forewarn: ./absent: command not found\n")
    assert run_forewarn(project, "run", "--", "./pyproject.toml").returncode == 126
    assert run_forewarn(project, "run").returncode == 2


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_signal_is_forwarded_and_termination_is_propagated(project, name):
    source = f"""
        import signal, time
        signal.signal(signal.{name}, signal.SIG_DFL)
        print(flush=True)
        time.sleep(60)
    """
    with start_program(project, source) as process:
        process.stdout.readline()
        process.send_signal(signal.Signals[name])
        assert process.wait(30) == -signal.Signals[name]


def test_closed_pipe_sends_sigpipe_to_command(project):
    source = "import signal\nsignal.signal(signal.SIGPIPE, signal.SIG_DFL)\nwhile 1: print('y')"
    with start_program(project, source) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(30) == -signal.SIGPIPE


def test_background_process_does_not_block_exit(project):
    source = """
        import os, time
        if os.fork() == 0:
            for _ in range(3000):
                time.sleep(0.01)
                if os.path.exists("go"):
                    break
            print("late")
    """
    with start_program(project, source) as process:
        assert process.wait(20) == 0
        (project / "go").touch()
        assert process.stdout.read() == b"late\n"


def test_command_keeps_terminal_input_size_and_interrupts(project):
    source = """
        import os, signal, time
        presses = []
        signal.signal(signal.SIGINT, lambda *_: presses.append(1))
        print(*map(os.isatty, (0, 1, 2)), os.get_terminal_size().columns)
        print("hello", input("name? "))
        while not presses or os.get_terminal_size().columns != 50:
            time.sleep(0.01)
        time.sleep(0.2)
        print("presses:", len(presses))
    """
    with TerminalSession(project, source) as terminal:
        terminal.wait_for_output(b"True True True 99\r\nname? ")
        os.write(terminal.master_fd, b"Ada\n")
        terminal.wait_for_output(b"hello Ada\r\n")
        terminal.resize_window(30, 50)
        os.write(terminal.master_fd, b"\x03")
        terminal.wait_for_output(b"presses: 1\r\n")
        assert terminal.process.wait(30) == 0


def test_modes_set_on_stdout_apply_to_terminal_input(project):
    import termios

    source = """
        import os, termios, tty
        before = termios.tcgetattr(1)
        tty.setcbreak(1)
        print("ready")
        print("got", os.read(0, 1).decode())
        termios.tcsetattr(1, termios.TCSADRAIN, before)
    """
    with TerminalSession(project, source) as terminal:
        before = termios.tcgetattr(terminal.master_fd)
        terminal.wait_for_output(b"ready")
        os.write(terminal.master_fd, b"q")
        terminal.wait_for_output(b"got q")
        terminal.process.wait(30)
        assert termios.tcgetattr(terminal.master_fd) == before
