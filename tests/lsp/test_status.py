"""Warnings in the editor: in the status, or in a message for a client that shows no status."""

import asyncio

import pytest
from lsprotocol import types

from tests.cli.support import GAUGES_SOURCE, install_package
from tests.languages.python.environment.support import METADATA, create_script_environment
from tests.lsp import sample_library
from tests.lsp.editor import wait_until

FAILING_SETUP = """
import asyncio, threading
from forewarn.lsp.features.commands import CommandHandler

def fail(*_):
    raise KeyError("a secret")

async def trigger(self, location: str):
    if location == "request":
        fail()
    elif location == "callback":
        asyncio.get_running_loop().call_soon(fail)
    elif location == "thread":
        threading.Thread(target=fail).start()
    elif location == "unawaited job":
        self._session.executors.output.submit_detached_job(fail)
    elif location == "abandoned job":
        started, done = threading.Event(), threading.Event()
        job = self._session.executors.output.submit_job(lambda _: fail(started.set(), done.wait()))
        await asyncio.to_thread(started.wait)
        job.cancel()
        done.set()
    elif location == "task":
        self._session.connection.start_task(trigger(self, "request"))

CommandHandler._clear_runtime_diagnostics = trigger
"""


def declare_status(capabilities):
    capabilities.experimental = {"forewarnStatus": True}


def get_problems(editor):
    projects = editor.statuses[-1].projects if editor.statuses else []
    return [
        text for p in projects for environment in p.environments for text in environment.problems
    ]


async def wait_for_problem(editor, expected):
    return await wait_until(lambda: next((p for p in get_problems(editor) if expected in p), None))


async def wait_for_no_problems(editor):
    await wait_until(lambda: not get_problems(editor))


async def test_status_lists_unresolved_import_until_resolved(start_editor, project):
    editor = await start_editor(project, edit_capabilities=declare_status)
    app = editor.open_file("app.py", "import kiln\nimport helpers\n")
    problem = await wait_for_problem(editor, "helpers (app.py:2)")
    assert "chosen by the python option or setting" in problem
    (described,) = (await editor.execute_command("status"))["projects"]
    assert described["environments"][0]["problems"] == [problem]

    app.replace_text("helpers", "os")
    await wait_for_no_problems(editor)
    app.replace_text("os", "helpers")
    await wait_for_problem(editor, "helpers")
    saved = types.TextDocumentIdentifier(
        sample_library.write_file(project / "helpers.py", "").as_uri()
    )
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(saved))
    await wait_for_no_problems(editor)

    other = editor.open_file("other.py", "import absent\n")
    await wait_for_problem(editor, "absent")
    other.close()
    await wait_for_no_problems(editor)
    assert editor.client.messages == []


async def test_client_without_status_gets_one_message_per_warning(editor):
    app = editor.open_file("app.py", "import absent\n")
    editor.open_file("other.py", "import absent\n")
    await wait_until(lambda: editor.client.messages)
    for typed in ("m", "mis", "missing"):
        app.set_text(f"\nimport absent\nimport {typed}\n")
        await app.wait_for_diagnostics()
    await wait_until(lambda: editor.client.messages[1:])
    await asyncio.sleep(0.5)
    first, second = (message.message for message in editor.client.messages)
    assert "1 import, so calls into it were not checked: absent (" in first
    assert "1 import, so calls into it were not checked: missing (app.py:3)" in second


async def test_script_switches_to_own_environment_once_created(
    start_editor, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    editor = await start_editor(project, edit_capabilities=declare_status)
    app = editor.open_file("app.py", "import kiln\nkiln.Oven(450)\n")
    script = editor.open_file("job.py", METADATA + "from gauges import gauge\ngauge(11)\n")
    await wait_for_problem(editor, "uv sync --script")
    site = create_script_environment(tmp_path / "uv", project / "job.py")
    install_package(site, "gauges", "1", {"gauges.py": GAUGES_SOURCE})
    await editor.execute_command("status")
    assert (await script.wait_for_underlined(1), await app.wait_for_underlined(1)) == (
        ["11"],
        ["450"],
    )
    await wait_for_no_problems(editor)

    def list_uris():
        return [described.uri for described in editor.statuses[-1].projects]

    await wait_until(lambda: list_uris() == [project.as_uri(), script.uri])
    script.close()
    await wait_until(lambda: list_uris() == [project.as_uri()])


async def test_status_lists_unreadable_record_file_until_valid(start_editor, project):
    path = sample_library.write_file(project / ".forewarn" / "records" / "record.json", "[{")
    editor = await start_editor(project, edit_capabilities=declare_status)
    editor.open_file("app.py", "")
    assert [await wait_for_problem(editor, str(path))] == get_problems(editor)
    sample_library.add_record(project, sample_library.WET_CLAY_RECORD)
    await editor.execute_command("status")
    await wait_for_no_problems(editor)


async def test_status_lists_check_failure_until_check_succeeds(start_faulty_editor):
    editor = await start_faulty_editor(edit_capabilities=declare_status)
    app = editor.open_file("app.py", "# check_document: raise\n")
    await wait_for_problem(editor, "app.py: a bug in forewarn: internal KeyError at service")
    app.set_text("\0")
    await wait_for_problem(editor, "null byte")
    app.set_text("")
    await wait_for_no_problems(editor)
    editor.expected_error_count = 1


@pytest.mark.parametrize(
    "location", ["request", "task", "callback", "thread", "unawaited job", "abandoned job"]
)
async def test_internal_error_is_shown_once_without_its_message(start_faulty_editor, location):
    def declare_both(capabilities):
        capabilities.experimental = {"forewarnStatus": {"showMessages": True}}

    editor = await start_faulty_editor(FAILING_SETUP, edit_capabilities=declare_both)
    for _ in range(2):
        await asyncio.gather(editor.execute_command("clearMarks", location), return_exceptions=True)
    problem = await wait_for_problem(editor, "a bug in forewarn: internal KeyError")
    (message,) = await wait_until(lambda: editor.client.messages)
    assert (message.message, get_problems(editor)) == (f"forewarn: {problem}", [problem])
    assert "secret" not in problem
    editor.expected_error_count = 2
