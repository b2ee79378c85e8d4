import pytest

from tests.lsp.editor import NEOVIM, VS_CODE, Editor
from tests.lsp.faulty_server import build_faulty_command
from tests.lsp.fixtures import *  # noqa: F403


@pytest.fixture
async def start_editor():
    """Starts servers, and asserts that each exits cleanly without an unexpected internal error."""
    editors = []

    async def create_editor(*folders, **arguments):
        editors.append(Editor())
        await editors[-1].start_server(folders, **arguments)
        return editors[-1]

    yield create_editor
    for editor in editors:
        await editor.stop_server()


@pytest.fixture
async def editor(start_editor, project):
    return await start_editor(project)


@pytest.fixture(params=[VS_CODE, NEOVIM])
def profile(request):
    return request.param


@pytest.fixture
async def profiled_editor(start_editor, project, profile):
    return await start_editor(project, profile=profile)


class WorkerLog:
    """The requests that the workers of a faulty server have started."""

    def __init__(self, path):
        self.path = path
        path.touch()

    def list_pids(self, method_name, file_name):
        entries = (line.split() for line in self.path.read_text("utf-8").splitlines())
        return [int(entry[0]) for entry in entries if entry[1:] == [method_name, file_name]]


@pytest.fixture
def worker_log(tmp_path):
    return WorkerLog(tmp_path / "requests.log")


@pytest.fixture
def start_faulty_editor(start_editor, project, worker_log, monkeypatch):
    def start_with_setup(setup="", **arguments):
        command = build_faulty_command(monkeypatch, worker_log.path, setup)
        return start_editor(project, command=command, **arguments)

    return start_with_setup


@pytest.fixture
async def faulty_editor(start_faulty_editor):
    return await start_faulty_editor()
