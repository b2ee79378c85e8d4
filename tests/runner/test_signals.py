"""Under `forewarn run`, each signal reaches the command once, and lost output is an error."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests import prerequisites
from tests.cli.support import COMMAND, make_project, write_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

RUN_COMMAND = (*COMMAND, "run", "--")
# It prints the name of each signal. Forwarded signals keep their order, so once SIGURG sent to the
# wrapper has arrived, no copy of an earlier signal is still to come.
REPORTER = """
    import os, signal, sys
    numbers = {signal.Signals[name] for name in [*sys.argv[1:], "SIGURG"]}
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.set_wakeup_fd(write_end)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    if os.environ.get("OWN_GROUP"):
        os.setpgid(0, 0)
    print(os.getppid(), flush=True)
    while (number := os.read(read_end, 1)[0]) != signal.SIGURG:
        print(signal.Signals(number).name, flush=True)
    sys.exit(7)
"""
SIGNAL_NAMES = [f"SIG{name}" for name in "INT TERM HUP QUIT ALRM USR1 USR2 XCPU ABRT PROF".split()]


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path, {"reporter.py": REPORTER})


class Job:
    def __init__(self, process):
        self.process = process
        self.wrapper_pid = int(process.stdout.readline())

    def read_signal(self):
        return self.process.stdout.readline().strip()

    def read_remaining_signals(self):
        os.kill(self.wrapper_pid, signal.SIGURG)
        return self.process.stdout.read().split()


@contextmanager
def start_job(project, names, launcher=(), **options):
    command = [*launcher, *RUN_COMMAND, sys.executable, "reporter.py", *names]
    with subprocess.Popen(
        command, cwd=project, stdout=subprocess.PIPE, text=True, start_new_session=True, **options
    ) as process:
        try:
            yield Job(process)
        except BaseException:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


@pytest.mark.parametrize("send", ["kill", "killpg"])
def test_each_signal_is_delivered_once(project, send):
    with start_job(project, SIGNAL_NAMES) as job:
        for name in SIGNAL_NAMES:
            getattr(os, send)(job.wrapper_pid, signal.Signals[name])
            assert job.read_signal() == name
        assert job.read_remaining_signals() == []
        assert job.process.wait(60) == 7


def test_group_signal_does_not_cancel_later_wrapper_signal(project):
    with start_job(project, ["SIGINT", "SIGUSR1"]) as job:
        os.killpg(job.wrapper_pid, signal.SIGINT)
        assert job.read_signal() == "SIGINT"
        # Pending signals of one number merge, so the wrapper has to have taken its copy.
        for name in ("SIGUSR1", "SIGINT", "SIGINT"):
            os.kill(job.wrapper_pid, signal.Signals[name])
            assert job.read_signal() == name
        assert job.read_remaining_signals() == []


def test_timeout_interrupts_command_once(project):
    launcher = [prerequisites.require_program("timeout"), "-s", "INT", "600"]
    with start_job(project, ["SIGINT"], launcher) as job:
        # `timeout` treats SIGALRM as the expiry of its timer.
        job.process.send_signal(signal.SIGALRM)
        assert job.read_signal() == "SIGINT"
        assert job.read_remaining_signals() == []
        assert job.process.wait(60) == 124


@pytest.mark.parametrize("order", [list, reversed])
def test_signal_sent_to_every_process_is_delivered_once(project, order):
    with start_job(project, ["SIGTERM"]) as job:
        wrapper = psutil.Process(job.wrapper_pid)
        for pid in order([wrapper.pid, *(child.pid for child in wrapper.children())]):
            os.kill(pid, signal.SIGTERM)
        assert job.read_signal() == "SIGTERM"
        assert job.read_remaining_signals() == []


def test_group_signal_is_forwarded_to_command_in_other_group(project):
    with start_job(project, ["SIGINT"], env=os.environ | {"OWN_GROUP": "1"}) as job:
        os.killpg(job.wrapper_pid, signal.SIGINT)
        assert job.read_signal() == "SIGINT"
        assert job.read_remaining_signals() == []


def test_signals_are_forwarded_after_monitor_is_killed(project):
    with start_job(project, ["SIGTERM"]) as job:
        children = psutil.Process(job.wrapper_pid).children()
        (monitor,) = (child for child in children if "signal-monitor" in child.cmdline())
        monitor.kill()
        os.kill(job.wrapper_pid, signal.SIGTERM)
        assert job.read_signal() == "SIGTERM"
        assert job.read_remaining_signals() == []


def test_command_inherits_ignored_and_blocked_signals(project):
    def configure_signals():
        for number in (signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGUSR2])

    source = """
        from signal import *
        print(getsignal(SIGHUP) == SIG_IGN, pthread_sigmask(SIG_BLOCK, []) == {SIGUSR2})
        raise SystemExit(7)
    """
    write_files(project, {"app.py": source})
    command = [*RUN_COMMAND, sys.executable, "app.py"]
    result = subprocess.run(
        command, cwd=project, capture_output=True, preexec_fn=configure_signals, check=False
    )
    assert (result.returncode, result.stdout) == (7, b"True True\n")


def run_with_full_device(project, stream, *command):
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    with open("/dev/full", "wb") as device:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: device}
        return subprocess.run(
            [*RUN_COMMAND, *command], cwd=project, text=True, timeout=120, check=False, **streams
        )


@pytest.mark.parametrize(
    ("script", "expected_status"), [("echo hi", 1), ("echo hi; exit 7", 7), ("exec yes", 1)]
)
def test_stdout_write_failure_is_reported(project, script, expected_status):
    result = run_with_full_device(project, "stdout", "sh", "-c", script)
    assert result.returncode == expected_status
    assert result.stderr.count("cannot write to standard output: No space left on device") == 1


def test_full_disk_does_not_kill_command(project):
    script = "head -c 500000 /dev/zero && echo more && touch checkpoint"
    assert run_with_full_device(project, "stdout", "sh", "-c", script).returncode == 1
    assert (project / "checkpoint").exists()


def test_full_stderr_keeps_status_and_stdout(project):
    script = "echo out; echo 'OSError: it broke' >&2; exit 7"
    result = run_with_full_device(project, "stderr", "sh", "-c", script)
    assert (result.returncode, result.stdout) == (7, "out\n")


@pytest.mark.parametrize(
    ("redirection", "expected"),
    [(">&-", (1, "")), ("<&- >&-", (1, "")), ("2>&-", (0, "OSError: x\n"))],
)
def test_closed_descriptor_does_not_affect_other_outputs(project, redirection, expected):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *RUN_COMMAND, "echo", "OSError: x"]
    result = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == expected
    assert "Traceback" not in result.stderr
